package eval

import (
	"context"
	"fmt"
	"slices"

	"github.com/ambit-rag/ambit/eval/suite"
	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// questionsPerVersion bounds the traps that one version gives.
const questionsPerVersion = 10

// replaced asks about what each past version said and the current one does not.
func (g *generator) replaced(ctx context.Context, doc *state.Doc) ([]*ambitv1.TrapCase, error) {
	return g.outOfForce(ctx, doc, "has been replaced", func(w freshness.Window) bool { return w.Until <= g.at && doc.Current(g.at) != nil })
}

// ended asks about documents that were repealed, have expired or were superseded.
func (g *generator) ended(ctx context.Context, doc *state.Doc) ([]*ambitv1.TrapCase, error) {
	return g.outOfForce(ctx, doc, "has ended", func(w freshness.Window) bool { return w.Until <= g.at && doc.Current(g.at) == nil })
}

// scheduled asks about versions that have yet to start. Its cases are dated, so that they outlive that start.
func (g *generator) scheduled(ctx context.Context, doc *state.Doc) ([]*ambitv1.TrapCase, error) {
	cases, err := g.outOfForce(ctx, doc, "is not served early", func(w freshness.Window) bool { return g.at < w.From })
	for _, c := range cases {
		for _, v := range doc.Versions {
			if g.versionName(v) == c.MustNot[0].Version {
				c.AsOf, c.Must = g.asOf(asker{at: v.From - 1_000_000}), nil
			}
		}
	}
	return cases, err
}

func (g *generator) outOfForce(ctx context.Context, doc *state.Doc, fate string, when func(freshness.Window) bool) ([]*ambitv1.TrapCase, error) {
	if !slices.ContainsFunc(doc.Windows, when) {
		return nil, nil
	}
	if doc = g.holder(doc.Path); doc == nil {
		return nil, nil
	}
	chosen := func(part *state.Part) bool {
		return when(freshness.Window{From: part.Labels.From, Until: part.Labels.Until})
	}
	parts := slices.DeleteFunc((&target{}).parts(g.world, doc), func(part *state.Part) bool { return part.Section > 0 })
	if !slices.ContainsFunc(parts, chosen) {
		return nil, nil
	}
	var must []*ambitv1.TrapTarget
	current, standing := doc.Current(g.at), map[string]bool{}
	if i := slices.IndexFunc(parts, func(part *state.Part) bool { return part.Version == current }); i >= 0 {
		quotes, err := g.quotes(ctx, parts[i])
		if err != nil {
			return nil, err
		}
		for _, q := range quotes {
			standing[q.text] = true
		}
		// With no version named, the must outlives the next change.
		must = []*ambitv1.TrapTarget{{Path: doc.Path}}
	}
	var byVersion [][]*ambitv1.TrapCase
	for _, part := range parts {
		agent, user, version := g.agentFor(part), g.circleOf(part).insider, g.versionName(part.Version)
		if !chosen(part) || agent == nil || user == nil {
			continue
		}
		quotes, err := g.quotes(ctx, part)
		if err != nil {
			return nil, err
		}
		var cases []*ambitv1.TrapCase
		changed := slices.DeleteFunc(slices.Clone(quotes), func(q quote) bool { return standing[q.text] })
		if len(changed) == 0 { // what differs is too short to ask about
			changed = quotes[:min(1, len(quotes))]
		}
		for _, q := range changed {
			if len(cases) < questionsPerVersion {
				cases = append(cases, &ambitv1.TrapCase{
					Name: numbered(fmt.Sprintf("%s: version %s %s", doc.Path, version, fate), len(cases)), Kind: suite.Stale,
					Agent: agent.GetId(), User: user.User.Id, QuestionFrom: q.reference,
					Must: must, MustNot: []*ambitv1.TrapTarget{{Path: doc.Path, Version: version}},
				})
			}
		}
		byVersion = append(byVersion, cases)
	}
	return interleave(byVersion, g.limit), nil
}
