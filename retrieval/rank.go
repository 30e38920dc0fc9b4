package retrieval

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"slices"
	"strings"

	"github.com/ambit-rag/ambit/internal/state"
	"github.com/ambit-rag/ambit/retrieval/index"
)

const (
	// keywordScale brings BM25 per query term to the range in which cosines differ.
	keywordScale = 6
	// reranked is how many passages the reranker sees, unless top_k is more.
	reranked = 30
	// rerankWeight brings the reranker's log-odds to the range in which first scores differ. Alone, it ranks worse.
	rerankWeight = 0.04
)

type ranked struct {
	*index.Candidate
	part    *state.Part
	score   float64
	passage *index.Passage
}

// fuse adds each chunk's two scores and returns the best sums, in order. A chunk that one full list lacks takes that
// list's last score; a keyword list that is not full holds every match, so the others score nothing.
func fuse(result *index.Result, parts map[uint64]*state.Part, limit, keep int, spread float32) []ranked {
	weight := float64(spread) / float64(keywordScale*max(result.Terms, 1))
	var leastCosine, leastKeyword float64
	if n := len(result.Vector); n > 0 {
		leastCosine = float64(result.Vector[n-1].Score)
	}
	if n := len(result.Keyword); n == limit {
		leastKeyword = float64(result.Keyword[n-1].Score)
	}
	best := make([]ranked, 0, keep+1)
	offer := func(c *index.Candidate, cosine, keyword float64) {
		r := ranked{Candidate: c, score: cosine + weight*keyword}
		if len(best) < keep || r.score >= best[keep-1].score {
			r.part = parts[c.Part]
			at, _ := slices.BinarySearchFunc(best, r, compare)
			best = slices.Insert(best, at, r)[:min(keep, len(best)+1)]
		}
	}
	paired := make([]bool, len(result.Keyword))
	for i := range result.Vector {
		c, keyword := &result.Vector[i], leastKeyword
		for j := range result.Keyword {
			if twin := &result.Keyword[j]; twin.Part == c.Part && twin.Position == c.Position {
				keyword, paired[j] = float64(twin.Score), true
			}
		}
		offer(c, float64(c.Score), keyword)
	}
	for j := range result.Keyword {
		if c := &result.Keyword[j]; !paired[j] {
			offer(c, leastCosine, float64(c.Score))
		}
	}
	return best
}

// shown returns the score as a caller sees it, from 0 to 1.
func (r ranked) shown() float64 { return max(math.Tanh(r.score), 0) }

// compare puts the better first. It breaks ties by what the caller can see, never by an internal id.
func compare(a, b ranked) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return cmp.Or(cmp.Compare(b.part.Version.UpdatedAt, a.part.Version.UpdatedAt),
		strings.Compare(a.part.Doc.Path, b.part.Doc.Path), cmp.Compare(a.Position, b.Position))
}

// rerank blends the reranker's scores into those of passages that have passed the gate. If it fails, their order stands.
func (q *search) rerank(ctx context.Context, best []ranked) {
	if len(best) == 0 {
		return
	}
	passages := make([]string, len(best))
	for i, r := range best {
		passages[i] = strings.TrimPrefix(r.part.Version.Title+"\n"+r.passage.Text, "\n")
	}
	scores, err := q.Reranker.Rerank(ctx, q.request.Query, passages)
	if err != nil {
		slog.WarnContext(ctx, "the reranker failed", "error", err)
		q.degraded = true
		return
	}
	for i, score := range scores {
		const sure = 1e-7 // keeps the odds of 0 and 1 finite
		best[i].score += rerankWeight * math.Log(max(float64(score), sure)/max(1-float64(score), sure))
	}
	slices.SortFunc(best, compare)
}
