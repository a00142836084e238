// Package device turns a name such as auto or cuda:1 into a backend that has passed its self-check.
package device

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"beastdb/kernels"
	"beastdb/kernels/cpu"
	"beastdb/kernels/cuda"
	"beastdb/kernels/kerneltest"
)

const maxThreads = 1024

// Choice names a device. The zero value takes the first GPU if it can be used, and otherwise every core of the CPU.
type Choice struct {
	Name    string // auto, cpu, cuda or cuda:N
	Threads int    // on the CPU
	FP16    bool   // on a GPU that has bf16; never falls back to the CPU
}

// Check touches no device.
func (c Choice) Check() error {
	_, err := c.card()
	return err
}

func (c Choice) card() (int, error) {
	number, numbered := strings.CutPrefix(c.Name, "cuda:")
	index, err := strconv.ParseUint(number, 10, 16)
	switch {
	case c.Threads < 0 || c.Threads > maxThreads:
		return 0, fmt.Errorf("--threads must be from 1 to %d, or 0 for every core, not %d", maxThreads, c.Threads)
	case c.Name == "cpu" && c.FP16:
		return 0, errors.New("--fp16 is for GPUs, so it cannot go with --device cpu")
	case c.Name == "" || c.Name == "auto" || c.Name == "cpu" || c.Name == "cuda":
		return 0, nil
	case numbered && err == nil:
		return int(index), nil
	default:
		return 0, fmt.Errorf("--device must be auto, cpu, cuda or cuda:N, not %q", c.Name)
	}
}

// Open also says in a line which device it took, and why if it passed over the GPU.
func (c Choice) Open() (backend kernels.Backend, description string, err error) {
	backend, passedOver, err := c.pick()
	if err != nil {
		return nil, "", err
	}
	description = describe(backend.Info())
	// Even under auto: a card that computes wrongly is something its owner must hear of.
	if err := kerneltest.SelfCheck(backend); err != nil {
		_ = backend.Close() // the check's failure is the news
		return nil, "", fmt.Errorf("%s failed its self-check, so nothing was run: %w", description, err)
	}
	if passedOver != nil {
		description += "; no GPU: " + passedOver.Error()
	}
	return backend, description, nil
}

func (c Choice) pick() (backend kernels.Backend, passedOver, err error) {
	card, err := c.card()
	if err != nil {
		return nil, nil, err
	}
	if c.Name != "cpu" {
		backend, passedOver = cuda.New(cuda.Options{Device: card, FP16: c.FP16})
		if passedOver == nil {
			return backend, nil, nil
		}
		if cmp.Or(c.Name, "auto") != "auto" || c.FP16 {
			return nil, nil, fmt.Errorf("cannot use cuda:%d: %w", card, passedOver)
		}
	}
	backend, err = cpu.New(cpu.Options{Threads: c.Threads})
	return backend, passedOver, err
}

func describe(info kernels.Info) string {
	details := info.Hardware + ", " + info.Precision
	switch {
	case info.Threads == 1:
		details += ", 1 thread"
	case info.Threads > 1:
		details += fmt.Sprintf(", %d threads", info.Threads)
	}
	return fmt.Sprintf("%s (%s)", info.Name, details)
}
