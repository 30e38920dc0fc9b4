package eval

import (
	"cmp"
	"iter"
	"slices"
	"sync"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/acl/filter"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
	"github.com/ambit-rag/ambit/retrieval/gate"
)

// people are a tenant's active users, in order of id, and by each name under which they may be made readers.
type people struct {
	all    []*acl.Principal
	byName map[string][]*acl.Principal
}

func (w *world) census() *people {
	var users []*ambitv1.User
	w.caller.Tenant.Read(func(s *state.State, _ int64) {
		for _, user := range s.Users.All() {
			if !user.Disabled {
				users = append(users, user)
			}
		}
	})
	p := &people{byName: map[string][]*acl.Principal{}}
	// In shares, so that writers never wait long.
	for share := range slices.Chunk(users, 1000) {
		w.caller.Tenant.Read(func(s *state.State, _ int64) {
			for _, user := range share {
				p.all = append(p.all, s.Principal(acl.Admin, user))
			}
		})
	}
	for _, person := range p.all {
		for _, name := range person.Names {
			p.byName[name] = append(p.byName[name], person)
		}
	}
	return p
}

// meantUser ends the error about an unknown user. It goes through the directory once for all the cases that name them.
func (w *world) meantUser(typed string) string {
	hint, _ := w.meant.LoadOrStore(typed, sync.OnceValue(func() string {
		var ids []string
		w.caller.Tenant.Read(func(s *state.State, _ int64) {
			for id := range s.Users.All() {
				ids = append(ids, id)
			}
		})
		return didYouMean(typed, ids)
	}))
	return hint.(func() string)()
}

// readers yields the users whom a part's lists and scopes let in. One may come more than once.
func (p *people) readers(part *state.Part) iter.Seq[*acl.Principal] {
	return func(yield func(*acl.Principal) bool) {
		for _, label := range part.Labels.Values {
			if label.Field != filter.Readers {
				continue
			}
			for _, person := range p.byName[label.Value] {
				if len(barriers(person, part)) == 0 && !yield(person) {
					return
				}
			}
		}
	}
}

// barriers names the checks that keep a user from a part.
func barriers(person *acl.Principal, part *state.Part) (failed []string) {
	for _, check := range person.Checks(filter.MaxLayers) {
		if !check.Expr.Match(&part.Labels) && !slices.Contains(failed, check.Name) {
			failed = append(failed, check.Name)
		}
	}
	return failed
}

// witnesses returns a few askers who may read a part, at a time when it is in force. They are like the given one as
// far as they can be. An agent with every path stands in for one whose rules hide any of the part.
func (w *world) witnesses(part *state.Part, like asker) (found []asker) {
	const most = 3
	if part.Labels.Until <= part.Labels.From {
		return nil
	}
	who := asker{agent: cmp.Or(like.agent, acl.Admin), at: w.within(part, like.at)}
	if !who.agent.Has(acl.ToolSearch) || !who.agent.Read.Expr().Match(&part.Labels) {
		who.agent = acl.Admin
	}
	var own *acl.Principal
	w.caller.Tenant.Read(func(s *state.State, _ int64) {
		if user := s.Users.Get(like.user); user != nil && !user.Disabled {
			own = s.Principal(acl.Admin, user)
		}
	})
	if own != nil && len(barriers(own, part)) == 0 {
		who.user = like.user
		found = append(found, who)
	}
	for person := range w.people().readers(part) {
		if who.user = person.User.Id; !slices.Contains(found, who) {
			if found = append(found, who); len(found) == most {
				break
			}
		}
	}
	return found
}

// within returns a time at which a part is in force: the wished one, or else the present, or else the nearest.
func (w *world) within(part *state.Part, wish int64) int64 {
	from, until := part.Labels.From, part.Labels.Until
	switch now := w.now(); {
	case wish != gate.Present && from <= wish && wish < until:
		return wish
	case now < from:
		return from
	case now < until:
		return gate.Present
	default:
		return until - 1
	}
}
