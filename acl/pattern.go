package acl

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ambit-rag/ambit/acl/filter"
)

const (
	anyOne = "*"
	anyRun = "**"
	// maxRuns bounds the size of a pattern's filter. A trailing ** does not count.
	maxRuns = 2
)

// pattern is a rule's path. It stands for what it matches and everything beneath, so it never ends in anyRun.
type pattern []string

func parsePattern(path string) (pattern, error) {
	path, err := cleanSegments(path)
	if err != nil {
		return nil, err
	}
	var p pattern
	for _, segment := range Segments(path) {
		if segment != anyOne && segment != anyRun && strings.Contains(segment, anyOne) {
			return nil, fmt.Errorf("rule %q: * stands for a whole segment, and cannot be part of %q", path, segment)
		}
		if segment != anyRun || !p.endsWith(anyRun) {
			p = append(p, segment)
		}
	}
	if p.endsWith(anyRun) {
		p = p[:len(p)-1]
	}
	if strings.Count(p.String(), anyRun) > maxRuns {
		return nil, fmt.Errorf("rule %q has more than %d ** before its end", path, maxRuns)
	}
	return p, nil
}

func (p pattern) String() string { return "/" + strings.Join(p, "/") }

func (p pattern) endsWith(segment string) bool { return len(p) > 0 && p[len(p)-1] == segment }

// covers reports whether p matches the segments or something above them.
func (p pattern) covers(segments []string) bool {
	switch {
	case len(p) == 0:
		return true
	case len(segments) == 0:
		return false
	case p[0] == anyRun:
		return p[1:].covers(segments) || p.covers(segments[1:])
	default:
		return (p[0] == anyOne || p[0] == segments[0]) && p[1:].covers(segments[1:])
	}
}

// within reports whether outer covers all that p covers. It tries p's most general instances: anyOne is a name that no
// literal equals, and a run longer than outer's count of anyOne shows nothing new.
func (p pattern) within(outer pattern) bool {
	run := slices.Index(p, anyRun)
	if run < 0 {
		return outer.covers(p)
	}
	for n := range strings.Count(outer.String(), anyOne) + 2 {
		if !slices.Concat(p[:run], slices.Repeat(pattern{anyOne}, n), p[run+1:]).within(outer) {
			return false
		}
	}
	return true
}

// overlaps reports whether some path is covered by both.
func (p pattern) overlaps(q pattern) bool {
	for i := range min(len(p), len(q)) {
		if p[i] == anyRun || q[i] == anyRun {
			break
		}
		if p[i] != q[i] && p[i] != anyOne && q[i] != anyOne {
			return false
		}
	}
	return true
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

// sortedSet sorts values in place and drops repeats.
func sortedSet(values []string) []string {
	slices.Sort(values)
	return slices.Compact(values)
}
