package paper

import (
	"fmt"

	"beastdb/reports/internal/table"
	"beastdb/schema"
	"beastdb/schema/store"
)

// listings are stored facts, for the methods. They hold no statistic, and so have no version.
var listings = map[string]string{
	"models": schema.Statement("report_models"), "setups": schema.Statement("report_setups"), "runs": schema.Statement("report_runs"),
	"graders": schema.Statement("report_graders"), "calibration": schema.Statement("report_calibration"),
}

func (b *builder) readListings(tx *store.Tx) error {
	for name, text := range listings {
		result, err := tx.Query(text, nil)
		if err != nil {
			return fmt.Errorf("list the %s: %w", name, err)
		}
		b.results[name] = table.From(result)
	}
	b.paper.Graders = nameGraders(b.rows("graders"))
	return nil
}
