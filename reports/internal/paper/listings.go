package paper

import (
	"fmt"

	"beastdb/reports/internal/table"
	"beastdb/schema"
	"beastdb/schema/store"
)

// listings are stored facts, each read by the statement report_NAME.
var listings = []string{"models", "setups", "graders", "calibration", "runs"}

func listing(name string) string { return schema.Statement("report_" + name) }

func (b *builder) readListings(tx *store.Tx) error {
	for _, name := range listings {
		result, err := tx.Query(listing(name), nil)
		if err != nil {
			return fmt.Errorf("list the %s: %w", name, err)
		}
		b.results[name] = table.From(result)
	}
	b.paper.Graders = nameGraders(b.rows("graders"))
	return nil
}
