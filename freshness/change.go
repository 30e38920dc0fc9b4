package freshness

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
)

// The functions here change a settled document in place, and leave it settled.

// Push is a new version, with what its event left to the defaults.
type Push struct {
	// Version has its From and UpdatedAt set to now unless the event gave them, and Rights as the event gave them.
	Version *storev1.Version
	// Dated and Stamped say that the event gave effective_from and updated_at.
	Dated, Stamped bool
	Backfill       bool
	// Restores says that the push states how things stand now, as a source's does. So it is never a replay, and
	// it takes the place of whatever was pending.
	Restores bool
}

// Apply adds the version to the document. If it only restates the version that it replaces, it takes over that one's
// id and times, so that an identical push leaves the document equal to what it was.
func (p Push) Apply(doc *storev1.Document, now int64, resolve Resolver) error {
	v := p.Version
	old := p.replaced(doc, now)
	if old != nil {
		p.carryOver(old, doc, now)
	}
	if v.To != nil && *v.To <= v.From && p.Dated {
		return errors.New("effective_to is before effective_from")
	}
	switch {
	case p.Backfill:
		if err := p.placeInHistory(doc, old, now, resolve); err != nil {
			return err
		}
	case v.Repealed || (!v.Draft && v.From <= now):
		p.takeOver(doc, old, now, resolve)
	case p.Restores && bytes.Equal(At(doc, now).GetContentHash(), v.ContentHash):
		// The very text that is being served is now said to be a draft, or not yet in force.
		End(doc, now)
	}
	doc.Versions = slices.DeleteFunc(doc.Versions, func(other *storev1.Version) bool {
		return other == old || (p.Restores && !other.Started) || (other.Label == v.Label && v.Label != "" && (other.Draft || !v.Draft))
	})
	after := slices.IndexFunc(doc.Versions, func(other *storev1.Version) bool { return other.From > v.From })
	if after < 0 {
		after = len(doc.Versions)
	}
	doc.Versions = slices.Insert(doc.Versions, after, v)
	settled := Settle(doc, now, resolve)
	doc.Versions, doc.Rights = settled.Versions, settled.Rights
	return nil
}

// replaced finds the version that the push replaces outright, leaving no history. A draft replaces only a draft.
func (p Push) replaced(doc *storev1.Document, now int64) *storev1.Version {
	v := p.Version
	for _, old := range slices.Backward(doc.Versions) {
		if old.Label != v.Label || old.Draft != v.Draft {
			continue
		}
		// Versions without a label are told apart by their start, or else by their text.
		restated := !p.Dated && old.Started && old == Latest(doc) && bytes.Equal(old.ContentHash, v.ContentHash) &&
			(old.Cut == nil || *old.Cut > now || v.Repealed)
		if v.Label != "" || v.Draft || (p.Dated && old.From == v.From) || restated {
			return old
		}
	}
	return nil
}

// Replays reports whether the push is a dated event that has been applied before, of a version that has been replaced
// or repealed since. Such a push must not be applied, or that version would come back.
func (p Push) Replays(doc *storev1.Document, now int64) bool {
	v, old := p.Version, p.replaced(doc, now)
	return old != nil && p.Dated && !p.Backfill && !p.Restores && old.Started && old.From == v.From && old.Cut != nil &&
		v.Label != "" && bytes.Equal(old.ContentHash, v.ContentHash) && !v.Repealed
}

func (p Push) carryOver(old *storev1.Version, doc *storev1.Document, now int64) {
	v := p.Version
	ended := old.Cut != nil && *old.Cut <= now
	if !p.Dated && (v.Draft || (old.Started && old == Latest(doc) && (!ended || v.Repealed))) {
		v.From = old.From
	}
	if v.Repealed && old.Repealed {
		v.Cut = old.Cut
	}
	if bytes.Equal(old.ContentHash, v.ContentHash) {
		v.Id = old.Id
		if !p.Stamped {
			v.UpdatedAt = old.UpdatedAt
		}
	}
}

// takeOver ends every started version where the new one starts, even if that is before they did.
func (p Push) takeOver(doc *storev1.Document, old *storev1.Version, now int64, resolve Resolver) {
	v := p.Version
	v.From = min(v.From, now)
	doc.Versions = slices.DeleteFunc(doc.Versions, func(other *storev1.Version) bool { return other == old })
	End(doc, v.From)
	for _, other := range doc.Versions {
		if other.Started {
			// It can no longer be in force after the new start, and must not bound the new version's window.
			other.From = min(other.From, v.From)
			if other.Rights == nil {
				other.Rights = resolve(doc.Rights)
			}
		}
	}
	slices.SortStableFunc(doc.Versions, func(a, b *storev1.Version) int { return cmp.Compare(a.From, b.From) })
	if v.Repealed {
		dropScheduled(doc)
		if v.Cut == nil {
			v.Cut = &now
		}
	}
}

// placeInHistory fits the version in by its date, with the rights that it was pushed with. The document's own rights
// and its current version stay as they are.
func (p Push) placeInHistory(doc *storev1.Document, old *storev1.Version, now int64, resolve Resolver) error {
	v := p.Version
	if !p.Dated || v.Draft || v.From > now {
		return errors.New("a backfill needs an effective_from in the past, and cannot be a draft")
	}
	latest := Latest(doc)
	if latest == nil || !latest.Started || latest == old {
		if old != nil && old.Repealed {
			v.Repealed, v.Cut = true, old.Cut
		}
		p.takeOver(doc, old, now, resolve)
		return nil
	}
	if latest.From <= v.From {
		return fmt.Errorf("a backfill must start before the latest version (%q): leave out backfill to replace it",
			latest.Label)
	}
	for _, other := range doc.Versions {
		if other.Started && other != old && other.From > v.From {
			v.Cut = proto.Int64(other.From)
			break
		}
	}
	v.Started, v.Rights = true, resolve(Overlay(doc.Rights, v.Rights))
	return nil
}

// End cuts every started version at a time, unless it was cut sooner.
func End(doc *storev1.Document, at int64) {
	for _, v := range doc.Versions {
		if v.Started && (v.Cut == nil || *v.Cut > at) {
			v.Cut = proto.Int64(at)
		}
	}
}

// Repeal ends the document now, and drops its scheduled versions.
func Repeal(doc *storev1.Document, now int64, resolve Resolver) {
	if current := At(doc, now); current != nil {
		current.Repealed, current.Cut, current.Rights = true, &now, resolve(doc.Rights)
	}
	dropScheduled(doc)
}

func dropScheduled(doc *storev1.Document) {
	doc.Versions = slices.DeleteFunc(doc.Versions, func(v *storev1.Version) bool { return !v.Started && !v.Draft })
}

// Cancel drops the pending versions that have a label.
func Cancel(doc *storev1.Document, label string) error {
	before := len(doc.Versions)
	doc.Versions = slices.DeleteFunc(doc.Versions, func(v *storev1.Version) bool {
		return !v.Started && v.Label == label
	})
	started := slices.ContainsFunc(doc.Versions, func(v *storev1.Version) bool { return v.Label == label })
	if len(doc.Versions) == before && started && label != "" {
		return fmt.Errorf("version %q has started, so it cannot be cancelled: repeal the document or push another", label)
	}
	return nil
}

// SetRights changes the rights of the document and of its pending versions.
func SetRights(doc *storev1.Document, change *storev1.Rights) {
	doc.Rights = Overlay(doc.Rights, change)
	for _, v := range doc.Versions {
		if !v.Started {
			v.Rights = Amend(v.Rights, change)
		}
	}
}
