package embedded

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/ambit-rag/ambit/retrieval/index"
)

// segment is an immutable run of entries, in a file or fresh from a builder. Chunks are numbered from 0.
type segment struct {
	// text reads the file, or a copy. It never uses a mapping, so that text does not become resident memory.
	text     io.ReaderAt
	chunks   []chunkRecord
	lengths  []uint16
	embedded bitmap // the chunks that have a vector
	codes    []byte
	vectors  []int16
	dictionary
	// entries and parts are copied out of the file, since they decide who sees what.
	entries []entryRecord
	parts   []partRecord
	// described holds, for each part, what breaks ties. It is set before the part is first visible.
	described []atomic.Pointer[description]

	file *os.File
	image
	footer footer
	// users counts the index, and the results and merges that read the segment.
	users   atomic.Int32
	retired atomic.Bool

	// The index's lock guards the rest.
	ordinal           int
	linked            bitmap // the chunks that some slot has for its place
	dead              []byte
	unsaved           []int // entries that the file does not yet mark as dead
	live, liveEntries int
	firstDeath        time.Time
	merging           bool
}

// reopen opens a segment that an earlier process wrote.
func (ix *tenantIndex) reopen(ctx context.Context, path string) (*segment, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	s := &segment{file: file, text: file}
	if err = s.readFooter(); err == nil {
		err = s.loadImage(ix.backend)
	}
	if err == nil {
		err = s.verify(ctx, ix.coder.fingerprint)
	}
	if err == nil {
		err = s.open()
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *segment) readFooter() error {
	info, err := s.file.Stat()
	if err != nil {
		return err
	}
	end := info.Size() - int64(unsafe.Sizeof(s.footer))
	if err := s.readAt(cast[byte](unsafe.Slice(&s.footer, 1)), uint64(end)); err != nil {
		return err
	}
	if last := s.footer.sections[sectionDead]; s.footer.magic != magic || last.start+last.size != uint64(end) {
		return errDamaged
	}
	return nil
}

// open finds the sections in an image whose footer is known to be right.
func (s *segment) open() error {
	section := func(n int) []byte { return s.memory[s.footer.sections[n].start-s.from:][:s.footer.sections[n].size] }
	s.users.Store(1)
	if s.copies != nil && s.from == 0 {
		s.text = bytes.NewReader(s.memory)
	}
	return guarded(func() error {
		s.chunks = cast[chunkRecord](section(sectionChunks))
		s.lengths = cast[uint16](section(sectionLengths))
		s.embedded = cast[uint64](section(sectionEmbedded))
		s.codes = section(sectionCodes)
		s.vectors = cast[int16](section(sectionVectors))
		s.postings = cast[uint32](section(sectionPostings))
		s.terms = cast[termRecord](section(sectionTerms))
		s.buckets = cast[uint32](section(sectionBuckets))
		s.entries = slices.Clone(cast[entryRecord](section(sectionEntries)))
		s.parts = slices.Clone(cast[partRecord](section(sectionParts)))
		s.dead = slices.Clone(section(sectionDead))
		s.linked = make(bitmap, wordsFor(len(s.chunks))+1)
		s.described = make([]atomic.Pointer[description], len(s.parts))
		return nil
	})
}

// passage reads a chunk's text, which the caller expects to be of the part with the given key.
func (s *segment) passage(key uint64, chunk uint32) (index.Passage, error) {
	c := s.chunks[chunk]
	if c.offset+uint64(c.size()) > s.footer.sections[sectionText].size {
		return index.Passage{}, errDamaged
	}
	data := make([]byte, c.size())
	if err := s.readAt(data, c.offset); err != nil {
		return index.Passage{}, err
	}
	if passageChecksum(key, &c, data) != c.checksum {
		return index.Passage{}, errDamaged
	}
	both := unsafe.String(unsafe.SliceData(data), len(data))
	return index.Passage{Text: both[:c.textSize], Locator: both[c.textSize:]}, nil
}

// bury takes note that an entry is no longer held.
func (s *segment) bury(entry int) {
	if s.dead[entry] == 0 {
		s.dead[entry] = 1
		s.unsaved = append(s.unsaved, entry)
	}
	s.live -= int(s.entries[entry].chunks)
	s.liveEntries--
	if s.firstDeath.IsZero() {
		s.firstDeath = time.Now()
	}
}

// saveDeaths marks entries as dead in the file. If that fails they come back at the next start as after a crash:
// invisible, and reported by Holdings so that they are deleted again.
func (s *segment) saveDeaths(entries []int) {
	for _, entry := range entries {
		_, _ = s.file.WriteAt([]byte{1}, int64(s.footer.sections[sectionDead].start)+int64(entry))
	}
}

func (s *segment) retain() { s.users.Add(1) }

func (s *segment) release() {
	switch {
	case s.users.Add(-1) > 0:
	case s.retired.Load() && len(s.chunks) > lightMerge:
		go s.close() // deleting a large file takes too long for the search that happens to be last
	default:
		s.close()
	}
}

// retire releases the index's own hold, and has the file deleted when the last user is done.
func (s *segment) retire() {
	s.retired.Store(true)
	s.release()
}

func (s *segment) close() {
	s.free()
	_ = s.file.Close()
	if s.retired.Load() {
		_ = os.Remove(s.file.Name())
	}
}
