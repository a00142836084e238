// What Go hands to the kernels. Each operation is a task over a range of independent items, so
// how the pool cuts the range cannot change a result.
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef void (*task)(const void *op, int begin, int end, int thread);

// Weights, keys and values are all stored as strips. A strip has STRIP outputs, and for each two
// inputs one cache line: a word per output, with the even input's bf16 in its low half.
//
// A weight matrix is laid out in the order that it is read: by block of BLOCK outputs, by chunk of
// CHUNK pairs of inputs (the last may be short), by strip.
enum { STRIP = 16, BLOCK = 64, CHUNK = 512, PAGE = 16 };

// Rows start on cache lines and are padded to whole lines. Operands keep zeros in their padding.
typedef struct {
  void *data;
  size_t stride; // in bytes
  int width;
} buffer;

// Items: row bands within blocks.
typedef struct {
  buffer dst, src;
  const uint32_t *weights;
  int pairs, rows, band_rows, bands;
  int adds; // to what dst holds
} matmul_op;

enum { ADD, PROJECT_OUT, CAP, REPLACE };

typedef struct {
  int32_t row, vector;
  float scale;
  int32_t op;
} push;

typedef struct {
  int32_t row, direction, reading;
} gauge;

// Items: rows.
typedef struct {
  buffer stream, delta, vectors, readings, normed;
  const float *delta_norm, *norm;
  const push *pushes;
  const gauge *gauges;
  int delta_rows, push_count, gauge_count;
  float epsilon;
} residual_op;

// Items: rows.
typedef struct {
  buffer values;
  const float *weights;
  int first, width;
  float epsilon;
} normalise_op;

typedef struct {
  int32_t row;
  float weight;
} portion;

// Items: rows of src, each of which is added to the row of dst that its portion names.
typedef struct {
  buffer dst, src;
  const portion *portions;
} scatter_op;

// Items: rows.
typedef struct {
  buffer out, gate_up;
  int gelu;
} gate_op;

typedef struct {
  int32_t position;
  int32_t pages; // where the row's page ids start in page_ids
} place;

// One layer of the cache, and where the batch's rows stand in it. In a page, each head has its
// keys (one strip, whose outputs are slots) and then its values (strips whose inputs are slots).
typedef struct {
  uint32_t *words;
  size_t page_words;
  int heads, kv_heads, size;
  const place *places;
  const int32_t *page_ids;
} layer_cache;

// Items: rows.
typedef struct {
  layer_cache cache;
  buffer qkv, angles;
  const float *bias, *query_norm, *key_norm;
  float epsilon;
} rotate_op;

enum { MAX_BAND_ROWS = 48, MAX_HEAD_SIZE = 256 };

// Items: key-value heads within row bands. Each scratch buffer has a band's queries per thread.
typedef struct {
  layer_cache cache;
  buffer qkv, out;
  buffer queries, scores, shares, sums; // scratch
  int rows, band_rows, window;
  float scale, soft_cap;
} attend_op;

enum { MAX_TOP = 64, SEGMENT = 256 };

// A draw and, once it is reduced, its outcome.
typedef struct {
  int32_t forced, top_count;
  float temperature;
  double uniform;
  int32_t finite, token;
  float log_normaliser, entropy;
  int32_t top[MAX_TOP];
} draw;

// Items: rows of logits, which are capped in place. Row i has draws first_draw[i] up to first_draw[i + 1].
typedef struct {
  buffer logits;
  buffer segments; // scratch: per thread, two floats for each SEGMENT logits
  draw *draws;
  const int32_t *first_draw;
  float soft_cap;
} reduce_op;

// Items: so many rounds of arithmetic, each of round_flops. The compiler cannot know the input.
typedef struct {
  int rounds;
  float input;
} saturate_op;

// The kernels, as built for one instruction set.
typedef struct {
  int operand_bytes, tile_rows, round_flops;
  task matmul, residual, normalise, scatter, gate, rotate, attend, reduce, saturate;
} variant;

extern const variant portable_variant, avx2_variant, avx512_variant, neon_variant;

// Packs one block from row-major bf16, into memory that starts as zeros.
void pack_block(uint32_t *block, const uint16_t *rows, int outputs, int inputs);

typedef struct {
  int32_t to, from;
} move;

// Items: moves.
typedef struct {
  uint32_t *words;
  size_t page_words;
  const move *moves;
} copy_op;

void copy_pages(const void *op, int begin, int end, int thread);

typedef struct pool pool;

// Returns NULL, with errno set, if the threads cannot start.
pool *pool_start(int threads);
// Runs a task on the caller's thread and the pool's, in ranges of at least grain items.
void pool_run(pool *p, task run, const void *op, int items, int grain);
void pool_stop(pool *p);
