package embedded

import (
	"github.com/ambit-rag/ambit/internal/simd"
	"github.com/ambit-rag/ambit/retrieval/analyze"
	"github.com/ambit-rag/ambit/retrieval/index"
)

const (
	// Scores are summed as integers, so that the order of the terms cannot show. A chunk with endless repeats of every
	// term would score fullScore. Bounds are counted in boundUnits.
	fullScore, boundUnit = 1 << 31, 1 << 16
	// maxTerms leaves room in a bound for each term's weight to be rounded up.
	maxTerms       = 30_000
	saturationBase = analyze.K1 * (1 - analyze.B)
)

// keywordSearch ranks by BM25, exactly. Rare terms are scored from their lists. Frequent ones give each chunk a tight
// upper bound, and are scored only for the chunks whose bound reaches the best so far.
type keywordSearch struct {
	wordCounts
	weights []float32
	// unit is the BM25 score of an integer score of 1.
	unit float64
	top  ranking

	// The rest describes one view. scoring.Partial is all zero between views.
	scoring         simd.Scoring
	frequent        []frequentTerm
	bounds, highest []uint16
	sieve           sieve
	chunks, sums    []uint32
	dampings        []float32
}

type frequentTerm struct {
	denseList
	weight float32
}

func (k *keywordSearch) run(s *search, terms []analyze.Term, limit int) []index.Candidate {
	k.count(s.views, terms)
	k.weights = sized(k.weights, len(terms))
	var total float64
	for t, frequency := range k.frequencies {
		k.weights[t] = float32(analyze.IDF(frequency, s.counted) * (analyze.K1 + 1))
		total += float64(k.weights[t])
	}
	k.unit = total / fullScore
	for t := range k.weights {
		k.weights[t] /= float32(k.unit)
	}
	k.scoring.Base = saturationBase
	k.scoring.Slope = float32(analyze.K1 * analyze.B / analyze.AverageLength(s.length, s.counted))
	k.top.reset(limit)
	for i := range s.views {
		k.rank(&s.views[i], i, limit)
	}
	clear(k.frequent[:cap(k.frequent)])
	return k.top.candidates(s.views)
}

// damping is the part of BM25's denominator that a chunk's length decides.
func (k *keywordSearch) damping(length uint16) float32 {
	return float32(k.scoring.Slope*float32(length)) + saturationBase
}

// worth is what a term adds to a score: at least 1, if the chunk has it.
func worth(weight float32, count uint8, damping float32) uint32 {
	n := float32(count)
	return max(uint32(int64(weight*n/(n+damping)+0.5)), uint32(min(count, 1)))
}

func (k *keywordSearch) rank(v *view, number, limit int) {
	sc := &k.scoring
	sc.Visible, sc.Lengths, sc.Partial = v.visible, v.lengths, sized(sc.Partial, len(v.lengths))
	sc.Terms, k.frequent = sc.Terms[:0], k.frequent[:0]
	records, rare := k.of(number)
	simd.PrefetchAt(cast[[64]uint16](v.lengths), v.occupied)
	for t, record := range records {
		weight := k.weights[t]
		if record.chunks&denseFlag != 0 {
			list := v.dense(record)
			k.frequent = append(k.frequent, frequentTerm{list, weight})
			sc.Terms = append(sc.Terms, simd.Term{Counts: list.counts, Weight: uint16(weight/boundUnit) + 1})
			continue
		}
		partial, lengths := sc.Partial, v.lengths
		for _, p := range k.seen[record.start:][:record.chunks] {
			partial[p>>8] += worth(weight, uint8(p), k.damping(lengths[p>>8]))
		}
	}
	if len(rare) == 0 && len(k.frequent) == 0 {
		return
	}
	k.bounds, k.highest = sized(k.bounds, 64*len(v.occupied)), sized(k.highest, len(v.occupied))
	simd.BoundScores(k.bounds, k.highest, v.occupied, sc)

	// Among many contenders the most promising go first, to raise the floor for the rest.
	promising, contenders := k.floor(), 0
	for _, highest := range k.highest {
		contenders += oneIf(int(highest) > promising)
	}
	if promising == 0 || contenders > limit {
		leading := k.highest
		if len(leading) < 2*limit {
			leading = k.bounds
		}
		promising = max(promising, int(k.sieve.greatest(leading, limit))-1)
	}
	k.scoreBetween(v, number, promising, fullScore/boundUnit*2)
	k.scoreBetween(v, number, k.floor(), promising)
	for _, p := range rare {
		sc.Partial[p>>8] = 0
	}
}

// floor returns a bound at and below which no chunk can be among the best, whatever the rounding.
func (k *keywordSearch) floor() int {
	return int(max(float64(k.top.floor())/k.unit/boundUnit-1, 0))
}

// scoreBetween scores the chunks whose bound is above one value and not above another.
func (k *keywordSearch) scoreBetween(v *view, number, above, upTo int) {
	if above >= upTo {
		return
	}
	k.chunks = k.chunks[:0]
	for i, highest := range k.highest {
		if int(highest) <= above {
			continue
		}
		k.chunks = appendBetween(k.chunks, k.bounds[64*i:][:64], 64*v.occupied[i], above, upTo)
	}
	chunks := k.chunks
	k.sums, k.dampings = sized(k.sums, len(chunks)), sized(k.dampings, len(chunks))
	sums, dampings := k.sums[:len(chunks)], k.dampings[:len(chunks)]
	for i, chunk := range chunks {
		sums[i], dampings[i] = k.scoring.Partial[chunk], k.damping(v.lengths[chunk])
	}
	for t := range k.frequent {
		term := &k.frequent[t]
		for i, chunk := range chunks {
			count := fewIn(&term.counts[chunk/64], chunk)
			if count == 3 {
				count = term.many[term.rank(chunk)]
			}
			sums[i] += worth(term.weight, count, dampings[i])
		}
	}
	for i, sum := range sums {
		k.top.add(hit{float32(float64(sum) * k.unit), uint32(number), chunks[i]})
	}
}
