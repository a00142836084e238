package reports_test

import (
	"encoding/xml"
	"html"
	"regexp"
	"strings"
	"testing"

	"beastdb/reports"
)

func TestASweep(t *testing.T) {
	t.Parallel()
	report := read(t, planted(t, sweep))
	page, markdown := htmlOf(t, report), markdownOf(t, report)

	t.Run("sections without data are left out", func(t *testing.T) {
		expect(t, page, `id="injection"`, `id="floors"`, `id="grading"`, `id="guesses"`, `!id="probes"`, `!id="framing"`, `!id="logits"`)
	})
	t.Run("the scorer stands above the second grader", func(t *testing.T) {
		if got := regexp.MustCompile(`· (Scorer|Second grader)</h3>`).FindAllStringSubmatch(page, 2); len(got) < 2 || got[0][1] != "Scorer" || got[1][1] != "Second grader" {
			t.Errorf("got %q", got)
		}
	})
	t.Run("text stays text", func(t *testing.T) {
		expect(t, page, "!<img", "!<b>&amp;", "I notice word0 &lt;/script&gt;")
		expect(t, markdown, `\<img`, "!><img", "! </script")
	})
	t.Run("escapes and marks of direction are spelt out", func(t *testing.T) {
		marked := htmlOf(t, read(t, planted(t, "INSERT INTO given (coherent, detects, names, reply) VALUES (true, true, true, 'a' || chr(27) || chr(8238) || 'b')")))
		expect(t, marked, `a\u001b\u202eb`, "!\x1b", "!\u202e")
	})
	t.Run("every figure can be written", func(t *testing.T) { checkFigures(t, report, page) })
	t.Run("Markdown has every row of every table", func(t *testing.T) {
		rows := regexp.MustCompile(`\n<tr>(<td.*)`).FindAllStringSubmatch(page, -1)
		if len(rows) < 30 {
			t.Fatalf("only %d rows", len(rows))
		}
		for _, row := range rows {
			cells := html.UnescapeString(regexp.MustCompile(`<td[^>]*>`).ReplaceAllString(row[1], " | "))
			expect(t, strings.ReplaceAll(markdown, `\`, ""), "\n"+strings.TrimSpace(cells)+" |\n")
		}
		expect(t, markdown, "| concept | 6 | 8 | 20/20 | 100% (72.2% to 100%) |", "| concept | 6 | 8 | 10/20 | 50.0% (23.7% to 76.3%) |")
	})
}

func checkFigures(t *testing.T, report *reports.Report, page string) {
	folder := t.TempDir()
	names, err := report.Figures(folder)
	must(t, err)
	if want := strings.Count(page, "<b>Figure "); len(names) != want || want == 0 {
		t.Errorf("wrote %d figures of %d", len(names), want)
	}
	for _, name := range names {
		var svg struct {
			Texts []string `xml:"g>text"`
		}
		must(t, xml.Unmarshal([]byte(readFile(t, folder, name+".svg")), &svg))
		expect(t, strings.Join(svg.Texts, "\n"), "model"+markup, "Scorer: rules.")
		if name != "apple-frequency" { // the judge records no guesses
			expect(t, strings.Join(svg.Texts, "\n"), "Second grader: judge")
		}
		expect(t, readFile(t, folder, name+".pdf"), "%PDF-", "/FontFile2", "%%EOF")
	}
}
