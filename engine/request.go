// Package engine runs a language model while it edits and reads the residual stream. A Request goes in
// and a Result comes out; batching and the sharing of prefixes never show in the result.
package engine

import (
	"math"

	"beastdb/kernels"
)

// Request is one sequence to run. It is plain data, and the engine never changes it.
type Request struct {
	Prompt     []int32
	Injections []Injection // those of one layer are made in this order

	// MaxTokens is the longest reply to sample. At 0, only the prompt is run.
	MaxTokens   int
	Temperature float64 // 0 always takes the likeliest token
	// Seed and the position in the reply decide each random draw.
	Seed [32]byte
	// Stops, unless nil, take the place of the checkpoint's stop tokens.
	Stops []int32
	// Until, unless empty, also ends the reply, with the token that completes this text.
	Until string
	// Continuation, if given, is scored in place of a sampled reply.
	Continuation []int32

	// Watch lists groups of tokens whose summed probability at the first reply position is wanted.
	Watch [][]int32
	// TopK is how many of the first reply position's largest logits are wanted; StepTopK, of every position's.
	TopK, StepTopK int

	Capture Capture
	// Summarise asks for the residual's norm in every layer.
	Summarise bool
	// Directions, with Summarise, adds the cosine with one vector per layer.
	Directions [][]float32
	Lens       Lens
	Reads      []Read
}

// Injection edits the output of block Layer, counting from 0, at the positions from From up to but
// not including To. Positions count on from the prompt into the reply.
type Injection struct {
	Layer    int
	From, To int
	Vector   []float32
	Scale    float32
	Op       Op
}

// Op is what an Injection makes of the residual h. s is its Scale, v its Vector, and u = v / |v|.
type Op = kernels.Op

// The operations.
const (
	Add        = kernels.Add        // h + s v
	ProjectOut = kernels.ProjectOut // h - s (h . u) u
	Cap        = kernels.Cap        // h - max(0, h . u - s) u
	Replace    = kernels.Replace    // s v
)

// End as the To of an Injection or a Read runs it through the whole reply.
const End = math.MaxInt32

// Capture asks for the residual at one prompt position, as the given blocks hand it on.
type Capture struct {
	Layers []int
	// Back counts back from the last prompt token, which is 0.
	Back int
}

// Lens asks what the model would say if it stopped at each of some blocks: the residual at the last
// prompt token, after that layer's injections, goes through the final norm and the output head.
type Lens struct {
	Layers []int
	// Watch and TopK are as in a Request.
	Watch [][]int32
	TopK  int
}

// LensReading is the lens at one layer. Results may share its slices, so they are only to be read.
type LensReading struct {
	Watched     []float64 // the log-probability of each group
	TopTokens   []int32
	TopLogprobs []float32
}

// Read asks for the residuals of a layer, after its injections, at the positions from From up to To.
// A reply's last token is never fed back, so it has none.
type Read struct {
	Layer    int
	From, To int
	// Along, if given, asks only for each residual's projection on it.
	Along []float32
}

// Reading has an element for each position of a Read: of Residuals, or with Along, of the other two.
type Reading struct {
	Residuals          [][]float32
	Projections, Norms []float32 // h . u, and |h|
}

// Finish says why a request ended.
type Finish string

// The ways that a request can end.
const (
	Stop   Finish = "stop"   // a stop token was sampled, or the text of Until
	Length Finish = "length" // MaxTokens was reached
	Scored Finish = "scored" // nothing was to be sampled
	Failed Finish = "failed" // a value overflowed; the Result holds nothing else
)

// Result is what a Request produced. Log-probabilities and entropies are at temperature 1, in nats.
type Result struct {
	Finish Finish
	// Tokens is the reply, with its stop token, or the continuation.
	Tokens    []int32
	Logprobs  []float32
	Entropies []float32

	// Of the first reply position, if the request needed logits there.
	LogNormaliser float32
	Watched       []float64 // the log-probability of each group
	TopTokens     []int32
	TopLogits     []float32

	StepTopTokens   [][]int32
	StepTopLogprobs [][]float32

	// Captured has a residual for each of Capture.Layers.
	Captured [][]float32
	// AtPrompt is taken at the last prompt token. OverReply is the mean over the reply's tokens but
	// the last, which is never fed back; it is empty if that leaves none.
	AtPrompt, OverReply Summary
	// NormsBefore is AtPrompt.Norms as it was before each layer's own injections.
	NormsBefore []float32
	Lens        []LensReading // one for each of Lens.Layers
	Readings    []Reading     // one for each of Reads
}

// Summary has one value per layer. Cosines is nil without directions.
type Summary struct {
	Norms, Cosines []float32
}
