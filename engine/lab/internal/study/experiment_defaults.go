package study

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// builtInExperiment is empty if there is none of that name.
func builtInExperiment(name string) map[string]any {
	experiments, _ := builtInKeys(name)["experiments"].(map[string]any)
	keys, _ := experiments[name].(map[string]any)
	return keys
}

func fillExperiments(experiments map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(experiments)) {
		table, _ := experiments[name].(map[string]any)
		defaults, prefix := builtInExperiment(name), "experiments."+name
		if err := checkName("experiments", name); err != nil {
			return err
		}
		if defaults == nil && table["turns"] == nil && table["arms"] == nil && table["document"] == nil {
			names := slices.DeleteFunc(BuiltIns(), func(name string) bool { return builtInExperiment(name) == nil })
			return fmt.Errorf("%s: it has no turns, and is not one of the built-in %s", prefix, strings.Join(names, ", "))
		}
		given := slices.Sorted(maps.Keys(table))
		// One text, factor or direction can be changed without restating the others, and an empty factor is dropped.
		for _, key := range []string{"texts", "factors", "directions"} {
			own, isGiven := table[key].(map[string]any)
			if usual, has := defaults[key].(map[string]any); isGiven && has {
				own = merged(usual, own)
				maps.DeleteFunc(own, func(_ string, value any) bool { levels, isList := value.([]any); return isList && len(levels) == 0 })
				table[key] = own
			}
		}
		if err := fillTable(prefix+".", table, merged(borrow("depths", "strengths"), defaults)); err != nil {
			return err
		}
		for _, key := range given {
			if arms, _ := table["arms"].([]any); key != "texts" && key != "labels" && allHave(arms, key) {
				return fmt.Errorf("%s.%s: every arm has its own, so this would change nothing; set it in the arms", prefix, key)
			}
		}
	}
	return nil
}

func allHave(arms []any, key string) bool {
	for _, arm := range arms {
		if keys, _ := arm.(map[string]any); keys[key] == nil {
			return false
		}
	}
	return len(arms) > 0
}
