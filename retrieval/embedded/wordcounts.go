package embedded

import (
	"math/bits"
	"slices"

	"github.com/ambit-rag/ambit/internal/simd"
	"github.com/ambit-rag/ambit/retrieval/analyze"
)

// wordCounts takes a query's word statistics inside the visible set.
type wordCounts struct {
	// frequencies holds how many counted chunks have each term.
	frequencies []int
	// records holds each term's record, view after view. A sparse one is made to name its share of seen.
	records []termRecord
	// seen holds the visible postings of the sparse lists. ends holds where each view's end, after a zero.
	seen         []uint32
	ends         []int
	keys, places []uint32
}

// of returns a view's records, and all its postings in seen.
func (w *wordCounts) of(view int) ([]termRecord, []uint32) {
	return w.records[view*len(w.keys):][:len(w.keys)], w.seen[w.ends[view]:w.ends[view+1]]
}

func (w *wordCounts) count(views []view, terms []analyze.Term) {
	n := len(terms)
	w.keys, w.records, w.frequencies = sized(w.keys, n), sized(w.records, n*len(views)), zeroed(w.frequencies, n)
	w.seen, w.ends, w.places = w.seen[:0], append(w.ends[:0], 0), sized(w.places, n)
	for i, term := range terms {
		w.keys[i] = termKey(term)
	}
	for i := range views {
		v, records := &views[i], w.records[i*n:][:n]
		v.find(records, w.keys, w.places)
		for _, record := range records[:min(ahead, n)] {
			v.prefetch(record)
		}
		for t, record := range records {
			if t+ahead < n {
				v.prefetch(records[t+ahead])
			}
			if record.chunks&denseFlag != 0 {
				w.frequencies[t] += v.countDense(v.dense(record).counts)
			} else if record.chunks > 0 {
				start := len(w.seen)
				w.seen = v.appendVisible(w.seen, v.sparse(record))
				records[t].start, records[t].chunks = uint32(start), uint32(len(w.seen)-start)
				w.frequencies[t] += v.countSparse(w.seen[start:])
			}
		}
		w.ends = append(w.ends, len(w.seen))
	}
}

// ahead is how many terms' lists are on their way from memory while one is counted.
const ahead = 6

// prefetch asks for the start of what will be read of a term's list. The processor follows on by itself.
func (v *view) prefetch(t termRecord) {
	if t.chunks&denseFlag != 0 {
		simd.PrefetchAt(v.dense(t).counts, v.occupied[:min(len(v.occupied), 256)])
	} else if t.chunks > 0 {
		simd.Prefetch(v.sparse(t)[:min(t.chunks, 1024)])
	}
}

func (v *view) countDense(counts [][2]uint64) (n int) {
	counted := v.counted[:len(counts)]
	for _, w := range v.occupied {
		n += bits.OnesCount64((counts[w][0] | counts[w][1]) & counted[w])
	}
	return n
}

// countSparse counts, of visible postings, those that are not sensitive.
func (v *view) countSparse(postings []uint32) (n int) {
	if &v.counted[0] == &v.visible[0] {
		return len(postings)
	}
	for _, p := range postings {
		n += int(v.counted[p>>14] >> (p >> 8 % 64) & 1)
	}
	return n
}

// appendVisible looks closely only at the stretches of a long list that reach into an occupied word.
func (v *view) appendVisible(dst, postings []uint32) []uint32 {
	const stretch = 16
	if len(postings) < 2*stretch*len(v.occupied) {
		return v.appendEachVisible(dst, postings)
	}
	for _, word := range v.occupied {
		for len(postings) > stretch && postings[stretch]>>14 < word {
			postings = postings[stretch:]
		}
		for len(postings) > 0 && postings[0]>>14 <= word {
			n := min(stretch, len(postings))
			dst, postings = v.appendEachVisible(dst, postings[:n]), postings[n:]
		}
	}
	return dst
}

func (v *view) appendEachVisible(dst, postings []uint32) []uint32 {
	dst = slices.Grow(dst, len(postings))
	free, visible, n := dst[len(dst):][:len(postings)], v.visible, 0
	for _, p := range postings {
		free[n] = p
		n += int(visible[p>>14] >> (p >> 8 % 64) & 1)
	}
	return dst[:len(dst)+n]
}
