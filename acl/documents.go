package acl

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/ambit-rag/ambit/acl/filter"
)

// budget bounds the work of compiling rules, and so the size of their filter. It counts the segments that are compared
// and the labels that are named.
type budget int

const maxWork = 500_000

var errIntricate = errors.New("the path rules are too intricate to check at every search: " +
	"use fewer with two **, or fewer allows that are exceptions to a deny with **")

func (b *budget) spend(n int) { *b -= budget(n) }

func (b *budget) spent() bool { return *b < 0 }

// documents matches the documents that one of the allows covers, and no deny that it does not beat. A deny that none of
// them beats is tested once for all. The others are left to each half of the allows, so that the filter stays small.
func documents(allows, denies []*rule, work *budget) filter.Expr {
	beaten := map[*rule]bool{}
	for _, allow := range allows {
		maps.Copy(beaten, allow.beats)
	}
	var absolute, disputed []*rule
	for _, deny := range denies {
		if !slices.ContainsFunc(allows, func(allow *rule) bool { return !allow.beats[deny] && allow.pattern.overlaps(deny.pattern) }) {
			continue
		}
		if beaten[deny] {
			disputed = append(disputed, deny)
		} else {
			absolute = append(absolute, deny)
		}
	}
	var allowed filter.Expr
	if half := len(allows) / 2; len(disputed) == 0 {
		allowed = anyOf(allows, work)
	} else {
		allowed = union(documents(allows[:half], disputed, work), documents(allows[half:], disputed, work))
	}
	return filter.And(allowed, filter.Not(anyOf(absolute, work)))
}

func anyOf(rules []*rule, work *budget) filter.Expr {
	var all []filter.Expr
	for _, r := range rules {
		if !work.spent() {
			e := r.pattern.expr(r.shallow)
			all = append(all, e)
			work.spend(size(e))
		}
	}
	return union(all...)
}

func size(e filter.Expr) int {
	n := len(e.Values)
	for _, arg := range e.Args {
		n += size(arg)
	}
	return n
}

// expr matches the documents whose path p covers. If shallow, p must end at the document itself.
func (p pattern) expr(shallow bool) filter.Expr {
	literal := slices.IndexFunc(p, func(s string) bool { return s == anyOne || s == anyRun })
	if literal < 0 {
		literal = len(p)
	}
	under := filter.Everything()
	if literal > 0 {
		under = filter.In(filter.Under, p[:literal].String())
	}
	return filter.And(under, p[literal:].exprFrom(literal, shallow))
}

func (p pattern) exprFrom(position int, shallow bool) filter.Expr {
	switch {
	case len(p) == 0:
		return filter.Everything()
	case position >= MaxDepth:
		return filter.Nothing()
	case p[0] == anyRun:
		ways := make([]filter.Expr, MaxDepth-position)
		for skipped := range ways {
			ways[skipped] = p[1:].exprFrom(position+skipped, shallow)
		}
		return union(ways...)
	case p[0] != anyOne:
		here := filter.In(filter.Segment, segmentLabel(position, p[0]))
		return filter.And(here, p[1:].exprFrom(position+1, shallow))
	case len(p) > 1:
		return p[1:].exprFrom(position+1, shallow)
	}
	depths := []string{strconv.Itoa(position + 1)}
	for depth := position + 2; depth <= MaxDepth && !shallow; depth++ {
		depths = append(depths, strconv.Itoa(depth))
	}
	return filter.In(filter.Depth, depths...)
}

func segmentLabel(position int, segment string) string { return strconv.Itoa(position) + ":" + segment }

// union is filter.Or, with the lists of each field joined into one, so that many rules cost one look-up.
func union(args ...filter.Expr) filter.Expr {
	or := filter.Or(args...)
	if or.Op != filter.OpOr {
		return or
	}
	var lists [filter.NumFields][]string
	var joined []filter.Expr
	for _, arg := range or.Args {
		if arg.Op == filter.OpIn {
			lists[arg.Field] = append(lists[arg.Field], arg.Values...)
		} else {
			joined = append(joined, arg)
		}
	}
	for field, values := range lists {
		joined = append(joined, filter.In(filter.Field(field), sortedSet(values)...))
	}
	return filter.Or(joined...)
}
