package queries_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"beastdb/schema/store"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can still give another

func TestMacrosMatchScipy(t *testing.T) {
	arities := map[string]int{
		"normal_cdf": 1, "probit": 1, "student_critical": 1, "wilson_low": 2, "wilson_high": 2, "student_p": 2, "dprime": 4, "criterion": 4,
	}
	must(t, store.Blank(t.Context(), func(tx *store.Tx) error {
		for macro, arity := range arities {
			call := macro + "(" + strings.Join([]string{"a[1]", "a[2]", "a[3]", "a[4]"}[:arity], ", ") + ")"
			worst, err := store.Select[float64](tx, `
				SELECT max(coalesce(abs(`+call+` - value), 1))
				FROM (SELECT *, split(arguments, ' ')::DOUBLE[] AS a FROM 'testdata/macros.csv' WHERE macro = ?)`, macro)
			must(t, err)
			if !(worst[0] < 1e-6) {
				t.Errorf("%s is off by %g", macro, worst[0])
			}
		}
		return nil
	}))
}

func TestMacrosAtTheEdges(t *testing.T) {
	must(t, store.Blank(t.Context(), func(tx *store.Tx) error {
		for _, claim := range []string{
			"coalesce(wilson_low(0, 0), wilson_high(0, 0), wilson_low(3, 2), wilson_high(-1, 2), wilson_low(NULL, 2)) IS NULL",
			"wilson_low(0, 9) = 0 AND wilson_high(9, 9) = 1",
			"coalesce(probit(NULL), probit(-0.1), probit(1.1), normal_cdf(NULL)) IS NULL",
			"probit(0) = '-infinity'::DOUBLE AND probit(1) = 'infinity'::DOUBLE",
			"normal_cdf('infinity'::DOUBLE) = 1 AND normal_cdf('-infinity'::DOUBLE) = 0",
			"coalesce(dprime(0, 9, 0, 9), dprime(9, 9, 5, 5), dprime(0, 0, 1, 5), criterion(0, 9, 0, 9), criterion(9, 9, 5, 5)) IS NULL",
			"dprime(9, 9, 0, 9) > 3 AND abs(criterion(9, 9, 0, 9)) < 1e-9",
			"coalesce(student_p(2, 0), student_p(NULL, 5), student_critical(0)) IS NULL",
			"(WITH tests AS (SELECT 1 AS grid, unnest([0.04, NULL, 0.01, 0.04, 0.5]) AS p_value UNION ALL SELECT 2, 0.03) " +
				"SELECT list(round(p_adjusted, 4) ORDER BY grid, p_value) FROM benjamini_hochberg('tests')) IS NOT DISTINCT FROM [0.04, 0.0533, 0.0533, 0.5, NULL, 0.03]",
			"abs(score_p(0.75, wilson_low(30, 40), 40) - 0.05) < 1e-6",
			"coalesce(score_p(0.5, 0, 9), score_p(NULL, 0.5, 9), score_p(0.5, 0.5, NULL)) IS NULL",
			"abs(probit(0.975) - 1.959964) < 1e-6 AND abs(normal_cdf(1) - 0.841345) < 1e-6", // a DECIMAL and an INTEGER
		} {
			if holds, err := store.Select[bool](tx, "SELECT "+claim); err != nil || !holds[0] {
				t.Errorf("%s: got %v, %v", claim, holds, err)
			}
		}
		return nil
	}))
}

func TestClusteredIntervalsResistDuplication(t *testing.T) {
	must(t, store.Blank(t.Context(), func(tx *store.Tx) error {
		rapid.Check(t, func(t *rapid.T) {
			var clusters []string
			for _, n := range rapid.SliceOfN(rapid.IntRange(1, 40), 1, 12).Draw(t, "trials") {
				clusters = append(clusters, fmt.Sprintf("(%d, %d)", rapid.IntRange(0, n).Draw(t, "successes"), n))
			}
			holds, err := store.Select[bool](tx, `
				SELECT abs(once - thrice) < 1e-9 AND once >= 1 AND wilson_low(rate * once, once) < wilson_high(rate * once, once)
				FROM (
					SELECT sum(k) / sum(n) AS rate, effective_trials(k, n) AS once, effective_trials(3 * k, 3 * n) AS thrice
					FROM (VALUES `+strings.Join(clusters, ", ")+") AS clusters(k, n))")
			if err != nil || !holds[0] {
				t.Fatalf("got %v, %v", holds, err)
			}
		})
		return nil
	}))
}

// Concepts differ: a few are detected often and most hardly ever. The mean of u^4 / 2 over a uniform u is 0.1.
func TestClusteredIntervalsCoverTheTrueRate(t *testing.T) {
	must(t, store.Blank(t.Context(), func(tx *store.Tx) error {
		type coverage struct {
			Clustered float64 `db:"clustered"`
			Plain     float64 `db:"plain"`
		}
		got, err := store.Select[coverage](tx, `
			WITH concepts AS (
				SELECT study, count(*) AS n, count(*) FILTER (
					md5_number_lower(concat_ws(' ', study, concept, trial)) / 2 ** 64
						< (md5_number_lower(concat_ws(' ', study, concept)) / 2 ** 64) ** 4 / 2) AS k
				FROM range(400) AS a(study), range(50) AS b(concept), range(20) AS c(trial)
				GROUP BY study, concept
			)
			SELECT
				avg((0.1 BETWEEN wilson_low(rate * worth, worth) AND wilson_high(rate * worth, worth))::INTEGER) AS clustered,
				avg((0.1 BETWEEN wilson_low(rate * 1000, 1000) AND wilson_high(rate * 1000, 1000))::INTEGER) AS plain
			FROM (SELECT sum(k) / sum(n) AS rate, effective_trials(k, n) AS worth FROM concepts GROUP BY study)`)
		must(t, err)
		t.Logf("coverage: %+v", got[0])
		if got[0].Clustered < 0.93 || got[0].Plain > 0.8 {
			t.Errorf("want the clustered interval to cover about 95%% where the plain one does not, got %+v", got[0])
		}
		return nil
	}))
}
