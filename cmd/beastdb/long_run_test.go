package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"beastdb/schema/store"
)

// The test binary is also the beastdb that the tests start.
func init() {
	if interval, err := time.ParseDuration(os.Getenv("TEST_COMMIT_INTERVAL")); err == nil {
		commitInterval = interval
	}
	if os.Getenv("TEST_FINDINGS") == "" { // planning them takes longer than a tiny study
		mostTrialsToConclude = 0
	}
	// setenv-last NAME sets a variable to the last word that the last command printed.
	scriptCommands["setenv-last"] = func(ts *testscript.TestScript, _ bool, args []string) {
		words := strings.Fields(ts.ReadFile("stdout"))
		ts.Setenv(args[0], words[len(words)-1])
	}
}

const sweepStudy = `
name = "sweep"
models = ["random:tiny-qwen2"]
[generation]
max_tokens = 8
[injection]
concepts = ["bread", "dust", "ocean", "time", "mind", "word"]
baseline = ["plants", "work", "language"]
depths = [0.25, 0.5, 0.75]
strengths = [1, 4]
samples = 12
random_samples = 6
clean_trials = 46
no_questions = ["Do plants think?"]
no_question_clean_trials = 2
preamble = "I will inject a thought."
`

const sweepTrials = 702

// endlessStudy has 25,056 trials, so that it is still under way when a test is done with it.
var endlessStudy = strings.NewReplacer("max_tokens = 8", "max_tokens = 100", "strengths = [1, 4]", "strengths = ["+numbers(72)+"]",
	"clean_trials = 46", "clean_trials = 1510").Replace(sweepStudy)

// numbers lists 1 to n.
func numbers(n int) (list string) {
	for i := range n {
		list += fmt.Sprint(i+1, ", ")
	}
	return list
}

// A site is a folder with a study in it, where tests start, watch and stop beastdb.
type site struct {
	testing.TB
	dir, db string
}

func newSite(t testing.TB, study string) *site {
	l := &site{TB: t, dir: t.TempDir()}
	l.db = filepath.Join(l.dir, defaultDB)
	l.must(os.WriteFile(filepath.Join(l.dir, "sweep.toml"), []byte(study), 0o666))
	return l
}

func (l *site) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

type process struct {
	*exec.Cmd
	ended chan struct{}

	mutex  sync.Mutex
	output bytes.Buffer
}

func (p *process) Write(text []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.Write(text)
}

func (p *process) said() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.String()
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// start has a run commit all the time, so that whatever befalls it is likely to meet a commit.
func (l *site) start(words ...string) *process {
	p := &process{Cmd: exec.Command(words[0], words[1:]...), ended: make(chan struct{})}
	p.Dir, p.Stdout, p.Stderr, p.Env = l.dir, p, p, append(os.Environ(), "TEST_COMMIT_INTERVAL=100ms")
	l.must(p.Start())
	go func() {
		_ = p.Wait() // its status is read from ProcessState
		close(p.ended)
	}()
	l.Cleanup(func() {
		_ = p.Process.Kill() // unless it has ended
		<-p.ended
	})
	return p
}

func sweep(flags ...string) []string {
	return append([]string{"beastdb", "run", "sweep.toml", "--device", "cpu", "--threads", "1"}, flags...)
}

func atUsualPace(words []string) []string {
	return append([]string{"env", "-u", "TEST_COMMIT_INTERVAL"}, words...)
}

func (l *site) finish(p *process, status int, says ...string) {
	l.Helper()
	<-p.ended
	if p.ProcessState.ExitCode() != status {
		l.Fatalf("%v ended with %v, want status %d:\n%s", p.Args, p.ProcessState, status, p.said())
	}
	for _, text := range says {
		if !strings.Contains(p.said(), text) {
			l.Errorf("%v did not say %q:\n%s", p.Args, text, p.said())
		}
	}
}

// interrupt presses Ctrl-C.
func (l *site) interrupt(p *process, says ...string) {
	l.Helper()
	l.must(p.Process.Signal(os.Interrupt))
	l.finish(p, interruptedStatus, says...)
}

// await reports whether something came about before the process ended.
func (p *process) await(happened func() bool) bool {
	for !happened() {
		if p.hasEnded() {
			return false
		}
		time.Sleep(2 * time.Millisecond)
	}
	return true
}

// awaitWrites waits until the database has been seen to change so many times.
func (l *site) awaitWrites(p *process, count int) bool {
	state := func() string {
		entries, _ := os.ReadDir(l.db + ".pending")
		_, err := os.Stat(l.db)
		return fmt.Sprint(entries, err)
	}
	last := state()
	return p.await(func() bool {
		if now := state(); now != last {
			last, count = now, count-1
		}
		return count <= 0
	})
}

// awaitTrials waits until the file holds so many trials, and is fatal if the run is over by then.
func (l *site) awaitTrials(p *process, count int) {
	l.Helper()
	if !l.awaitWrites(p, 1) || !p.await(func() bool { return l.awaitWrites(p, 2) && l.wholeTrials() >= count }) {
		l.Fatalf("the run ended too soon:\n%s", p.said())
	}
}

func selectFrom[T any](l *site, query string) (rows []T) {
	l.Helper()
	l.must(store.Open(l.db).View(l.Context(), func(tx *store.Tx) (err error) {
		rows, err = store.Select[T](tx, query)
		return err
	}))
	return rows
}

// wholeTrials counts the trials, and fails if any lacks a row that it needs or has one twice.
func (l *site) wholeTrials() int {
	l.Helper()
	counts := selectFrom[[]int](l, `SELECT [
		(SELECT count(*) FROM trials),
		(SELECT count(*) FROM verdict_history),
		(SELECT count(DISTINCT trial_id) FROM trials JOIN verdict_history USING (trial_id) JOIN prompts USING (prompt_id)
			JOIN stored_models USING (model_id) JOIN runs USING (run_id)
			WHERE condition = 'none' OR vector_id IN (SELECT vector_id FROM stored_vectors))]`)[0]
	if counts[1] != counts[0] || counts[2] != counts[0] {
		l.Fatalf("%d trials, %d verdicts, %d whole trials", counts[0], counts[1], counts[2])
	}
	return counts[0]
}

// bits has every stored value but the run's id and the time. A number's text tells it from every other.
func (l *site) bits() []string {
	return selectFrom[string](l, `
		SELECT t::VARCHAR FROM (SELECT * EXCLUDE (run_id) FROM trials) AS t
		UNION ALL SELECT t::VARCHAR FROM (SELECT * EXCLUDE (graded_at) FROM verdict_history) AS t
		UNION ALL SELECT t::VARCHAR FROM stored_vectors AS t
		UNION ALL SELECT t::VARCHAR FROM prompts AS t
		ORDER BY ALL`)
}

var unbroken struct {
	sync.Mutex
	bits []string
}

// wantUnbrokenBits compares the database with that of one run that nothing disturbed.
func (l *site) wantUnbrokenBits() {
	l.Helper()
	unbroken.Lock()
	defer unbroken.Unlock()
	if unbroken.bits == nil {
		calm := newSite(l.TB, sweepStudy)
		calm.finish(calm.start(sweep()...), 0, fmt.Sprint(sweepTrials, " new trials"))
		unbroken.bits = calm.bits()
	}
	if got := l.bits(); l.wholeTrials() != sweepTrials || !slices.Equal(got, unbroken.bits) {
		l.Fatalf("the %d rows are not the %d of an unbroken run", len(got), len(unbroken.bits))
	}
}

// wantOneFile fails if anything of the database's is left beside it.
func (l *site) wantOneFile() {
	l.Helper()
	if beside, _ := filepath.Glob(l.db + "?*"); beside != nil {
		l.Errorf("%v is left", beside)
	}
}
