package catalog

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
)

// TextHash stands for a text as one model embeds it.
type TextHash [16]byte

// HashText returns the hash under which a model's vector for a text is kept.
func HashText(model, text string) TextHash {
	sum := sha256.Sum256([]byte(model + "\x00" + text))
	return TextHash(sum[:])
}

func (h TextHash) value() []any { return []any{h[:]} }

// Vector is kept once for each document that has its text, so that it goes when the last of them does.
type Vector struct {
	Document uint64
	Hash     TextHash
	Values   []float32
}

func (v Vector) row() []any {
	body, _ := binary.Append(nil, binary.LittleEndian, v.Values)
	return []any{int64(v.Document), v.Hash[:], body}
}

// VectorsOf returns the vectors that are kept for the documents.
func (c *Catalog) VectorsOf(ctx context.Context, uid int64, documents []uint64) ([]Vector, error) {
	return vectorsWhere(ctx, c, "document IN (%s)", uid, documents, signed)
}

// VectorsFor returns a vector for each of the hashes that any of the tenant's documents has.
func (c *Catalog) VectorsFor(ctx context.Context, uid int64, hashes []TextHash) ([]Vector, error) {
	// One at a time: many documents may share a text, and asked for one row of each of a list, SQLite reads them all.
	var found []Vector
	for _, hash := range hashes {
		one, err := vectorsWhere(ctx, c, "hash = %s LIMIT 1", uid, []TextHash{hash}, TextHash.value)
		if err != nil {
			return nil, err
		}
		found = append(found, one...)
	}
	return found, nil
}

func vectorsWhere[T any](ctx context.Context, c *Catalog, where string, uid int64, keys []T, value func(T) []any) ([]Vector, error) {
	var found []Vector
	err := inLists("SELECT document, hash, body FROM vectors WHERE tenant = $1 AND "+where, uid, keys, value,
		func(query string, args []any) error {
			var document int64
			var hash, body []byte
			return each(ctx, c.reads, query, args, []any{&document, &hash, &body}, func() error {
				v := Vector{Document: uint64(document), Values: make([]float32, len(body)/4)}
				copy(v.Hash[:], hash)
				_, err := binary.Decode(body, binary.LittleEndian, v.Values)
				found = append(found, v)
				return err
			})
		})
	return found, err
}
