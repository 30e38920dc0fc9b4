package acl

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Cursor is where a set of rules stands at one path. It steps on into a document's fields.
type Cursor struct {
	covering []*rule   // rules that cover this path
	partway  []partway // rules that may yet cover something beneath it
}

type partway struct {
	rule *rule
	next int // how much of the pattern is matched
}

var (
	unescaper = strings.NewReplacer("~1", "/", "~0", "~")
	escaper   = strings.NewReplacer("/", "~1", "~", "~0")
)

// Key returns the key that a path's segment names, as in JSON Pointer.
func Key(segment string) string {
	if !strings.Contains(segment, "~") {
		return segment
	}
	return unescaper.Replace(segment)
}

// Join returns the path of a field.
func Join(path, key string) string { return path + "/" + escaper.Replace(key) }

// Field returns the cursor at an object's key, as the document spells it, or at an array's index. An allow must spell
// the key alike, and a deny only nearly so: either way, another spelling shows no more.
func (c Cursor) Field(key string) Cursor {
	if len(c.partway) == 0 {
		return c
	}
	key = norm.NFC.String(key)
	folded := appendFolded(make([]byte, 0, 64), key)
	return c.step(false, func(p partway) bool {
		if p.rule.deny {
			return p.rule.keys[p.next] == string(folded)
		}
		return p.rule.keys[p.next] == key
	})
}

// Beneath returns the cursor at the field that a path's further segments name.
func (c Cursor) Beneath(segments []string) Cursor {
	for _, segment := range segments {
		c = c.Field(Key(segment))
	}
	return c
}

func (c Cursor) step(folder bool, matches func(partway) bool) Cursor {
	// A ** stays where it is, and keeps the segment after it waiting. Most steps change nothing else.
	if !slices.ContainsFunc(c.partway, func(p partway) bool {
		segment := p.rule.pattern[p.next]
		return segment != anyRun && (!p.rule.pattern[:p.next].endsWith(anyRun) || segment == anyOne || matches(p))
	}) {
		return c
	}
	next := Cursor{covering: slices.Clip(c.covering)}
	for _, p := range c.partway {
		switch segment := p.rule.pattern[p.next]; {
		case segment == anyRun:
			next.reach(p.rule, p.next, folder)
		case segment == anyOne || matches(p):
			next.reach(p.rule, p.next+1, folder)
		}
	}
	return next
}

// reach records that n segments of the rule's pattern are matched.
func (c *Cursor) reach(r *rule, n int, folder bool) {
	if n == len(r.pattern) {
		if (!r.shallow || !folder) && !slices.Contains(c.covering, r) {
			c.covering = append(c.covering, r)
		}
		return
	}
	// A rule's entries stand together, so a repeat can only be among the last few.
	for i := len(c.partway) - 1; i >= 0 && c.partway[i].rule == r; i-- {
		if c.partway[i].next == n {
			return
		}
	}
	c.partway = append(c.partway, partway{r, n})
	if r.pattern[n] == anyRun {
		c.reach(r, n+1, folder)
	}
}

// stopper returns a covering deny that the allow does not beat.
func (c Cursor) stopper(allow *rule) *rule {
	for _, deny := range c.covering {
		if deny.deny && !allow.beats[deny] {
			return deny
		}
	}
	return nil
}

// Verdict reports whether this path is allowed, and the rule that decides it. With no rule, it is not.
func (c Cursor) Verdict() (allowed bool, rule string) {
	for _, r := range c.covering {
		if r.deny {
			continue
		}
		deny := c.stopper(r)
		if deny == nil {
			return true, r.text
		}
		rule = deny.text
	}
	return false, rule
}

// Allowed reports whether this path is allowed. Something beneath it may differ.
func (c Cursor) Allowed() bool {
	allowed, _ := c.Verdict()
	return allowed
}

// Whole reports whether this path and everything that could lie beneath it are allowed.
func (c Cursor) Whole() bool {
	return slices.ContainsFunc(c.covering, func(allow *rule) bool {
		return !allow.deny && c.stopper(allow) == nil && !slices.ContainsFunc(c.partway, func(p partway) bool {
			return p.rule.deny && !allow.beats[p.rule]
		})
	})
}

// Closed reports whether neither this path nor anything beneath it can be allowed.
func (c Cursor) Closed() bool {
	return !c.Allowed() && !slices.ContainsFunc(c.partway, func(p partway) bool {
		return !p.rule.deny && c.stopper(p.rule) == nil
	})
}
