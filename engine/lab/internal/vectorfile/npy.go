package vectorfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"

	"beastdb/kernels"
	"beastdb/schema/disk"
)

const (
	npyMagic    = "\x93NUMPY"
	indexSuffix = ".json"
)

// npyIndex names the rows of an npy file, which has no room for names.
type npyIndex struct {
	Model      string     `json:"model"`
	Convention string     `json:"layer_convention"`
	Rows       []indexRow `json:"rows"`
}

type indexRow struct {
	Concept string `json:"concept"`
	Layer   *int   `json:"layer"`
}

var (
	npyType   = regexp.MustCompile(`'descr':\s*'([^']*)'`)
	npyShape  = regexp.MustCompile(`'shape':\s*\(([\d,\s]*)\)`)
	npyByCols = regexp.MustCompile(`'fortran_order':\s*True`)
	npyTypes  = map[string]kernels.Format{"<f8": f64, "<f4": kernels.F32, "<f2": kernels.F16}
)

func readNPY(data []byte, indexPath string) ([]tensor, error) {
	whole, err := decodeNPY(data)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(indexPath)
	if errors.Is(err, fs.ErrNotExist) {
		return []tensor{whole}, nil
	} else if err != nil {
		return nil, err
	}
	var index npyIndex
	if err := json.Unmarshal(text, &index); err != nil {
		return nil, fmt.Errorf("%s: %w", indexPath, err)
	}
	if len(whole.shape) != 2 || whole.shape[0] != len(index.Rows) {
		return nil, fmt.Errorf("its shape is %v, but %s names %d rows", whole.shape, indexPath, len(index.Rows))
	}
	tensors, width := make([]tensor, len(index.Rows)), whole.shape[1]
	for i, row := range index.Rows {
		tensors[i] = tensor{row.Concept, row.Layer, []int{width}, whole.values[i*width : (i+1)*width]}
	}
	return tensors, nil
}

// decodeNPY is our own because npyio has no 16-bit floats, and panics on a file that is cut short in its header.
func decodeNPY(data []byte) (t tensor, err error) {
	if len(data) < 12 || !bytes.HasPrefix(data, []byte(npyMagic)) {
		return t, errors.New("it is not an npy file")
	}
	start, size := 10, int(binary.LittleEndian.Uint16(data[8:]))
	if version := data[6]; version > 1 {
		start, size = 12, int(binary.LittleEndian.Uint32(data[8:]))
	}
	if start+size > len(data) {
		return t, errors.New("the file is cut short")
	}
	header := string(data[start : start+size])
	dtype, shape := npyType.FindStringSubmatch(header), npyShape.FindStringSubmatch(header)
	if dtype == nil || shape == nil {
		return t, errors.New("it does not hold a plain array of floats")
	}
	for _, field := range strings.Fields(strings.ReplaceAll(shape[1], ",", " ")) {
		n, _ := strconv.Atoi(field) // out of range gives the largest int, which fits no data
		t.shape = append(t.shape, n)
	}
	body := io.NewSectionReader(bytes.NewReader(data), int64(start+size), int64(len(data)-start-size))
	if t.values, err = decodeFloats(body, cmp.Or(npyTypes[dtype[1]], kernels.Format(dtype[1])), t.shape); err != nil {
		return t, err
	}
	if npyByCols.MatchString(header) && len(t.shape) > 0 && len(t.values) > 0 {
		// Only one axis before the last may be longer than 1, so this is a matrix.
		width := t.shape[len(t.shape)-1]
		rows, byRows := len(t.values)/width, make([]float32, len(t.values))
		for i, x := range t.values {
			byRows[i%rows*width+i/rows] = x
		}
		t.values = byRows
	}
	return t, nil
}

func writeNPY(path, model string, records []Record) error {
	header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d), }", len(records), len(records[0].Components))
	header += strings.Repeat(" ", -(10+len(header)+1)&63) + "\n"
	data := append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header))), header...)
	index := npyIndex{Model: model, Convention: Convention}
	for _, r := range records {
		data = appendFloats(data, r.Components)
		index.Rows = append(index.Rows, indexRow{r.Concept, &r.Layer})
	}
	text, err := json.MarshalIndent(index, "", " ")
	if err != nil {
		return err
	}
	if err := disk.WriteFile(path, data); err != nil {
		return err
	}
	return disk.WriteFile(path+indexSuffix, append(text, '\n'))
}
