// Add, edit, measure and norm, in one launch. A block takes a row, and a thread keeps to the same
// elements in every pass, so later passes hit the cache and need no barrier of their own.
#pragma once

enum Op { Add, ProjectOut, Cap, Replace };

struct Push {
  int row, vector;
  float scale;
  int op;
};

// What a row gets besides its delta.
struct Treatment {
  int firstPush, pushes;
  int direction;  // or -1
  int reading;    // or -1, for no gauge
};

enum Reading { SquaresBefore, SquaresAfter, DotAfter, GaugeWidth };

__device__ inline float dotRows(const float *a, const float *b, int width) {
  float sum = 0;
#pragma unroll 4
  for (int i = threadIdx.x; i < width; i += BlockSize) sum += a[i] * b[i];
  return acrossBlock(sum, Sum());
}

__device__ inline void addScaled(float *__restrict__ row, const float *__restrict__ addend, float scale, int width) {
#pragma unroll 4
  for (int i = threadIdx.x; i < width; i += BlockSize) row[i] += __fmul_rn(scale, addend[i]);
}

// The whole block takes the same branch, so every thread reaches the barrier in dotRows.
__device__ inline void edit(float *row, const float *vector, Push push, int width) {
  float scale = push.scale;
  if (push.op == ProjectOut || push.op == Cap) {
    float along = dotRows(row, vector, width);
    scale = push.op == Cap ? fminf(0, scale - along) : -scale * along;
  } else if (push.op == Replace) {
    for (int i = threadIdx.x; i < width; i += BlockSize) row[i] = __fmul_rn(0, row[i]);
  }
  addScaled(row, vector, scale, width);
}

// treatments is null when no row has a push or a gauge.
KERNEL(residual, BlockSize)(
    float *__restrict__ stream, const float *__restrict__ deltas, int deltaRows, const float *__restrict__ deltaNorm,
    const Treatment *__restrict__ treatments, const Push *__restrict__ pushes, const float *__restrict__ vectors,
    float *__restrict__ readings, const float *__restrict__ norm, Half *__restrict__ normed, int width, float epsilon) {
  float *row = rowOf(stream, blockIdx.x, width);
  if (int(blockIdx.x) < deltaRows) {
    const float *delta = rowOf(deltas, blockIdx.x, width);
    if (deltaNorm) {
      float scale = normScale(dotRows(delta, delta, width), width, epsilon);
      for (int i = threadIdx.x; i < width; i += BlockSize) row[i] += deltaNorm[i] * (delta[i] * scale);
    } else {
      addScaled(row, delta, 1, width);
    }
  }

  Treatment treatment = treatments ? treatments[blockIdx.x] : Treatment{0, 0, -1, -1};
  float before = treatment.reading >= 0 ? dotRows(row, row, width) : 0;
  for (int i = 0; i < treatment.pushes; i++) {
    Push push = pushes[treatment.firstPush + i];
    edit(row, rowOf(vectors, push.vector, width), push, width);
  }
  float squares = dotRows(row, row, width);
  if (treatment.reading >= 0) {
    float dot = treatment.direction >= 0 ? dotRows(row, rowOf(vectors, treatment.direction, width), width) : 0;
    if (threadIdx.x == 0) {
      float *reading = rowOf(readings, treatment.reading, GaugeWidth);
      reading[SquaresBefore] = before;
      reading[SquaresAfter] = squares;
      reading[DotAfter] = dot;
    }
  }

  float scale = normScale(squares, width, epsilon);
  Half *out = rowOf(normed, blockIdx.x, width);
#pragma unroll 4
  for (int i = threadIdx.x; i < width; i += BlockSize) out[i] = narrow(norm ? norm[i] * (row[i] * scale) : row[i]);
}

// Norms the width elements of a row that start at first. Rows are stride elements apart.
KERNEL(normalise, BlockSize)(float *values, const float *weights, int stride, int first, int width, float epsilon) {
  float *stretch = rowOf(values, blockIdx.x, stride) + first;
  float scale = normScale(dotRows(stretch, stretch, width), width, epsilon);
  for (int i = threadIdx.x; i < width; i += BlockSize) stretch[i] = weights[i] * (stretch[i] * scale);
}
