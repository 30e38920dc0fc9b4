package embedded

import (
	"github.com/ambit-rag/ambit/acl/filter"
	"github.com/ambit-rag/ambit/internal/simd"
	"github.com/ambit-rag/ambit/retrieval/index"
)

// view is a segment as one search sees it.
type view struct {
	*segment
	visible bitmap
	// counted is visible without the sensitive chunks.
	counted bitmap
	// occupied lists the words of visible that are not zero.
	occupied []uint32
}

// look finds the visible set.
func (s *search) look(ix *tenantIndex, q *index.Query) error {
	if err := s.snapshot(ix, q); err != nil {
		return err
	}
	s.occupied = sized(s.occupied, len(s.bits)+1)
	free, seen := s.occupied, s.views[:0]
	for _, v := range s.views {
		n := 0
		for j, word := range v.visible {
			free[n] = uint32(j)
			n += oneIf(word != 0)
		}
		if v.occupied, free = free[:n], free[n:]; n > 0 {
			seen = append(seen, v)
		} else {
			v.release()
		}
	}
	clear(s.views[len(seen):])
	s.views = seen
	return nil
}

func (s *search) snapshot(ix *tenantIndex, q *index.Query) error {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	if ix.failure != nil {
		return ix.failure
	}
	s.labelTable = &ix.labels
	defer func() { s.labelTable = nil }()
	slots := s.borrow()
	defer s.giveBack(slots)
	copy(slots, s.stored)
	for _, key := range q.Exclude {
		if slot, ok := s.byKey[key]; ok {
			slots.unset(slot)
		}
	}
	s.keep(slots, &q.Filter)

	sensitive := &s.byField[filter.Sensitive]
	s.layOut(ix.segments, sensitive.size > 0)
	s.size, s.length = s.mark(slots, s.bits)
	s.counted = s.size
	if sensitive.size > 0 {
		sensitive.removeFrom(slots)
		s.counted, s.length = s.mark(slots, s.bits[len(s.bits)/2:])
	}
	for i := range s.views {
		s.views[i].retain()
	}
	return nil
}

// layOut makes a view of each segment. All their visible bitmaps lie end to end, and then any counted ones.
func (s *search) layOut(segments []*segment, countedApart bool) {
	words := 0
	s.starts = s.starts[:0]
	for _, segment := range segments {
		s.starts = append(s.starts, uint32(words))
		words += wordsFor(len(segment.chunks))
	}
	apart := words * oneIf(countedApart)
	s.bits, s.views = sized(s.bits, words+apart+1), s.views[:0]
	for i, segment := range segments {
		bits, n := s.bits[s.starts[i]:], wordsFor(len(segment.chunks))
		s.views = append(s.views, view{segment: segment, visible: bits[:n], counted: bits[apart:][:n]})
	}
}

// mark writes the chunks of the slots to the bitmaps that start at dst, and returns their number and total length.
// For most of the slots, it starts from all chunks and takes the others away.
func (s *search) mark(slots, dst bitmap) (chunks, length int) {
	sign := 1
	if 2*slots.count() > s.stored.count() {
		others := s.borrow()
		defer s.giveBack(others)
		copy(others, s.stored)
		others.subtract(slots)
		slots, sign, chunks, length = others, -1, s.storedChunks, s.storedLength
	}
	for i, v := range s.views {
		if own := dst[s.starts[i]:][:len(v.visible)]; sign < 0 {
			copy(own, v.linked)
		} else {
			clear(own)
		}
	}
	places, starts := s.places, s.starts
	s.slots = slots.appendTo(s.slots[:0])
	const batch = 64
	for list := s.slots; len(list) > 0; {
		now := list[:min(batch, len(list))]
		list = list[len(now):]
		simd.PrefetchAt(places, list[:min(batch, len(list))])
		for _, slot := range now {
			p := &places[slot]
			dst.flip(64*starts[p.segment.ordinal]+p.firstChunk, p.chunks)
			chunks += sign * int(p.chunks)
			length += sign * int(p.length)
		}
	}
	return chunks, length
}
