package hub

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	name   = "owner/model"
	commit = "0123456789abcdef0123456789abcdef01234567"
	config = `{"model_type": "llama"}`
	large  = "model.safetensors"
)

var (
	weights  = bytes.Repeat([]byte("0123456789"), 1000)
	checksum = fmt.Sprintf("%x", sha256.Sum256(weights))
)

// mock is a hub, and the second host to which it sends requests for large files.
type mock struct {
	hub   *httptest.Server
	cache string

	sync.Mutex
	// serve, if set, answers the nth request for the weights, counting from 1.
	serve          func(n int, w http.ResponseWriter, r *http.Request)
	ranges, tokens []string
}

func serveWeights(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(weights))
}

func serveStart(w http.ResponseWriter) {
	w.Header().Set("Content-Length", fmt.Sprint(len(weights)))
	_, _ = w.Write(weights[:4000])
	w.(http.Flusher).Flush()
}

func newMock(t *testing.T) *mock {
	pause = time.Millisecond
	home := t.TempDir()
	m := &mock{cache: filepath.Join(home, "hub", "models--owner--model")}
	m.serve = func(_ int, w http.ResponseWriter, r *http.Request) { serveWeights(w, r) }
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token reached the storage host")
		}
		m.Lock()
		m.ranges = append(m.ranges, r.Header.Get("Range"))
		n, serve := len(m.ranges), m.serve
		m.Unlock()
		serve(n, w, r)
	}))
	m.hub = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.Lock()
		m.tokens = append(m.tokens, r.Header.Get("Authorization"))
		m.Unlock()
		answer(w, r, storage.URL)
	}))
	t.Cleanup(storage.Close)
	t.Cleanup(m.hub.Close)
	for _, variable := range os.Environ() {
		if key, _, _ := strings.Cut(variable, "="); strings.HasPrefix(key, "HF_") || strings.HasPrefix(key, "HUGGINGFACE_") || key == "TRANSFORMERS_OFFLINE" {
			t.Setenv(key, "")
		}
	}
	t.Setenv("HF_HOME", home)
	t.Setenv("HF_ENDPOINT", m.hub.URL)
	return m
}

func answer(w http.ResponseWriter, r *http.Request, storage string) {
	refuse := func(status int, code string) {
		w.Header().Set("X-Error-Code", code)
		w.WriteHeader(status)
	}
	repo, rest, _ := strings.Cut(r.URL.Path[1:], "/resolve/")
	switch revision := path.Dir(rest); {
	case repo == "owner/renamed":
		http.Redirect(w, r, "/"+name+"/resolve/"+rest, http.StatusTemporaryRedirect)
		return
	case repo == "owner/gated":
		refuse(http.StatusUnauthorized, "GatedRepo")
		return
	case repo == "owner/portal":
		return
	case repo != name:
		refuse(http.StatusUnauthorized, "RepoNotFound")
		return
	case revision != "main" && revision != commit:
		refuse(http.StatusNotFound, "RevisionNotFound")
		return
	}
	w.Header().Set("X-Repo-Commit", commit)
	switch path.Base(rest) {
	case "config.json":
		w.Header().Set("Etag", fmt.Sprintf(`W/"%x"`, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(config), config))))
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(config))
	case large:
		w.Header().Set("X-Linked-Etag", `"`+checksum+`"`)
		w.Header().Set("X-Linked-Size", fmt.Sprint(len(weights)))
		http.Redirect(w, r, storage, http.StatusFound)
	default:
		refuse(http.StatusNotFound, "EntryNotFound")
	}
}

func get(ctx context.Context, name, revision, file string) ([]byte, error) {
	repo, err := Open(ctx, name, revision)
	if err != nil {
		return nil, err
	}
	path, err := repo.Path(ctx, file, nil)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func wantFile(t *testing.T, revision, file string, want []byte) {
	t.Helper()
	if got, err := get(t.Context(), name, revision, file); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s: got %d bytes and %v, want the file's %d", file, len(got), err, len(want))
	}
}

func wantError(t *testing.T, name, revision, cause string) {
	t.Helper()
	if _, err := get(t.Context(), name, revision, large); err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got the error %v, want one with %q", err, cause)
	}
}

func TestCacheLayoutAndToken(t *testing.T) {
	m := newMock(t)
	t.Setenv("HF_TOKEN", "secret\n")
	wantFile(t, "", large, weights)
	if target, _ := os.Readlink(filepath.Join(m.cache, "snapshots", commit, large)); target != "../../blobs/"+checksum {
		t.Errorf("the snapshot links to %q", target)
	}
	if ref, _ := os.ReadFile(filepath.Join(m.cache, "refs", "main")); string(ref) != commit {
		t.Errorf("refs/main holds %q", ref)
	}
	if got, err := get(t.Context(), "owner/renamed", "", "config.json"); string(got) != config {
		t.Errorf("a renamed model gives %q, %v", got, err)
	}
	if !slices.Equal(slices.Compact(m.tokens), []string{"Bearer secret"}) {
		t.Errorf("the hub saw the tokens %q", m.tokens)
	}
}

func TestCachedModelNeedsNoHub(t *testing.T) {
	m := newMock(t)
	wantFile(t, "", "config.json", []byte(config))
	t.Setenv("HF_HUB_OFFLINE", "true")
	wantError(t, name, "", "not in the cache, and HF_HUB_OFFLINE is set")
	t.Setenv("HF_HUB_OFFLINE", "0")
	wantFile(t, "", large, weights)
	if _, err := get(t.Context(), name, "", "absent"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent file gives %v", err)
	}

	asked := len(m.tokens)
	t.Setenv("HF_HUB_OFFLINE", "1")
	wantFile(t, "", large, weights)
	wantFile(t, commit, large, weights)
	if len(m.tokens) != asked {
		t.Error("the hub was asked in spite of HF_HUB_OFFLINE")
	}
	t.Setenv("HF_HUB_OFFLINE", "")
	m.hub.Config.Handler = http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	wantFile(t, "", large, weights)
	wantError(t, "owner/other", "", "cannot be reached")
}

func TestDownloadOutlastsFaults(t *testing.T) {
	m := newMock(t)
	t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "0.5")
	m.serve = func(n int, w http.ResponseWriter, r *http.Request) {
		switch n {
		case 1:
			serveStart(w)
			<-r.Context().Done()
		case 2:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 3:
			serveStart(w) // ignores the range, and breaks off
		default:
			serveWeights(w, r)
		}
	}
	wantFile(t, "", large, weights)
	if last := m.ranges[len(m.ranges)-1]; last != "bytes=4000-" {
		t.Errorf("asked for the ranges %q", m.ranges)
	}
}

func TestInterruptedDownloadResumes(t *testing.T) {
	m := newMock(t)
	m.serve = func(n int, w http.ResponseWriter, r *http.Request) {
		if n > 1 {
			serveWeights(w, r)
			return
		}
		serveStart(w)
		<-r.Context().Done()
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	repo, err := Open(ctx, name, "")
	if err != nil {
		t.Fatal(err)
	}
	_, err = repo.Path(ctx, large, func(file string, done, total int64) {
		if file == large && done == 4000 && total == int64(len(weights)) {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	wantFile(t, "", large, weights)
	if !slices.Equal(m.ranges, []string{"", "bytes=4000-"}) {
		t.Errorf("asked for the ranges %q", m.ranges)
	}
}

func TestWrongBytesNeverEnterTheCache(t *testing.T) {
	m := newMock(t)
	m.serve = func(n int, w http.ResponseWriter, r *http.Request) {
		if n > 1 {
			serveWeights(w, r)
			return
		}
		_, _ = w.Write(make([]byte, len(weights)))
	}
	wantError(t, name, "", "checksum")
	wantFile(t, "", large, weights)
}

func TestParallelRunsDownloadOnce(t *testing.T) {
	m := newMock(t)
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() { wantFile(t, "", large, weights) })
	}
	runs.Wait()
	if len(m.ranges) != 1 {
		t.Errorf("downloaded %d times", len(m.ranges))
	}
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	m := newMock(t)
	wantError(t, "owner/gated", "", "accept its terms at https://huggingface.co/owner/gated, then set HF_TOKEN")
	wantError(t, "owner/typo", "", "no such model")
	wantError(t, "owner/portal", "", "check HF_ENDPOINT")
	wantError(t, name, "v9", "no such revision")
	wantError(t, name, "../../x", "not a revision")
	m.serve = func(_ int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) }
	wantError(t, name, "", "try again later")
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	m := newMock(t)
	answering, refused := m.hub.Config.Handler, map[string]time.Time{}
	m.hub.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.Lock()
		key := r.Method + r.URL.Path
		if refused[key].IsZero() {
			refused[key] = time.Now()
		}
		limited := time.Since(refused[key]) < 100*time.Millisecond
		m.Unlock()
		if !limited {
			answering.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Retry-After", "0.1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	wantFile(t, "", large, weights)
	if wait := askedWait(http.Header{"Ratelimit": {`"resolvers";r=0;t=55`}}); wait != 55*time.Second {
		t.Errorf("the hub's own header asks for %v", wait)
	}
}

func TestSwitchesOfHuggingFacesLibraries(t *testing.T) {
	m := newMock(t)
	t.Setenv("TRANSFORMERS_OFFLINE", "1")
	wantError(t, name, "", "TRANSFORMERS_OFFLINE is set")
	t.Setenv("TRANSFORMERS_OFFLINE", "")
	t.Setenv("HF_TOKEN", "secret")
	t.Setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
	wantFile(t, "", large, weights)
	if !slices.Equal(slices.Compact(m.tokens), []string{""}) {
		t.Errorf("the hub saw the tokens %q", m.tokens)
	}
}

func TestCacheThatCannotBeWrittenStillServes(t *testing.T) {
	m := newMock(t)
	wantFile(t, commit, large, weights)
	if err := os.WriteFile(filepath.Join(m.cache, "refs"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	wantFile(t, "", large, weights)
}
