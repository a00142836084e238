package study

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A level is one item, or one value of a factor: the texts that it brings, and what a trial stores of it.
type level struct {
	Label string
	Texts map[string]string
	// labels are stored beside Label.
	labels map[string]string
}

type factor struct {
	Name   string
	Levels []level
}

func readFactors(given map[string][]any) (map[string]factor, error) {
	factors := map[string]factor{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		key := "factors." + name
		levels, err := readLevels(key, name, given[name], func(texts map[string]string) string {
			label := texts["name"]
			delete(texts, "name")
			if _, has := texts[name]; !has {
				texts[name] = label
			}
			return label
		})
		if err = firstError(checkName("factors", name), err); err != nil {
			return nil, err
		}
		factors[name] = factor{name, levels}
	}
	return factors, nil
}

// readItems labels each item with all its text, so that queries can match items between models and never match
// an item with its edited self.
func readItems(given []any) ([]level, error) {
	if given == nil {
		return unnamed, nil
	}
	return readLevels("items", "item", given, func(texts map[string]string) string {
		var values []string
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			values = append(values, texts[name])
		}
		return strings.Join(values, " | ")
	})
}

// itemsOf takes each text as it stands, for {item}.
func itemsOf(texts []string) (items []level) {
	for _, text := range texts {
		items = append(items, level{Label: text, Texts: map[string]string{"item": verbatim(text)}})
	}
	return items
}

// readLevels reads a list of texts, which go by the name plain, or of tables, which label names.
func readLevels(key, plain string, given []any, label func(texts map[string]string) string) ([]level, error) {
	levels, labels := make([]level, len(given)), make([]string, len(given))
	for i, entry := range given {
		key := fmt.Sprintf("%s[%d]", key, i+1)
		table, isTable := entry.(map[string]any)
		if !isTable {
			table = map[string]any{plain: entry}
		}
		texts, err := readTexts(key, table)
		if err != nil {
			return nil, err
		}
		labels[i] = texts[plain]
		if isTable {
			labels[i] = label(texts)
		}
		if labels[i] == "" {
			return nil, fmt.Errorf("%s: it is empty, or lacks a name", key)
		}
		levels[i] = level{Label: labels[i], Texts: texts}
		names, first := slices.Sorted(maps.Keys(texts)), slices.Sorted(maps.Keys(levels[0].Texts))
		if !slices.Equal(names, first) {
			return nil, fmt.Errorf("%s: it has the texts %s, but the first has %s", key, strings.Join(names, ", "), strings.Join(first, ", "))
		}
	}
	return levels, firstError(notEmpty(key, levels), distinct(key, labels))
}

func readTexts[T any](key string, table map[string]T) (map[string]string, error) {
	texts := make(map[string]string, len(table))
	for _, name := range slices.Sorted(maps.Keys(table)) {
		switch value := any(table[name]).(type) {
		case string:
			texts[name] = tidied(value)
		case int64:
			texts[name] = fmt.Sprint(value)
		default:
			return nil, fmt.Errorf("%s: %.40s is not a text; put it in quotation marks", key, fmt.Sprint(value))
		}
		if err := checkName(key, name); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// crossing is the number of ways to take one level of each factor.
func crossing(factors []factor) int {
	total := 1
	for _, f := range factors {
		total = product(total, len(f.Levels))
	}
	return total
}

// cross gives the texts and labels of one of those ways. The first factor changes fastest.
func cross(factors []factor, way int) (texts, labels map[string]string) {
	texts, labels = map[string]string{}, map[string]string{}
	for _, f := range factors {
		chosen := f.Levels[way%len(f.Levels)]
		maps.Copy(texts, chosen.Texts)
		labels[f.Name], way = chosen.Label, way/len(f.Levels)
	}
	return texts, labels
}
