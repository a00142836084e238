// Package kv keeps account of the key-value cache's pages. It touches no tensors.
package kv

import "beastdb/kernels"

// PagesFor is the number of pages that hold positions 0 to positions-1.
func PagesFor(positions int) int {
	return (positions + kernels.PageSize - 1) / kernels.PageSize
}

// Pool counts the sequences that hold each page.
type Pool struct {
	holders []int32
	free    []int32
}

// NewPool returns a pool whose pages are all free.
func NewPool(pages int) *Pool {
	pool := &Pool{holders: make([]int32, pages), free: make([]int32, pages)}
	// Low pages go first and are reused first, so a small run leaves most of the cache untouched.
	for i := range pool.free {
		pool.free[i] = int32(pages - 1 - i)
	}
	return pool
}

// Free is the number of pages that nobody holds.
func (p *Pool) Free() int { return len(p.free) }

// Extend returns a page table of the given length: the shared pages, then fresh ones.
// The caller has checked that enough are free.
func (p *Pool) Extend(shared []int32, length int) []int32 {
	table := append(make([]int32, 0, length), shared...)
	for len(table) < length {
		last := len(p.free) - 1
		table, p.free = append(table, p.free[last]), p.free[:last]
	}
	for _, page := range table {
		p.holders[page]++
	}
	return table
}

// Release gives up a table that Extend returned.
func (p *Pool) Release(table []int32) {
	for _, page := range table {
		p.holders[page]--
		if p.holders[page] == 0 {
			p.free = append(p.free, page)
		}
	}
}
