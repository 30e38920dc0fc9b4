package indextest

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ambit-rag/ambit/retrieval/analyze"
	"github.com/ambit-rag/ambit/retrieval/index"
)

// Fixture is an open index beside a record of what it should hold. Its methods fail the test on any error.
type Fixture struct {
	index.Index
	Backend index.Backend
	Tenant  string
	Spec    index.Spec
	// Entries is what has been written, by id.
	Entries map[uint64]index.Entry
	// AverageLength is as in Subject.
	AverageLength func(*index.Chunk, int) float64

	t *testing.T
}

// NewFixture opens an index for a new tenant, and drops it when the test ends.
func NewFixture(t *testing.T, backend index.Backend, spec index.Spec) *Fixture {
	f := &Fixture{Backend: backend, Tenant: newTenant(), Spec: spec, Entries: map[uint64]index.Entry{}, t: t}
	f.Open()
	t.Cleanup(func() {
		f.Shut()
		must(t, f.Backend.Drop(context.Background(), f.Tenant, spec))
	})
	return f
}

// newTenant returns a name that no other run of the tests uses, since they may share a server.
func newTenant() string { return fmt.Sprintf("test-%x", rand.Uint64()) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Open opens the index after Shut, and tells a Follower all labels.
func (f *Fixture) Open() {
	f.t.Helper()
	opened, err := f.Backend.Open(f.t.Context(), f.Tenant, f.Spec)
	must(f.t, err)
	f.Index = opened
	for _, entry := range f.Entries {
		f.follow([]index.Entry{entry})
	}
}

// Shut closes the index, if it is open.
func (f *Fixture) Shut() {
	f.t.Helper()
	if open := f.Index; open != nil {
		f.Index = nil
		must(f.t, open.Close())
	}
}

func (f *Fixture) follows() bool {
	_, ok := f.Index.(index.Follower)
	return ok
}

func (f *Fixture) follow(entries []index.Entry) {
	if f.follows() {
		must(f.t, f.Relabel(f.t.Context(), withoutChunks(entries)))
	}
}

func withoutChunks(entries []index.Entry) []index.Entry {
	entries = slices.Clone(entries)
	for i := range entries {
		entries[i].Parts = slices.Clone(entries[i].Parts)
		for j := range entries[i].Parts {
			entries[i].Parts[j].Chunks = nil
		}
	}
	return entries
}

// Put replaces entries. A Follower is told their labels before or after, by turns.
func (f *Fixture) Put(entries ...index.Entry) {
	f.t.Helper()
	if len(f.Entries)%2 == 0 {
		f.follow(entries)
	} else {
		defer f.follow(entries)
	}
	must(f.t, f.Replace(f.t.Context(), entries))
	for _, entry := range entries {
		if f.Entries[entry.ID] = entry; len(entry.Parts) == 0 {
			delete(f.Entries, entry.ID)
		}
	}
}

// Change relabels an entry, after passing each of its parts to edit.
func (f *Fixture) Change(id uint64, edit func(*index.Part)) {
	f.t.Helper()
	entry, ok := f.Entries[id]
	if !ok {
		return
	}
	entry.Stamp.Labels++
	entry.Parts = slices.Clone(entry.Parts)
	for i := range entry.Parts {
		edit(&entry.Parts[i])
	}
	must(f.t, f.Relabel(f.t.Context(), withoutChunks([]index.Entry{entry})))
	f.Entries[id] = entry
}

// Hit is a candidate with its text, and without the backend's handle.
type Hit struct {
	Part     uint64
	Position int
	Score    float32
	index.Passage
}

// Answer is all that a Result says.
type Answer struct {
	Keyword, Vector []Hit
	Terms           int
}

// Ask searches and reads every candidate.
func (f *Fixture) Ask(q index.Query) Answer {
	f.t.Helper()
	result, err := f.Search(f.t.Context(), q)
	must(f.t, err)
	return f.read(result)
}

func (f *Fixture) read(result *index.Result) Answer {
	defer result.Release()
	hits := func(candidates []index.Candidate) (hits []Hit) {
		for _, c := range candidates {
			passage, err := result.Read(c)
			must(f.t, err)
			hits = append(hits, Hit{c.Part, c.Position, c.Score, passage})
		}
		return hits
	}
	return Answer{hits(result.Keyword), hits(result.Vector), result.Terms}
}

// Check searches, and requires the reference's answer.
func (f *Fixture) Check(q index.Query) Answer {
	f.t.Helper()
	got, visible := f.Ask(q), visibleChunks(f.Entries, q)
	if want := len(analyze.Query(q.Text)); got.Terms != want {
		f.t.Fatalf("%q has %d terms, want %d", q.Text, got.Terms, want)
	}
	if err := agree(got.Keyword, rankByKeyword(visible, q.Text, f.AverageLength), q.Limit, 1e-4); err != nil {
		f.t.Fatalf("keyword search for %q within %+v: %v", q.Text, q.Filter, err)
	}
	if err := agree(got.Vector, rankByVector(visible, q.Vector), q.Limit, 1e-3); err != nil {
		f.t.Fatalf("vector search within %+v: %v", q.Filter, err)
	}
	return got
}

// Recall searches by vector, and returns the share of the true best ten that are among the first ten.
func (f *Fixture) Recall(q index.Query) float64 {
	f.t.Helper()
	got, want := f.Ask(q).Vector, rankByVector(visibleChunks(f.Entries, q), q.Vector)
	if len(got) != min(q.Limit, len(want)) {
		f.t.Fatalf("%d candidates of %d chunks, with a limit of %d", len(got), len(want), q.Limit)
	}
	found := 0
	for _, hit := range got[:10] {
		if slices.ContainsFunc(want[:10], hit.is) {
			found++
		}
	}
	return float64(found) / 10
}

func (h Hit) is(s scored) bool { return h.Part == s.part.Key && h.Position == s.chunk.Position }

// agree lets chunks change places only where rounding explains it.
func agree(got []Hit, want []scored, limit int, tolerance float64) error {
	if len(got) != min(limit, len(want)) {
		return fmt.Errorf("%d candidates of %d matches, with a limit of %d", len(got), len(want), limit)
	}
	near := func(a float32, b float64) bool { return math.Abs(float64(a)-b) <= tolerance*max(1, b) }
	var previous scored
	for i, hit := range got {
		rank := slices.IndexFunc(want, hit.is)
		if rank < 0 {
			return fmt.Errorf("candidate %d is hidden, gone or no match: %+v", i, hit)
		}
		this := want[rank]
		if !near(hit.Score, this.score) || !near(hit.Score, want[i].score) {
			return fmt.Errorf("candidate %d scores %v, want %v; its place needs %v", i, hit.Score, this.score, want[i].score)
		}
		if hit.Passage != this.chunk.Passage {
			return fmt.Errorf("candidate %d reads %+v, want %+v", i, hit.Passage, this.chunk.Passage)
		}
		if this.score = float64(hit.Score); i > 0 && compareScored(previous, this) >= 0 {
			return fmt.Errorf("candidate %d is repeated or out of order", i)
		}
		previous = this
	}
	return nil
}

// CheckHoldings requires the index to report exactly what was written.
func (f *Fixture) CheckHoldings() {
	f.t.Helper()
	got, err := f.Holdings(f.t.Context())
	must(f.t, err)
	for id, entry := range f.Entries {
		want := index.Holding{Stamp: entry.Stamp}
		for _, part := range entry.Parts {
			want.Chunks += len(part.Chunks)
		}
		holding, held := got[id]
		if f.follows() {
			holding.Stamp.Labels = want.Stamp.Labels
		}
		if holding != want && (held || want.Chunks > 0) {
			f.t.Fatalf("entry %d is held as %+v, want %+v", id, holding, want)
		}
	}
	for id := range got {
		if _, ok := f.Entries[id]; !ok {
			f.t.Fatalf("entry %d is held, but is gone", id)
		}
	}
}
