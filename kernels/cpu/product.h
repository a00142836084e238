// Rows of operands times strips: the arithmetic of MatMul, of the logits and of attention.
//
// A tile keeps the sums of a few rows by a few strips in registers. Each sum takes its inputs in
// order, in one lane, and a float survives a trip through memory unchanged. So a result does not
// depend on the tile's shape or on where the inputs are cut.

enum { MAX_STRIPS = BLOCK / STRIP, STRIP_VECTORS = STRIP / LANES, LINE = 64 };

typedef struct {
  float *out;
  const operand *in;
  size_t out_stride, in_stride; // in elements
  const uint32_t *strips[MAX_STRIPS];
  int pairs;
  bool resume; // add to out, rather than start from zero
  // For each line of a strip that it reads, a tile fetches ahead and moves on by ahead_step bytes.
  const char *ahead;
  size_t ahead_step;
} product;

INLINE void tile(product *p, int first_row, int first_strip, const int rows, const int strips, const bool leisurely) {
  const int vectors = strips * STRIP_VECTORS, fetches = leisurely ? 1 : strips;
  const size_t in_stride = p->in_stride, out_stride = p->out_stride, ahead_step = p->ahead_step;
  const operand *in = p->in + first_row * in_stride;
  float *out = p->out + first_row * out_stride + first_strip * STRIP;
  const char *ahead = p->ahead;
  const uint32_t *lines[MAX_STRIPS];
  UNROLLED for (int s = 0; s < strips; s++) lines[s] = p->strips[first_strip + s];

  floats sums[TILE_ROWS][MAX_STRIPS * STRIP_VECTORS];
  UNROLLED for (int r = 0; r < rows; r++)
    UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] = p->resume ? load(out + r * out_stride + v * LANES) : splat(0);

  for (const operand *end = in + 2 * p->pairs; in < end; in += 2) {
    floats weights[MAX_STRIPS * STRIP_VECTORS];
#ifdef DOT_PAIRS
    UNROLLED for (int v = 0; v < vectors; v++) weights[v] = load(lines[v]);
    UNROLLED for (int r = 0; r < rows; r++) {
      uint32_t pair;
      memcpy(&pair, in + r * in_stride, sizeof pair);
      UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] = (floats)DOT_PAIRS(sums[r][v], weights[v], pair + (words){0});
    }
#else
    UNROLLED for (int odd = 0; odd < 2; odd++) {
      // Volatile, so that it is read afresh: held in a register, it would push a sum out to memory.
      static const volatile uint32_t high_half = 0xffff0000;
      const uint32_t mask = odd ? high_half : 0;
      UNROLLED for (int v = 0; v < vectors; v++) {
        words both = (words)load(lines[v / STRIP_VECTORS] + v % STRIP_VECTORS * LANES);
        weights[v] = (floats)(odd ? both & mask : both << 16);
      }
      UNROLLED for (int r = 0; r < rows; r++) {
        floats x = splat(in[r * in_stride + odd]);
        UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] = fused(weights[v], x, sums[r][v]);
      }
      // Loading the line again is free; keeping it would push a sum out of the registers.
      UNROLLED for (int s = 0; s < strips; s++) __asm__ volatile("" : "+r"(lines[s]));
    }
#endif
    UNROLLED for (int s = 0; s < fetches; s++) {
      __builtin_prefetch(ahead, 0, 2);
      ahead += strips / fetches * ahead_step;
    }
    UNROLLED for (int s = 0; s < strips; s++) lines[s] += STRIP;
  }

  UNROLLED for (int r = 0; r < rows; r++)
    UNROLLED for (int v = 0; v < vectors; v++) store(out + r * out_stride + v * LANES, sums[r][v]);
  p->ahead = ahead;
}

// Covers some rows with the widest tiles whose sums fit in TILE_SUMS registers.
INLINE void tile_row(product *p, int first_row, const int rows, int strips, const bool leisurely) {
  int s = 0;
  UNROLLED for (int width = MAX_STRIPS; width > 0; width /= 2)
    if (width == 1 || rows * width * STRIP_VECTORS <= TILE_SUMS(rows))
      for (; s + width <= strips; s += width) tile(p, first_row, s, rows, width, leisurely);
}

static __attribute__((noinline)) void multiply(product *p, int rows, int strips) {
  int row = 0;
  // At a slow pace, one fetch for all of a tile's strips skips no line.
  if (p->ahead_step * MAX_STRIPS <= LINE)
    for (; row + TILE_ROWS <= rows; row += TILE_ROWS) tile_row(p, row, TILE_ROWS, strips, true);
  for (; row + TILE_ROWS <= rows; row += TILE_ROWS) tile_row(p, row, TILE_ROWS, strips, false);
  UNROLLED for (int rest = 1; rest < TILE_ROWS; rest++)
    if (rows - row == rest) tile_row(p, row, rest, strips, false);
}

// A chunk of weights stays in the second-level cache while all rows pass it. Meanwhile the next
// chunk is fetched, at a pace that ends with the last row.
static void matmul(const void *argument, int begin, int end, int thread) {
  const matmul_op *op = argument;
  for (int item = begin; item < end; item++) {
    int block = item / op->bands, first_row = item % op->bands * op->band_rows;
    int rows = smaller(op->band_rows, op->rows - first_row), tiles = (rows + TILE_ROWS - 1) / TILE_ROWS;
    int strips = smaller(MAX_STRIPS, (op->dst.width - block * BLOCK + STRIP - 1) / STRIP);
    const uint32_t *chunk = op->weights + (size_t)block * op->pairs * BLOCK;
    product p = {
        .out = (float *)row_of(op->dst, first_row) + block * BLOCK,
        .out_stride = op->dst.stride / sizeof(float),
        .in_stride = op->src.stride / sizeof(operand),
        .ahead_step = (LINE + tiles - 1) / tiles,
    };
    for (int pair = 0; pair < op->pairs; pair += CHUNK) {
      p.in = (const operand *)row_of(op->src, first_row) + 2 * pair;
      p.pairs = smaller(CHUNK, op->pairs - pair), p.resume = op->adds || pair > 0;
      for (int s = 0; s < MAX_STRIPS; s++, chunk += p.pairs * STRIP) p.strips[s] = chunk;
      p.ahead = (const char *)chunk;
      multiply(&p, rows, strips);
    }
  }
}
