package model

import (
	"beastdb/engine/internal/checkpoint"
	"beastdb/kernels"
)

func qkvWidth(c checkpoint.Config) int { return (c.Heads + 2*c.KVHeads) * c.HeadSize }

// WeightElements counts the elements of the weight matrices.
func WeightElements(c checkpoint.Config) int64 {
	rows := c.Layers*(qkvWidth(c)+c.Heads*c.HeadSize+3*c.FeedForward) + c.Vocabulary
	rows += len(c.Mixture.Layers) * (c.Mixture.Experts*(1+3*c.Mixture.FeedForward) - 3*c.FeedForward)
	if !c.Tied {
		rows += c.Vocabulary
	}
	return int64(rows) * int64(c.Width)
}

// PageElements counts the keys' and values' elements in one cache page.
func PageElements(c checkpoint.Config) int64 {
	return int64(2 * c.Layers * c.KVHeads * c.HeadSize * kernels.PageSize)
}

// RowBytes is the most that the working buffers take for each row of a step.
func RowBytes(c checkpoint.Config) int64 {
	experts := c.Mixture.Experts + c.Mixture.PerToken*(2*c.Width+3*c.Mixture.FeedForward)
	return 4 * int64(3*c.Width+qkvWidth(c)+c.Heads*c.HeadSize+3*c.FeedForward+experts)
}
