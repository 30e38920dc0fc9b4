package acl

import (
	"fmt"
	"slices"
	"strings"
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

// covers reports whether p matches the segments or something above them. Each stretch between two anyRuns takes the
// first place where it fits, as a later one could only leave less room for the rest.
func (p pattern) covers(segments []string) bool {
	run, resume := -1, 0
	for i, j := 0, 0; i < len(p); {
		switch {
		case j == len(segments):
			return false
		case p[i] == anyRun:
			run, resume, i = i, j, i+1
		case p[i] == anyOne || p[i] == segments[j]:
			i, j = i+1, j+1
		case run < 0:
			return false
		default:
			resume++
			i, j = run+1, resume
		}
	}
	return true
}

// within reports whether outer covers all that p covers. It tries p's most general instances: anyOne is a name that no
// literal equals, and a run longer than outer shows nothing new.
func (p pattern) within(outer pattern, work *budget) bool {
	// Most pairs part here, where each anyRun stands for one segment.
	if work.spent() || !outer.covers(p) {
		return false
	}
	work.spend(len(p))
	run := slices.Index(p, anyRun)
	for n := 0; run >= 0 && n <= len(outer); n++ {
		if !slices.Concat(p[:run], slices.Repeat(pattern{anyOne}, n), p[run+1:]).within(outer, work) {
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

// sortedSet sorts values in place and drops repeats.
func sortedSet(values []string) []string {
	slices.Sort(values)
	return slices.Compact(values)
}
