//go:build cuda

package driver

/*
#include <stdint.h>
#include "forward.h"

static CUresult beastdbLaunch(CUfunction function, int x, int y, int threads, CUstream stream, uint64_t *words, int count) {
  void *arguments[count];
  for (int i = 0; i < count; i++) arguments[i] = &words[i];
  return cuLaunchKernel(function, x, y, 1, threads, 1, 1, 0, stream, arguments, NULL);
}
*/
import "C"

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"unsafe"

	"gorgonia.org/cu"
)

// kernel holds what a function's PTX declares. The driver cannot check a launch against it, and
// would pass a wrong argument on in silence.
type kernel struct {
	function   cu.Function
	parameters []string // PTX types
	threads    int
}

var (
	entryPattern     = regexp.MustCompile(`\.entry (([A-Za-z0-9]+)_\w+)\(([^)]*)\)\s*\.maxntid (\d+)`)
	parameterPattern = regexp.MustCompile(`\.param \.(\w+)`)
)

func (q *Queue) loadKernels(ptx string) (err error) {
	if q.module, err = cu.LoadData(ptx); err != nil {
		return err
	}
	q.kernels = map[string]kernel{}
	for _, entry := range entryPattern.FindAllStringSubmatch(ptx, -1) {
		var k kernel
		if k.function, err = q.module.Function(entry[1]); err != nil {
			return fmt.Errorf("%s: %w", entry[1], err)
		}
		for _, parameter := range parameterPattern.FindAllStringSubmatch(entry[3], -1) {
			k.parameters = append(k.parameters, parameter[1])
		}
		if k.threads, err = strconv.Atoi(entry[4]); err != nil {
			return err
		}
		q.kernels[entry[2]] = k
	}
	return nil
}

// Launch queues a kernel, named without its precision, on an x-by-y grid of blocks of the size that
// the kernel declares. Arguments are of type Address, int or float32.
func (q *Queue) Launch(name string, x, y int, arguments ...any) {
	if x == 0 || y == 0 {
		return
	}
	q.do(name, func() error {
		k := q.kernels[name]
		if len(arguments) != len(k.parameters) {
			return fmt.Errorf("got %d arguments for %d parameters", len(arguments), len(k.parameters))
		}
		words := make([]C.uint64_t, len(arguments)) // of which the driver takes the low bytes
		for i, argument := range arguments {
			word, kind := encode(argument)
			if kind != k.parameters[i] {
				return fmt.Errorf("argument %d, %T %[2]v, does not fit a %s", i, argument, k.parameters[i])
			}
			words[i] = C.uint64_t(word)
		}
		// Not cu's Launch, which stores pointers from Go into memory fresh from malloc: the collector then marks whatever
		// that memory held before, and crashes if it looks like a freed object.
		function := *(*C.CUfunction)(unsafe.Pointer(&k.function))
		result := C.beastdbLaunch(function, C.int(x), C.int(y), C.int(k.threads), C.CUstream(unsafe.Pointer(q.stream.C())), &words[0], C.int(len(words)))
		if result == C.CUDA_ERROR_OUT_OF_MEMORY {
			return cu.OutOfMemory
		}
		return check(result)
	})
}

// encode returns an argument's bits and its PTX type, or no type if it has none.
func encode(argument any) (uint64, string) {
	switch value := argument.(type) {
	case Address:
		return uint64(value), "u64"
	case float32:
		return uint64(math.Float32bits(value)), "f32"
	case int:
		if value == int(int32(value)) {
			return uint64(uint32(value)), "u32"
		}
	}
	return 0, ""
}
