package checkpoint

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

var (
	// worthRemembering is the size from which hashing takes long enough to notice.
	worthRemembering int64 = 64 << 20
	// settling is longer than a tick of any file system's clock. A second write within one tick leaves a file's times as they were.
	settling = 2500 * time.Millisecond
)

// A stamp tells one state of the shards from any other, without reading them through.
type stamp struct {
	place, state string
	bytes        int64
	changed      time.Time
}

// stamp rests on the time of an inode's last change, which every write sets and no program can set back.
// For file systems that keep no such time, such as a container's image, it also samples the content.
func (s *Shards) stamp(description string) (st stamp, err error) {
	const samples, sampleBytes = 64, 4096
	state := sha256.New()
	state.Write([]byte(description))
	for _, file := range s.files {
		var status unix.Stat_t
		if err := unix.Fstat(int(file.Fd()), &status); err != nil {
			return st, err
		}
		fmt.Fprintln(state, status.Ino, status.Size, status.Mtim.Nano(), status.Ctim.Nano())
		for i := range int64(samples) {
			if _, err := io.Copy(state, io.NewSectionReader(file, status.Size/samples*i, sampleBytes)); err != nil {
				return st, err
			}
		}
		if changed := time.Unix(status.Ctim.Unix()); changed.After(st.changed) {
			st.changed = changed
		}
		st.place, st.bytes = st.place+file.Name()+"\n", st.bytes+status.Size
	}
	st.state = fmt.Sprintf("%x", state.Sum(nil))
	return st, nil
}

// remembered gives the id that identify gave for these very files, or calls it. A cache that cannot be used only costs time.
func (s *Shards) remembered(description string, identify func() (string, error)) (string, error) {
	before, err := s.stamp(description)
	folder, homeless := os.UserCacheDir()
	if err != nil || homeless != nil || before.bytes < worthRemembering {
		return identify()
	}
	path := filepath.Join(folder, "beastdb", "model-ids", fmt.Sprintf("%x", sha256.Sum256([]byte(before.place))))
	// The seal covers the id too, so a damaged entry is a missing one.
	entry := func(id string) string { return fmt.Sprintf("%s %x\n", id, sha256.Sum256([]byte(id+before.state))) }
	kept, _ := os.ReadFile(path)
	if id, _, _ := strings.Cut(string(kept), " "); string(kept) == entry(id) {
		return id, nil
	}
	time.Sleep(min(settling, settling-time.Since(before.changed)))
	id, err := identify()
	if after, _ := s.stamp(description); err == nil && after.state == before.state && os.MkdirAll(filepath.Dir(path), 0o777) == nil {
		_ = renameio.WriteFile(path, []byte(entry(id)), 0o666)
	}
	return id, err
}
