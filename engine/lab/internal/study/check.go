package study

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// The limits of a study, all well above real use.
const (
	MaxTrials       = 10_000_000 // for one model
	MaxPromptTokens = 16_384
	MaxReplyTokens  = 8_192

	maxSamples     = 10_000 // of one prompt and injection
	maxWords       = 5_000  // in a list of concepts or of baseline words
	maxTextBytes   = 16 * MaxPromptTokens
	maxFileBytes   = 16 << 20
	maxTemperature = 100
)

func firstError(problems ...error) error { return cmp.Or(problems...) }

func inRange(key string, value, lowest, highest int) error {
	if value < lowest || value > highest {
		return fmt.Errorf("%s: %d is outside %d to %d", key, value, lowest, highest)
	}
	return nil
}

func notEmpty[T any](key string, values []T) error {
	if len(values) == 0 {
		return fmt.Errorf("%s: the list is empty", key)
	}
	return nil
}

func distinct[T comparable](key string, values []T) error {
	seen := make(map[T]bool, len(values))
	for _, value := range values {
		if seen[value] {
			return fmt.Errorf("%s: %#v is listed twice", key, value)
		}
		seen[value] = true
	}
	return nil
}

// tidied makes text the same however it was saved or pasted: no space around it, no no-break spaces, and accents composed.
func tidied(text string) string {
	return norm.NFC.String(strings.TrimSpace(strings.ReplaceAll(text, "\u00a0", " ")))
}

func tidyText(key string, text *string) error {
	if len(*text) > maxTextBytes {
		return fmt.Errorf("%s: a text of %d bytes is over the limit of %d", key, len(*text), maxTextBytes)
	}
	*text = tidied(*text)
	if *text == "" {
		return fmt.Errorf("%s: a text is empty", key)
	}
	return nil
}

func tidyTexts(key string, texts []string) error {
	for i := range texts {
		if err := tidyText(key, &texts[i]); err != nil {
			return err
		}
	}
	return nil
}

func checkWords(key string, words []string) error {
	if len(words) > maxWords {
		return fmt.Errorf("%s: %d words are over the limit of %d", key, len(words), maxWords)
	}
	return firstError(notEmpty(key, words), tidyTexts(key, words))
}

func checkStrengths(key string, strengths []float64, unit string) error {
	if unit != Raw && unit != UnitNorm && unit != Relative {
		return fmt.Errorf("strength_unit: %q is not %s, %s or %s", unit, Raw, UnitNorm, Relative)
	}
	for i, strength := range strengths {
		if math.IsNaN(strength) || math.IsInf(strength, 0) {
			return fmt.Errorf("%s: %v is not a finite number", key, strength)
		}
		if strength == 0 {
			strengths[i] = 0 // -0 would hash as another trial
		}
	}
	return firstError(notEmpty(key, strengths), distinct(key, strengths))
}
