package reports

import (
	"context"

	"beastdb/reports/internal/bundle"
	"beastdb/schema/store"
)

// PublishOptions describe a bundle, and say what it leaves out. Leaving things out changes no result.
type PublishOptions struct {
	Version           string   // of beastdb
	Title             string   // a general one if empty
	Authors           []string // each "Family, Given", or a group's name
	Licence           string   // an SPDX identifier; CC-BY-4.0 if empty
	Activations       string   // all (if empty), chosen for the probes' chosen layers, or none
	DropRandomVectors bool     // keep random vectors' recipes and norms, but not their components
	KeepReviewers     bool     // keep reviewers' names, which are otherwise replaced by numbers
}

// Publish writes a copy of the database into the folder, with its results, report, data card and checksums, and
// returns notices of what it changed or left out. The folder must be missing, empty, or an unchanged earlier bundle.
func Publish(ctx context.Context, database *store.DB, folder string, options PublishOptions) (notices []string, err error) {
	return bundle.Publish(ctx, database, folder, bundle.Manifest(options))
}

// Verify checks a bundle's sums and recomputes its results from its trials. It returns a line for each check that
// passed and for each fault. The report is laid out again only if this version of beastdb made it.
func Verify(ctx context.Context, folder, version string) (checked, faults []string, err error) {
	v, err := bundle.Verify(ctx, folder, version)
	return v.Checked, v.Faults, err
}
