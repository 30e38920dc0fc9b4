package eval_test

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/eval"
	"github.com/ambit-rag/ambit/eval/suite"
	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
	"github.com/ambit-rag/ambit/retrieval"
	"github.com/ambit-rag/ambit/retrieval/analyze"
	"github.com/ambit-rag/ambit/retrieval/gate"
)

// naive is the retriever that Ambit exists to replace. It appends every version that it meets, drafts too, never
// removes one, and asks nothing about who is searching.
type naive struct {
	mu   sync.Mutex
	hits map[int64][]*ambitv1.Hit // by tenant
	seen map[[2]uint64]bool
}

func (n *naive) search(ctx context.Context, g *gate.Gate, request *ambitv1.SearchRequest) (*ambitv1.SearchResponse, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	tenant := g.Caller.Tenant
	var parts []*state.Part
	tenant.Read(func(s *state.State, _ int64) {
		for _, doc := range s.List(acl.AllPaths, acl.Root, "") {
			for _, v := range doc.Versions {
				if key := [2]uint64{uint64(tenant.UID), v.Id}; !n.seen[key] {
					for section := range len(v.Sections) + 1 {
						n.seen[key], parts = true, append(parts, &state.Part{Doc: doc, Version: v, Section: section})
					}
				}
			}
		}
	})
	for _, part := range parts {
		contents, err := tenant.Contents(ctx, part.Version.Id)
		if err != nil {
			return nil, err
		}
		for _, c := range part.Chunks(contents[part.Version.Id]) {
			n.hits[tenant.UID] = append(n.hits[tenant.UID], &ambitv1.Hit{Path: part.Doc.Path, Version: part.Version.Label, Text: c.Text, Locator: c.Locator})
		}
	}
	terms := analyze.Query(request.Query)
	shared := func(hit *ambitv1.Hit) int {
		return len(slices.DeleteFunc(analyze.Query(hit.Text), func(term analyze.Term) bool { return !slices.Contains(terms, term) }))
	}
	hits := slices.DeleteFunc(slices.Clone(n.hits[tenant.UID]), func(hit *ambitv1.Hit) bool { return shared(hit) == 0 })
	slices.SortStableFunc(hits, func(a, b *ambitv1.Hit) int { return cmp.Compare(shared(b), shared(a)) })
	return &ambitv1.SearchResponse{Hits: hits[:min(10, len(hits))]}, nil
}

func TestEveryTrapCatchesANaiveRetriever(t *testing.T) {
	c := startAcme(t, server.Options{})
	generated, err := c.GenerateSuite(c.Admin, &ambitv1.GenerateSuiteRequest{Tenant: "acme"})
	require.NoError(t, err)
	for _, cases := range []*ambitv1.TrapSuite{c.traps(), generated} {
		c.Eval.Retrieve((*retrieval.Service).Evaluate)
		requirePassed(t, c.run(c.Admin, cases))
		n := &naive{hits: map[int64][]*ambitv1.Hit{}, seen: map[[2]uint64]bool{}}
		c.Eval.Retrieve(func(_ *retrieval.Service, ctx context.Context, g *gate.Gate, request *ambitv1.SearchRequest, _ string) (*ambitv1.SearchResponse, error) {
			return n.search(ctx, g, request)
		})
		run := c.run(c.Admin, cases)
		for i, r := range run.Cases {
			// A leaver is refused before any retriever is asked.
			if len(cases.Cases[i].MustNot) > 0 && r.User != "liu" {
				require.Equal(t, eval.Fail, r.Outcome, r.Name)
				require.Contains(t, []string{suite.Leak, suite.Stale}, r.Findings[0].Kind, r.Name)
				require.NotEmpty(t, r.Findings[0].Cause, r.Name)
			}
		}
		require.Positive(t, run.Summary.Leaks)
		require.Positive(t, run.Summary.StaleHits)
		require.Equal(t, run.Summary.Failed, run.Change.Broken)
	}
}
