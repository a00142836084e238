package store

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	osexec "os/exec"
	"strings"
	"testing"
	"time"
)

// TestHoldFile is the other process: it keeps a file open until its standard input ends.
func TestHoldFile(t *testing.T) {
	mode, path, ok := strings.Cut(os.Getenv("BEASTDB_TEST_HOLD"), " ")
	if !ok {
		t.Skip("runs as another test's child")
	}
	open := Open(path).View
	if mode == "writer" {
		open = Open(path).Update
	}
	must(t, open(t.Context(), func(*Tx) error {
		fmt.Println("holding")
		_, err := io.Copy(io.Discard, os.Stdin)
		return err
	}))
}

func TestAnotherProcessIsNamedAndWaitedFor(t *testing.T) {
	path := tempPath(t)
	add(t, path, trial("a"))
	for holder, open := range map[string]func(time.Duration) error{
		"reader": func(d time.Duration) error { return Open(path).Update(WithPatience(t.Context(), d), nothing) },
		"writer": func(d time.Duration) error { return Open(path).View(WithPatience(t.Context(), d), nothing) },
	} {
		child := osexec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestHoldFile$")
		child.Env = append(os.Environ(), "BEASTDB_TEST_HOLD="+holder+" "+path)
		release, err := child.StdinPipe()
		must(t, err)
		output, err := child.StdoutPipe()
		must(t, err)
		must(t, child.Start())
		_, err = bufio.NewReader(output).ReadString('\n')
		must(t, err)

		err = open(0)
		if busy, ok := errors.AsType[*BusyError](err); !ok || !strings.Contains(busy.Holder, fmt.Sprint(child.Process.Pid)) {
			t.Errorf("beside a %s, got %v", holder, err)
		}
		time.AfterFunc(100*time.Millisecond, func() { release.Close() })
		must(t, open(time.Minute))
		must(t, child.Wait())
	}
}
