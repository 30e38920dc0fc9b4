package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/acl/filter"
	"github.com/ambit-rag/ambit/eval/suite"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

const defaultLimit = 200

// generator writes traps from one tenant's documents. It goes by the timelines and the rules alone, and never tries
// whether a trap is armed: that is for a run to tell.
type generator struct {
	*world
	agents []*acl.Agent
	limit  int
	// at is when it began.
	at      int64
	circles map[string]circle
}

// GenerateSuite writes as many traps of each kind, from as many documents, as it can.
func (s *Service) GenerateSuite(ctx context.Context, request *ambitv1.GenerateSuiteRequest) (*ambitv1.TrapSuite, error) {
	reader, err := s.newReader(ctx, request.Passages, request.User)
	if err != nil {
		return nil, err
	}
	g := &generator{limit: cmp.Or(int(request.Limit), defaultLimit), circles: map[string]circle{}}
	if g.limit < 0 || g.limit > suite.MaxCases {
		return nil, fault.Invalid("limit must be from 1 to %d", suite.MaxCases)
	}
	if g.world, err = s.live(ctx); err != nil {
		return nil, err
	}
	defer g.search.Models.Close()
	if err := g.chooseAgents(request.Agent); err != nil {
		return nil, err
	}
	docs := g.shuffled()
	g.at = g.now()
	var kinds [][]*ambitv1.TrapCase
	for _, write := range []writer{g.replaced, g.ended, g.scheduled, g.restricted, g.hiddenFields} {
		cases, err := g.collect(ctx, docs, write)
		if err != nil {
			return nil, err
		}
		kinds = append(kinds, cases)
	}
	cases := interleave(kinds, g.limit)
	slices.SortStableFunc(cases, func(a, b *ambitv1.TrapCase) int { return cmp.Compare(a.Name, b.Name) })
	for _, c := range cases {
		if err := g.finish(ctx, c, reader); err != nil {
			return nil, err
		}
	}
	return &ambitv1.TrapSuite{Cases: cases}, nil
}

func (g *generator) chooseAgents(wanted string) error {
	var ids []string
	g.caller.Tenant.Read(func(s *state.State, _ int64) {
		ids = searchingAgents(s)
		for _, id := range ids {
			if wanted == "" || wanted == id {
				g.agents = append(g.agents, s.Agent(id))
			}
		}
	})
	switch {
	case len(ids) == 0:
		return fault.Invalid("the tenant has no agent that can search: make one first")
	case len(g.agents) == 0:
		return fault.Invalid("there is no agent %q that can search%s", wanted, didYouMean(wanted, ids))
	}
	// Those made for users go before those made for running the tenant.
	slices.SortStableFunc(g.agents, func(a, b *acl.Agent) int { return cmp.Compare(privileges(a), privileges(b)) })
	return nil
}

func privileges(agent *acl.Agent) (n int) {
	for _, tool := range []string{acl.ToolUpdate, acl.ToolDelete, acl.ToolIngest, acl.ToolEvaluate, acl.ToolAudit, acl.ToolManage} {
		if agent.Has(tool) {
			n++
		}
	}
	return n
}

// shuffled returns the documents within bounds in a fixed order that spreads a short suite over the whole tenant.
func (g *generator) shuffled() (docs []*state.Doc) {
	type drawn struct {
		lot uint64
		doc *state.Doc
	}
	var all []drawn
	for path, doc := range g.caller.Tenant.List(g.caller.Agent.Read, acl.Root) {
		if !state.Structured(doc.Document) || g.reaches(doc) {
			all = append(all, drawn{xxhash.Sum64String(path), doc})
		}
	}
	slices.SortFunc(all, func(a, b drawn) int { return cmp.Compare(a.lot, b.lot) })
	for _, d := range all {
		docs = append(docs, d.doc)
	}
	return docs
}

// writer returns a document's traps of one kind, the best first. The document may lack parts for its past versions.
type writer func(context.Context, *state.Doc) ([]*ambitv1.TrapCase, error)

func (g *generator) collect(ctx context.Context, docs []*state.Doc, write writer) ([]*ambitv1.TrapCase, error) {
	var byDocument [][]*ambitv1.TrapCase
	for i := 0; i < len(docs) && len(byDocument) < g.limit; i++ {
		cases, err := write(ctx, docs[i])
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if len(cases) > 0 {
			byDocument = append(byDocument, cases)
		}
	}
	return interleave(byDocument, g.limit), nil
}

// interleave takes the first of each list, then the second of each, and so on up to a limit.
func interleave[T any](lists [][]T, limit int) (all []T) {
	for i, more := 0, true; more; i++ {
		more = false
		for _, list := range lists {
			if i < len(list) && len(all) < limit {
				all, more = append(all, list[i]), true
			}
		}
	}
	return all
}

// finish keeps a case's must only if it holds today, since a question taken from other text need not find it, and
// writes out the question if the reader may read it.
func (g *generator) finish(ctx context.Context, c *ambitv1.TrapCase, reader *reader) (err error) {
	if len(c.Must) > 0 {
		t := &trial{TrapCase: &ambitv1.TrapCase{Agent: c.Agent, User: c.User, QuestionFrom: c.QuestionFrom, Must: c.Must},
			settings: &ambitv1.TrapSuite{}, result: &ambitv1.TrapResult{}}
		if err := t.conclude(t.run(ctx, g.world)); err != nil {
			return err
		} else if t.result.Outcome != Pass {
			c.Must = nil
		}
	}
	if reader != nil {
		if c.Question, err = reader.question(ctx, c.QuestionFrom); c.Question != "" {
			c.QuestionFrom = ""
		}
	}
	return err
}

// agentFor returns the first agent that may read all of a part, or failing that some of it, or nil.
func (g *generator) agentFor(part *state.Part) *acl.Agent {
	for _, reads := range []func(acl.Cursor) bool{acl.Cursor.Whole, acl.Cursor.Allowed} {
		for _, agent := range g.agents {
			if cursor := agent.Read.Document(part.Doc.Path); reads(cursor) || (!part.Version.Structured && cursor.Allowed()) {
				return agent
			}
		}
	}
	return nil
}

// circle is who stands on either side of some rights.
type circle struct {
	// insider is the first user who may read, or nil.
	insider   *acl.Principal
	outsiders func() map[string]string
}

// circleOf works out a part's circle once for all that have its rights.
func (g *generator) circleOf(part *state.Part) circle {
	var rights []byte
	for _, label := range part.Labels.Values {
		if label.Field == filter.Denied || label.Field >= filter.Readers {
			rights = append(append(append(rights, byte(label.Field)), label.Value...), 0xFF)
		}
	}
	c, known := g.circles[string(rights)]
	if !known {
		for c.insider = range g.people().readers(part) {
			break
		}
		c.outsiders = sync.OnceValue(func() map[string]string { return g.outsiders(part, c.insider) })
		g.circles[string(rights)] = c
	}
	return c
}

// quote is a sentence of a document, and the reference to it.
type quote struct{ text, reference string }

// quotes returns a part's distinct sentences, the longest first. If it has none, its passages stand in for them.
func (g *generator) quotes(ctx context.Context, part *state.Part) (all []quote, err error) {
	passages, err := g.read(ctx, part)
	var starts []quote
	seen := map[string]bool{"": true}
	for _, p := range passages {
		for i, text := range sentences(p.Text) {
			if i == 0 && text != "" {
				starts = append(starts, quote{text, reference(p, i)})
			} else if !seen[text] && !part.Version.Structured {
				seen[text], all = true, append(all, quote{text, reference(p, i)})
			}
		}
	}
	if len(all) == 0 {
		all = starts
	}
	slices.SortStableFunc(all, func(a, b quote) int { return cmp.Compare(len(b.text), len(a.text)) })
	return all, err
}

// numbered tells apart the names of a document's cases that are otherwise alike.
func numbered(name string, i int) string {
	if i == 0 {
		return name
	}
	return fmt.Sprintf("%s, question %d", name, i+1)
}
