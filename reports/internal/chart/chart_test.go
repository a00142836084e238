package chart

import (
	"encoding/xml"
	"flag"
	"io"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can still give another

func TestTicksEncloseTheAxis(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		axis := Axis{Whole: rapid.Bool().Draw(t, "whole")}
		axis.Cover(rapid.SliceOf(rapid.Float64Range(-1e9, 1e9)).Draw(t, "values")...)
		ticks, slack := axis.ticks(5), 1e-5*(axis.To-axis.From)+1e-9
		if len(ticks) < 2 || len(ticks) > 6 || ticks[0] > axis.From+slack || ticks[len(ticks)-1] < axis.To-slack {
			t.Fatalf("%v for %v", ticks, axis)
		}
	})
}

func TestAnyLabelAndValueGiveAValidFigure(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		label := rapid.OneOf(rapid.String(), rapid.Just(`]]></text>"&`)).Draw(t, "label")
		value := rapid.OneOf(rapid.Float64Range(-5, 5), rapid.Just(math.NaN()), rapid.Just(math.Inf(1)))
		e, axis := Estimate{value.Draw(t, "value"), value.Draw(t, "low"), value.Draw(t, "high"), label}, &Axis{}
		axis.Cover(e.Value, e.Low, e.High)
		figure := Figure{Keys: []Drawing{Treated.Key(label)}, Notes: []string{label}, Strips: []Strip{{label, []Panel{
			Forest{Title: label, Axis: axis, Bars: true, Entries: []Entry{{Estimate: e, Group: label, Label: label}}},
			Lines{Title: label, Axis: axis, Width: Half, Series: []Series{{Points: []Point{{Estimate: e}}}}},
			HeatMap{Title: label, Columns: [][]string{nil}, Rows: []string{"1"}, Squares: []Square{{Share: e.Value, Tip: label, Link: label}}},
		}}}}
		var svg strings.Builder
		if err := figure.SVG(&svg, label); err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{svg.String(), figure.Strips[0].Panels[2].Draw().Inline()} {
			if err := xml.Unmarshal([]byte(text), new(struct{})); err != nil || strings.Contains(text, "NaN,") || strings.Contains(text, "Inf,") {
				t.Fatalf("%v in %s", err, text)
			}
		}
	})
}

func TestAPDFTakesAnyScript(t *testing.T) {
	if err := (Figure{Notes: []string{"d′ − 林檎 🍎 \x00\xff"}}).PDF(io.Discard, "🍎"); err != nil {
		t.Fatal(err)
	}
}

func TestAMarkerStandsAtItsValue(t *testing.T) {
	d := Forest{Axis: &Axis{To: 1, Percent: true}, Entries: []Entry{{Estimate: Estimate{0.6, 0.2, 0.8, "tip"}}}}.Draw()
	ticks, drawn := map[string]float64{}, []shape{}
	for _, m := range d.marks {
		if label, ok := m.shapes[0].(text); ok {
			ticks[label.body] = label.x
		} else if m.tip != "" {
			drawn = m.shapes
		}
	}
	interval, marker := drawn[0].(path).points, drawn[1].(circle)
	for label, x := range map[string]float64{"20%": interval[0].x, "60%": marker.x, "80%": interval[1].x} {
		if !(math.Abs(ticks[label]-x) <= 1e-9) {
			t.Errorf("drawn at %v, but the tick for %s is at %v", x, label, ticks[label])
		}
	}
}
