package embedded

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/ambit-rag/ambit/retrieval/analyze"
	"github.com/ambit-rag/ambit/retrieval/index"
)

// maxEntryChunks is as many chunks as a visit to a block of codes can name.
const maxEntryChunks = 1 << 20

// builder turns entries into a segment in memory, which is valid until its next use.
type builder struct {
	segment
	passages []byte
	counts   []analyze.Count
	// pairs holds each posting under its term's key. spare is room to sort them.
	pairs, spare []uint64
	work         []float32
}

var builders = sync.Pool{New: func() any { return new(builder) }}

func (b *builder) build(coder *coder, entries []index.Entry) (*segment, error) {
	n := 0
	for _, entry := range entries {
		n += countChunks(entry)
	}
	if n > maxEntryChunks {
		return nil, fmt.Errorf("%w, with %d chunks where the limit is %d: split it", index.ErrTooLarge, n, maxEntryChunks)
	}
	b.entries, b.parts, b.chunks, b.lengths = b.entries[:0], b.parts[:0], b.chunks[:0], b.lengths[:0]
	b.passages, b.pairs = b.passages[:0], b.pairs[:0]
	b.embedded = zeroed(b.embedded, wordsFor(n))
	b.codes, b.vectors = zeroed(b.codes, coder.codesSize(n)), zeroed(b.vectors, n*coder.width)
	b.work = sized(b.work, 2*coder.width)
	for _, entry := range entries {
		if len(entry.Parts) == 0 {
			continue
		}
		record := entryRecord{
			id: entry.ID, text: entry.Stamp.Text,
			firstPart: uint32(len(b.parts)), parts: uint32(len(entry.Parts)),
			firstChunk: uint32(len(b.chunks)), chunks: uint32(countChunks(entry)),
		}
		if entry.Stamp.Complete {
			record.complete = 1
		}
		b.entries = append(b.entries, record)
		for _, part := range entry.Parts {
			b.parts = append(b.parts, partRecord{key: part.Key, firstChunk: uint32(len(b.chunks))})
			for i := range part.Chunks {
				if err := b.addChunk(coder, &part.Chunks[i]); err != nil {
					return nil, err
				}
			}
		}
	}
	b.text = bytes.NewReader(b.passages)
	b.invert()
	return &b.segment, nil
}

// addChunk extends the last part.
func (b *builder) addChunk(coder *coder, chunk *index.Chunk) error {
	number, part := uint32(len(b.chunks)), &b.parts[len(b.parts)-1]
	record := chunkRecord{
		position: int64(chunk.Position), offset: uint64(len(b.passages)),
		textSize: uint32(len(chunk.Text)), locatorSize: uint32(len(chunk.Locator)), part: uint32(len(b.parts) - 1),
	}
	b.passages = append(append(b.passages, chunk.Text...), chunk.Locator...)
	record.checksum = passageChecksum(part.key, &record, b.passages[record.offset:])
	b.chunks = append(b.chunks, record)

	var length int
	b.counts, length = analyze.Chunk(b.counts[:0], chunk.Context, chunk.Text)
	for _, c := range b.counts {
		b.pairs = append(b.pairs, uint64(termKey(c.Term))<<32|uint64(posting(number, uint8(c.Count))))
	}
	b.lengths = append(b.lengths, uint16(length))
	part.chunks++
	part.length += uint64(length)

	if chunk.Vector == nil {
		return nil
	}
	if err := coder.check(chunk.Vector); err != nil {
		return err
	}
	b.embedded.set(number)
	quantise(b.vectors[int(number)*coder.width:], chunk.Vector)
	coder.encode(coder.lane(b.codes, number), chunk.Vector, b.work)
	return nil
}

// invert makes a dictionary of sparse lists, by a stable radix sort of the pairs on their keys.
func (b *builder) invert() {
	const digit = 11
	b.spare = sized(b.spare, len(b.pairs))
	for shift := 32; shift < 64; shift += digit {
		var starts [1 << digit]uint32
		for _, pair := range b.pairs {
			starts[pair>>shift%(1<<digit)]++
		}
		sum := uint32(0)
		for i, n := range starts {
			starts[i], sum = sum, sum+n
		}
		for _, pair := range b.pairs {
			start := &starts[pair>>shift%(1<<digit)]
			b.spare[*start] = pair
			*start++
		}
		b.pairs, b.spare = b.spare, b.pairs
	}
	b.terms, b.postings = b.terms[:0], sized(b.postings, len(b.pairs))
	for i, pair := range b.pairs {
		if key := uint32(pair >> 32); i == 0 || key != b.terms[len(b.terms)-1].key {
			b.terms = append(b.terms, termRecord{key: key, start: uint32(i)})
		}
		b.terms[len(b.terms)-1].chunks++
		b.postings[i] = uint32(pair)
	}
}
