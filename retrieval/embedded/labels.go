package embedded

import (
	"context"
	"slices"
	"time"

	"github.com/ambit-rag/ambit/acl/filter"
	"github.com/ambit-rag/ambit/retrieval/index"
)

// lockBatch is how many entries change under one hold of the lock.
const lockBatch = 256

// description is what Relabel said of a part. It is never changed once made.
type description struct {
	entry, key uint64
	labels     *filter.Labels
	updatedAt  int64
	path       string
}

// place is where a part's chunks are stored.
type place struct {
	segment            *segment
	length             uint64
	firstChunk, chunks uint32
}

type period struct{ from, until int64 }

// labelTable gives each described part a slot, and finds slots by label. It is kept in memory only.
type labelTable struct {
	byEntry map[uint64][]uint32
	byKey   map[uint64]uint32
	free    []uint32

	described []*description
	periods   []period
	places    []place
	// stored holds the slots whose chunks are there, with the number and the total length of those.
	stored                     bitmap
	storedChunks, storedLength int
	// steady holds slots that are in force at any time from steadyFrom on, so that searches need not look.
	steady     bitmap
	steadyFrom int64

	byValue [filter.NumFields]map[string]*slotSet
	byField [filter.NumFields]slotSet
}

func newLabelTable() labelTable {
	return labelTable{byEntry: map[uint64][]uint32{}, byKey: map[uint64]uint32{}}
}

// Relabel implements index.Follower.
func (ix *tenantIndex) Relabel(_ context.Context, entries []index.Entry) error {
	for batch := range slices.Chunk(entries, lockBatch) {
		now := time.Now().UnixMicro()
		ix.mu.Lock()
		for i := 0; i < len(batch) && ix.failure == nil; i++ {
			ix.labels.describe(&batch[i], now)
			if at, ok := ix.held[batch[i].ID]; ok {
				ix.labels.link(at)
			}
		}
		ix.mu.Unlock()
	}
	return nil
}

// describe leaves an entry with slots that are not yet linked. The time decides only what is steady.
func (t *labelTable) describe(entry *index.Entry, now int64) {
	t.unlink(entry.ID)
	old := t.byEntry[entry.ID]
	for _, slot := range old {
		if key := t.described[slot].key; t.byKey[key] == slot {
			delete(t.byKey, key)
		}
	}
	slots := old[:0]
	for _, part := range entry.Parts {
		if part.Labels == nil {
			continue
		}
		if len(slots) < len(old) {
			slots = old[:len(slots)+1]
		} else {
			slots = append(slots, t.newSlot())
		}
		t.occupy(slots[len(slots)-1], &description{entry.ID, part.Key, part.Labels, part.UpdatedAt, part.Path}, now)
	}
	for _, slot := range old[min(len(slots), len(old)):] {
		t.exchange(slot, t.described[slot].labels.Values, nil)
		t.described[slot], t.free = nil, append(t.free, slot)
	}
	if t.byEntry[entry.ID] = slots; len(slots) == 0 {
		delete(t.byEntry, entry.ID)
	}
}

func (t *labelTable) newSlot() (slot uint32) {
	if n := len(t.free); n > 0 {
		slot, t.free = t.free[n-1], t.free[:n-1]
		return slot
	}
	slot = uint32(len(t.described))
	t.described, t.periods, t.places = append(t.described, nil), append(t.periods, period{}), append(t.places, place{})
	if slot%64 == 0 {
		t.stored, t.steady = append(t.stored, 0), append(t.steady, 0)
	}
	return slot
}

func (t *labelTable) occupy(slot uint32, d *description, now int64) {
	var old []filter.Label
	if before := t.described[slot]; before != nil {
		old = before.labels.Values
	}
	t.exchange(slot, old, d.labels.Values)
	t.described[slot], t.periods[slot], t.byKey[d.key] = d, period{d.labels.From, d.labels.Until}, slot
	if t.steady.unset(slot); d.labels.From <= now && d.labels.Until == filter.Forever {
		t.steady.set(slot)
		t.steadyFrom = max(t.steadyFrom, d.labels.From)
	}
}

// exchange gives a slot other labels. It leaves alone the fields that are the same, as those of the path mostly are.
func (t *labelTable) exchange(slot uint32, old, labels []filter.Label) {
	a, b := old, labels
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	var differs [filter.NumFields]bool
	for _, rest := range [][]filter.Label{a, b} {
		for _, label := range rest {
			differs[label.Field] = true
		}
	}
	for _, label := range old {
		if !differs[label.Field] {
			continue
		}
		if set := t.byValue[label.Field][label.Value]; set != nil {
			if set.remove(slot); set.size == 0 {
				delete(t.byValue[label.Field], label.Value)
			}
		}
		t.byField[label.Field].remove(slot)
	}
	for _, label := range labels {
		if !differs[label.Field] {
			continue
		}
		set := t.byValue[label.Field][label.Value]
		if set == nil {
			if set = new(slotSet); t.byValue[label.Field] == nil {
				t.byValue[label.Field] = map[string]*slotSet{}
			}
			t.byValue[label.Field][label.Value] = set
		}
		set.add(slot)
		t.byField[label.Field].add(slot)
	}
}

// link tells the slots of a stored entry where their chunks are.
func (t *labelTable) link(at location) {
	e := at.record()
	for i := e.firstPart; i < e.firstPart+e.parts; i++ {
		part := &at.segment.parts[i]
		if slot, ok := t.byKey[part.key]; ok && t.described[slot].entry == e.id && part.chunks > 0 {
			t.move(slot, place{at.segment, part.length, part.firstChunk, part.chunks})
			at.segment.described[i].Store(t.described[slot])
		}
	}
}

func (t *labelTable) unlink(entry uint64) {
	for _, slot := range t.byEntry[entry] {
		t.move(slot, place{})
	}
}

// move gives a slot another place, which may be none.
func (t *labelTable) move(slot uint32, to place) {
	from := t.places[slot]
	if t.stored.unset(slot); from.chunks > 0 {
		from.segment.linked.flip(from.firstChunk, from.chunks)
	}
	if t.places[slot] = to; to.chunks > 0 {
		to.segment.linked.flip(to.firstChunk, to.chunks)
		t.stored.set(slot)
	}
	t.storedChunks += int(to.chunks) - int(from.chunks)
	t.storedLength += int(to.length) - int(from.length)
}
