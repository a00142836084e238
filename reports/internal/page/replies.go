package page

import (
	"bytes"
	"encoding/base64"
	"sync"

	"github.com/klauspost/compress/gzip"

	"beastdb/schema"
	"beastdb/schema/store"
)

func repliesSQL() string { return schema.Statement("report_replies") }

// Replies are packed in the order in which a page takes them.
type Replies struct {
	total   int64
	batches []string // each is lines of JSON, gzipped, in base 64
}

// ReadReplies packs the replies, several batches at a time.
func ReadReplies(tx *store.Tx) (replies Replies, err error) {
	const batchBytes = 1 << 20
	var (
		lines   []byte
		packers sync.WaitGroup
		packed  []*string
	)
	flush := func() {
		batch, result := lines, new(string)
		lines, packed = nil, append(packed, result)
		packers.Go(func() { *result = pack(batch) })
	}
	type row struct {
		Line  string `db:"line"`
		Total int64  `db:"replies"`
	}
	err = store.Each(tx, repliesSQL(), nil, func(r row) error {
		replies.total = r.Total
		lines = append(append(lines, r.Line...), '\n')
		if len(lines) >= batchBytes {
			flush()
		}
		return nil
	})
	if len(lines) > 0 {
		flush()
	}
	packers.Wait()
	for _, batch := range packed {
		replies.batches = append(replies.batches, *batch)
	}
	return replies, err
}

func pack(lines []byte) string {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	_, _ = compressor.Write(lines) // a Buffer takes anything
	compressor.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}
