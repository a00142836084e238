package lab_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Go lets no other module import an internal package, so this also shows that the manual's program needs none.
func TestTheManualsProgramRunsOutsideTheCheckout(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	page, errPage := os.ReadFile(filepath.Join(checkout, "docs/library.md"))
	sums, errSums := os.ReadFile(filepath.Join(checkout, "go.sum"))
	_, program, _ := strings.Cut(string(page), "```go\n")
	program, _, _ = strings.Cut(program, "```")
	module := t.TempDir()
	write := func(name, text string) error { return os.WriteFile(filepath.Join(module, name), []byte(text), 0o666) }
	if err := cmp.Or(errPage, errSums, write("main.go", program), write("go.sum", string(sums)), write("small.toml", small)); err != nil {
		t.Fatal(err)
	}

	var output []byte
	for _, arguments := range [][]string{
		{"mod", "init", "mine"},
		{"mod", "edit", "-require", "beastdb@v0.0.0", "-replace", "beastdb=" + checkout},
		{"run", "-mod=mod", ".", "small.toml"},
	} {
		var complaints strings.Builder
		command := exec.CommandContext(t.Context(), "go", arguments...)
		command.Dir, command.Stderr = module, &complaints
		if output, err = command.Output(); err != nil {
			t.Fatalf("go %v: %v\n%s", arguments, err, &complaints)
		}
	}
	for _, want := range []string{"random:tiny-qwen3: 15 new trials\n", "concept 2 4 ", "random 4 2 ", "none <nil> 3 "} {
		if !strings.Contains(string(output), want) {
			t.Errorf("the output lacks %q:\n%s", want, output)
		}
	}
}
