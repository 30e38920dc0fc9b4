// Package index says what a search index must do. An index is a cache of the catalog: it may lag, and it can be
// thrown away and filled again. Package indextest holds every backend to this contract.
package index

import (
	"context"
	"errors"

	"github.com/ambit-rag/ambit/acl/filter"
)

// ErrLost means that the index's storage has vanished. Opening it again gives an empty one.
var ErrLost = errors.New("the index is gone")

// ErrTooLarge means that an entry cannot be written, however often that is tried.
var ErrTooLarge = errors.New("it is too large for the index")

// Backend keeps the indexes of all tenants. Tenant ids and Spec names are lower-case letters, digits, - and _.
type Backend interface {
	// Open returns the index, which is empty if it did not exist. Whatever it finds damaged it leaves out.
	Open(ctx context.Context, tenant string, spec Spec) (Index, error)
	// List returns the spec of each index that the tenant has, oldest first.
	List(ctx context.Context, tenant string) ([]Spec, error)
	// Tenants returns each tenant that has an index.
	Tenants(ctx context.Context) ([]string, error)
	// Drop erases an index that is not open. A missing one is no error.
	Drop(ctx context.Context, tenant string, spec Spec) error
	// Shared reports whether other processes may use the same storage.
	Shared() bool
	// Ping reports whether the backend can be used.
	Ping(ctx context.Context) error
	Close() error
}

// Spec is what is fixed for the life of an index. When any of it changes, another index is built beside it.
type Spec struct {
	// Name is a fingerprint of the other fields, the chunker and the analyzer.
	Name string
	// Model identifies what made the vectors.
	Model string
	// Dimensions is the length of every vector, or 0 for an index that has none.
	Dimensions int
	// Centre, if set, is near the mean of the model's vectors. It buys speed; recall holds without it.
	Centre []float32
	// Domains are folders whose documents a shared backend stores apart from the rest. None lies beneath another.
	Domains []string
}

// Index holds one tenant's chunks. It is safe for concurrent use, with one writer per entry at a time.
type Index interface {
	// Replace deletes all chunks of each entry and then writes the given ones. An entry without parts is gone
	// afterwards. Searches that start later see the result. It need not survive a crash, but Holdings never claims
	// more than survived.
	Replace(ctx context.Context, entries []Entry) error
	// Relabel gives the parts of each entry new labels, path and time, and the entry a new Stamp.Labels. It ignores
	// Chunks.
	Relabel(ctx context.Context, entries []Entry) error
	// Search ranks the chunks whose part matches the filter. The caller must call Release on the result.
	Search(ctx context.Context, query Query) (*Result, error)
	// Holdings reports what is really stored, by entry id.
	Holdings(ctx context.Context) (map[uint64]Holding, error)
	Close() error
}

// Follower is an Index inside this process, whose labels never lag. It takes them from Relabel alone, which is called
// while each change is applied to the mirror, and for every entry after Open. So Relabel must be quick, cannot
// fail, need store nothing, and may come before or after the chunks that it describes. A part that the entry's last
// Relabel did not name is invisible, and Stamp.Labels means nothing.
type Follower interface {
	Index
	Follows()
}

// Entry is what is replaced in one step: a document's current and scheduled versions, or one past version.
type Entry struct {
	ID    uint64
	Stamp Stamp
	Parts []Part
}

// Stamp tells whether a stored entry is the wanted one. An index only stores it.
type Stamp struct {
	Text, Labels uint64
	// Complete is false while vectors are still to come.
	Complete bool
}

// Holding describes a stored entry. Stamp is zero if the entry is torn: chunks are missing, or come from two writes.
// An entry that was written with no chunks at all may be absent.
type Holding struct {
	Stamp  Stamp
	Chunks int
}

// Part is a run of chunks that are visible to the same callers at the same times.
type Part struct {
	// Key is unique in the tenant, and the text under a key never changes.
	Key    uint64
	Labels *filter.Labels
	// UpdatedAt (Unix microseconds) and Path break ties.
	UpdatedAt int64
	Path      string
	Chunks    []Chunk
}

// Chunk is the unit of search.
type Chunk struct {
	// Position is the chunk's place in its version. It rises within a part, perhaps with gaps.
	Position int
	// Context is searched together with the text, but not returned: the title and the headings above.
	Context string
	// Named is how many of Context's first bytes are the file's name. No vector takes them in, so a rename embeds nothing.
	Named int
	Passage
	// Vector is nil, or has unit length and Spec.Dimensions values.
	Vector []float32
}

// Passage is what a hit shows.
type Passage struct {
	Text string
	// Locator is the page, slide, sheet, heading or field.
	Locator string
}

// Query asks for the best chunks by keyword, by vector, or both.
type Query struct {
	// Filter selects the visible parts. Word statistics come from those of them that are not filter.Sensitive, and no
	// other chunk may have any effect on the result.
	Filter filter.Expr
	// Exclude names parts to treat as not visible: those that the gate has dropped.
	Exclude []uint64
	// Text is searched by keyword, unless it is empty.
	Text string
	// Vector, unless nil, has unit length and Spec.Dimensions values.
	Vector []float32
	// Limit is the length of each list. A shorter list means that there is no more.
	Limit int
}

// Result holds two lists, each ordered by score, then UpdatedAt descending, then Path, then Position.
type Result struct {
	// Keyword is scored by BM25 (k1 1.2, b 0.75), and holds only chunks that share a term with the query.
	Keyword []Candidate
	// Terms is how many terms the query has.
	Terms int
	// Vector is scored by cosine, and holds only chunks that have a vector.
	Vector []Candidate
	Reader
}

// Candidate is a chunk that has yet to pass the gate.
type Candidate struct {
	Part     uint64
	Position int
	Score    float32
	// Ref is the backend's own handle, for Read.
	Ref uint64
}

// Reader gives the text of a Result's candidates until it is released, whatever has been replaced since.
type Reader interface {
	Read(Candidate) (Passage, error)
	Release()
}
