package qdrant

import "github.com/ambit-rag/ambit/retrieval/index"

// IsBroad asks the census that an index's first search began.
func IsBroad(x index.Index, readers []string) bool {
	c := &x.(*remoteIndex).census
	c.taking.Wait()
	return c.isBroad(readers)
}

// Collection names an index's main collection.
func Collection(x index.Index) string { return x.(*remoteIndex).collections[0] }
