// Package disk writes files so that a kill or a full disk leaves the old one or the new one, and no litter for long.
package disk

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const lockName = ".beastdb-lock"

// ErrLocked says that another process, or another goroutine, has the folder.
var ErrLocked = errors.New("another beastdb is writing there")

// TryLock makes the folder if it is missing, and keeps others from locking it until unlock, or until the process dies.
func TryLock(folder string) (unlock func(), err error) {
	for {
		if err := os.Mkdir(folder, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		unlock, err := lockExisting(folder)
		if _, missing := os.Lstat(folder); !errors.Is(err, errReleased) && (!errors.Is(err, fs.ErrNotExist) || missing == nil) {
			return unlock, err
		}
	}
}

// Lock is TryLock that waits its turn.
func Lock(ctx context.Context, folder string) (unlock func(), err error) {
	for {
		if unlock, err := TryLock(folder); !errors.Is(err, ErrLocked) {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

var errReleased = errors.New("the lock's file was removed as it was taken")

func lockExisting(folder string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(folder, lockName), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	if taken, err := lock.TryLock(); errors.Is(err, fs.ErrNotExist) && isFolder(folder) {
		return nil, errReleased
	} else if err != nil {
		return nil, err
	} else if !taken {
		return nil, ErrLocked
	}
	held, _ := lock.Stat() // a file that cannot be seen is the same as no other
	named, _ := os.Stat(lock.Path())
	if !os.SameFile(held, named) {
		lock.Close()
		return nil, errReleased
	}
	return func() {
		os.Remove(lock.Path())
		lock.Close()
	}, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
