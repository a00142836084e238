package device

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"beastdb/kernels"
	"beastdb/kernels/cpu"
	"beastdb/kernels/cuda"
	"beastdb/kernels/kerneltest"
)

// Finding is what Examine found of one device or library.
type Finding struct {
	Subject, Description string
	Verdict              string // on a device
	Faulty               bool
}

// Examine lists the CPU, the NVIDIA driver, cuBLAS and each GPU, and compares each device's kernels with the reference.
// A missing or unusable GPU is only a finding. A failed self-check is an error too.
func Examine() ([]Finding, error) {
	backend, err := cpu.New(cpu.Options{})
	if err != nil {
		return nil, err
	}
	findings := []Finding{examine("cpu", backend)}
	system, err := cuda.Survey()
	if system.Driver != "" {
		findings = append(findings, Finding{Subject: "driver", Description: "for CUDA " + system.Driver})
	}
	if system.BLAS != "" {
		findings = append(findings, Finding{Subject: "cuBLAS", Description: system.BLAS})
	}
	if err != nil && len(system.Cards) == 0 {
		findings = append(findings, Finding{Subject: "cuda", Description: "unusable: " + err.Error()})
	}
	for index, card := range system.Cards {
		subject := fmt.Sprint("cuda:", index)
		if backend, err := cuda.New(cuda.Options{Device: index}); err != nil {
			findings = append(findings, Finding{Subject: subject, Description: card.Name, Verdict: "unusable: " + err.Error()})
		} else {
			findings = append(findings, examine(subject, backend))
		}
	}
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.Faulty }) {
		return findings, errors.New("a device failed its self-check; do not trust its results")
	}
	return findings, nil
}

// examine closes the backend.
func examine(subject string, backend kernels.Backend) Finding {
	f := Finding{Subject: subject, Description: describe(backend.Info()), Verdict: "self-check passed"}
	if free, err := backend.FreeBytes(); err == nil {
		f.Description += fmt.Sprintf(", %.1f GiB free", float64(free)/(1<<30))
	}
	if err := cmp.Or(kerneltest.SelfCheck(backend), backend.Close()); err != nil {
		f.Verdict, f.Faulty = "FAILED: "+err.Error(), true
	}
	return f
}
