package render

import (
	"encoding/csv"
	"encoding/json"
	"flag"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/mattn/go-runewidth"
	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can still give another

func written(t rapid.TB, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func onTerminal(t rapid.TB, table Table, width int) string {
	return written(t, func(w io.Writer) error { return table.Terminal(w, width) })
}

var awkwardText = rapid.Custom(func(t *rapid.T) string {
	pieces := []string{"word", " ", "\x1b[2J", "\r", "\n", "\x00", "\u009b", "\u202e", "海", "🙂", "e\u0301", "=", "-", "@", ",", `"`, "|", "_"}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40).Draw(t, "pieces"), "")
})

var anyTable = rapid.Custom(func(t *rapid.T) Table {
	table := Table{Columns: rapid.SliceOfN(rapid.OneOf(awkwardText, rapid.SampledFrom(contextColumns)), 1, 8).Draw(t, "columns")}
	cell := rapid.OneOf(awkwardText.AsAny(), rapid.Float64().AsAny(), rapid.Int64().AsAny(), rapid.Just[any](nil))
	table.Rows = rapid.SliceOfN(rapid.SliceOfN(cell, len(table.Columns), len(table.Columns)), 0, 4).Draw(t, "rows")
	return table
})

func drivesTerminal(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }

func TestTablesFitAndCannotDriveTheTerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table, width := anyTable.Draw(t, "table"), rapid.IntRange(10, 160).Draw(t, "width")
		shown := onTerminal(t, table, width)
		for line := range strings.SplitSeq(shown, "\n") {
			if runewidth.StringWidth(line) > width {
				t.Fatalf("%q is wider than %d", line, width)
			}
		}
		if all := shown + written(t, table.JSON) + written(t, table.Markdown) + written(t, table.LaTeX); strings.ContainsFunc(all, drivesTerminal) {
			t.Fatalf("%q holds a control character", all)
		}
	})
}

func TestDataFormatsLoseNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, number := awkwardText.Draw(t, "text"), rapid.Float64().Draw(t, "number")
		table := Table{Columns: []string{"text", "number"}, Rows: [][]any{{text, number}}}
		var objects []map[string]any
		if err := json.Unmarshal([]byte(written(t, table.JSON)), &objects); err != nil || objects[0]["text"] != text || objects[0]["number"] != number {
			t.Fatalf("JSON gave %v, %v", objects, err)
		}
		records, err := csv.NewReader(strings.NewReader(written(t, func(w io.Writer) error { return table.Delimited(w, ',', true) }))).ReadAll()
		var back float64
		// Go's reader, not the file, drops a carriage return before a line feed.
		if err != nil || records[1][0] != strings.ReplaceAll(text, "\r\n", "\n") || json.Unmarshal([]byte(records[1][1]), &back) != nil || back != number {
			t.Fatalf("CSV gave %q, %v", records, err)
		}
	})
}

func TestEachFormat(t *testing.T) {
	table := Table{
		Columns: []string{"a_b", "x", "x"},
		Rows:    [][]any{{"=1|2 & <b>", -0.25, []any{int64(1), nil}}, {"-5", 2e-7, nil}, {nil, math.Inf(1), true}},
	}
	for want, write := range map[string]func(io.Writer) error{
		"a_b,x,x\n'=1|2 & <b>,-0.25,\"[1,null]\"\n'-5,2e-7,\n,Infinity,true\n": func(w io.Writer) error { return table.Delimited(w, ',', false) },
		`[{"a_b":"=1|2 & <b>","x":-0.25,"x_1":[1,null]},
 {"a_b":"-5","x":2e-7,"x_1":null},
 {"a_b":null,"x":"Infinity","x_1":true}]
`: table.JSON,
		`| a_b | x | x |
| --- | ---: | --- |
| =1\|2 \& \<b\> | -0.250 | \[1,null\] |
| -5 | 2e-07 |  |
|  | Infinity | true |
`: table.Markdown,
		`\begin{tabular}{lrl}
\toprule
a\_b & x & x \\
\midrule
=1\textbar{}2 \& \textless{}b\textgreater{} & -0.250 & {[}1,null] \\
-5 & 2e-07 &  \\
 & Infinity & true \\
\bottomrule
\end{tabular}
`: table.LaTeX,
	} {
		if got := written(t, write); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestNarrowTableKeepsItsNumbersAndSaysWhatIsLeftOut(t *testing.T) {
	table := Table{
		Columns: []string{"model", "layer", "rate", "ci_low", "ci_high", "cluster_low", "cluster_high", "rate_kind"},
		Rows:    [][]any{{"Lab/a-long-name", 5, 0.0, 0.0, 0.2, 0.0, 0.5, "direct"}, {"Lab/another", 5, 1.0, 0.8, 1.0, 0.5, 1.0, "confirmed"}},
	}
	const want = `model=Lab/a-long-name  rate_kind=direct
layer   rate  ci_low  ci_high
-----  -----  ------  -------
    5  0.000   0.000    0.200

model=Lab/another  rate_kind=confirmed
layer   rate  ci_low  ci_high
-----  -----  ------  -------
    5  1.000   0.800    1.000

Also in --format csv: cluster_low,
cluster_high
`
	if got := onTerminal(t, table, 40); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAnEstimateIsNeverShownBare(t *testing.T) {
	names := strings.Fields("layer shift excess trials depth naming_rate ci_low ci_high excess_low excess_high naming_low naming_high p_adjusted yes_no_mass")
	table := Table{Columns: names, Rows: [][]any{slices.Repeat([]any{0.123}, len(names))}}
	for width := 30; width < 120; width++ {
		shown, note, _ := strings.Cut(onTerminal(t, table, width), "Also in --format csv:")
		omitted := strings.Fields(strings.ReplaceAll(note, ",", ""))
		for estimate, interval := range map[string]string{"shift": "ci", "excess": "excess", "naming_rate": "naming"} {
			for _, companion := range []string{interval + "_low", interval + "_high", "p_adjusted", "yes_no_mass"} {
				if slices.Contains(omitted, companion) && !slices.Contains(omitted, estimate) {
					t.Fatalf("at %d columns, %s is shown without %s:\n%s", width, estimate, companion, shown)
				}
			}
		}
		if strings.Count(shown, "0.123")+len(omitted) != len(names) {
			t.Fatalf("at %d columns a value is neither shown nor named:\n%s", width, shown)
		}
	}
}
