// Package page writes a paper as one HTML file that needs nothing else, or as Markdown.
package page

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // the page's frame, style and script
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"regexp"

	"beastdb/reports/internal/chart"
	"beastdb/reports/internal/paper"
)

// SizeLimit is what a page stays under, by leaving replies out. Its figures and tables are never cut.
const SizeLimit = 14_500_000

var (
	//go:embed page.html
	frame string
	//go:embed page.css
	style string
	//go:embed figures.js
	figuresScript string
	//go:embed replies.js
	repliesScript string

	layout = template.Must(template.New("page").Funcs(template.FuncMap{
		"inline": func(d chart.Drawing) template.HTML { return template.HTML(d.Inline()) }, // which escapes its text
		"isWide": func(d chart.Drawing) bool { return d.Width > chart.Half },
	}).Parse(frame))
)

// invisible is what could hide or reorder the text around it: control characters but tab and new line, and the marks of direction.
var invisible = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f-\x{9f}\x{61c}\x{200e}\x{200f}\x{202a}-\x{202e}\x{2066}-\x{2069}]`)

// HTML writes the page, with as many of the replies as fit.
func HTML(w io.Writer, p paper.Paper, replies Replies) error {
	script := figuresScript + repliesScript
	sum := sha256.Sum256([]byte(script))
	var page bytes.Buffer
	err := layout.Execute(&page, map[string]any{
		"Paper": p, "Replies": replies.total, "RepliesSQL": repliesSQL(),
		"Style": template.CSS(style), "ScriptHash": base64.StdEncoding.EncodeToString(sum[:]),
	})
	if err != nil {
		return err
	}
	page = *bytes.NewBuffer(invisible.ReplaceAllFunc(page.Bytes(), func(c []byte) []byte { return fmt.Appendf(nil, `\u%04x`, bytes.Runes(c)[0]) }))
	for _, batch := range replies.batches {
		if page.Len()+len(batch)+len(script) > SizeLimit {
			break
		}
		page.WriteString(`<script type="application/gzip" class="batch">` + batch + "</script>\n")
	}
	// Not through the template, which would drop the comments and so change the hash that the page's policy allows.
	page.WriteString(`<script type="module">` + script + "</script>\n</body>\n</html>\n")
	_, err = page.WriteTo(w)
	return err
}
