package bundle

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/github/go-spdx/v2/spdxexp/spdxlicenses"

	"beastdb/reports/internal/paper"
)

// namedLicences are common ones that the Citation File Format 1.2.0 knows. Its list is closed, so any other is given by its address.
var namedLicences = strings.Fields(`
	CC0-1.0 CC-BY-3.0 CC-BY-4.0 CC-BY-SA-3.0 CC-BY-SA-4.0 CC-BY-NC-4.0 CC-BY-ND-4.0 CC-BY-NC-SA-4.0 CC-BY-NC-ND-4.0 ODbL-1.0 ODC-By-1.0 PDDL-1.0
	CDLA-Permissive-1.0 CDLA-Sharing-1.0 MIT Apache-2.0 BSD-2-Clause BSD-3-Clause ISC MPL-2.0 Unlicense GPL-3.0-only GPL-3.0-or-later`)

// settleCitation spells the licence as SPDX does, and names each author once.
func (m *Manifest) settleCitation() error {
	given := cmp.Or(strings.Join(strings.Fields(m.Licence), "-"), "CC-BY-4.0")
	active, id := spdxlicenses.IsActiveLicense(given)
	if !active {
		deprecated := false
		if deprecated, id = spdxlicenses.IsDeprecatedLicense(given); !deprecated {
			return fmt.Errorf("the licence %q is not an SPDX identifier, such as CC-BY-4.0, CC0-1.0, MIT or Apache-2.0", m.Licence)
		}
	}
	m.Licence = id
	if unprintable := strings.Join(append([]string{m.Title}, m.Authors...), ""); strings.ContainsFunc(unprintable, unicode.IsControl) {
		return fmt.Errorf("the title or an author holds a control character: %q", unprintable)
	}
	var authors []string
	for _, author := range m.Authors {
		family, given, isPerson := strings.Cut(strings.Trim(strings.Join(strings.Fields(author), " "), " ,"), ",")
		author = strings.TrimSpace(family)
		if isPerson {
			author += ", " + strings.TrimSpace(given)
		}
		if author == "" {
			return fmt.Errorf("an author's name is empty: write %q, or a group's name", "Family, Given")
		}
		if !slices.Contains(authors, author) {
			authors = append(authors, author)
		}
	}
	m.Authors = authors
	return nil
}

// citation follows the Citation File Format 1.2.0.
func citation(m Manifest, p paper.Paper) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "cff-version: 1.2.0\nmessage: If you use these data, please cite them as below.\ntype: dataset\ntitle: %s\nabstract: %s\n",
		quote(p.Title), quote(p.Scope+" Analysed with beastdb "+m.Version+"."))
	if slices.Contains(namedLicences, m.Licence) {
		fmt.Fprintf(&out, "license: %s\n", quote(m.Licence))
	} else {
		fmt.Fprintf(&out, "license-url: %s\n", quote("https://spdx.org/licenses/"+m.Licence+".html"))
	}
	fmt.Fprintf(&out, "date-released: %q\nauthors:\n", time.Now().UTC().Format(time.DateOnly))
	if len(m.Authors) == 0 {
		out.WriteString("  - name: anonymous\n")
	}
	for _, author := range m.Authors {
		if family, given, isPerson := strings.Cut(author, ", "); isPerson {
			fmt.Fprintf(&out, "  - family-names: %s\n    given-names: %s\n", quote(family), quote(given))
		} else {
			fmt.Fprintf(&out, "  - name: %s\n", quote(family))
		}
	}
	return out.Bytes()
}
