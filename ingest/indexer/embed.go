package indexer

import (
	"maps"
	"slices"

	"github.com/ambit-rag/ambit/internal/catalog"
	"github.com/ambit-rag/ambit/internal/state"
	"github.com/ambit-rag/ambit/retrieval/index"
)

// textsPerSave bounds the embedding that a crash can waste.
const textsPerSave = 512

// embed stores a vector in the catalog for each chunk of the tasks that lacks one. It calls chunked before the slow
// part, which may take hours.
func (g *generation) embed(tasks []task, chunked func()) error {
	var entries []*state.Entry
	for _, t := range tasks {
		if t.want != nil && !t.have.Stamp.Complete {
			entries = append(entries, t.want)
		}
	}
	built, err := g.build(entries)
	if chunked(); err != nil {
		return err
	}
	chunks, vectors := map[catalog.TextHash]*index.Chunk{}, map[catalog.TextHash][]float32{}
	var missing []catalog.TextHash
	for _, b := range built {
		for i, c := range b.chunks {
			if c.Vector == nil && chunks[b.hashes[i]] == nil {
				chunks[b.hashes[i]], missing = c, append(missing, b.hashes[i])
			}
		}
	}
	for share := range slices.Chunk(missing, textsPerSave) {
		clear(vectors)
		if err := g.obtain(share, chunks, vectors); err != nil {
			return err
		}
		if err := g.save(built, vectors, share[len(share)-1] == missing[len(missing)-1]); err != nil {
			return err
		}
	}
	return nil
}

// obtain finds each vector in another document, or else makes it.
func (g *generation) obtain(hashes []catalog.TextHash, chunks map[catalog.TextHash]*index.Chunk, vectors map[catalog.TextHash][]float32) error {
	known, err := g.t.catalog.VectorsFor(g.ctx, g.t.mirror.UID, hashes)
	if err != nil {
		return err
	}
	for _, v := range known {
		vectors[v.Hash] = v.Values
	}
	var unknown []catalog.TextHash
	var inputs []string
	for _, hash := range hashes {
		if vectors[hash] == nil {
			unknown, inputs = append(unknown, hash), append(inputs, embedded(chunks[hash]))
		}
	}
	if len(inputs) == 0 {
		return nil
	}
	made, err := g.t.models.Passages(g.ctx, g.spec.Model, inputs)
	for i, vector := range made {
		vectors[unknown[i]] = vector
	}
	return err
}

// save gives each document that still exists its share of the vectors. At the last, a document that has only one
// version loses those that it no longer needs.
func (g *generation) save(built []builtEntry, vectors map[catalog.TextHash][]float32, last bool) error {
	return g.t.mirror.Update(g.ctx, func(tx *state.Tx) error {
		for _, b := range built {
			current := tx.Entries()[b.ID]
			if current == nil {
				continue
			}
			var rows, unused []catalog.Vector
			for i, hash := range b.hashes {
				if values := vectors[hash]; values != nil {
					rows = append(rows, catalog.Vector{Document: b.doc.Id, Hash: hash, Values: values})
				} else if last && b.chunks[i].Vector != nil && !b.own[hash] {
					rows = append(rows, catalog.Vector{Document: b.doc.Id, Hash: hash, Values: b.chunks[i].Vector})
				}
			}
			if last && current.Text == b.Stamp.Text && len(current.Doc.Versions) == 1 {
				needless := maps.Clone(b.own)
				for _, hash := range b.hashes {
					delete(needless, hash)
				}
				for hash := range needless {
					unused = append(unused, catalog.Vector{Document: b.doc.Id, Hash: hash})
				}
			}
			tx.PutVectors(rows, unused)
		}
		return nil
	})
}
