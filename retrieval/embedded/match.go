package embedded

import (
	"slices"

	"github.com/ambit-rag/ambit/acl/filter"
	"github.com/ambit-rag/ambit/internal/simd"
)

// matcher evaluates filters over a label table, whose lock is held.
type matcher struct {
	*labelTable
	spare []bitmap
	slots []uint32
	found []*slotSet
}

// borrow returns an empty set of slots, for giveBack.
func (m *matcher) borrow() (b bitmap) {
	if n := len(m.spare); n > 0 {
		b, m.spare = m.spare[n-1], m.spare[:n-1]
	}
	return zeroed(b, len(m.stored))
}

func (m *matcher) giveBack(b bitmap) { m.spare = append(m.spare, b) }

// sets returns the sets whose union is an In or a Has. They are valid until the next call.
func (m *matcher) sets(e *filter.Expr) []*slotSet {
	m.found = m.found[:0]
	if e.Op == filter.OpHas {
		return append(m.found, &m.byField[e.Field])
	}
	byValue := m.byValue[e.Field]
	for i := 0; i < len(e.Values) && len(byValue) > 0; i++ {
		if set := byValue[e.Values[i]]; set != nil {
			m.found = append(m.found, set)
			simd.PrefetchOne(set)
		}
	}
	for _, set := range m.found {
		simd.Prefetch(set.list)
	}
	return m.found
}

// keep removes from dst the slots that e does not match.
func (m *matcher) keep(dst bitmap, e *filter.Expr) {
	switch e.Op {
	case filter.OpEverything:
	case filter.OpAnd:
		// Times are checked slot by slot, so they go last.
		for _, timed := range []bool{false, true} {
			for i := range e.Args {
				if (e.Args[i].Op == filter.OpInForce) == timed {
					m.keep(dst, &e.Args[i])
				}
			}
		}
	case filter.OpNot:
		m.drop(dst, &e.Args[0])
	case filter.OpInForce:
		m.keepInForce(dst, e.At)
	case filter.OpIn, filter.OpHas, filter.OpOr:
		if m.allowsAll(e) {
			return
		}
		found := m.borrow()
		m.collect(found, dst, e)
		for i, word := range found[:len(dst)] {
			dst[i] &= word
		}
		m.giveBack(found)
	default:
		clear(dst)
	}
}

func (m *matcher) keepInForce(dst bitmap, at int64) {
	unsure := m.borrow()
	defer m.giveBack(unsure)
	copy(unsure, dst)
	if m.steadyFrom <= at && at < filter.Forever {
		unsure.subtract(m.steady)
	}
	m.slots = unsure.appendTo(m.slots[:0])
	simd.PrefetchAt(m.periods, m.slots)
	for _, slot := range m.slots {
		p := m.periods[slot]
		dst[slot/64] &^= uint64(oneIf(at < p.from)|oneIf(p.until <= at)) << (slot % 64)
	}
}

// allowsAll recognises "has no such label, or has one of these", for a field that no part has.
func (m *matcher) allowsAll(e *filter.Expr) bool {
	return slices.ContainsFunc(e.Args, func(arg filter.Expr) bool {
		return arg.Op == filter.OpNot && arg.Args[0].Op == filter.OpHas && m.byField[arg.Args[0].Field].size == 0
	})
}

// drop removes from dst the slots that e matches.
func (m *matcher) drop(dst bitmap, e *filter.Expr) {
	if e.Op == filter.OpIn || e.Op == filter.OpHas {
		for _, set := range m.sets(e) {
			set.removeFrom(dst)
		}
		return
	}
	found := m.borrow()
	m.collect(found, dst, e)
	dst.subtract(found)
	m.giveBack(found)
}

// collect adds to dst the slots among wanted that e matches, and perhaps some that are not wanted.
func (m *matcher) collect(dst, wanted bitmap, e *filter.Expr) {
	switch {
	case e.Op == filter.OpIn, e.Op == filter.OpHas:
		for _, set := range m.sets(e) {
			set.addTo(dst)
		}
	case e.Op == filter.OpOr:
		for i := range e.Args {
			m.collect(dst, wanted, &e.Args[i])
		}
	case e.Op == filter.OpAnd && m.collectFew(dst, wanted, e):
	default:
		found := m.borrow()
		copy(found, wanted)
		m.keep(found, e)
		dst.add(found)
		m.giveBack(found)
	}
}

// collectFew is collect for an And with a condition that so few slots meet that it is quicker to try each of them.
// Most of an agent's path rules are like that.
func (m *matcher) collectFew(dst, wanted bitmap, e *filter.Expr) bool {
	for i := range e.Args {
		arg := &e.Args[i]
		if arg.Op != filter.OpIn || !m.few(arg) {
			continue
		}
		for _, set := range m.sets(arg) {
			for _, slot := range set.list {
				if wanted.has(slot) && e.Match(m.described[slot].labels) {
					dst.set(slot)
				}
			}
		}
		return true
	}
	return false
}

func (m *matcher) few(e *filter.Expr) bool {
	room := 1 + len(m.stored)/64
	for _, set := range m.sets(e) {
		if room -= set.size; room < 0 || set.bits != nil {
			return false
		}
	}
	return true
}
