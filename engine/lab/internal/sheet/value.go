package sheet

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// IsMissing knows how spreadsheets, R and pandas write "no value".
func IsMissing(cell string) bool {
	return slices.Contains([]string{"", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "<NA>", "None", `\N`}, strings.TrimSpace(cell))
}

// Bool reads yes or no in the usual spellings. A missing value gives nil.
func Bool(cell string) (*bool, error) {
	if IsMissing(cell) {
		return nil, nil
	}
	switch strings.ToLower(strings.TrimSpace(cell)) {
	case "true", "t", "yes", "y", "1", "1.0", "1,0", "wahr", "vrai", "verdadero":
		return new(true), nil
	case "false", "f", "no", "n", "0", "0.0", "0,0", "falsch", "faux", "falso":
		return new(false), nil
	}
	return nil, fmt.Errorf("%.40q is neither yes nor no (use true/false, yes/no or 1/0)", cell)
}

var (
	number    = regexp.MustCompile(`^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?$`)
	thousands = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}[.,]\d{3}$`)
)

// Numbers reads a column, in which a missing value gives nil. "1,500" is read only where another
// cell shows that the comma is decimal. An error comes with the index of its cell.
func Numbers(cells []string) (values []*float64, at int, err error) {
	decimalComma := slices.ContainsFunc(cells, func(cell string) bool {
		cell = tidyNumber(cell)
		return strings.Contains(cell, ",") && number.MatchString(cell) && !thousands.MatchString(cell)
	})
	values = make([]*float64, len(cells))
	for i, cell := range cells {
		if IsMissing(cell) {
			continue
		}
		cell = tidyNumber(cell)
		value, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
		if err != nil || !number.MatchString(cell) {
			return nil, i, fmt.Errorf("%.40q is not a finite number", cell)
		}
		if thousands.MatchString(cell) && strings.Contains(cell, ",") != decimalComma {
			return nil, i, fmt.Errorf("%q could be %g or %.0f: write it without the separator, or with more or fewer decimals", cell, value, value*1000)
		}
		values[i] = &value
	}
	return values, 0, nil
}

func tidyNumber(cell string) string { return strings.Replace(strings.TrimSpace(cell), "−", "-", 1) }
