package embedded

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFlipTurnsOverItsRangeAlone(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	got, want := make(bitmap, 9), make(bitmap, 9)
	for range 5000 {
		first, n := r.Uint32N(256), 1+r.Uint32N(256)>>r.IntN(5)
		got.flip(first, n)
		for i := first; i < first+n; i++ {
			want[i/64] ^= 1 << (i % 64)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%d from %d gave %x, want %x", n, first, got, want)
		}
	}
}

func TestSkippingThroughAListLosesNoVisiblePosting(t *testing.T) {
	const chunks = 4096
	for seed := range uint64(300) {
		r, v := rand.New(rand.NewPCG(seed, 0)), view{visible: make(bitmap, chunks/64)}
		for range 1 + r.IntN(12) {
			first := r.Uint32N(chunks - 20)
			for i := range 1 + r.Uint32N(20) {
				v.visible.set(first + i)
			}
		}
		for i, word := range v.visible {
			if word != 0 {
				v.occupied = append(v.occupied, uint32(i))
			}
		}
		var postings, want []uint32
		for chunk, step := r.Uint32N(50), 1+r.Uint32N(30); chunk < chunks; chunk += 1 + r.Uint32N(step) {
			if postings = append(postings, posting(chunk, 1)); v.visible.has(chunk) {
				want = append(want, posting(chunk, 1))
			}
		}
		if got := v.appendVisible(nil, postings); !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}
