package lab

import (
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"beastdb/engine/lab/internal/study"
	"beastdb/kernels/device"
)

// The lens costs most on the bench study's model, a quarter of which is its output head.
const fourEdits = `
lens = {}
edits = [
  { op = "project_out", vector = "yes", depths = "0.5 to 0.85" },
  { op = "cap", vector = "word", scale = 0, depths = 0.8, span = "question", reach = "reply" },
  { op = "add", vector = "yes", depths = 0.75, span = "question" },
  { op = "replace", vector = "word", depths = 0.9, tokens = "last" },
]
directions.yes = { kind = "lens", positive = ["Yes"], negative = ["No"] }
`

// BenchmarkEdits runs a quarter of the bench study on one thread, as it is and with four edits and the lens at every layer.
func BenchmarkEdits(b *testing.B) {
	text, err := study.BuiltIn("bench")
	if err != nil {
		b.Fatal(err)
	}
	cpuSeconds := func() float64 {
		var usage unix.Rusage
		_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // which cannot fail
		return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
	}
	for _, c := range [][2]string{{"plain", text}, {"edited", text + fourEdits}} {
		b.Run(c[0], func(b *testing.B) {
			s, err := study.Parse(c[1], "bench")
			if err != nil {
				b.Fatal(err)
			}
			s.Injection.Concepts = s.Injection.Concepts[:8]
			began, trials := cpuSeconds(), 0
			for b.Loop() {
				l := Open(filepath.Join(b.TempDir(), "trials.duckdb"), nil)
				tallies, err := l.Run(b.Context(), &Study{parsed: s}, RunOptions{Device: device.Choice{Threads: 1}})
				if err != nil || tallies[0].Failed > 0 {
					b.Fatal(tallies, err)
				}
				trials += tallies[0].New
			}
			b.ReportMetric(float64(trials)/(cpuSeconds()-began), "trials/cpu-s")
		})
	}
}
