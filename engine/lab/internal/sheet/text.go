// Package sheet reads text files and tables as people and spreadsheets save them.
package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 1 << 30

// ReadFile is os.ReadFile with a limit.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	tooLarge := errors.New("the file is over the limit of 1 GiB")
	var data bytes.Buffer
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		return nil, tooLarge
	} else if err == nil {
		data.Grow(int(info.Size()) + bytes.MinRead)
	}
	if _, err := data.ReadFrom(io.LimitReader(file, maxFileBytes+1)); err != nil {
		return nil, errors.Unwrap(err)
	}
	if data.Len() > maxFileBytes {
		return nil, tooLarge
	}
	return data.Bytes(), nil
}

// Text decodes UTF-8, or UTF-16 that starts with a byte order mark.
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if err != nil {
		return nil, fmt.Errorf("line %d is not UTF-8 text: save the file as UTF-8", bytes.Count(text, []byte("\n"))+1)
	}
	return text, nil
}

// ReadText is ReadFile, then Text.
func ReadText(path string) ([]byte, error) {
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Text(data)
}
