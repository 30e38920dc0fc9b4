// Package retrieval takes a search from its query to its citations:
//
//	principal -> filter -> index -> gate -> live check -> fuse -> rerank -> cite
package retrieval

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/acl/filter"
	"github.com/ambit-rag/ambit/ingest/indexer"
	"github.com/ambit-rag/ambit/internal/embed"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/metrics"
	"github.com/ambit-rag/ambit/internal/models"
	"github.com/ambit-rag/ambit/internal/simd"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
	"github.com/ambit-rag/ambit/retrieval/gate"
	"github.com/ambit-rag/ambit/retrieval/index"
)

// Limits on a search.
const (
	MaxTopK       = 200
	MaxQueryBytes = 16 << 10

	defaultTopK = 10
	// candidates is the least that each side is asked for.
	candidates = 50
)

// The modes.
const (
	hybrid  = "hybrid"
	keyword = "keyword"
	vector  = "vector"
)

// Service implements the SearchService.
type Service struct {
	ambitv1.UnimplementedSearchServiceServer
	Gates   *gate.Keeper
	Indexes *indexer.Indexer
	Models  *models.Holder
	// Reranker is nil unless the server has one.
	Reranker embed.Reranker
}

type narrowingKey struct{}

// Narrowed returns a context whose searches, from inside the process, have one more filter.
func Narrowed(ctx context.Context, narrowing filter.Expr) context.Context {
	return context.WithValue(ctx, narrowingKey{}, narrowing)
}

// search is one call in progress.
type search struct {
	*Service
	request  *ambitv1.SearchRequest
	mode     string
	topK     int
	gate     *gate.Gate
	watch    metrics.Stopwatch
	degraded bool
	// action and detail are for the audit trail.
	action, detail string
}

// Search returns the best passages that the caller may read.
func (s *Service) Search(ctx context.Context, request *ambitv1.SearchRequest) (*ambitv1.SearchResponse, error) {
	watch := metrics.Start(ctx)
	g, err := s.Gates.Open(ctx, request.User, request.AsOf)
	if err != nil {
		return nil, err
	}
	return (&search{Service: s, request: request, gate: g, watch: watch, action: "search", detail: request.Query}).run(ctx)
}

// Evaluate is Search through a gate that is already open, for a trap case. The audit trail keeps detail in place of
// the query, which may be a document's text.
func (s *Service) Evaluate(ctx context.Context, g *gate.Gate, request *ambitv1.SearchRequest, detail string) (*ambitv1.SearchResponse, error) {
	return (&search{Service: s, request: request, gate: g, watch: metrics.Start(ctx), action: acl.ToolEvaluate, detail: detail}).run(ctx)
}

func (q *search) run(ctx context.Context) (*ambitv1.SearchResponse, error) {
	q.mode, q.topK = cmp.Or(strings.ToLower(q.request.Mode), hybrid), cmp.Or(int(q.request.TopK), defaultTopK)
	if err := q.check(); err != nil {
		return nil, err
	}
	if err := q.indexThePast(ctx); err != nil {
		return nil, err
	}
	q.watch.Lap("principal")
	var best []ranked
	if err := q.Indexes.Use(ctx, q.gate.Caller.Tenant, func(live index.Index, spec index.Spec, partial bool) (err error) {
		q.degraded = partial
		best, err = q.retrieve(ctx, live, spec)
		return err
	}); err != nil {
		return nil, err
	}
	if q.request.Rerank {
		q.rerank(ctx, best)
		q.watch.Lap("rerank")
	}
	defer q.watch.Lap("cite")
	return q.respond(best)
}

func (q *search) check() error {
	r := q.request
	switch {
	case q.mode != hybrid && q.mode != keyword && q.mode != vector:
		return fault.Invalid("mode is %q, but must be hybrid, keyword or vector", r.Mode)
	case strings.TrimSpace(r.Query) == "" && (len(r.Vector) == 0 || q.mode == keyword || r.Rerank):
		return fault.Invalid("the query is empty")
	case len(r.Query) > MaxQueryBytes:
		return fault.Invalid("a query may have at most %d bytes", MaxQueryBytes)
	case q.topK < 0 || q.topK > MaxTopK:
		return fault.Invalid("top_k must be from 1 to %d", MaxTopK)
	case r.MinScore < 0 || r.MinScore > 1 || math.IsNaN(r.MinScore):
		return fault.Invalid("min_score must be from 0 to 1")
	case len(r.Vector) > 0 && !q.Models.Supplied():
		return fault.Invalid("this server makes its own vectors: leave out vector, or start it with --embedder none")
	case len(r.Vector) == 0 && q.mode == vector && q.Models.Supplied():
		return fault.Invalid("this server has no embedder: give a vector, or use the keyword mode")
	case r.Rerank && q.Reranker == nil:
		return fault.Invalid("this server has no reranker: leave out rerank, or start it with --reranker")
	}
	return nil
}

// indexThePast turns on the indexing of past versions at a tenant's first need of them, and waits for it.
func (q *search) indexThePast(ctx context.Context) error {
	if q.gate.At >= q.gate.Now {
		return nil
	}
	tenant, indexed := q.gate.Caller.Tenant, false
	if tenant.Read(func(s *state.State, _ int64) { indexed = s.History() }); indexed {
		return nil
	}
	if err := tenant.Update(ctx, func(tx *state.Tx) error {
		tx.PutUsage(func(usage *storev1.Usage) { usage.History = true })
		return nil
	}); err != nil {
		return err
	}
	q.Indexes.Wait(ctx, tenant, []string{acl.Root})
	return q.gate.Read(func(*state.State) {})
}

// retrieve returns the best chunks in order, with their text.
func (q *search) retrieve(ctx context.Context, live index.Index, spec index.Spec) ([]ranked, error) {
	narrowing, err := acl.Narrowing(q.request.Filters, q.gate.Layers)
	if err != nil {
		return nil, fault.Invalid("filters: %v", err)
	}
	if more, found := ctx.Value(narrowingKey{}).(filter.Expr); found {
		narrowing = filter.And(narrowing, more)
	}
	query := index.Query{Filter: filter.And(q.gate.Policy, narrowing), Limit: max(candidates, q.topK)}
	if query.Vector, err = q.vector(ctx, spec); err != nil {
		return nil, err
	}
	if q.mode != vector || q.degraded && query.Vector == nil {
		query.Text = q.request.Query
	}
	q.watch.Lap("embed")
	result, parts, err := q.admitted(ctx, live, query, narrowing)
	if err != nil {
		return nil, err
	}
	defer result.Release()
	keep := q.topK
	if q.request.Rerank {
		keep = max(keep, reranked)
	}
	best := fuse(result, parts, query.Limit, keep, cmp.Or(q.Models.Model().GetSpread(), 1))
	passages := make([]index.Passage, len(best))
	for i := range best {
		simd.PrefetchOne(best[i].part.Doc) // for the citation
		simd.PrefetchOne(best[i].part.Version)
		if passages[i], err = result.Read(*best[i].Candidate); err != nil {
			return nil, err
		}
		best[i].passage = &passages[i]
	}
	q.watch.Lap("fuse")
	return best, nil
}

// vector returns the query's vector, or nil if the search must do without.
func (q *search) vector(ctx context.Context, spec index.Spec) ([]float32, error) {
	supplied := slices.Clone(q.request.Vector)
	switch {
	case q.mode == keyword || (q.Models.Supplied() && len(supplied) == 0):
		return nil, nil
	case !q.Models.Supplied():
		made, err := q.Models.Query(ctx, spec.Model, q.request.Query)
		if err != nil {
			q.degraded, made = true, nil
		}
		return made, nil
	case !embed.Normalize(supplied):
		return nil, fault.Invalid("the vector is zero, or has a value that is not a number")
	case spec.Model != "":
		// The live index holds a model's vectors until its successor is ready.
		q.degraded = true
		return nil, nil
	case spec.Dimensions == 0:
		return nil, nil
	case len(supplied) != spec.Dimensions:
		return nil, fault.Invalid("the vector has %d values, but this tenant's have %d", len(supplied), spec.Dimensions)
	}
	return supplied, nil
}

func (q *search) respond(best []ranked) (*ambitv1.SearchResponse, error) {
	hits, shown := make([]*ambitv1.Hit, 0, q.topK), make([]*state.Part, 0, q.topK)
	for _, r := range best[:min(q.topK, len(best))] {
		if score := r.shown(); score >= q.request.MinScore {
			hit := q.gate.Hit(r.part, r.Position, *r.passage)
			hit.Score = score
			hits, shown = append(hits, hit), append(shown, r.part)
		}
	}
	if q.degraded {
		metrics.DegradedSearches.Inc()
	}
	if err := q.gate.Record(q.action, q.request.AsOf, q.detail, gate.References(hits)); err != nil {
		return nil, err
	}
	return &ambitv1.SearchResponse{
		Hits: hits, Degraded: q.degraded, ScopeKey: q.gate.ScopeKey(shown...),
		Hints: hints(q.gate.Settings.GetLiveTools(), q.gate.Principal.Agent.GetId(), q.request.Query),
	}, nil
}
