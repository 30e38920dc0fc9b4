package retrieval

import (
	"context"
	"slices"

	"github.com/ambit-rag/ambit/acl/filter"
	"github.com/ambit-rag/ambit/internal/metrics"
	"github.com/ambit-rag/ambit/internal/simd"
	"github.com/ambit-rag/ambit/internal/state"
	"github.com/ambit-rag/ambit/retrieval/index"
)

// Bounds on asking the index again. Only an index that is far behind, or tens of thousands of passages that the
// authorizer refuses, can reach them.
const (
	maxRounds = 12
	maxLimit  = 4096
)

// admitted returns the index's lists with only what the gate lets through, and their parts by key. Where the gate
// leaves a list short, it asks for more. The caller must release the result.
func (q *search) admitted(
	ctx context.Context, live index.Index, query index.Query, narrowing filter.Expr,
) (*index.Result, map[uint64]*state.Part, error) {
	limit := query.Limit
	for round := 1; ; round++ {
		result, err := live.Search(ctx, query)
		if err != nil {
			return nil, nil, err
		}
		q.watch.Lap("index")
		parts, err := q.admit(ctx, result, narrowing)
		if err != nil {
			result.Release()
			return nil, nil, err
		}
		short := false
		for _, list := range []*[]index.Candidate{&result.Keyword, &result.Vector} {
			offered := len(*list)
			*list = slices.DeleteFunc(*list, func(c index.Candidate) bool { return parts[c.Part] == nil })
			if dropped := offered - len(*list); dropped > 0 {
				metrics.GateDrops.Add(float64(dropped))
				short = short || (offered == query.Limit && len(*list) < limit)
			}
			*list = (*list)[:min(limit, len(*list))]
		}
		q.watch.Lap("gate")
		if !short || round == maxRounds {
			q.degraded = q.degraded || short
			return result, parts, nil
		}
		result.Release()
		for key, part := range parts {
			if part == nil {
				query.Exclude = append(query.Exclude, key)
			}
		}
		// When no more can be confirmed, the page is filled with the rest: a short one would tell of what is hidden.
		if met, failed := q.gate.LiveChecks(); failed || (met && round == maxRounds-1) {
			query.Filter = filter.And(query.Filter, filter.Not(filter.Has(filter.Sensitive)))
		}
		query.Limit = min(2*query.Limit, maxLimit)
	}
}

// admit maps the key of each candidate to its part, or to nil if the gate refuses it.
func (q *search) admit(ctx context.Context, result *index.Result, narrowing filter.Expr) (map[uint64]*state.Part, error) {
	parts := make(map[uint64]*state.Part, len(result.Keyword)+len(result.Vector))
	passed, err := q.gate.Admit(ctx, func(s *state.State) []*state.Part {
		offered := make([]*state.Part, 0, len(result.Keyword)+len(result.Vector))
		for _, list := range [][]index.Candidate{result.Keyword, result.Vector} {
			for _, c := range list {
				if _, seen := parts[c.Part]; !seen {
					parts[c.Part] = nil
					if part := s.Part(c.Part); part != nil {
						simd.PrefetchOne(part)
						offered = append(offered, part)
					}
				}
			}
		}
		prefetchLabels(offered)
		return slices.DeleteFunc(offered, func(part *state.Part) bool { return !narrowing.Match(&part.Labels) })
	})
	for _, part := range passed {
		parts[part.Key] = part
	}
	return parts, err
}

// prefetchLabels asks for what the gate will read in rounds, so that the cache misses of all parts overlap.
func prefetchLabels(parts []*state.Part) {
	for _, part := range parts {
		simd.Prefetch(part.Labels.Values[:min(len(part.Labels.Values), 16)])
	}
	for _, part := range parts {
		for _, label := range part.Labels.Values[:min(len(part.Labels.Values), 4)] {
			simd.PrefetchString(label.Value) // the readers come first
		}
	}
}
