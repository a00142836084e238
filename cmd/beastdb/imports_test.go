package main

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

// below gives each layer and what lies right under it. A package belongs to the deepest of these that holds it, and
// may import its own layer and whatever the arrows lead to.
var below = map[string][]string{
	"beastdb/cmd":            {"beastdb/engine/lab", "beastdb/reports", "github.com/spf13", "github.com/schollz", "golang.org/x/term"},
	"beastdb/engine/lab":     {"beastdb/engine", "beastdb/schema/store", "beastdb/kernels/device"},
	"beastdb/engine":         {"beastdb/kernels"},
	"beastdb/kernels/device": {"beastdb/kernels"},
	"beastdb/reports":        {"beastdb/schema/store"},
	"beastdb/schema/store":   {"beastdb/queries"},
	"beastdb/queries":        {"beastdb/schema"},

	"beastdb/schema": nil, "beastdb/kernels": nil, "github.com/spf13": nil, "github.com/schollz": nil, "golang.org/x/term": nil,
}

// hidden are the packages that one layer keeps from those above it.
var hidden = map[string]string{
	"github.com/duckdb/duckdb-go/v2": "beastdb/schema/store",
	"beastdb/kernels/cpu":            "beastdb/kernels/device",
	"beastdb/kernels/cuda":           "beastdb/kernels/device",
	"beastdb/engine":                 "beastdb/engine/lab",
}

// layerOf is "." for a package in no layer.
func layerOf(name string) string {
	if _, isLayer := below[name]; isLayer || name == "." {
		return name
	}
	return layerOf(path.Dir(name))
}

func leadsTo(from, to string) bool {
	return from == to || slices.ContainsFunc(below[from], func(next string) bool { return leadsTo(next, to) })
}

func mayImport(importer, imported string) bool {
	from, to := layerOf(importer), layerOf(imported)
	if keeper := hidden[imported]; keeper != "" {
		return from == keeper
	}
	return from != "." && (to == "." || leadsTo(from, to))
}

func TestImportsRunOneWay(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "beastdb/...").Output()
	if err != nil || !strings.Contains(string(listing), "github.com/duckdb/") {
		t.Fatalf("go list: %v\n%s", err, listing)
	}
	for line := range strings.Lines(string(listing)) {
		names := strings.Fields(line)
		for _, imported := range names[1:] {
			if !mayImport(names[0], imported) {
				t.Errorf("%s imports %s", names[0], imported)
			}
		}
	}
}

func TestImportsAgainstTheDirectionAreRefused(t *testing.T) {
	for _, pair := range [][2]string{
		{"engine/internal/new", "beastdb/schema"},
		{"engine/new", "beastdb/engine/lab"},
		{"engine/lab/internal/new", "github.com/spf13/cobra"},
		{"engine/lab", "beastdb/reports"},
		{"engine/lab", "beastdb/kernels/cuda"},
		{"kernels/new", "beastdb/engine"},
		{"reports/new", "beastdb/kernels"},
		{"queries", "beastdb/schema/store"},
		{"cmd/new", "github.com/duckdb/duckdb-go/v2"},
		{"cmd/new", "beastdb/engine"},
		{"new", "fmt"},
	} {
		if mayImport("beastdb/"+pair[0], pair[1]) {
			t.Errorf("%s may import %s", pair[0], pair[1])
		}
	}
}
