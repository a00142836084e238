package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkLongRun shows how a whole run's time and memory grow with its trials. The model is so small
// that planning, scoring and storing are most of the work.
func BenchmarkLongRun(b *testing.B) {
	for _, trials := range []int{20_000, 200_000, 2_000_000} {
		b.Run(fmt.Sprint(trials), func(b *testing.B) {
			// Each strength has 18 cells of 10 + 1 trials, and 3 no-questions.
			strengths := trials/201 - 10
			study := strings.NewReplacer("max_tokens = 8", "max_tokens = 1", "strengths = [1, 4]", "strengths = ["+numbers(strengths)+"]",
				"\nsamples = 12", "\nsamples = 10", "random_samples = 6", "random_samples = 1", "preamble =", "question = 'Yes?'\npreamble =",
				"clean_trials = 46", fmt.Sprint("clean_trials = ", trials-201*strengths-2)).Replace(sweepStudy)
			for b.Loop() {
				l := newSite(b, study)
				p := l.start(atUsualPace(sweep("--threads", "0"))...)
				l.finish(p, 0, fmt.Sprintf(": %d new trials", trials))
				info, err := os.Stat(l.db)
				l.must(err)
				peak := float64(p.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
				if runtime.GOOS != "darwin" {
					peak *= 1024
				}
				b.ReportMetric(peak/1e6, "peak-MB")
				b.ReportMetric(float64(info.Size())/1e6, "file-MB")
				b.ReportMetric(float64((p.ProcessState.UserTime()+p.ProcessState.SystemTime())/time.Microsecond)/float64(trials), "cpu-µs/trial")
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*trials), "µs/trial")
		})
	}
}
