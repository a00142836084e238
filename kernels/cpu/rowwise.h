// The operations that take each row by itself.

INLINE void add_scaled(float *to, const float *from, float scale, int width) {
  for (int i = 0; i < width; i += LANES)
    store_some(to + i, fused(load_some(from + i, width - i), splat(scale), load_some(to + i, width - i)), width - i);
}

INLINE floats normed(const float *x, const float *weights, float scale, int count) {
  return load_some(x, count) * scale * load_some(weights, count);
}

INLINE void add_delta(const residual_op *op, float *stream, const float *delta) {
  int width = op->stream.width;
  if (!op->delta_norm) {
    add_scaled(stream, delta, 1, width);
    return;
  }
  float scale = norm_scale(delta, width, op->epsilon);
  for (int i = 0; i < width; i += LANES)
    store_some(stream + i, load_some(stream + i, width - i) + normed(delta + i, op->delta_norm + i, scale, width - i), width - i);
}

INLINE void edit(float *stream, const float *vector, push how, int width) {
  float scale = how.scale;
  if (how.op == PROJECT_OUT) scale *= -dot(stream, vector, width);
  if (how.op == CAP) scale = fminf(0, scale - dot(stream, vector, width));
  if (how.op == REPLACE) add_scaled(stream, stream, -1, width);
  add_scaled(stream, vector, scale, width);
}

static void residual(const void *argument, int begin, int end, int thread) {
  const residual_op *op = argument;
  int width = op->stream.width, p = 0, g = 0;
  while (p < op->push_count && op->pushes[p].row < begin) p++;
  while (g < op->gauge_count && op->gauges[g].row < begin) g++;
  for (int row = begin; row < end; row++) {
    float *stream = row_of(op->stream, row);
    if (row < op->delta_rows) add_delta(op, stream, row_of(op->delta, row));

    const gauge *measure = g < op->gauge_count && op->gauges[g].row == row ? &op->gauges[g++] : NULL;
    float squares_before = measure ? dot(stream, stream, width) : 0;
    for (; p < op->push_count && op->pushes[p].row == row; p++)
      edit(stream, row_of(op->vectors, op->pushes[p].vector), op->pushes[p], width);
    if (measure) {
      float *reading = row_of(op->readings, measure->reading);
      reading[0] = squares_before;
      reading[1] = dot(stream, stream, width);
      reading[2] = measure->direction < 0 ? 0 : dot(stream, row_of(op->vectors, measure->direction), width);
    }

    operand *out = row_of(op->normed, row);
    if (!op->norm) {
      for (int i = 0; i < width; i += LANES) store_operands(out + i, load_some(stream + i, width - i), width - i);
      continue;
    }
    float scale = norm_scale(stream, width, op->epsilon);
    for (int i = 0; i < width; i += LANES) store_operands(out + i, normed(stream + i, op->norm + i, scale, width - i), width - i);
  }
}

static void normalise(const void *argument, int begin, int end, int thread) {
  const normalise_op *op = argument;
  for (int row = begin, width = op->width; row < end; row++) {
    float *x = (float *)row_of(op->values, row) + op->first, scale = norm_scale(x, width, op->epsilon);
    for (int i = 0; i < width; i += LANES) store_some(x + i, normed(x + i, op->weights + i, scale, width - i), width - i);
  }
}

static void scatter(const void *argument, int begin, int end, int thread) {
  const scatter_op *op = argument;
  for (int i = begin; i < end; i++) add_scaled(row_of(op->dst, op->portions[i].row), row_of(op->src, i), op->portions[i].weight, op->dst.width);
}

// Both activations are x times a logistic function, since (1 + tanh(u)) / 2 = 1 / (1 + e^(-2u)).
static void gate(const void *argument, int begin, int end, int thread) {
  const gate_op *op = argument;
  const float slope = 1.59576912f; // 2 * sqrt(2 / pi)
  int width = op->out.width;
  for (int row = begin; row < end; row++) {
    const float *gates = row_of(op->gate_up, row), *ups = gates + width;
    operand *out = row_of(op->out, row);
    for (int i = 0; i < width; i += LANES) {
      floats x = load_some(gates + i, width - i);
      floats logit = op->gelu ? x * fused(x * x, splat(0.044715f * slope), splat(slope)) : x;
      store_operands(out + i, x / (1.f + exponential(-logit)) * load_some(ups + i, width - i), width - i);
    }
  }
}
