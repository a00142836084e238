package device

import (
	"strings"
	"testing"
)

func TestChoicesAreValidated(t *testing.T) {
	for choice, want := range map[Choice]string{
		{Name: "gpu"}:                   `not "gpu"`,
		{Name: "0"}:                     `not "0"`,
		{Name: "cuda:"}:                 `not "cuda:"`,
		{Name: "cuda:-1"}:               `not "cuda:-1"`,
		{Name: "cuda:0,1"}:              `not "cuda:0,1"`,
		{Name: "cpu", Threads: -1}:      "--threads must be",
		{Name: "cpu", Threads: 1 << 20}: "--threads must be",
		{Name: "cpu", FP16: true}:       "--fp16 is for GPUs",
		{Name: "cuda:999"}:              "cannot use cuda:999: ",
		{Name: "cuda:999", FP16: true}:  "cannot use cuda:999: ",
	} {
		if _, _, err := choice.Open(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want %s", choice, err, want)
		}
	}
}

func TestOpeningADeviceNamesItInOneLine(t *testing.T) {
	backend, line, err := Choice{Name: "cpu", Threads: 1}.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer backend.Close()
	if !strings.HasPrefix(line, backend.Info().Name) || !strings.HasSuffix(line, ", 1 thread)") || strings.Contains(line, "\n") {
		t.Errorf("it says %q", line)
	}
}
