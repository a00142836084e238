package bundle

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beastdb/reports/internal/paper"
	"beastdb/schema/disk"
)

func fillWith(text string) func(string) error {
	return func(draft string) (err error) {
		for _, name := range entries[:len(entries)-1] {
			err = errors.Join(err, os.WriteFile(filepath.Join(draft, name), []byte(text), 0o666))
		}
		return err
	}
}

func TestOverlappingOrKilledPublishingLeavesAWholeBundle(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "bundle")
	wantWhole := func(err error, text string) {
		t.Helper()
		listed, unread := readSums(folder)
		faults, unchecked := checkSums(folder, listed, func(string) bool { return false })
		held, _ := os.ReadFile(filepath.Join(folder, databaseFile))
		if err := errors.Join(err, unread, unchecked); err != nil || faults != nil || string(held) != text {
			t.Fatalf("got %q with %v, %v", held, faults, err)
		}
	}
	wantWhole(replaceBundle(folder, func(draft string) error {
		if err := replaceBundle(folder, fillWith("second")); !errors.Is(err, disk.ErrLocked) {
			t.Errorf("a second publish got %v", err)
		}
		return fillWith("first")(draft)
	}), "first")

	// A kill in the swap leaves its mark, its scratch folder and some of the files.
	for _, name := range []string{sumsFile, cardFile} {
		os.Remove(filepath.Join(folder, name))
	}
	if replaceBundle(folder, fillWith("refused")) == nil {
		t.Error("a folder that is no bundle was replaced")
	}
	err := errors.Join(os.WriteFile(filepath.Join(folder, replacing), nil, 0o666), os.MkdirAll(filepath.Join(folder, ".beastdb-scratch-1", "draft"), 0o777))
	wantWhole(errors.Join(err, replaceBundle(folder, fillWith("third"))), "third")
}

func TestCitationsHoldOnlyWhatTheFormatAllows(t *testing.T) {
	for licence, want := range map[string]string{
		"mit": `license: "MIT"`, "apache 2.0": `license: "Apache-2.0"`, "CC-BY": "not an SPDX identifier", "Apache 2": "not an SPDX identifier",
		"cdla-permissive-2.0": `license-url: "https://spdx.org/licenses/CDLA-Permissive-2.0.html"`,
	} {
		m := Manifest{Licence: licence, Authors: []string{"A Lab", "Family,Given", " A  Lab", "Family, Given"}}
		got := ""
		if err := m.settle(); err != nil {
			got = err.Error()
		} else {
			got = string(citation(m, paper.Paper{}))
		}
		if strings.HasPrefix(got, "cff") && strings.Count(got, "  - ") != 2 {
			t.Errorf("the authors are not given once each:\n%s", got)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s", licence, got)
		}
	}
}
