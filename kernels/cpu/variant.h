// Builds every kernel for one instruction set. The file that includes this one defines:
//
//   VARIANT          the name of the table
//   TARGET           the instruction sets, where they go beyond the compiler's baseline
//   LANES            floats in a vector
//   TILE_ROWS        rows in a full tile
//   TILE_SUMS(rows)  how many registers a tile of so many rows may fill with sums
//   MULTIPLY_ADD     a * b + c on vectors
//   DOT_PAIRS        optional: a sum plus the products of two vectors of bf16 pairs
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "kernels.h"

#define PRAGMA_TEXT(text) _Pragma(#text)
#define PRAGMA(text) PRAGMA_TEXT(text)
#if defined(TARGET) && defined(__clang__)
PRAGMA(clang attribute push(__attribute__((target(TARGET))), apply_to = function))
#elif defined(TARGET)
PRAGMA(GCC target(TARGET))
#endif

#include "vector.h"

#include "product.h"
#include "rowwise.h"

#include "attention.h"
#include "ceiling.h"
#include "reduce.h"

#if defined(TARGET) && defined(__clang__)
#pragma clang attribute pop
#endif

const variant VARIANT = {sizeof(operand), TILE_ROWS, ROUND_FLOPS, matmul, residual, normalise, scatter, gate, rotate, attend, reduce, saturate};
