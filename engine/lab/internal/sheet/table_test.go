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
		func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		var saved bytes.Buffer
		saved.WriteString(rapid.SampledFrom([]string{"", "Results, June\n", "sep=;\n", "\n\n"}).Draw(t, "title"))
		writer := csv.NewWriter(&saved)
		writer.Comma, writer.UseCRLF = rapid.SampledFrom([]rune(",;\t")).Draw(t, "delimiter"), rapid.Bool().Draw(t, "crlf")
		_ = writer.Write([]string{"ID", "Reply", "note"})
		var want [][]string
		for i := range rapid.IntRange(1, 4).Draw(t, "rows") {
			want = append(want, []string{strconv.Itoa(i), cell.Draw(t, "reply"), cell.Draw(t, "note")})
			if _ = writer.Write(want[i]); rapid.Bool().Draw(t, "blank") {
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
		if err != nil || !slices.EqualFunc(table.Rows, want, func(row Row, cells []string) bool { return slices.Equal(row.Cells, cells) }) {
			t.Fatalf("got %v, %v from %q", table, err, text)
		}
	})
}

func TestRowsMayEndInCarriageReturnsAlone(t *testing.T) {
	table, err := Parse([]byte("id,reply\r1,\"a\nb\"\r2,c\r"), []string{"reply"})
	if err != nil || len(table.Rows) != 2 || table.Rows[0].Cells[1] != "a\nb" {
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
