package sheet

import (
	"bytes"
	"encoding/csv"
	"flag"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can still give another

func TestEveryWayOfSavingGivesTheSameTable(t *testing.T) {
	header := []string{"id", "reply", "note"}
	cell := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "é", "海", ",", ";", "\t", "\"", "\n", " ", "reply"}), 0, 6),
		func(parts []string) string { return strings.Join(parts, "") }).
		Filter(func(cell string) bool { return !strings.Contains(cell, "\n") || !strings.Contains(cell, "\t") }) // which in TSV can pass for two rows
	rapid.Check(t, func(t *rapid.T) {
		var saved bytes.Buffer
		saved.WriteString(rapid.SampledFrom([]string{"", "Results, June\n", "sep=;\n", "\n\n"}).Draw(t, "title"))
		writer := csv.NewWriter(&saved)
		writer.Comma, writer.UseCRLF = rapid.SampledFrom([]rune(",;\t")).Draw(t, "delimiter"), rapid.Bool().Draw(t, "crlf")
		_ = writer.Write([]string{"ID", "Reply", "note"})
		var want [][]string
		for i := range rapid.IntRange(1, 4).Draw(t, "rows") {
			want = append(want, []string{strconv.Itoa(i), cell.Draw(t, "reply"), cell.Draw(t, "note")})
			_ = writer.Write(want[i])
			if rapid.Bool().Draw(t, "blank") {
				_ = writer.Write([]string{"", "", ""})
			}
		}
		writer.Flush()
		data := saved.Bytes()
		switch rapid.IntRange(0, 2).Draw(t, "encoding") {
		case 1:
			data, _ = unicode.UTF8BOM.NewEncoder().Bytes(data)
		case 2:
			data, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(data)
		}
		text, err := Text(data)
		if err != nil {
			t.Fatal(err)
		}
		table, err := Parse(text, header)
		for _, row := range want {
			if writer.UseCRLF { // the writer changes the cells' line breaks too
				row[1], row[2] = strings.ReplaceAll(row[1], "\n", "\r\n"), strings.ReplaceAll(row[2], "\n", "\r\n")
			}
		}
		if err != nil || !slices.EqualFunc(cellsOf(table), want, slices.Equal) {
			t.Fatalf("got %q, %v from %q", cellsOf(table), err, text)
		}
	})
}

func TestRowsMayEndInCarriageReturnsAlone(t *testing.T) {
	table, err := Parse([]byte("id,reply\r1,\"a\nb\"\r2,c\r"), []string{"reply"})
	if err != nil || table.Len != 2 || cellsOf(table)[0][1] != "a\nb" {
		t.Errorf("got %v, %v", table, err)
	}
}

func TestOtherEncodingsAreRefusedByLine(t *testing.T) {
	if _, err := Text([]byte("reply\ncaf\xe9\n")); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("got %v", err)
	}
}

func TestNumbers(t *testing.T) {
	for column, want := range map[string]float64{"1,500 0,5": 1.5, "1.500 0.5": 1.5, "−2 NA": -2, "1e2": 100} {
		if got, _, err := Numbers(strings.Fields(column)); err != nil || *got[0] != want {
			t.Errorf("%q: got %v, %v", column, got, err)
		}
	}
	for _, column := range []string{"1,500 2", "1.500 0,5", "inf", "1e999", "0x10", "4x"} {
		if _, at, err := Numbers(strings.Fields(column)); err == nil || at != 0 {
			t.Errorf("%q was read", column)
		}
	}
}

func cellsOf(table *Table) (rows [][]string) {
	if table != nil {
		for _, row := range table.Rows {
			rows = append(rows, row.Cells)
		}
	}
	return rows
}

func TestQuotationMarksInTSVSwallowNoRows(t *testing.T) {
	for text, want := range map[string][][]string{
		"id\treply\n1\t\"Yes\n2\tNo\n3\t5\"\n": {{"1", `"Yes`}, {"2", "No"}, {"3", `5"`}},
		"id\treply\n1\t\"Yes\nNo\"\n":          {{"1", "Yes\nNo"}},
	} {
		if table, err := Parse([]byte(text), []string{"reply"}); err != nil || !slices.EqualFunc(cellsOf(table), want, slices.Equal) {
			t.Errorf("%q: got %q, %v", text, cellsOf(table), err)
		}
	}
}
