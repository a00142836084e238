// Package checkpoint maps each family's config and weights onto the one decoder that beastdb runs.
package checkpoint

import "beastdb/kernels"

// Config is an architecture, with the families' differences spelt out as plain values.
type Config struct {
	Family string // the model_type of the config, or of its text_config
	Layout

	Layers, Width, FeedForward int
	Heads, KVHeads, HeadSize   int
	Vocabulary                 int // embedding rows, which may outnumber the tokenizer's ids
	// MaxPositions is the longest sequence that Rotaries hold for.
	MaxPositions int

	Epsilon          float32
	Activation       kernels.Activation
	EmbeddingScale   float32
	AttentionScale   float32
	AttentionSoftCap float32 // 0 for none
	LogitSoftCap     float32 // 0 for none
	Windows          []int   // each layer's sliding window, or 0
	Tied             bool    // the embedding is also the output head

	Rotaries []Rotary
	RotaryOf []int // each layer's, as an index
	// TurnedSize is how many of a head's elements turn, in the layers where any do.
	TurnedSize int

	Mixture Mixture
}

// Layout is which tensors a family's blocks have.
type Layout struct {
	Fused   bool // queries, keys and values are one matrix, and so are gate and up
	QKVBias bool
	// Queries and keys may be normed head by head, or each across all of its heads.
	NormsHeads, NormsAcrossHeads bool
	// Attention and the feed-forward layer may each have a norm on their input, and on their output.
	NormsInputs, NormsOutputs bool
	NormsStoredLessOne        bool
}

// Rotary says that position p turns pair i of a head by p * Frequencies[i], and scales it by Scale.
// Pairs past the last frequency stay as they are.
type Rotary struct {
	Frequencies []float32
	Scale       float32
}

// Mixture describes the blocks whose feed-forward layer is a mixture of experts. A dense model's is zero.
type Mixture struct {
	Layers                         []int
	Experts, PerToken, FeedForward int
	// Renormalise makes the picked experts' weights sum to 1.
	Renormalise bool
}

// Weights are a checkpoint's tensors by their role. A matrix comes as parts to stack, still on disk.
// Norm weights are plain multipliers: Gemma's 1 is already added.
type Weights struct {
	Embedding []kernels.Tensor
	Blocks    []Block
	FinalNorm []float32
	Head      []kernels.Tensor // nil if Config.Tied
}

// Block holds one decoder block's weights. What it lacks is nil.
type Block struct {
	AttentionNorm []float32
	// Where only part of a head turns, the rows of queries and keys are reordered to pair up as kernels.Rotate expects.
	QKV                Linear
	QKVBias            []float32
	QueryNorm, KeyNorm []float32
	Out                Linear
	AttentionOutNorm   []float32

	FeedForwardNorm    []float32
	GateUp, Down       Linear
	Router             Linear
	Experts            []Expert
	FeedForwardOutNorm []float32
}

// Linear is a weight matrix. An adapter adds the product of Widen, which holds its scale, and Narrow.
type Linear struct{ Parts, Narrow, Widen []kernels.Tensor }

// Expert is one feed-forward layer of a mixture.
type Expert struct{ GateUp, Down []kernels.Tensor }
