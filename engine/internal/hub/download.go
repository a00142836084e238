package hub

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// download puts a file at blob, unless it is there. What has arrived is kept for the next call.
func (r *Repo) download(ctx context.Context, file remoteFile, blob string, progress func(done int64)) error {
	if _, err := os.Stat(blob); err == nil {
		return nil
	}
	if err := errors.Join(os.MkdirAll(r.locks, 0o777), os.MkdirAll(filepath.Dir(blob), 0o777)); err != nil {
		return err
	}
	// huggingface_hub takes this lock too. Some network file systems have none; the checksum still guards the result there.
	held := flock.New(filepath.Join(r.locks, file.checksum+".lock"), flock.SetFlag(os.O_RDWR|os.O_CREATE), flock.SetPermissions(0o666))
	if locked, _ := held.TryLockContext(ctx, pause); !locked && ctx.Err() != nil {
		return ctx.Err()
	}
	defer held.Close()
	if _, err := os.Stat(blob); err == nil {
		return nil // whoever held the lock has fetched it
	}
	partial, err := os.OpenFile(blob+".incomplete", os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer partial.Close()

	var furthest int64
	for tries := 1; ; tries++ {
		done, err := r.resume(ctx, file, partial, progress)
		if err == nil {
			break
		}
		if done > furthest {
			furthest, tries = done, 1
		}
		if err := beforeRetry(ctx, err, tries); err != nil {
			return err
		}
	}
	if err := verify(partial, file); err != nil {
		return errors.Join(err, os.Remove(partial.Name()))
	}
	if err := partial.Sync(); err != nil {
		return err
	}
	return os.Rename(partial.Name(), blob)
}

// resume appends the rest of the file, and says how many bytes of it are there now.
func (r *Repo) resume(ctx context.Context, file remoteFile, partial *os.File, progress func(int64)) (int64, error) {
	done, err := partial.Seek(0, io.SeekEnd)
	if err != nil || done >= file.size {
		return done, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(r.stall, func() { cancel(errors.New("nothing arrived within HF_HUB_DOWNLOAD_TIMEOUT")) })
	defer watchdog.Stop()
	response, err := r.request(ctx, http.MethodGet, file.url, done)
	if err != nil {
		return done, err
	}
	defer response.Body.Close()
	if err := r.refusal(response); err != nil {
		return done, err
	}
	if response.StatusCode != http.StatusPartialContent {
		done = 0 // the server ignored the range
	}

	buffer := make([]byte, 256<<10)
	for progress(done); done < file.size; progress(done) {
		n, broken := response.Body.Read(buffer)
		watchdog.Reset(r.stall)
		if _, err := partial.WriteAt(buffer[:n], done); err != nil {
			return done, err
		}
		done += int64(n)
		if broken != nil && done < file.size {
			return done, passing{error: fmt.Errorf("the download broke off at %d of %d bytes; run again to resume: %w", done, file.size, broken)}
		}
	}
	return done, nil
}

func verify(partial *os.File, file remoteFile) error {
	hash := sha256.New()
	if len(file.checksum) == 2*sha1.Size {
		hash = sha1.New()
		fmt.Fprintf(hash, "blob %d\x00", file.size)
	}
	// One byte more, so that a file that is too long fails too.
	if _, err := io.Copy(hash, io.NewSectionReader(partial, 0, file.size+1)); err != nil {
		return err
	}
	if fmt.Sprintf("%x", hash.Sum(nil)) != file.checksum {
		return errors.New("the download does not match its checksum and was discarded; run again")
	}
	return nil
}
