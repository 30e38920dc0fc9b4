package eval

import (
	"context"
	"fmt"
	"slices"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/internal/state"
	"github.com/ambit-rag/ambit/retrieval/gate"
)

// maxWitnesses bounds the searches that one attempt to arm a trap may take.
const maxWitnesses = 24

// test returns why a must-not that did not come back proves nothing, or "" if it is armed.
func (t *trial) test(ctx context.Context, w *world, who asker, able bool, bait *target) (flaw string, err error) {
	if !bait.exists {
		flaw, _ = bait.absence(w)
		return flaw, nil
	}
	tried, err := t.arm(ctx, w, who, bait, "")
	if err == nil && bait.witness == "" {
		err = t.armDraft(ctx, w, who, bait)
	}
	if err != nil {
		return "", err
	}
	if able {
		if open, err := w.exposed(ctx, who, bait); err != nil || open != "" {
			return fmt.Sprintf("%s may read %s: only the ranking keeps it out", who.user, open), err
		}
	}
	switch {
	case bait.witness != "":
		return "", nil
	case tried == 0 && bait.path != "":
		return "no active user may read it at any date", nil
	case bait.phrase != "":
		return "nobody retrieves it with this question, at any date: check the phrase, or ask in words nearer to it", nil
	default:
		return "those who may read it do not retrieve it with this question: ask in words nearer to it", nil
	}
}

// arm looks for someone who retrieves the bait with the case's question, and returns how many it tried. stage says
// where a scenario stands.
func (t *trial) arm(ctx context.Context, w *world, like asker, bait *target, stage string) (int, error) {
	tried := map[asker]bool{}
	attempt := func(settled bool) error {
		parts, err := t.candidates(ctx, w, bait)
		if err != nil {
			return err
		}
		for _, who := range w.byTurns(parts, like) {
			if tried[who] || len(tried) == maxWitnesses {
				continue
			}
			tried[who] = true
			hits, err := t.hear(ctx, hearing{w, who, stage, settled})
			if err != nil {
				return err
			}
			if i := slices.IndexFunc(hits, bait.matches); i >= 0 {
				bait.witness, bait.found = w.describe(who)+stage, hits[i].Path
				break
			}
		}
		return nil
	}
	if bait.witness != "" {
		return 0, nil
	}
	err := attempt(false)
	if err == nil && bait.witness == "" && w.holder(bait.path) == nil {
		// A survey finds only what is indexed.
		if err = w.indexThePast(ctx); err == nil {
			clear(tried)
			err = attempt(true)
		}
	}
	return len(tried), err
}

// hearing is one search by a witness. settled says that the index is known to have caught up.
type hearing struct {
	world   *world
	who     asker
	stage   string
	settled bool
}

// hear is ask, but spares a case's other baits the same search.
func (t *trial) hear(ctx context.Context, h hearing) ([]passage, error) {
	const keptHits = 20_000
	if hits, known := t.heard[h]; known {
		return hits, nil
	}
	if t.heard == nil || t.heardHits > keptHits {
		t.heard, t.heardHits = map[hearing][]passage{}, 0
	}
	hits, _, err := t.ask(ctx, h.world, h.who)
	if err == nil {
		t.heard[h], t.heardHits = hits, t.heardHits+len(hits)+1
	}
	return hits, err
}

// candidates returns the parts in which the bait may lie, the likeliest first.
func (t *trial) candidates(ctx context.Context, w *world, bait *target) (parts []*state.Part, err error) {
	if doc := w.holder(bait.path); doc != nil {
		return bait.parts(w, doc), nil
	}
	if bait.phrase != "" {
		return w.survey(ctx, bait.path, bait.words)
	}
	if parts, err = w.survey(ctx, bait.path, t.query); err != nil {
		return nil, err
	}
	// A question can match by meaning alone.
	for _, path := range w.beneath(bait.path, maxWitnesses) {
		parts = append(parts, w.holder(path).Parts()...)
	}
	return parts, nil
}

// byTurns lists each part's first witness, then each one's second, and so on.
func (w *world) byTurns(parts []*state.Part, like asker) []asker {
	var turns [][]asker
	for _, part := range parts {
		for i, who := range w.witnesses(part, like) {
			if i == len(turns) {
				turns = append(turns, nil)
			}
			turns[i] = append(turns[i], who)
		}
	}
	return slices.Concat(turns...)
}

func (w *world) describe(who asker) string {
	text := "by " + who.user
	if who.agent == acl.Admin {
		text += " through an agent with every path"
	}
	if who.at != gate.Present {
		text += " as of " + w.day(who.at)
	}
	return text
}

// exposed returns the path of a document in which an asker may read the bait, or "". Where the bait is a phrase that
// may lie anywhere, it looks only where a witness found it.
func (w *world) exposed(ctx context.Context, who asker, bait *target) (string, error) {
	g, err := w.open(ctx, who)
	if err != nil {
		return "", err
	}
	doc := w.holder(bait.path)
	if doc == nil && bait.phrase == "" {
		for found, err := range g.Walk(ctx, bait.path, "", false) {
			if err != nil {
				return "", err
			}
			return found.Doc.Path, nil
		}
		return "", nil
	}
	if doc == nil {
		if doc = w.holder(bait.found); doc == nil {
			return "", nil
		}
	}
	parts, err := g.Admit(ctx, func(s *state.State) []*state.Part { return s.Doc(doc.Path).Parts() })
	for _, part := range parts {
		if bait.version != "" && bait.version != w.versionName(part.Version) {
			continue
		}
		if bait.phrase == "" && bait.path == doc.Path {
			return doc.Path, nil
		}
		passages, err := w.passages(ctx, g, part)
		if err != nil || slices.ContainsFunc(passages, bait.matches) {
			return "it in " + doc.Path, err
		}
	}
	return "", err
}
