package indexer

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ambit-rag/ambit/internal/catalog"
	"github.com/ambit-rag/ambit/internal/state"
	"github.com/ambit-rag/ambit/retrieval/index"
)

// rewrites reports whether the task's chunks must be deleted or written, and not only relabelled.
func (t task) rewrites() bool {
	return t.want == nil || t.have.Stamp.Text != t.want.Text || (t.stage == vectoring && !t.have.Stamp.Complete)
}

// writeLocal carries out tasks on an index inside this process.
func (g *generation) writeLocal(tasks []task) error {
	after, err := g.write(g.ctx, slices.DeleteFunc(tasks, func(t task) bool { return !t.rewrites() }))
	g.t.mu.Lock()
	defer g.t.mu.Unlock()
	for entry, held := range after {
		if delete(g.held, entry); held != nil {
			g.held[entry] = *held
		}
	}
	return err
}

// write makes the index hold what the tasks want, and returns what it now holds of those that it touched, even if it
// fails. A nil holding means nothing at all.
func (g *generation) write(ctx context.Context, tasks []task) (map[uint64]*index.Holding, error) {
	var wanted []*state.Entry
	var replace, relabel []index.Entry
	after := map[uint64]*index.Holding{}
	for _, t := range tasks {
		switch {
		case t.want == nil:
			replace, after[t.id] = append(replace, index.Entry{ID: t.id}), nil
		case t.rewrites():
			wanted = append(wanted, t.want)
		default:
			entry := t.want.Described()
			entry.Stamp.Complete = t.have.Stamp.Complete
			relabel, after[t.id] = append(relabel, entry), &index.Holding{Stamp: entry.Stamp, Chunks: t.have.Chunks}
		}
	}
	built, err := g.build(wanted)
	if err != nil {
		return nil, err
	}
	for _, entry := range built {
		replace, after[entry.ID] = append(replace, entry.Entry), &index.Holding{Stamp: entry.Stamp, Chunks: len(entry.chunks)}
	}
	if len(replace) > 0 {
		err = g.index.Replace(ctx, replace)
	}
	if err == nil && len(relabel) > 0 {
		err = g.index.Relabel(ctx, relabel)
	}
	if err != nil {
		// Any of them may be torn now.
		for id := range after {
			after[id] = &index.Holding{}
		}
	}
	return after, err
}

// builtEntry is an entry with its chunks, and the vectors that are at hand.
type builtEntry struct {
	index.Entry
	doc    *state.Doc
	chunks []*index.Chunk
	hashes []catalog.TextHash // one for each chunk, if a model makes the vectors
	// own are the vectors that the catalog keeps for the document. A chunk may have another document's.
	own map[catalog.TextHash]bool
}

// build leaves out an entry whose content has been erased since: the mirror is about to learn of that.
func (g *generation) build(entries []*state.Entry) ([]builtEntry, error) {
	var versions, documents []uint64
	for _, entry := range entries {
		documents = append(documents, entry.Doc.Id)
		for _, part := range entry.Parts {
			versions = append(versions, part.Version.Id)
		}
	}
	contents, err := g.t.mirror.Contents(g.ctx, slices.Compact(versions)...)
	if err != nil {
		return nil, err
	}
	vectors, own := map[catalog.TextHash][]float32{}, map[uint64]map[catalog.TextHash]bool{}
	if g.spec.Model != "" {
		stored, err := g.t.catalog.VectorsOf(g.ctx, g.t.mirror.UID, documents)
		if err != nil {
			return nil, err
		}
		for _, v := range stored {
			if vectors[v.Hash] = v.Values; own[v.Document] == nil {
				own[v.Document] = map[catalog.TextHash]bool{}
			}
			own[v.Document][v.Hash] = true
		}
	}
	var built []builtEntry
	for _, entry := range entries {
		if slices.ContainsFunc(entry.Parts, func(p *state.Part) bool { return contents[p.Version.Id] == nil }) {
			if err := g.confirmGone(entry); err != nil {
				return nil, err
			}
			continue
		}
		b := builtEntry{Entry: entry.Described(), doc: entry.Doc, own: own[entry.Doc.Id]}
		b.Stamp.Complete = true
		for i, part := range entry.Parts {
			b.Parts[i].Chunks = part.Chunks(contents[part.Version.Id])
			for n := range b.Parts[i].Chunks {
				g.addChunk(&b, &b.Parts[i].Chunks[n], vectors)
			}
		}
		built = append(built, b)
	}
	return built, nil
}

func (g *generation) addChunk(b *builtEntry, c *index.Chunk, vectors map[catalog.TextHash][]float32) {
	b.chunks = append(b.chunks, c)
	if g.spec.Model != "" {
		hash := catalog.HashText(g.spec.Model, embedded(c))
		b.hashes, c.Vector = append(b.hashes, hash), vectors[hash]
		b.Stamp.Complete = b.Stamp.Complete && c.Vector != nil
	} else if len(c.Vector) != g.spec.Dimensions {
		c.Vector = nil
	}
}

// embedded returns the text that a chunk's vector is made from.
func embedded(c *index.Chunk) string {
	return strings.TrimPrefix(c.Context[c.Named:]+"\n"+c.Text, "\n")
}

func (g *generation) confirmGone(entry *state.Entry) error {
	// An update waits for any commit that the mirror has yet to take in.
	return g.t.mirror.Update(g.ctx, func(tx *state.Tx) error {
		if current := tx.Entries()[entry.ID]; current != nil && current.Text == entry.Text {
			return errors.New("the catalog has lost a version's text: push the document again, or restore a backup")
		}
		return nil
	})
}
