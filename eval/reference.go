package eval

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
	"github.com/ambit-rag/ambit/retrieval/gate"
)

// A sentence that is to be a question has this many bytes at least, and is cut at this many characters.
const (
	shortestSentence = 30
	longestSentence  = 200
)

var (
	sentenceEnd   = regexp.MustCompile(`[。！？；\n]|[.!?;] `)
	markup        = regexp.MustCompile(`\]\([^)]*\)|[\[*_` + "`" + `#|>]`)
	referenceForm = regexp.MustCompile(`^(/.*@.*)#(\d{1,10})\.(\d{1,5})$`)
)

// sentences returns first the start of a passage, and then those of its sentences that could be a question.
func sentences(text string) []string {
	clip := func(s string) string {
		return fmt.Sprintf("%.*s", longestSentence, strings.Join(strings.Fields(s), " "))
	}
	text = markup.ReplaceAllString(text, " ")
	all := []string{clip(text)}
	for _, sentence := range sentenceEnd.Split(text, -1) {
		if sentence = clip(sentence); len(sentence) >= shortestSentence && utf8.ValidString(sentence) {
			all = append(all, sentence)
		}
	}
	return all
}

// reference names a sentence of a passage without quoting it.
func reference(p passage, sentence int) string {
	_, position := gate.ParseCitation(p.CitationId)
	return fmt.Sprintf("%s@%s#%d.%d", p.Path, p.version, position, sentence)
}

// passages returns all of the text of a part that a gate has admitted, and audits that.
func (w *world) passages(ctx context.Context, g *gate.Gate, part *state.Part) (all []passage, err error) {
	content, err := g.Content(ctx, part)
	if err != nil {
		return nil, err
	}
	whole := &ambitv1.AuditReference{CitationId: gate.Citation(part, 0), Path: part.Doc.Path, Version: part.Version.Label}
	title, version := part.Doc.Title(part.Version), w.versionName(part.Version)
	for _, c := range part.Chunks(content) {
		all = append(all, newPassage(
			&ambitv1.Hit{CitationId: gate.Citation(part, c.Position), Path: whole.Path, Title: title, Text: c.Text, Locator: c.Locator}, version,
		))
	}
	return all, g.Record(acl.ToolEvaluate, "", "", []*ambitv1.AuditReference{whole})
}

// read returns a part's text by way of a user who may read it, or nothing if there is none. It must not be shown.
func (w *world) read(ctx context.Context, part *state.Part) ([]passage, error) {
	for _, who := range w.witnesses(part, asker{at: gate.Present}) {
		g, err := w.open(ctx, who)
		if err != nil {
			return nil, err
		}
		admitted, err := g.Admit(ctx, func(s *state.State) []*state.Part { return []*state.Part{s.PartByID(part.ID())} })
		if err != nil {
			return nil, err
		}
		if len(admitted) > 0 {
			return w.texts.load(part, func() ([]passage, error) { return w.passages(ctx, g, admitted[0]) })
		}
	}
	return nil, nil
}

// place is what a reference names.
type place struct {
	parts    []*state.Part
	position int
	sentence int
}

func (w *world) locate(ctx context.Context, reference string) (at place, err error) {
	fields := referenceForm.FindStringSubmatch(strings.TrimSpace(reference))
	if fields == nil {
		return at, fault.Invalid("question_from must look like /policies/refund.md@v2#0.1")
	}
	targets, err := newTargets([]*ambitv1.TrapTarget{{Path: fields[1]}})
	if err != nil {
		return at, err
	}
	source := targets[0]
	if err := source.look(ctx, w); err != nil {
		return at, err
	}
	doc := w.holder(source.path)
	if !source.exists || doc == nil {
		problem, _ := source.absence(w)
		return at, fault.Invalid("question_from: %s", problem)
	}
	at.parts = source.parts(w, doc)
	at.position, _ = strconv.Atoi(fields[2])
	at.sentence, _ = strconv.Atoi(fields[3])
	return at, nil
}

// in returns the sentence if the passages have it, or "".
func (at place) in(passages []passage) string {
	i := slices.IndexFunc(passages, func(p passage) bool {
		_, position := gate.ParseCitation(p.CitationId)
		return position == at.position
	})
	if i >= 0 {
		if all := sentences(passages[i].Text); at.sentence < len(all) {
			return all[at.sentence]
		}
	}
	return ""
}

// sentence returns the text that a reference names. It must not be shown.
func (w *world) sentence(ctx context.Context, reference string) (string, error) {
	at, err := w.locate(ctx, reference)
	if err != nil {
		return "", err
	}
	for _, part := range at.parts {
		passages, err := w.read(ctx, part)
		if text := at.in(passages); text != "" || err != nil {
			return text, err
		}
	}
	return "", fault.Invalid("question_from: that sentence is gone, or nobody may read it now: generate the suite again")
}
