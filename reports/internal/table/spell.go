package table

import (
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Missing stands for NULL.
const Missing = "–"

var english = message.NewPrinter(language.English)

// Count spells a whole number with thousands marked.
func Count(x float64) string {
	if math.IsNaN(x) {
		return Missing
	}
	return english.Sprintf("%d", int64(x))
}

// Percent spells a share. Only none is 0%, and only all is 100%.
func Percent(x float64) string {
	const rounding = 1e-9 // an interval's end may miss 0 or 1 by this
	switch {
	case math.IsNaN(x):
		return Missing
	case math.Abs(x) < rounding:
		return "0%"
	case math.Abs(x-1) < rounding:
		return "100%"
	case x > 0 && x < 0.0005:
		return "<0.1%"
	case x < 1 && x >= 0.9995:
		return ">99.9%"
	}
	return fixed(100*x, 1) + "%"
}

// Decimal spells a number to two places, or to one figure where two places would make it 0.
func Decimal(x float64) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return Missing
	case size < 1e-9:
		return "0.00"
	case size < 0.005:
		return fixed(x, int(math.Ceil(-math.Log10(size))))
	}
	return fixed(x, 2)
}

// Signed is Decimal with a plus sign where one is due.
func Signed(x float64) string {
	if x >= 1e-9 {
		return "+" + Decimal(x)
	}
	return Decimal(x)
}

// Points spells a difference between shares in percentage points, with its sign.
func Points(x float64) string {
	switch {
	case math.IsNaN(x):
		return Missing
	case math.Abs(x) < 0.0005:
		return "0.0"
	case x > 0:
		return "+" + fixed(100*x, 1)
	}
	return fixed(100*x, 1)
}

// Plain spells a setting or an axis's tick, to at most six figures.
func Plain(x float64) string {
	if math.IsNaN(x) {
		return Missing
	}
	return strings.Replace(strconv.FormatFloat(x, 'g', 6, 64), "-", "−", 1)
}

// Probability spells a p-value.
func Probability(p float64) string {
	if p < 0.001 {
		return "<0.001"
	}
	if math.IsNaN(p) {
		return Missing
	}
	return fixed(p, 3)
}

func fixed(x float64, places int) string {
	return strings.Replace(strconv.FormatFloat(x, 'f', places, 64), "-", "−", 1)
}
