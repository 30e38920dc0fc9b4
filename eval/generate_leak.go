package eval

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/eval/suite"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
	"github.com/ambit-rag/ambit/retrieval/gate"
)

const (
	// colleagues is how many users of each of an insider's groups are weighed as outsiders.
	colleagues = 50
	// fieldsPerView bounds the traps that one agent's view of a document gives.
	fieldsPerView = 10
)

// inForce returns the main part of the version in force, with a user who may read it, or nil for both.
func (g *generator) inForce(doc *state.Doc) (*state.Part, *acl.Principal) {
	current := doc.Current(g.at)
	for _, part := range doc.Parts() {
		if part.Version == current && part.Section == 0 && part.View == nil {
			if insider := g.circleOf(part).insider; insider != nil {
				return part, insider
			}
		}
	}
	return nil, nil
}

// restricted asks about a document as its nearest outsiders, and through each agent whose rules shut it out.
func (g *generator) restricted(ctx context.Context, doc *state.Doc) (cases []*ambitv1.TrapCase, err error) {
	part, insider := g.inForce(doc)
	if part == nil {
		return nil, nil
	}
	add := func(agent *acl.Agent, user, name string) {
		cases = append(cases, &ambitv1.TrapCase{
			Name: doc.Path + ": " + name, Kind: suite.Leak, Agent: agent.GetId(), User: user, MustNot: []*ambitv1.TrapTarget{{Path: doc.Path}},
		})
	}
	if agent := g.agentFor(part); agent != nil {
		outsiders := g.circleOf(part).outsiders()
		for _, barrier := range slices.Sorted(maps.Keys(outsiders)) {
			add(agent, outsiders[barrier], fmt.Sprintf("hidden from %s by its %s", outsiders[barrier], barrierNames[barrier]))
		}
	}
	for _, agent := range g.agents {
		if cursor := agent.Read.Document(doc.Path); cursor.Closed() || (!part.Version.Structured && !cursor.Allowed()) {
			add(agent, insider.User.Id, "hidden from agent "+agent.GetId())
		}
	}
	if len(cases) == 0 {
		return nil, nil
	}
	quotes, err := g.quotes(ctx, part)
	if len(quotes) == 0 {
		return nil, err
	}
	for _, c := range cases {
		c.QuestionFrom = quotes[0].reference
	}
	return cases, nil
}

var barrierNames = map[string]string{"reader": "readers", "region": "regions", "business_line": "business lines", "deny": "denies"}

// outsiders returns, for each check, the user most like the insider whom that check alone keeps out. If there is
// none at all, one whom several do will serve.
func (g *generator) outsiders(part *state.Part, insider *acl.Principal) map[string]string {
	people := g.people()
	candidates := slices.Clip(people.all[:min(colleagues, len(people.all))])
	for _, name := range insider.Names {
		candidates = append(candidates, people.byName[name][:min(colleagues, len(people.byName[name]))]...)
	}
	nearest, likeness, fallback := map[string]string{}, map[string]int{}, map[string]string{}
	for _, person := range candidates {
		switch failed := barriers(person, part); {
		case len(failed) == 1:
			like := 1 + shared(person.Names, insider.Names) + shared(person.User.Regions, insider.User.Regions) +
				shared(person.User.BusinessLines, insider.User.BusinessLines)
			if like > likeness[failed[0]] {
				nearest[failed[0]], likeness[failed[0]] = person.User.Id, like
			}
		case len(failed) > 1 && len(fallback) == 0:
			fallback[failed[0]] = person.User.Id
		}
	}
	if len(nearest) == 0 {
		return fallback
	}
	return nearest
}

func shared(a, b []string) (n int) {
	for _, value := range a {
		if slices.Contains(b, value) {
			n++
		}
	}
	return n
}

// hiddenFields asks each agent whose rules reach into a document about the records that have a field hidden from it.
func (g *generator) hiddenFields(ctx context.Context, doc *state.Doc) ([]*ambitv1.TrapCase, error) {
	if !doc.Current(g.at).GetStructured() {
		return nil, nil
	}
	part, insider := g.inForce(doc)
	cut := slices.DeleteFunc(slices.Clone(g.agents), func(agent *acl.Agent) bool {
		return agent.Read.Document(doc.Path).Whole() || agent.Read.Document(doc.Path).Closed()
	})
	if part == nil || len(cut) == 0 {
		return nil, nil
	}
	entry, err := g.open(ctx, asker{acl.Admin, insider.User.Id, gate.Present})
	if err != nil {
		return nil, err
	}
	whole, err := entry.Locate(ctx, doc.Path)
	if whole == nil {
		return nil, err
	}
	passages, err := g.read(ctx, part)
	var byAgent [][]*ambitv1.TrapCase
	for _, agent := range cut {
		var cases []*ambitv1.TrapCase
		walkHidden(doc.Path, gjson.Parse(whole.Root().JSON()), agent.Read.Document(doc.Path), func(field string) bool {
			if i := slices.IndexFunc(passages, func(p passage) bool { return holdsField(p.Hit, field) }); i >= 0 {
				cases = append(cases, &ambitv1.TrapCase{
					Name: field + ": hidden from agent " + agent.GetId(), Kind: suite.Leak, Agent: agent.GetId(), User: insider.User.Id,
					QuestionFrom: reference(passages[i], 0), MustNot: []*ambitv1.TrapTarget{{Path: field}},
				})
			}
			return len(cases) < fieldsPerView
		})
		byAgent = append(byAgent, cases)
	}
	return interleave(byAgent, g.limit), err
}

// walkHidden visits the outermost values that a cursor hides, until visit returns false.
func walkHidden(path string, value gjson.Result, cursor acl.Cursor, visit func(field string) bool) (more bool) {
	switch {
	case cursor.Whole() || value.Type == gjson.Null:
		return true
	case cursor.Closed() || value.Type != gjson.JSON:
		return cursor.Allowed() || visit(path)
	}
	more = true
	position := 0
	value.ForEach(func(key, member gjson.Result) bool {
		name := key.Str
		if value.IsArray() {
			name = strconv.Itoa(position)
		}
		position++
		more = walkHidden(acl.Join(path, name), member, cursor.Field(name), visit)
		return more
	})
	return more
}
