package kernels

// Adapt adds a low-rank product to a MatMul's: Src times the transposed Narrow, rounded as an
// operand, times the transposed Widen.
type Adapt struct {
	Rows          int
	Dst           Buffer // Float32, updated in place
	Src           Buffer // Operand
	Narrow, Widen Matrix
}

// Residual updates the residual stream between two sublayers: it adds, edits, measures and norms.
//
// The norm of x with weights w is w * x / sqrt(mean(x²) + Epsilon). Where the sum of squares is not
// finite the result is NaN, since dividing by infinity would turn an overflow into a clean zero.
type Residual struct {
	Rows   int
	Stream Buffer // Float32, updated in place

	// The first DeltaRows rows of Delta are added to the stream; the other rows join the pass here.
	Delta     Buffer // Float32; may be nil when DeltaRows is 0
	DeltaRows int
	DeltaNorm Buffer // one row of weights to norm Delta with first, or nil

	Vectors  Buffer  // Float32: the rows that pushes and gauges name; may be nil without them
	Pushes   []Push  // sorted by row; one row's pushes are made in the order given
	Gauges   []Gauge // sorted by row, at most one a row
	Readings Buffer  // Float32, GaugeWidth wide, updated in place; may be nil without gauges

	Norm    Buffer // one row of weights, or nil to hand the stream on as it is
	Normed  Buffer // Operand: the normed stream
	Epsilon float32
}

// Push edits a row of the stream with a row of Vectors.
type Push struct {
	Row, Vector int32
	Scale       float32
	Op          Op
}

// Op is what a Push makes of the row h, with the vector v and the scale s.
type Op int32

// The operations. ProjectOut and Cap are meant for a v of length 1.
const (
	Add        Op = iota // h + s v
	ProjectOut           // h - s (h . v) v
	Cap                  // h - max(0, h . v - s) v
	Replace              // 0 h + s v, so that an overflow still shows
)

// Gauge measures a row of the stream into row Reading of Readings.
type Gauge struct {
	Row       int32
	Direction int32 // a row of Vectors, or -1 for a dot product of 0
	Reading   int32
}

// The columns of a gauge's reading.
const (
	SquaresBefore = iota // the row's sum of squares before its pushes
	SquaresAfter         // and after them
	DotAfter             // its dot product with the direction, after them
	GaugeWidth
)

// Normalise norms a stretch of each row's columns, as Residual norms a whole row.
type Normalise struct {
	Rows    int
	Values  Buffer // Float32, updated in place
	First   int    // column
	Weights Buffer // one row, as wide as the stretch
	Epsilon float32
}

// Rotate prepares attention. In each row it adds the bias, norms each query and key head, turns
// them by the row's position, and stores the key and value at that position in the cache.
// The queries are left in QKV, in place.
type Rotate struct {
	Rows  int    // ends where a span ends
	QKV   Buffer // Float32: Heads queries, then KVHeads keys, then KVHeads values
	Heads int
	Cache Cache
	Layer int

	Bias               Buffer // one row as wide as QKV, or nil
	QueryNorm, KeyNorm Buffer // one row of HeadSize weights each, or both nil
	Epsilon            float32
	// Angles has a row per position: HeadSize/2 cosines, then as many sines. Element i of a head
	// turns with element i + HeadSize/2.
	Angles Buffer
}

// Attend is causal attention of each row's queries over its sequence's cache. Query head h reads
// key-value head h / (Heads / KVHeads).
type Attend struct {
	Rows  int    // ends where a span ends
	Out   Buffer // Operand, Heads * HeadSize wide
	QKV   Buffer // as Rotate left it
	Heads int
	Cache Cache
	Layer int

	Scale   float32 // multiplies each score
	SoftCap float32 // unless 0, a scaled score s becomes SoftCap * tanh(s / SoftCap)
	Window  int     // unless 0, a row sees only the last Window positions, its own among them
}

// Activation is the non-linearity of a gated feed-forward layer.
type Activation int

// The activations. GELU is the tanh approximation.
const (
	SiLU Activation = iota
	GELU
)

// Gate sets Out to Activation(gate) * up.
type Gate struct {
	Rows       int
	Out        Buffer // Operand
	GateUp     Buffer // Float32, twice as wide as Out: the gate, then up
	Activation Activation
}

// Mix sets each row of Out to the weighted sum of what the row's experts make of it.
// A backend groups the rows by expert, so that it reads each expert's weights once.
type Mix struct {
	Rows       int
	Out        Buffer // Float32
	In         Buffer // Operand
	Experts    []Expert
	Activation Activation
	// Picks has equally many for each row, row after row. A row picks an expert once at most.
	Picks []Pick
}

// Expert is a gated feed-forward layer: MatMul by GateUp, Gate, and MatMul by Down. Those of one Mix have one shape.
type Expert struct{ GateUp, Down Matrix }

// Pick is an expert's part in a row.
type Pick struct {
	Expert int32
	Weight float32
}

// Sample computes the logits of some rows and reduces them on the device.
type Sample struct {
	Hidden  Buffer // Operand
	Head    Matrix
	SoftCap float32 // as in Attend, on each logit
	Draws   []Draw
}

// MaxTopK is the most logits that a draw can ask for.
const MaxTopK = 64

// Draw picks one token from a row's logits.
type Draw struct {
	Row int32 // of Hidden
	// Forced is the token to report on, or -1 to pick one.
	Forced int32
	// At Temperature 0 the pick is the largest logit, and the lowest id among equals. Otherwise it
	// is the first id at which the running sum of softmax(logits / Temperature) passes Uniform.
	Temperature float32
	Uniform     float64 // in [0, 1)
	Watch       []int32 // tokens whose logits are wanted
	TopK        int
}

// Outcome is what a draw found. Its statistics are at temperature 1, in nats.
type Outcome struct {
	// Finite is false if any logit was NaN or infinite before capping. The rest is then unspecified.
	Finite        bool
	Token         int32
	Logit         float32
	LogNormaliser float32 // log of the sum of exp(logit)
	Entropy       float32
	Watched       []float32
	// The TopK largest logits, or all if there are fewer: largest first, lowest id among equals.
	TopTokens []int32
	TopLogits []float32
}
