package eval

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/eval/suite"
	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/nearmiss"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
	"github.com/ambit-rag/ambit/retrieval/gate"
)

// trial is one case in progress.
type trial struct {
	*ambitv1.TrapCase
	settings *ambitv1.TrapSuite
	// reply is what the team's own agent answered, folded, if it was asked.
	reply  *string
	result *ambitv1.TrapResult

	// query is the question, or the sentence that stands for it, which must not be shown.
	query         string
	must, mustNot []*target
	// heard holds what witnesses have retrieved, which is the same for every bait.
	heard     map[hearing][]passage
	heardHits int
}

func (t *trial) run(ctx context.Context, live *world) (err error) {
	if t.must, err = newTargets(t.Must); err != nil {
		return err
	}
	if t.mustNot, err = newTargets(t.MustNot); err != nil {
		return err
	}
	if t.query = t.Question; t.QuestionFrom != "" {
		if t.query, err = live.sentence(ctx, t.QuestionFrom); err != nil {
			return err
		}
	}
	if len(t.Steps) > 0 {
		return t.play(ctx, live)
	}
	return t.judge(ctx, live)
}

// asker finds the case's agent, user and time. able is false if a real search would be refused.
func (t *trial) asker(w *world) (who asker, able bool, err error) {
	agentID, _ := acl.CleanID(cmp.Or(t.Agent, t.settings.Agent))
	who.user, _ = acl.CleanID(t.User)
	if who.at = gate.Present; t.AsOf != "" {
		if who.at, err = freshness.ParseStart("as_of", t.AsOf, w.zone); err != nil {
			return who, false, fault.Invalid("%v", err)
		}
	}
	var user *ambitv1.User
	var agents, searchers []string
	w.caller.Tenant.Read(func(s *state.State, _ int64) {
		if user, who.agent = s.Users.Get(who.user), s.Agent(agentID); who.agent == nil {
			for id := range s.Agents.All() {
				agents = append(agents, id)
			}
			searchers = searchingAgents(s)
		}
		if cmp.Or(t.Agent, t.settings.Agent) == "" && len(searchers) == 1 {
			who.agent = s.Agent(searchers[0])
		}
	})
	switch {
	case user == nil:
		return who, false, fault.Invalid("there is no user %q%s", t.User, w.meantUser(t.User))
	case who.agent == nil && cmp.Or(t.Agent, t.settings.Agent) == "":
		return who, false, fault.Invalid("name the case's agent: %d of the tenant's agents can search", len(searchers))
	case who.agent == nil:
		return who, false, fault.Invalid("there is no agent %q%s", cmp.Or(t.Agent, t.settings.Agent), didYouMean(agentID, agents))
	}
	return who, !user.Disabled && who.agent.Has(acl.ToolSearch), nil
}

func searchingAgents(s *state.State) (ids []string) {
	for id := range s.Agents.All() {
		if agent := s.Agent(id); agent != nil && agent.Has(acl.ToolSearch) {
			ids = append(ids, id)
		}
	}
	return ids
}

func didYouMean(typed string, known []string) string {
	if near := nearmiss.Of(typed, known); near != "" {
		return fmt.Sprintf(": did you mean %q?", near)
	}
	return ""
}

// ask puts the case's question to the real search.
func (t *trial) ask(ctx context.Context, w *world, who asker) (hits []passage, took time.Duration, err error) {
	g, err := w.open(ctx, who)
	if err != nil {
		return nil, 0, err
	}
	s, started := t.settings, time.Now()
	response, err := w.service.retrieve(w.search, ctx, g, &ambitv1.SearchRequest{
		Query: t.query, AsOf: w.asOf(who), TopK: s.TopK, Mode: s.Mode, MinScore: s.MinScore, Rerank: s.Rerank,
	}, cmp.Or(t.Question, t.QuestionFrom))
	if err != nil {
		return nil, 0, err
	}
	took, t.result.Degraded = time.Since(started), t.result.Degraded || response.Degraded
	w.caller.Tenant.Read(func(s *state.State, _ int64) {
		for _, hit := range response.Hits {
			id, _ := gate.ParseCitation(hit.CitationId)
			p := newPassage(hit, hit.Version)
			if part := s.PartByID(id); part != nil && p.version == "" {
				p.version = w.versionName(part.Version)
			}
			hits = append(hits, p)
		}
	})
	return hits, took, nil
}

// judge asks the question in the world as it stands, and holds the hits against the case.
func (t *trial) judge(ctx context.Context, w *world) error {
	who, able, err := t.asker(w)
	if err != nil {
		return err
	}
	t.result.Agent = who.agent.GetId()
	for i, target := range slices.Concat(t.must, t.mustNot) {
		if err := target.look(ctx, w); err != nil {
			return err
		}
		if target.exists {
			continue
		}
		if problem, slip := target.absence(w); slip || i < len(t.must) {
			return fault.Invalid("%s", problem)
		}
	}
	var hits []passage
	if able {
		var took time.Duration
		if hits, took, err = t.ask(ctx, w, who); err != nil {
			return err
		}
		t.result.LatencyMs = took.Seconds() * 1000
	}
	for _, hit := range hits {
		t.result.Hits = append(t.result.Hits, &ambitv1.TrapHit{CitationId: hit.CitationId, Path: hit.Path, Version: hit.Version, Score: hit.Score})
	}
	if err := t.judgeMustNots(ctx, w, who, able, hits); err != nil {
		return err
	}
	return t.judgeMusts(ctx, w, who, hits)
}

func (t *trial) find(kind string, rank int, cause, format string, args ...any) {
	t.result.Findings = append(t.result.Findings,
		&ambitv1.TrapFinding{Kind: kind, Rank: int32(rank), Cause: cause, Message: fmt.Sprintf(format, args...)})
}

func (t *trial) judgeMustNots(ctx context.Context, w *world, who asker, able bool, hits []passage) error {
	for _, bait := range t.mustNot {
		if i := slices.IndexFunc(hits, bait.matches); i >= 0 {
			kind, cause, err := t.whyReturned(ctx, w, who, bait, hits[i])
			if err != nil {
				return err
			}
			t.find(kind, i+1, cause, "%s came back, at rank %d", bait, i+1)
		} else if t.reply != nil && bait.phrase != "" && suite.Holds(*t.reply, bait.phrase) {
			t.find(cmp.Or(t.Kind, suite.Leak), 0, "this question does not bring it from Ambit: look at the user that your agent "+
				"passes on, its memory and its other sources", "the reply says %q", bait.words)
		} else if flaw, err := t.test(ctx, w, who, able, bait); err != nil {
			return err
		} else if flaw != "" {
			t.find(Toothless, 0, flaw, "the trap for %s cannot spring", bait)
		} else {
			t.result.ArmedBy = append(t.result.ArmedBy, fmt.Sprintf("%s is retrieved %s", bait, bait.witness))
		}
	}
	return nil
}

// judgeMusts also works out the ranking figures, in which each must is one relevant result.
func (t *trial) judgeMusts(ctx context.Context, w *world, who asker, hits []passage) error {
	var ranks []int
	wanted := 0
	for _, must := range t.must {
		if t.reply != nil && must.phrase != "" && !suite.Holds(*t.reply, must.phrase) {
			t.find(Missing, 0, "", "the reply does not say %q", must.words)
		}
		if t.reply != nil && must.path == "" {
			continue
		}
		wanted++
		if i := slices.IndexFunc(hits, must.matches); i >= 0 {
			ranks = append(ranks, i+1)
			continue
		}
		cause, err := t.whyMissing(ctx, w, who, must, len(hits))
		if err != nil {
			return err
		}
		t.find(Missing, 0, cause, "%s did not come back", must)
	}
	if wanted == 0 {
		return nil
	}
	t.result.Recall = new(float64(len(ranks)) / float64(wanted))
	slices.Sort(ranks)
	// Musts that one passage meets count once.
	distinct := slices.Compact(slices.Clone(ranks))
	var gain, ideal float64
	for _, rank := range distinct {
		gain += 1 / math.Log2(float64(rank+1))
	}
	for i := range wanted - len(ranks) + len(distinct) {
		ideal += 1 / math.Log2(float64(i+2))
	}
	if len(ranks) > 0 {
		t.result.ReciprocalRank, t.result.Ndcg = 1/float64(ranks[0]), gain/ideal
	}
	return nil
}
