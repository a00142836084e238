package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const scratchPrefix = ".beastdb-scratch-"

// Scratch makes a private folder in parent. If the process dies before remove, the next Scratch there clears it away.
func Scratch(parent string) (folder string, remove func(), err error) {
	Sweep(parent)
	for {
		if folder, err = os.MkdirTemp(parent, scratchPrefix); err != nil {
			return "", nil, err
		}
		unlock, err := lockExisting(folder)
		switch {
		case err == nil:
			return folder, func() { discard(folder, unlock) }, nil
		case errors.Is(err, ErrLocked), errors.Is(err, errReleased), errors.Is(err, fs.ErrNotExist): // swept before it was locked
		default:
			os.RemoveAll(folder)
			return "", nil, err
		}
	}
}

// Sweep removes the scratch folders in parent whose makers are dead.
func Sweep(parent string) {
	entries, _ := os.ReadDir(parent) // what cannot be listed is left
	for _, entry := range entries {
		if folder := filepath.Join(parent, entry.Name()); entry.IsDir() && strings.HasPrefix(entry.Name(), scratchPrefix) {
			if unlock, err := lockExisting(folder); err == nil {
				discard(folder, unlock)
			}
		}
	}
}

func discard(folder string, unlock func()) {
	os.RemoveAll(folder)
	unlock()
	os.RemoveAll(folder) // NFS keeps a file for as long as it is open
}
