package report

import (
	"iter"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"

	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
)

// sketch is the smallest hashes of a text's runs of three words, in order. For a short text it has them all.
type sketch []uint64

const (
	sketchSize = 128
	// Two texts are compared if they share one of this many hashes. Those with half in common fail to once in 65,000.
	probes = 16
	// maxPeers bounds the texts that each is compared with through one hash, which boilerplate may give to thousands.
	maxPeers = 50
)

// words yields runs of letters and digits, and each Han character alone.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for i, r := range text + " " {
			han := r >= 0x2E80 && unicode.Is(unicode.Han, r)
			if !han && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
				continue
			}
			if (start < i && !yield(text[start:i])) || (han && !yield(string(r))) {
				return
			}
			start = i + len(string(r))
		}
	}
}

func sketchOf(content *storev1.Content) sketch {
	texts := []string{string(content.GetData())}
	for _, page := range content.GetPages() {
		texts = append(texts, page.Markdown)
	}
	for _, chunk := range content.GetChunks() {
		texts = append(texts, chunk.Text)
	}
	var hashes sketch
	var older, old uint64
	for word := range words(strings.ToLower(strings.Join(texts, " "))) {
		this := xxhash.Sum64String(word)
		hash := this + 3*old + 9*older
		older, old = old, this
		if len(hashes) == sketchSize && hash > hashes[sketchSize-1] {
			continue
		}
		if i, found := slices.BinarySearch(hashes, hash); !found {
			hashes = slices.Insert(hashes[:min(len(hashes), sketchSize-1)], i, hash)
		}
	}
	return hashes
}

// similarity estimates the share of the two texts' runs that both have.
func (a sketch) similarity(b sketch) float64 {
	both, either := 0, 0
	for ; either < sketchSize && len(a)+len(b) > 0; either++ {
		switch {
		case len(b) == 0 || (len(a) > 0 && a[0] < b[0]):
			a = a[1:]
		case len(a) == 0 || b[0] < a[0]:
			b = b[1:]
		default:
			a, b, both = a[1:], b[1:], both+1
		}
	}
	return float64(both) / float64(max(either, 1))
}

type pair struct {
	a, b       int
	similarity float64
}

// outline has a bit for each hash of a sketch. It rules out most pairs in a few steps, and none that is similar enough.
type outline struct {
	bits [16]uint64
	// lost counts the hashes that fell on another's bit.
	size, lost int
}

func (a sketch) outline() (o outline) {
	for _, hash := range a {
		word, bit := &o.bits[hash/64%16], uint64(1)<<(hash%64)
		if *word&bit != 0 {
			o.lost++
		}
		*word |= bit
	}
	o.size = len(a)
	return o
}

// ceiling returns a similarity that the two sketches cannot exceed.
func (a *outline) ceiling(b *outline) float64 {
	both := min(a.lost, b.lost)
	for i := range a.bits {
		both += bits.OnesCount64(a.bits[i] & b.bits[i])
	}
	return float64(both) / float64(max(a.size, b.size, 1))
}

// alike returns the pairs of sketches that are at least so similar.
func alike(sketches []sketch, least float64) (pairs []pair) {
	having, outlines := map[uint64][]int32{}, make([]outline, len(sketches))
	for b, s := range sketches {
		outlines[b] = s.outline()
		var peers []int32
		for _, hash := range s[:min(len(s), probes)] {
			earlier := having[hash]
			for _, a := range earlier[max(0, len(earlier)-maxPeers):] {
				if outlines[a].ceiling(&outlines[b]) >= least {
					peers = append(peers, a)
				}
			}
			having[hash] = append(earlier, int32(b))
		}
		slices.Sort(peers)
		for _, a := range slices.Compact(peers) {
			if similarity := sketches[a].similarity(s); similarity >= least {
				pairs = append(pairs, pair{int(a), b, similarity})
			}
		}
	}
	return pairs
}
