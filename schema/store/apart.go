package store

import (
	"fmt"
	"slices"

	"beastdb/schema"
)

// KeepingTrialsApart runs a change that brings trials into the analysis, and refuses it if the queries would then count
// one reply twice, or pool replies to unlike prompts. Trouble that was there before stops nothing.
func (tx *Tx) KeepingTrialsApart(change func() error) error {
	before, err := tx.confusions()
	if err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	after, err := tx.confusions()
	for _, found := range after {
		if !slices.ContainsFunc(before, func(c confusion) bool { return c.key == found.key }) {
			return fmt.Errorf("%s: keep them in two databases, or first leave one out with `beastdb exclude`", found.what)
		}
	}
	return err
}

type confusion struct{ key, what string }

// unlikeRenderings finds runs in which one model read one wording under two chat templates or tokenizers, unless the
// prompts that they have in common show that the tokens are the same.
const unlikeRenderings = `
	WITH rendered AS (
		SELECT run_id, model_id, concat(template_sha256, tokenizer_sha256) AS rendering FROM runs WHERE kind = 'run'
		QUALIFY count(DISTINCT rendering) OVER (PARTITION BY model_id) > 1
	),
	used AS (
		SELECT rendered.model_id, protocol, rendering, messages, prompt_id, min(run_id) AS run_id
		FROM included_trials JOIN rendered USING (run_id) JOIN prompts USING (prompt_id)
		GROUP BY ALL
	),
	wordings AS (SELECT model_id, protocol, rendering, min(run_id) AS run_id FROM used GROUP BY ALL),
	alike AS (
		SELECT model_id, protocol, a.rendering AS first, b.rendering AS second
		FROM used AS a JOIN used AS b USING (model_id, protocol, messages)
		GROUP BY ALL HAVING bool_and(a.prompt_id = b.prompt_id)
	)
	SELECT [concat(a.model_id, a.protocol, a.rendering, b.rendering), a.run_id, b.run_id]
	FROM wordings AS a
	JOIN wordings AS b ON a.model_id = b.model_id AND a.protocol = b.protocol AND a.rendering < b.rendering
	ANTI JOIN alike ON alike.model_id = a.model_id AND alike.protocol = a.protocol AND first = a.rendering AND second = b.rendering
	ORDER BY ALL`

// unlikeStops finds runs in which one model answered one wording under two sets of stop tokens.
const unlikeStops = `
	WITH stopped AS (
		SELECT run_id, model_id, stop_tokens FROM runs WHERE stop_tokens IS NOT NULL
		QUALIFY count(DISTINCT stop_tokens) OVER (PARTITION BY model_id) > 1
	),
	wordings AS (
		SELECT stopped.model_id, protocol, stop_tokens, min(run_id) AS run_id
		FROM included_trials JOIN stopped USING (run_id)
		WHERE max_tokens > 0
		GROUP BY ALL
	)
	SELECT [concat(a.model_id, a.protocol, a.stop_tokens::VARCHAR, b.stop_tokens::VARCHAR), a.run_id, b.run_id]
	FROM wordings AS a
	JOIN wordings AS b ON a.model_id = b.model_id AND a.protocol = b.protocol AND a.stop_tokens < b.stop_tokens
	ORDER BY ALL`

func (tx *Tx) confusions() (all []confusion, err error) {
	for _, unlike := range [][2]string{{unlikeRenderings, "chat templates or tokenizers"}, {unlikeStops, "stop tokens"}} {
		pairs, err := Select[[]string](tx, unlike[0])
		if err != nil {
			return nil, err
		}
		for _, r := range pairs {
			all = append(all, confusion{r[0], fmt.Sprintf(
				"runs %s and %s gave one model the same wording under different %s, and queries would pool them", r[1], r[2], unlike[1])})
		}
	}
	if err := tx.Exec(schema.Statement("fingerprint_imports"), "", ""); err != nil {
		return nil, err
	}
	overlaps, err := Select[Overlap](tx, schema.Statement("overlapping_imports"), nil, nil, nil, nil)
	for _, o := range overlaps {
		all = append(all, confusion{o.First + o.Second, fmt.Sprintf(
			"the imports of %s (run %s) and %s (run %s) overlap in %d rows, which would count twice", o.FirstName, o.First, o.SecondName, o.Second, o.Rows)})
	}
	return all, err
}

// Overlap is two imports that seem to hold the same replies, as the statement overlapping_imports gives them.
type Overlap struct {
	First      string `db:"first"`
	FirstName  string `db:"first_name"`
	Second     string `db:"second"`
	SecondName string `db:"second_name"`
	Rows       int    `db:"rows"`
	Kind       string `db:"kind"`
}
