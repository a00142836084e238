// Every kernel, compiled once for each precision: -DBF16=1 for compute 8.0 on, -DBF16=0 for 7.5 on.
//
// Kernels take scalars and pointers only, because gorgonia.org/cu passes 8 bytes an argument. No
// kernel uses atomics, and each sum's order is fixed by widths and positions, never by the batch.

#ifdef __CUDACC__
#include "hardware.cuh"
#endif

#if BF16
#define KERNEL(name, threads) extern "C" __global__ void __launch_bounds__(threads) name##_bf16
#else
#define KERNEL(name, threads) extern "C" __global__ void __launch_bounds__(threads) name##_fp16
#endif

#include "common.cuh"

#include "attend.cuh"
#include "compound.cuh"
#include "copy.cuh"
#include "gate.cuh"
#include "residual.cuh"
#include "rotate.cuh"
#include "sample.cuh"
