// The sums that end Adapt and Mix. A block takes a row.
#pragma once
#include "residual.cuh"

KERNEL(accumulate, BlockSize)(float *__restrict__ dst, const float *__restrict__ src, int width) {
  addScaled(rowOf(dst, blockIdx.x, width), rowOf(src, blockIdx.x, width), 1, width);
}

// The row of src that holds what one expert made of a row.
struct Portion {
  int slot;
  float weight;
};

KERNEL(blend, BlockSize)(float *__restrict__ dst, const float *__restrict__ src, const Portion *__restrict__ portions,
                         int perRow, int width) {
  const Portion *own = rowOf(portions, blockIdx.x, perRow);
  for (int i = threadIdx.x; i < width; i += BlockSize) {
    float sum = 0;
    for (int k = 0; k < perRow; k++) sum += __fmul_rn(own[k].weight, rowOf(src, own[k].slot, width)[i]);
    rowOf(dst, blockIdx.x, width)[i] = sum;
  }
}
