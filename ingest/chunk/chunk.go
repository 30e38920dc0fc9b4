// Package chunk cuts documents into pieces that fit the embedding model's window.
//
// Three rules hold for every input: what fits stays whole; a cut falls on the strongest boundary available (block,
// sentence, clause, word); and cuts are chosen by the text beside them, so an edit moves only the cuts around it.
package chunk

// Version changes whenever the same input may give different chunks.
const Version = "3"

// Chunk is one searchable piece of a document.
type Chunk struct {
	Text string
	// Headings are the headings above the text, or the keys above a record, outermost first. Chunks share the
	// slice: do not modify it.
	Headings []string
	// Locator is the heading trail, or the record's JSON Pointer. It may be empty.
	Locator string
}

// maxLabel bounds, in bytes, a heading or key path that is repeated for many chunks.
const maxLabel = 600

// MaxApart is the number of chunks after which headings count as text, and records share chunks. Each chunk has a
// vector, so a file of short sections or rows would otherwise take hundreds of times its size.
const MaxApart = 100_000
