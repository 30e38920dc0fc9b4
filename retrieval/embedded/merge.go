package embedded

import (
	"cmp"
	"log/slog"
	"slices"
	"time"

	"github.com/ambit-rag/ambit/acl/filter"
)

// merge rewrites the live entries of the sources as one segment, while searches and writes go on.
func (ix *tenantIndex) merge(sources []*segment) {
	written, order, err := ix.rewrite(sources)
	if err = ix.noteDamage(err); err != nil && ix.life.Err() == nil {
		slog.Warn("could not compact the index; deleted text stays on disk until it can", "folder", ix.dir, "error", err)
	}
	if written != nil {
		ix.adopt(written, order)
	}
	ix.mu.Lock()
	if err != nil {
		ix.pausedUntil = time.Now().Add(retryDelay)
	}
	for _, s := range sources {
		s.merging = false
	}
	ix.merges--
	ix.merged.Broadcast()
	ix.unlock()
	for _, s := range sources {
		s.release()
	}
}

func (ix *tenantIndex) rewrite(sources []*segment) (*segment, []location, error) {
	size := 0
	for _, s := range sources {
		size += len(s.chunks)
	}
	if size > lightMerge {
		select {
		case ix.backend.heavy <- struct{}{}:
			defer func() { <-ix.backend.heavy }()
		case <-ix.life.Done():
			return nil, nil, errClosed
		}
	}
	for _, s := range sources { // or damage would get a fresh checksum
		if err := s.verify(ix.life, ix.coder.fingerprint); err != nil {
			return nil, nil, err
		}
	}
	order := ix.survivors(sources)
	if len(order) == 0 {
		return nil, nil, nil
	}
	written, err := ix.writeSegment(ix.life, sources, order)
	if err == nil && size > ix.backend.tuning.fullSegment/2 {
		// Losing this to a power cut would lose much that was long on disk.
		if err = written.file.Sync(); err != nil {
			written.retire()
			return nil, nil, err
		}
	}
	return written, order, err
}

// survivors lists the live entries, those with the same audience side by side. Then a visible set lies in few places.
func (ix *tenantIndex) survivors(sources []*segment) (order []location) {
	type keyed struct {
		audience string
		location
	}
	var entries []keyed
	for _, s := range sources {
		ix.mu.RLock()
		dead := slices.Clone(s.dead)
		ix.mu.RUnlock()
		for i, e := range s.entries {
			if dead[i] == 0 {
				entries = append(entries, keyed{audience(s.described[e.firstPart].Load()), location{s, i}})
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b keyed) int { return cmp.Compare(a.audience, b.audience) })
	for _, e := range entries {
		order = append(order, e.location)
	}
	return order
}

// audience lists the labels that decide who sees a part, those that divide the most parts first.
func audience(d *description) string {
	var key []byte
	for _, field := range []filter.Field{filter.Regions, filter.Lines, filter.Readers} {
		for i := 0; d != nil && i < len(d.labels.Values) && len(key) < 256; i++ {
			if label := d.labels.Values[i]; label.Field == field {
				key = append(append(key, label.Value...), 0)
			}
		}
	}
	return string(key)
}

// adopt moves entries to their copies in a merged segment, a batch at a time so that searches get their turn.
func (ix *tenantIndex) adopt(written *segment, order []location) {
	written.merging = true
	for start := 0; start < len(order); start += lockBatch {
		ix.mu.Lock()
		if start == 0 {
			ix.add(written)
		}
		for i := start; i < min(start+lockBatch, len(order)); i++ {
			if old := order[i]; old.segment.dead[old.entry] == 0 {
				old.segment.dead[old.entry] = 1 // not worth saving: the file is about to go
				ix.hold(location{written, i})
			} else {
				written.bury(i)
			}
		}
		written.merging = start+lockBatch < len(order)
		ix.unlock()
	}
}
