package review

import (
	"encoding/csv"
	"io"
	"strings"

	"beastdb/cmd/internal/render"
)

// WriteSheet writes records as CSV in which a spreadsheet finds only text.
func WriteSheet(w io.Writer, records [][]string) error {
	for _, record := range records {
		for i, cell := range record {
			record[i] = render.SpreadsheetText(render.SafeLines(strings.TrimSpace(cell)))
		}
	}
	if _, err := io.WriteString(w, "\uFEFF"); err != nil { // without which Excel does not assume UTF-8
		return err
	}
	return csv.NewWriter(w).WriteAll(records)
}
