package ref

import (
	"math"

	"beastdb/kernels"
)

func dot(a, b []float32) float64 {
	b = b[:len(a)]
	sum := 0.0
	for i, value := range a {
		sum += float64(value) * float64(b[i])
	}
	return sum
}

func addScaled(dst, src []float32, scale float32) {
	for i := range dst {
		dst[i] += float32(scale * src[i])
	}
}

// exposed is x, or NaN where x is too large for a float32. It goes before any function that
// would map an infinity to a plausible number.
func exposed(x float64) float64 {
	if math.Abs(x) > math.MaxFloat32 {
		return math.NaN()
	}
	return x
}

func norm(dst, src, weights []float32, epsilon float32) {
	scale := 1 / math.Sqrt(exposed(dot(src, src))/float64(len(src))+float64(epsilon))
	for i, value := range src {
		dst[i] = float32(float64(weights[i]) * float64(value) * scale)
	}
}

func softCap(x float64, limit float32) float64 {
	if limit == 0 {
		return x
	}
	return float64(limit) * math.Tanh(x/float64(limit))
}

func (*backend) Embed(dst kernels.Buffer, table kernels.Matrix, tokens []int32, scale float32) {
	for i, token := range tokens {
		out := row(dst, i)
		for j, value := range row(table, token) {
			out[j] = scale * value
		}
	}
}

func (*backend) MatMul(dst, src kernels.Buffer, weights kernels.Matrix, rows int) {
	for i := range rows {
		out, in := row(dst, i), row(src, i)
		for j := range weights.Outputs() {
			out[j] = float32(dot(in, row(weights, j)))
		}
	}
}

func (b *backend) Residual(op kernels.Residual) {
	delta := make([]float32, op.Stream.Width())
	for i := range op.DeltaRows {
		copy(delta, row(op.Delta, i))
		if op.DeltaNorm != nil {
			norm(delta, delta, row(op.DeltaNorm, 0), op.Epsilon)
		}
		addScaled(row(op.Stream, i), delta, 1)
	}
	for _, gauge := range op.Gauges {
		stream := row(op.Stream, gauge.Row)
		row(op.Readings, gauge.Reading)[kernels.SquaresBefore] = float32(dot(stream, stream))
	}
	for _, push := range op.Pushes {
		edit(row(op.Stream, push.Row), row(op.Vectors, push.Vector), push)
	}
	for _, gauge := range op.Gauges {
		stream, reading := row(op.Stream, gauge.Row), row(op.Readings, gauge.Reading)
		reading[kernels.SquaresAfter], reading[kernels.DotAfter] = float32(dot(stream, stream)), 0
		if gauge.Direction >= 0 {
			reading[kernels.DotAfter] = float32(dot(stream, row(op.Vectors, gauge.Direction)))
		}
	}
	for i := range op.Rows {
		copy(row(op.Normed, i), row(op.Stream, i))
	}
	if op.Norm != nil {
		b.Normalise(kernels.Normalise{Rows: op.Rows, Values: op.Normed, Weights: op.Norm, Epsilon: op.Epsilon})
	}
}

func (*backend) Normalise(op kernels.Normalise) {
	for i := range op.Rows {
		stretch := row(op.Values, i)[op.First:][:op.Weights.Width()]
		norm(stretch, stretch, row(op.Weights, 0), op.Epsilon)
	}
}

func edit(stream, vector []float32, push kernels.Push) {
	scale := push.Scale
	switch push.Op {
	case kernels.Add:
	case kernels.ProjectOut:
		scale *= -float32(dot(stream, vector))
	case kernels.Cap:
		scale = min(0, scale-float32(dot(stream, vector)))
	case kernels.Replace:
		addScaled(stream, stream, -1)
	}
	addScaled(stream, vector, scale)
}

func (*backend) Gate(op kernels.Gate) {
	for i := range op.Rows {
		out, in := row(op.Out, i), row(op.GateUp, i)
		for j := range out {
			out[j] = float32(activate(op.Activation, float64(in[j])) * float64(in[len(out)+j]))
		}
	}
}

func activate(activation kernels.Activation, x float64) float64 {
	if activation == kernels.GELU {
		return x / 2 * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x)))
	}
	return x / (1 + math.Exp(-x))
}
