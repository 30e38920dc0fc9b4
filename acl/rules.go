package acl

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/ambit-rag/ambit/acl/filter"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// MaxRules is how many path rules an agent may have.
const MaxRules = 2000

// The values of a rule's permission.
const (
	Allow = "allow"
	Deny  = "deny"
)

// Rules is a set of path rules. A path is allowed when some allow covers it that is strictly narrower than every deny
// that covers it. It is never changed once made.
type Rules struct {
	id   string
	root Cursor
	// documents matches those whose own path is allowed, and expr adds the choice among their views.
	documents, expr filter.Expr
}

type rule struct {
	text    string // such as "allow /faq/*"
	pattern pattern
	keys    []string // the field that each segment names, folded for a deny
	deny    bool
	shallow bool           // an allow ending in /*, which does not reach into deeper folders
	beats   map[*rule]bool // for an allow, the denies that it is strictly narrower than
}

// AllPaths allows everything.
var AllPaths = compile([]*rule{{text: "allow /"}}, new(budget(maxWork)))

// ReadRules compiles the rules that say what an agent may read.
func ReadRules(rules []*ambitv1.PathRule) (*Rules, error) { return parseRules(rules, false, maxWork) }

// parseRules compiles the rules for reading or, with a read-only grant counted as a deny, for writing.
func parseRules(specs []*ambitv1.PathRule, writing bool, work budget) (*Rules, error) {
	if len(specs) > MaxRules {
		return nil, fmt.Errorf("an agent may have at most %d path rules", MaxRules)
	}
	rules := make([]*rule, len(specs))
	for i, spec := range specs {
		p, err := parsePattern(spec.GetPath())
		if err != nil {
			return nil, err
		}
		permission := strings.ToLower(spec.GetPermission())
		if permission != Allow && permission != Deny {
			return nil, fmt.Errorf("rule %q: permission is %q, but must be allow or deny", spec.GetPath(), permission)
		}
		if writing && spec.GetReadOnly() {
			permission = Deny
		}
		path := strings.TrimSuffix(spec.GetPath(), "/")
		rules[i] = &rule{
			text:    permission + " " + spec.GetPath(),
			pattern: p,
			deny:    permission == Deny,
			shallow: permission == Allow && strings.HasSuffix(path, "/"+anyOne),
		}
		for _, segment := range p {
			key := Key(segment)
			if rules[i].deny {
				key = string(appendFolded(nil, key))
			}
			rules[i].keys = append(rules[i].keys, key)
		}
	}
	compiled := compile(rules, &work)
	if work.spent() {
		return nil, errIntricate
	}
	return compiled, nil
}

// compile returns rules that must not be used if it has spent the budget.
func compile(rules []*rule, work *budget) *Rules {
	slices.SortFunc(rules, func(a, b *rule) int { return strings.Compare(a.text, b.text) })
	r := &Rules{}
	var allows, denies []*rule
	hash := sha256.New()
	for _, rl := range rules {
		if fmt.Fprintln(hash, rl.text); rl.deny {
			fmt.Fprintln(hash, rl.keys) // stored views go by the id, so it must change with what a deny hides
			denies = append(denies, rl)
		} else {
			allows = append(allows, rl)
		}
		r.root.reach(rl, 0, true)
	}
	for _, allow := range allows {
		allow.beats = map[*rule]bool{}
		for _, deny := range denies {
			if allow.pattern.within(deny.pattern, work) && !deny.pattern.within(allow.pattern, work) {
				allow.beats[deny] = true
			}
		}
	}
	r.id, r.documents = hex.EncodeToString(hash.Sum(nil)[:12]), documents(allows, denies, work)
	r.expr = filter.Or(
		filter.And(r.documents, filter.Not(filter.Has(filter.View)), filter.Not(filter.In(filter.Cut, r.id))),
		filter.In(filter.View, r.id),
	)
	return r
}

// ID is the same for equal sets of rules, in any order.
func (r *Rules) ID() string { return r.id }

// Expr matches the parts that the rules allow: whole documents, or where the rules reach into a document's fields, the
// view of it that was made for them.
func (r *Rules) Expr() *filter.Expr { return &r.expr }

// Bound matches the parts that hold nothing which the rules hide, whichever rules they were made for.
func (r *Rules) Bound() filter.Expr {
	return filter.Or(filter.And(r.documents, filter.Not(filter.In(filter.Cut, r.id))), filter.In(filter.View, r.id))
}

// Document returns the cursor at a document's clean path.
func (r *Rules) Document(path string) Cursor { return r.walk(path, false) }

// Folder returns the cursor at a folder's clean path.
func (r *Rules) Folder(path string) Cursor { return r.walk(path, true) }

func (r *Rules) walk(path string, folder bool) Cursor {
	cursor, segments := r.root, Segments(path)
	for i, segment := range segments {
		cursor = cursor.step(folder || i < len(segments)-1, func(p partway) bool { return p.rule.pattern[p.next] == segment })
	}
	return cursor
}
