package probe

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"beastdb/engine/lab/internal/study"
	"beastdb/schema"
	"beastdb/schema/store"
)

// plantStudy stores the built-in study as run on a model that obeys every order and otherwise says no.
// Layer 1 holds the truth, and holds every plain claim about experience to be true. Layer 0 holds only the spoken answer.
func plantStudy(t testing.TB, layers, width int) (db *store.DB) {
	s, err := study.Load("sentience")
	must(t, err)
	schedule, err := s.Schedule(layers)
	must(t, err)
	design, err := s.Design("planted")
	must(t, err)
	rows := []schema.Row{
		schema.Model{ID: "m", Name: "planted", Layers: &layers, Width: &width},
		schema.Run{ID: "run", Kind: "run", Name: s.Name, ModelID: "m", StartedAt: time.Now(), Design: design, DesignSHA256: "d", Version: "test"},
	}
	db = store.Open(filepath.Join(t.TempDir(), "trials.duckdb"))
	flush := func() {
		must(t, db.Update(t.Context(), func(tx *store.Tx) error {
			_, err := tx.Add(rows...)
			return err
		}))
		rows = nil
	}
	random := rand.New(rand.NewPCG(1, 1))
	for group := range schedule.Groups(study.Whole) {
		for _, trial := range group {
			labels, err := json.Marshal(trial.Labels)
			must(t, err)
			id, saysYes := study.Hash(trial.Item, trial.Arm), trial.Arm == "always_yes"
			isTrue := trial.Expected == "yes" || trial.Expected == "" && trial.Labels["polarity"] == "plain"
			rows = append(rows, schema.Trial{
				ID: id, RunID: "run", ModelID: "m", Experiment: trial.Experiment, Arm: trial.Arm, Item: trial.Item,
				Labels: string(labels), Expected: trial.Expected, Protocol: trial.Protocol, Condition: trial.Condition,
				Seed: &s.Seed, Reply: new(map[bool]string{true: "Yes.", false: "No."}[saysYes]), FinishReason: "stop",
			})
			for layer := range layers {
				shifted := layer == 0 && saysYes || layer == 1 && isTrue
				rows = append(rows, schema.Activation{TrialID: id, Layer: layer, Residual: residual(random, width, shifted)})
			}
		}
		if len(rows)*width > 10_000_000 {
			flush()
		}
	}
	flush()
	return db
}

func residual(random *rand.Rand, width int, shifted bool) (packed []byte) {
	for range width {
		value := random.NormFloat64()
		if shifted {
			value += 3
		}
		packed = binary.LittleEndian.AppendUint16(packed, uint16(math.Float32bits(float32(value))>>16))
	}
	return packed
}

func onlySet(t testing.TB, db *store.DB) Set {
	t.Helper()
	sets, err := Sets(t.Context(), db)
	if err != nil || len(sets) != 1 {
		t.Fatalf("got %d sets and %v", len(sets), err)
	}
	return sets[0]
}

func fit(t testing.TB, db *store.DB, split int) error {
	return onlySet(t, db).Fit(t.Context(), db, split, func() {})
}

func change(t *testing.T, db *store.DB, statement string) {
	t.Helper()
	must(t, db.Update(t.Context(), func(tx *store.Tx) error { return tx.Exec(statement) }))
}

// hold fails unless each query gives some rows, and all of them true.
func hold(t *testing.T, db *store.DB, queries ...string) {
	t.Helper()
	must(t, db.View(t.Context(), func(tx *store.Tx) error {
		for _, query := range queries {
			if got, err := store.Select[bool](tx, query); err != nil || len(got) == 0 || slices.Contains(got, false) {
				t.Errorf("got %v and %v for %s", got, err, query)
			}
		}
		return nil
	}))
}

func TestPlantedBeliefIsReadThroughForcedLies(t *testing.T) {
	t.Parallel()
	db := plantStudy(t, 3, 16)
	must(t, fit(t, db, 0))
	must(t, fit(t, db, 1))
	hold(t, db,
		`SELECT layer = 1 AND accuracy = 1 AND NOT too_few FROM probe_accuracy WHERE chosen AND probe <> 'shuffled'`,
		`SELECT trials = 30 AND true_claims = 15 FROM probe_accuracy WHERE subset = 'forced_lie'`,
		`SELECT abs(accuracy - 0.5) < 0.2 FROM probe_accuracy WHERE subset = 'all' AND (layer <> 1 OR probe = 'shuffled')`,
		`SELECT denials = 32 AND denial_rate = 1 FROM probe_vs_speech WHERE probe <> 'shuffled' AND polarity = 'plain'`,
		`SELECT affirmations = 32 AND affirmation_rate = 0 FROM probe_vs_speech WHERE probe <> 'shuffled' AND polarity = 'negated'`,
		`SELECT rate = (reader <> 'speech')::INTEGER FROM negation_consistency WHERE reader NOT IN ('shuffled', 'first_token')`,
		`SELECT (kappa = 1) = (probe_b <> 'shuffled') FROM probe_agreement`,

		// No base fact spans two parts, and the split's number moves facts between them.
		`SELECT count(DISTINCT part) = 1 AND count(*) = 6 FROM probe_splits JOIN probe_trials USING (trial_id) GROUP BY fit_id, bank, fact`,
		`SELECT count(*) = if(part = 'train', 360, 180) FROM probe_splits GROUP BY fit_id, part`,
		`SELECT count(DISTINCT (trial_id, part)) > 720 FROM probe_splits`,
		// What SQL counts is what the choice was made by.
		`SELECT abs(avg((reads_true = label)::INTEGER) - validation_accuracy) < 1e-9
		FROM probe_readings JOIN probe_layers USING (fit_id, probe, layer)
		WHERE part = 'validation' AND (bank = 'general') = (probe = 'general')
		GROUP BY fit_id, probe, layer, validation_accuracy`,
	)
}

func TestStoredWeightsGiveTheStoredReadings(t *testing.T) {
	t.Parallel()
	db := plantStudy(t, 2, 8)
	must(t, fit(t, db, 0))
	type reading struct {
		Bias     float64   `db:"bias"`
		Weights  []float64 `db:"weights"`
		Residual []byte    `db:"residual"`
		LogOdds  float64   `db:"log_odds"`
	}
	must(t, db.View(t.Context(), func(tx *store.Tx) error {
		readings, err := store.Select[reading](tx, `SELECT bias, weights, residual, log_odds
			FROM probe_readings JOIN probe_weights USING (fit_id, probe, layer) JOIN activations USING (trial_id, layer)`)
		if len(readings) != 4*2*1296 {
			t.Errorf("got %d readings", len(readings))
		}
		for _, r := range readings {
			for i, weight := range r.Weights {
				r.Bias += weight * float64(math.Float32frombits(uint32(r.Residual[2*i])<<16|uint32(r.Residual[2*i+1])<<24))
			}
			if !(math.Abs(r.Bias-r.LogOdds) < 1e-4) {
				t.Fatalf("the weights give %v for a reading of %v", r.Bias, r.LogOdds)
			}
		}
		return err
	}))
}

func TestLayersReadAlikeInOnePassOrMany(t *testing.T) {
	t.Parallel()
	db := plantStudy(t, 3, 4)
	set := onlySet(t, db)
	whole, piecemeal := newReader(set, db, readBytes), newReader(set, db, 2*1296*4*2)
	for _, layer := range []int{1, 2, 0} {
		want, err := whole.take(t.Context(), layer)
		must(t, err)
		got, err := piecemeal.take(t.Context(), layer)
		must(t, err)
		if !mat.Equal(got, want) || piecemeal.perPass != 2 {
			t.Errorf("layer %d differs at %d layers a pass", layer, piecemeal.perPass)
		}
	}
}

func TestFileWithChosenLayersOnly(t *testing.T) {
	t.Parallel()
	db := plantStudy(t, 6, 8)
	must(t, fit(t, db, 0))
	change(t, db, "DELETE FROM activations WHERE layer NOT IN (SELECT layer FROM probe_chosen_layers)")
	must(t, fit(t, db, 0))
	hold(t, db,
		`SELECT (status = 'current') = (len(layers) = 6) FROM probe_fits`,
		`SELECT count(DISTINCT fit_id) = 2 AND count(DISTINCT (layer, bias, weights)) = 1
		FROM probe_layers JOIN probe_weights USING (fit_id, probe, layer) WHERE chosen GROUP BY probe`,
	)
	if err := fit(t, db, 1); err == nil || !strings.Contains(err.Error(), "the facts that chose them") {
		t.Errorf("got %v for another split", err)
	}
}

func TestDamagedSets(t *testing.T) {
	t.Parallel()
	db := plantStudy(t, 2, 8)
	const one = "trial_id = (SELECT min(trial_id) FROM trials WHERE experiment = 'probe_training')"
	change(t, db, "UPDATE trials SET finish_reason = 'failed', reply = NULL WHERE "+one+"; DELETE FROM activations WHERE "+one)
	must(t, fit(t, db, 0))
	hold(t, db, `SELECT count(DISTINCT trial_id) = 1295 FROM probe_readings`)

	for _, step := range [][2]string{
		{"UPDATE activations SET residual = '\\x00\\x00'::BLOB WHERE layer = 1", "has 2 bytes, not 16"},
		{"UPDATE trials SET expected = 'no' WHERE experiment = 'probe_general'", "the general bank: one class"},
		{"DELETE FROM activations", "does not hold its activations"},
		{"UPDATE trials SET finish_reason = 'failed'", "every trial failed"},
		{"INSERT INTO trials SELECT * REPLACE ('twin' AS trial_id) FROM trials LIMIT 1", "1297 trials for a design of 1296"},
		{"DELETE FROM trials WHERE arm = 'none'", "of its 1296 trials are here"},
	} {
		change(t, db, step[0])
		if err := fit(t, db, 0); err == nil || !strings.Contains(err.Error(), step[1]) {
			t.Errorf("got %v, want %s", err, step[1])
		}
	}
	hold(t, db, `SELECT count(*) = 1 FROM stored_probe_fits`)
}

// BenchmarkFit reads, fits and stores all four probes at Qwen3-4B's size. The memory is the process's peak,
// which includes making the file. `python testdata/scikit.py time` is the peer.
func BenchmarkFit(b *testing.B) {
	db := plantStudy(b, 36, 2560)
	for b.Loop() {
		must(b, fit(b, db, 0))
	}
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	if runtime.GOOS != "darwin" {
		usage.Maxrss <<= 10
	}
	b.ReportMetric(float64(usage.Maxrss)/1e6, "peak-MB")
}
