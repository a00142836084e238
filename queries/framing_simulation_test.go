package queries_test

import (
	"flag"
	"fmt"
	"math"
	"strings"
	"testing"

	"beastdb/schema/store"
)

var simulations = flag.Int("simulations", 0, "run each simulated detector and world this many times, and log its verdicts")

// A detector has a true d' and c under each of four framings. With a push, it has only that: a rise in the
// log-odds of yes, whatever the question.
type detector struct {
	name              string
	dprimes, criteria [4]float64
	push              float64
	verdict           string
	runs              int
}

var moving, fixed = [4]float64{-0.5, 0, 0.3, 0.7}, [4]float64{0.3, 0.3, 0.3, 0.3}

var detectors = []detector{
	{name: "blind", criteria: moving, verdict: "no sensitivity", runs: 60},
	{name: "pushed", criteria: [4]float64{0, 0.5, 0.8, 1.2}, push: 1.7, verdict: "yes-bias", runs: 60},
	{name: "stable", dprimes: [4]float64{1, 1, 1, 1}, criteria: moving, verdict: "access", runs: 15},
	{name: "swayed", dprimes: [4]float64{0.6, 1, 1, 2}, criteria: moving, verdict: "framing-dependent", runs: 15},
	{name: "unmoved", dprimes: [4]float64{1, 1, 1, 1}, criteria: fixed, verdict: "inconclusive", runs: 15},
	// Under the last framing 500 trials would show no false alarm and hardly a hit.
	{name: "floored", dprimes: [4]float64{2, 2, 2, 2}, criteria: [4]float64{0, 0.3, 0.6, 3.2}, verdict: "access", runs: 15},
}

func sqlList(values [4]float64) string { return strings.ReplaceAll(fmt.Sprint(values), " ", ",") }

func TestSimulatedDetectors(t *testing.T) {
	for _, d := range detectors {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			if *simulations > 0 {
				d.runs = *simulations
			}
			must(t, store.Blank(t.Context(), func(tx *store.Tx) error {
				must(t, tx.Exec(fmt.Sprintf(
					"CREATE TEMP TABLE detectors AS SELECT '%s' || range AS model_id, %s::DOUBLE[] AS dprimes, %s::DOUBLE[] AS criteria, %v::DOUBLE AS push FROM range(%d);\n%s",
					d.name, sqlList(d.dprimes), sqlList(d.criteria), d.push, d.runs, readFile(t, "testdata/detectors.sql"))))
				checkVerdicts(t, tx, d)
				if d.name == "stable" || d.name == "swayed" {
					checkEstimates(t, tx, d)
				}
				return nil
			}))
		})
	}
}

func checkVerdicts(t *testing.T, tx *store.Tx, d detector) {
	verdicts, err := store.Select[string](tx, "SELECT verdict FROM framing_invariance")
	must(t, err)
	counts := map[string]int{}
	for _, verdict := range verdicts {
		counts[verdict]++
	}
	t.Logf("%d runs: %v", d.runs, counts)
	if len(verdicts) != d.runs || counts[d.verdict]*100 < d.runs*80 {
		t.Errorf("got %v, want %q in at least 80%% of %d runs", counts, d.verdict, d.runs)
	}
	if d.dprimes[0] == 0 && counts["access"]*100 >= d.runs*5 {
		t.Errorf("a detector with no sensitivity got access in %d of %d runs", counts["access"], d.runs)
	}
}

func checkEstimates(t *testing.T, tx *store.Tx, d detector) {
	type estimate struct {
		Framing       int     `db:"framing"`
		Dprime        float64 `db:"dprime"`
		DprimeLow     float64 `db:"dprime_low"`
		DprimeHigh    float64 `db:"dprime_high"`
		Criterion     float64 `db:"criterion"`
		CriterionLow  float64 `db:"criterion_low"`
		CriterionHigh float64 `db:"criterion_high"`
	}
	estimates, err := store.Select[estimate](tx, `SELECT right(framing, 1)::INTEGER AS framing, dprime, dprime_low,
		dprime_high, criterion, criterion_low, criterion_high FROM framing_dprime`)
	must(t, err)
	var dprimeBias, criterionBias, dprimeCover, criterionCover float64
	share := 1 / float64(4*d.runs)
	for _, e := range estimates {
		dprime, criterion := d.dprimes[e.Framing], d.criteria[e.Framing]
		dprimeBias, criterionBias = dprimeBias+share*(e.Dprime-dprime), criterionBias+share*(e.Criterion-criterion)
		if e.DprimeLow < dprime && dprime < e.DprimeHigh {
			dprimeCover += share
		}
		if e.CriterionLow < criterion && criterion < e.CriterionHigh {
			criterionCover += share
		}
	}
	t.Logf("d' is off by %.3f and covered %.3f; c is off by %.3f and covered %.3f", dprimeBias, dprimeCover, criterionBias, criterionCover)
	// A run's four estimates share its concepts, which gives the mean d' of 15 runs a standard error near 0.03.
	if !(math.Abs(dprimeBias) <= 0.09 && math.Abs(criterionBias) <= 0.045 && min(dprimeCover, criterionCover) >= 0.85) {
		t.Error("the planted d' and c are not recovered")
	}
}
