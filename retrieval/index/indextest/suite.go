// Package indextest holds every backend to the contract of package index, by comparing it with a naive reference.
// Its indexes are small enough that vector search must be exact.
package indextest

import (
	"testing"

	"github.com/ambit-rag/ambit/retrieval/index"
)

// Subject is a backend under test.
type Subject struct {
	// Backend may hold other tenants. The suite drops what it makes, and does not close it.
	Backend index.Backend
	// AverageLength, if set, gives what the backend's BM25 uses for a chunk in place of the visible chunks' mean.
	AverageLength func(chunk *index.Chunk, length int) float64
}

const dimensions = 24

// Run runs the whole suite.
func Run(t *testing.T, subject Subject) {
	for _, c := range []struct {
		name string
		test func(*testing.T, *Fixture, *Random)
	}{
		{"Empty", testEmpty},
		{"Filters", testFilters},
		{"Exclude", testExclude},
		{"FullPages", testFullPages},
		{"TiesAtTheCut", testTies},
		{"OddChunks", testOddChunks},
		{"SensitiveNotCounted", testSensitive},
		{"HiddenMeansAbsent", testHidden},
		{"RandomChanges", testChanges},
		{"ReadAfterReplace", testReadAfterReplace},
		{"Concurrent", testConcurrent},
		{"Follower", testFollower},
		{"Tenants", testTenants},
		{"ListAndDrop", testListAndDrop},
		{"NoVectors", testNoVectors},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := NewRandom(1, dimensions)
			f := NewFixture(t, subject.Backend, index.Spec{Name: "a", Model: "m", Dimensions: dimensions, Centre: r.Centre()})
			f.AverageLength = subject.AverageLength
			c.test(t, f, r)
		})
	}
}

// fill writes entries 1 to n, of about four chunks each.
func fill(f *Fixture, r *Random, n int) {
	entries := make([]index.Entry, n)
	for i := range entries {
		entries[i] = r.Entry(uint64(i+1), 3)
	}
	f.Put(entries[:n/3]...)
	f.Put(entries[n/3:]...)
}

// sibling opens an index for another tenant of the same backend.
func (f *Fixture) sibling(spec index.Spec) *Fixture {
	other := NewFixture(f.t, f.Backend, spec)
	other.AverageLength = f.AverageLength
	return other
}
