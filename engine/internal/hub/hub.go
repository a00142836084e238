// Package hub downloads models from Hugging Face into the cache that its own tools use.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"
)

var (
	namePattern     = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)
	commitPattern   = regexp.MustCompile(`^[0-9a-f]{40}$`)
	checksumPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// IsName reports whether name has the form owner/model.
func IsName(name string) bool { return namePattern.MatchString(name) }

// Repo is one commit of a model on the hub.
type Repo struct {
	Commit string

	client
	folder, locks string
	// offline says why the hub is not asked, or is nil.
	offline error
}

// Open finds the commit of a revision, or of main if that is empty. Where the hub cannot be
// reached, it takes the commit that the cache last saw.
func Open(ctx context.Context, name, revision string) (*Repo, error) {
	revision = cmp.Or(revision, "main")
	if !filepath.IsLocal(revision) {
		return nil, fmt.Errorf("%q is not a revision", revision)
	}
	r, err := fromEnvironment(name)
	if err != nil {
		return nil, err
	}
	ref := filepath.Join(r.folder, "refs", revision)
	cached := revision
	if !commitPattern.MatchString(revision) {
		data, _ := os.ReadFile(ref) // without one, nothing is cached
		cached = strings.TrimSpace(string(data))
	}

	r.Commit = cached
	held, _ := os.ReadDir(r.snapshot("")) // likewise
	isCached := len(held) > 0 && commitPattern.MatchString(cached)

	if r.offline == nil {
		ask := r.insist
		if isCached {
			ask = r.describe // one failure is enough to go by the cache
		}
		file, err := ask(ctx, revision, "config.json")
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil || errors.Is(err, fs.ErrNotExist) && file.commit != "":
			r.Commit = file.commit
			if r.Commit != cached {
				_ = writeFile(ref, r.Commit) // a cache that is only to be read may hold the commit all the same
			}
			return r, nil
		}
		r.offline = err
	}
	if !isCached {
		return nil, fmt.Errorf("it is not in the cache, and %w", r.offline)
	}
	return r, nil
}

func fromEnvironment(name string) (*Repo, error) {
	user, err := os.UserHomeDir()
	path := func(variable, otherwise string) string {
		value := cmp.Or(os.Getenv(variable), otherwise)
		if rest, ok := strings.CutPrefix(value, "~/"); ok {
			return filepath.Join(user, rest)
		}
		return value
	}
	if err != nil && cmp.Or(os.Getenv("HF_HUB_CACHE"), os.Getenv("HF_HOME"), os.Getenv("XDG_CACHE_HOME")) == "" {
		return nil, fmt.Errorf("set HF_HOME to a folder for downloads: %w", err)
	}
	home := path("HF_HOME", filepath.Join(path("XDG_CACHE_HOME", "~/.cache"), "huggingface"))
	cache := path("HF_HUB_CACHE", path("HUGGINGFACE_HUB_CACHE", filepath.Join(home, "hub")))
	saved, _ := os.ReadFile(path("HF_TOKEN_PATH", filepath.Join(home, "token"))) // most users have none

	entry := "models--" + strings.ReplaceAll(name, "/", "--")
	r := &Repo{folder: filepath.Join(cache, entry), locks: filepath.Join(cache, ".locks", entry), client: client{
		name:     name,
		endpoint: strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		token:    strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), string(saved))),
		patience: seconds("HF_HUB_ETAG_TIMEOUT", 10), stall: seconds("HF_HUB_DOWNLOAD_TIMEOUT", 30),
	}}
	if isOn("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		r.token = ""
	}
	for _, variable := range []string{"TRANSFORMERS_OFFLINE", "HF_HUB_OFFLINE"} {
		if isOn(variable) {
			r.offline = fmt.Errorf("%s is set", variable)
		}
	}
	return r, nil
}

func isOn(variable string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv(variable)))
}

func seconds(variable string, otherwise float64) time.Duration {
	value, err := strconv.ParseFloat(os.Getenv(variable), 64)
	if err != nil || value <= 0 {
		value = otherwise
	}
	return time.Duration(min(value, 1e6) * float64(time.Second))
}

func (r *Repo) snapshot(name string) string {
	return filepath.Join(r.folder, "snapshots", r.Commit, name)
}

// notCached is a file that may exist on a hub that cannot be asked. It counts as absent, as it does
// in transformers.
type notCached struct{ reason error }

func (e notCached) Error() string        { return "it is not in the cache, and " + e.reason.Error() }
func (e notCached) Is(target error) bool { return target == fs.ErrNotExist }

// Path gives a file's place in the cache, after downloading it if need be. A file that the commit
// lacks is fs.ErrNotExist. Progress may be nil.
func (r *Repo) Path(ctx context.Context, name string, progress func(file string, done, total int64)) (string, error) {
	path, absent := r.snapshot(name), filepath.Join(r.folder, ".no_exist", r.Commit, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if _, err := os.Stat(absent); err == nil {
		return "", fs.ErrNotExist
	}
	if r.offline != nil {
		return "", notCached{r.offline}
	}
	file, err := r.insist(ctx, r.Commit, name)
	if errors.Is(err, fs.ErrNotExist) && file.commit != "" {
		_ = writeFile(absent, "") // only saves asking again
	}
	if err != nil {
		return "", err
	}
	blob := filepath.Join(r.folder, "blobs", file.checksum)
	if err := r.download(ctx, file, blob, func(done int64) {
		if progress != nil {
			progress(name, done, file.size)
		}
	}); err != nil {
		return "", err
	}
	return path, link(blob, path)
}

func link(blob, path string) error {
	target, err := filepath.Rel(filepath.Dir(path), blob)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// Another process, or a download whose blob was deleted since, may have made the same link.
	if err := os.Symlink(target, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// writeFile replaces a file in one step, since other processes share the cache.
func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(content), 0o666)
}
