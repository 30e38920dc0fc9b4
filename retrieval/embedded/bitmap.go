package embedded

import (
	"math/bits"
	"slices"
)

// bitmap is a set of small numbers.
type bitmap []uint64

func wordsFor(n int) int { return (n + 63) / 64 }

func (b bitmap) has(i uint32) bool { return b[i/64]>>(i%64)&1 != 0 }
func (b bitmap) set(i uint32)      { b[i/64] |= 1 << (i % 64) }
func (b bitmap) unset(i uint32)    { b[i/64] &^= 1 << (i % 64) }

// flip turns over n numbers from first on, and at least one. The set needs a word to spare after the last of them.
func (b bitmap) flip(first, n uint32) {
	for word, bit := first/64, first%64; ; word, n = word+1, n-64 {
		ones := ^uint64(0) >> (-min(n, 64) % 64)
		b[word] ^= ones << bit
		if b[word+1] ^= ones >> 1 >> (63 - bit); n <= 64 {
			return
		}
	}
}

func (b bitmap) count() (n int) {
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// add and subtract take a set that is no longer than b.
func (b bitmap) add(other bitmap) {
	b = b[:len(other)]
	for i, word := range other {
		b[i] |= word
	}
}

func (b bitmap) subtract(other bitmap) {
	b = b[:len(other)]
	for i, word := range other {
		b[i] &^= word
	}
}

// appendTo appends the members in order. A loop over the list can overlap its cache misses, where one over the bits
// would mispredict its way from one to the next.
func (b bitmap) appendTo(list []uint32) []uint32 {
	for i, word := range b {
		for ; word != 0; word &= word - 1 {
			list = append(list, uint32(i*64+bits.TrailingZeros64(word)))
		}
	}
	return list
}

// sized returns a slice of n values, whatever they are, in the memory of s if it is large enough.
func sized[S ~[]T, T any](s S, n int) S { return slices.Grow(s[:0], n)[:n] }

// zeroed is sized with the values cleared.
func zeroed[S ~[]T, T any](s S, n int) S {
	s = sized(s, n)
	clear(s)
	return s
}
