package indextest

import (
	"cmp"
	"slices"

	"github.com/ambit-rag/ambit/acl/filter"
	"github.com/ambit-rag/ambit/retrieval/analyze"
	"github.com/ambit-rag/ambit/retrieval/index"
)

// scored is a chunk as the reference ranks it.
type scored struct {
	part  *index.Part
	chunk *index.Chunk
	score float64
}

func compareScored(a, b scored) int {
	return cmp.Or(
		cmp.Compare(b.score, a.score),
		cmp.Compare(b.part.UpdatedAt, a.part.UpdatedAt),
		cmp.Compare(a.part.Path, b.part.Path),
		cmp.Compare(a.chunk.Position, b.chunk.Position),
	)
}

func visibleChunks(entries map[uint64]index.Entry, q index.Query) (chunks []scored) {
	for _, entry := range entries {
		for i := range entry.Parts {
			part := &entry.Parts[i]
			if !q.Filter.Match(part.Labels) || slices.Contains(q.Exclude, part.Key) {
				continue
			}
			for j := range part.Chunks {
				chunks = append(chunks, scored{part: part, chunk: &part.Chunks[j]})
			}
		}
	}
	return chunks
}

// rankByKeyword is BM25 with nothing clever. Without fixed, the average length is that of the counted chunks.
func rankByKeyword(chunks []scored, text string, fixed func(*index.Chunk, int) float64) (ranked []scored) {
	terms := analyze.Query(text)
	if len(terms) == 0 {
		return nil
	}
	sensitive := filter.Has(filter.Sensitive)
	counts, lengths := make([][]int, len(chunks)), make([]int, len(chunks))
	frequency, total, totalLength := make([]int, len(terms)), 0, 0
	var all []analyze.Count
	for i, c := range chunks {
		all, lengths[i] = analyze.Chunk(all[:0], c.chunk.Context, c.chunk.Text)
		counted := !sensitive.Match(c.part.Labels)
		if counted {
			total++
			totalLength += lengths[i]
		}
		counts[i] = make([]int, len(terms))
		for _, count := range all {
			if t := slices.Index(terms, count.Term); t >= 0 {
				if counts[i][t] = int(count.Count); counted {
					frequency[t]++
				}
			}
		}
	}
	averageLength := analyze.AverageLength(totalLength, total)
	for i, c := range chunks {
		if fixed != nil {
			averageLength = fixed(c.chunk, lengths[i])
		}
		for t, count := range counts[i] {
			c.score += analyze.IDF(frequency[t], total) * analyze.Saturation(count, lengths[i], averageLength)
		}
		if c.score > 0 {
			ranked = append(ranked, c)
		}
	}
	slices.SortFunc(ranked, compareScored)
	return ranked
}

func rankByVector(chunks []scored, vector []float32) (ranked []scored) {
	for _, c := range chunks {
		if vector == nil || c.chunk.Vector == nil {
			continue
		}
		for i, v := range vector {
			c.score += float64(v) * float64(c.chunk.Vector[i])
		}
		ranked = append(ranked, c)
	}
	slices.SortFunc(ranked, compareScored)
	return ranked
}
