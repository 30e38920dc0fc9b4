package eval

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/eval/suite"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/nearmiss"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// passage is a hit, with its version's name.
type passage struct {
	*ambitv1.Hit
	version string
	// folded returns the text and the title as phrases are compared with them.
	folded func() (text, title string)
}

func newPassage(hit *ambitv1.Hit, version string) passage {
	return passage{hit, version, sync.OnceValues(func() (string, string) { return suite.Fold(hit.Text), suite.Fold(hit.Title) })}
}

// target is a must or a must-not.
type target struct {
	path, version, phrase string
	// words is the phrase as it was written.
	words string
	// exists says that the path and the version have been found, at some step if there are steps.
	exists bool
	// witness is who has retrieved it, and found is where.
	witness, found string
}

func newTargets(written []*ambitv1.TrapTarget) (all []*target, err error) {
	for _, t := range written {
		made := &target{version: strings.TrimSpace(t.Version), phrase: suite.Fold(t.Phrase), words: t.Phrase, exists: t.Path == ""}
		if t.Path != "" {
			// A * within a field's path is any record. At the end, it says no more than the path before it.
			plain, field, starred := strings.Cut(strings.TrimSuffix(strings.TrimSuffix(t.Path, "/**"), "/*"), "/*/")
			if made.path, err = acl.CleanPath(cmp.Or(plain, acl.Root)); err != nil {
				return nil, fault.Invalid("%v", err)
			}
			if starred {
				made.path += "/*/" + field
			}
		}
		all = append(all, made)
	}
	return all, nil
}

func (t *target) String() string {
	where := t.path
	if t.version != "" {
		where += " version " + t.version
	}
	switch {
	case t.phrase == "":
		return where
	case where == "":
		return fmt.Sprintf("%q", t.words)
	default:
		return fmt.Sprintf("%q in %s", t.words, where)
	}
}

func (t *target) matches(p passage) bool {
	switch {
	case t.version != "" && t.version != p.version:
		return false
	case t.path != "" && !acl.Within(p.Path, t.path) && (!acl.Within(t.path, p.Path) || !holdsField(p.Hit, t.path)):
		return false
	case t.phrase == "":
		return true
	}
	text, title := p.folded()
	return suite.Holds(text, t.phrase) || suite.Holds(title, t.phrase)
}

// holdsField reports whether a passage of a structured document, which is lines of "key.key: value" from the place
// that its locator names, shows any of a field. A * in the field's path is any one segment.
func holdsField(hit *ambitv1.Hit, field string) bool {
	wanted, place := acl.Segments(field[len(hit.Path):]), strings.Split(hit.Locator, "/")[1:]
	for i := range min(len(wanted), len(place)) {
		if wanted[i] != "*" && wanted[i] != place[i] {
			return false
		}
	}
	var keys []string
	for _, segment := range wanted[min(len(wanted), len(place)):] {
		if strings.Trim(segment, "*0123456789") != "" {
			keys = append(keys, acl.Key(segment))
		}
	}
	if len(keys) == 0 {
		return true
	}
	label, own := strings.Join(keys, "."), acl.Key(path.Base(hit.Locator))+"."
	for line := range strings.Lines(hit.Text) {
		for _, line := range []string{line, strings.TrimPrefix(line, own)} {
			if strings.HasPrefix(line, label+":") || strings.HasPrefix(line, label+".") {
				return true
			}
		}
	}
	return false
}

// look notes whether the world has the target's path and version, and splits PATH@VERSION once that is known to fit.
func (t *target) look(ctx context.Context, w *world) error {
	if t.exists {
		return nil
	}
	doc := w.holder(t.path)
	if at := strings.LastIndex(t.path, "@"); doc == nil && at > 0 && t.version == "" && len(w.beneath(t.path, 1)) == 0 {
		if doc = w.holder(strings.TrimSpace(t.path[:at])); doc != nil {
			t.path, t.version = strings.TrimSpace(t.path[:at]), strings.TrimSpace(t.path[at+1:])
		}
	}
	switch {
	case doc == nil:
		t.exists = t.version == "" && len(w.beneath(t.path, 1)) > 0
	case t.version != "" && !slices.Contains(w.versionNames(doc), t.version):
	case t.path == doc.Path:
		t.exists = true
	default:
		return t.lookForField(ctx, w, doc)
	}
	return nil
}

func (t *target) lookForField(ctx context.Context, w *world, doc *state.Doc) error {
	for _, part := range t.parts(w, doc) {
		if !part.Version.Structured {
			continue
		}
		chunks, err := w.read(ctx, part)
		if t.exists = slices.ContainsFunc(chunks, func(p passage) bool { return holdsField(p.Hit, t.path) }); t.exists || err != nil {
			return err
		}
		// With no reader, nothing can be said of its fields.
		t.exists = len(chunks) == 0
	}
	return nil
}

// parts returns the whole parts of the target's version of a document, or of every version, the newest first.
func (t *target) parts(w *world, doc *state.Doc) []*state.Part {
	parts := slices.DeleteFunc(doc.Parts(), func(part *state.Part) bool {
		return part.View != nil || (t.version != "" && w.versionName(part.Version) != t.version)
	})
	slices.SortStableFunc(parts, func(a, b *state.Part) int { return cmp.Compare(b.Labels.From, a.Labels.From) })
	return parts
}

// absence says why a target was not found. A slip looks like a misspelling, and not like something that has gone.
func (t *target) absence(w *world) (problem string, slip bool) {
	doc, rules := w.holder(t.path), w.caller.Agent.Read
	switch {
	case doc != nil && t.version != "" && !slices.Contains(w.versionNames(doc), t.version):
		return fmt.Sprintf("%s has no version %q: it has %s", doc.Path, t.version, strings.Join(w.versionNames(doc), ", ")), true
	case doc != nil:
		return fmt.Sprintf("%s has no field %s", doc.Path, t.path[len(doc.Path):]), true
	case !rules.Document(t.path).Allowed():
		return "your own path rules do not reach " + t.path, true
	}
	problem = "there is nothing at " + t.path
	if !rules.Document(t.path).Whole() {
		problem += ", or your own path rules hide part of it"
	}
	if near := w.nearPath(t.path); near != "" {
		return problem + ": did you mean " + near + "?", true
	}
	return problem, false
}

func (w *world) versionNames(doc *state.Doc) (names []string) {
	for _, v := range doc.Versions {
		names = append(names, w.versionName(v))
	}
	return names
}

func (w *world) names() map[string][]string {
	byName := map[string][]string{}
	for _, found := range w.beneath(acl.Root, -1) {
		name := strings.ToLower(path.Base(found))
		byName[name] = append(byName[name], found)
	}
	return byName
}

// nearPath returns a document of the same name, or else an entry of the same folder that is spelt much the same.
func (w *world) nearPath(typed string) string {
	if same := w.byName()[strings.ToLower(path.Base(typed))]; len(same) > 0 {
		return cmp.Or(nearmiss.Of(typed, same[:min(len(same), 1000)]), same[0])
	}
	folder, entries := path.Dir(typed), map[string]bool{}
	for _, found := range w.beneath(folder, 5000) {
		name, _, _ := strings.Cut(strings.TrimPrefix(found[len(folder):], "/"), "/")
		entries[name] = true
	}
	if name := nearmiss.Of(path.Base(typed), slices.Sorted(maps.Keys(entries))); name != "" {
		return path.Join(folder, name)
	}
	return ""
}
