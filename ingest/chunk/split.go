package chunk

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A piece is text with its trailing space, so that joining pieces restores what was split.
type piece struct {
	text string
	cost int
}

// A splitter cuts text at one kind of boundary, dropping nothing.
type splitter func(string) iter.Seq[string]

// Boundaries to try, strongest first. In prose a line end is weak, because it may only wrap a sentence.
var (
	prose = []splitter{items, sentences, strings.Lines, clauses, words}
	lined = []splitter{strings.Lines, sentences, clauses, words}
)

// fit cuts text into pieces that cost at most room.
func fit(text string, room int, by []splitter) []piece {
	if c := cost(text); c <= room {
		return []piece{{text, c}}
	}
	if len(by) == 0 {
		return chop(text, room)
	}
	var pieces []piece
	for part := range by[0](text) {
		pieces = gather(pieces, fit(part, room, by[1:]), room)
	}
	return pack(pieces, room)
}

// gather appends pieces that will be packed. It packs early when there are very many, to bound their memory.
func gather(pieces, more []piece, room int) []piece {
	const many = 1 << 18
	if len(pieces) >= many && len(pieces)+len(more) > cap(pieces) {
		pieces = pack(pieces, room)
		pieces = slices.Grow(pieces, len(pieces))
	}
	return append(pieces, more...)
}

// chop cuts text that has no boundary at all.
func chop(text string, room int) []piece {
	const step = 16 // bytes
	var pieces []piece
	start, total := 0, 0
	for last, at := 0, 0; at < len(text); {
		end := at
		for end < len(text) && end < at+step {
			_, size := utf8.DecodeRuneInString(text[end:])
			end += size
		}
		// A step may start a piece, or go on with a long word, whose later letters cost more.
		c := max(cost(text[at:end])+4*token, cost(text[last:end])-cost(text[last:at]))
		if total+c > room && at > start {
			pieces = append(pieces, piece{text[start:at], total})
			start, total = at, 0
		}
		last, at, total = at, end, total+c
	}
	return append(pieces, piece{text[start:], total})
}

// pack joins neighbours until no two fit in room together. Filling from the left would let one edit shift every
// later cut, so the joints are tried in an order drawn from the text beside each: whether a joint closes then
// depends only on the few joints near it.
func pack(pieces []piece, room int) []piece {
	if len(pieces) < 2 {
		return pieces
	}
	total := 0
	for _, p := range pieces {
		total += p.cost
	}
	if total <= room {
		return append(pieces[:0], piece{concat(pieces), total})
	}
	const ranks = 256
	var first [ranks]int32             // the first joint of each rank; joint i lies before piece i, so 0 is none
	next := make([]int32, len(pieces)) // the following joint of the same rank
	far := make([]int32, len(pieces))  // for a piece at either end of a group, the group's other end
	for i := len(pieces) - 1; i > 0; i-- {
		rank := jointHash(pieces[i-1].text, pieces[i].text) % ranks
		next[i], first[rank], far[i] = first[rank], int32(i), int32(i)
	}
	for _, joint := range first {
		for ; joint != 0; joint = next[joint] {
			lo, hi := far[joint-1], far[joint]
			if sum := pieces[lo].cost + pieces[joint].cost; sum <= room {
				pieces[lo].cost, far[lo], far[hi] = sum, hi, lo
			}
		}
	}
	packed := pieces[:0]
	for lo := 0; lo < len(pieces); lo = int(far[lo]) + 1 {
		group := pieces[lo]
		if hi := int(far[lo]); hi > lo {
			group.text = concat(pieces[lo : hi+1])
		}
		packed = append(packed, group)
	}
	return packed
}

func concat(pieces []piece) string {
	size := 0
	for _, p := range pieces {
		size += len(p.text)
	}
	var b strings.Builder
	b.Grow(size)
	for _, p := range pieces {
		b.WriteString(p.text)
	}
	return b.String()
}

// jointHash is FNV-1a of the bytes on both sides of a joint.
func jointHash(before, after string) uint32 {
	const reach = 64
	h := uint32(2166136261)
	for _, s := range [2]string{before[max(0, len(before)-reach):], after[:min(reach, len(after))]} {
		for i := range len(s) {
			h = (h ^ uint32(s[i])) * 16777619
		}
	}
	return h >> 16
}

// fitUnder cuts text like fit and starts every piece with header. A header that would crowd out the text appears
// only once.
func fitUnder(header, text string, room int, by []splitter) []piece {
	spent := cost(header)
	if spent > room*2/3 {
		return fit(header+text, room, by)
	}
	pieces := fit(text, room-spent, by)
	for i, p := range pieces {
		pieces[i] = piece{header + p.text, spent + p.cost}
	}
	return pieces
}

// cutAfter makes a splitter that cuts after each rune r for which ends holds, past any closing marks and space.
func cutAfter(ends func(before string, r rune, after string) bool) splitter {
	return func(text string) iter.Seq[string] {
		return func(yield func(string) bool) {
			start := 0
			for at := 0; at < len(text); {
				r, size := utf8.DecodeRuneInString(text[at:])
				before, after := text[start:at], text[at+size:]
				at += size
				if !ends(before, r, after) {
					continue
				}
				if r != '\n' {
					at = len(text) - len(strings.TrimLeftFunc(strings.TrimLeft(after, closers), unicode.IsSpace))
				}
				if !yield(text[start:at]) {
					return
				}
				start = at
			}
			if start < len(text) {
				yield(text[start:])
			}
		}
	}
}

const closers = `"')]”’）」』》】`

var (
	items = cutAfter(func(_ string, r rune, after string) bool {
		return r == '\n' && listMarker(strings.TrimLeft(after, " \t")) > 0
	})
	sentences = cutAfter(func(before string, r rune, after string) bool {
		switch r {
		case '。', '！', '？':
			return true
		case '.', '!', '?':
			return startsWithSpace(strings.TrimLeft(after, closers)) && (r != '.' || !abbreviated(before))
		}
		return false
	})
	clauses = cutAfter(func(_ string, r rune, after string) bool {
		return strings.ContainsRune("，；：、", r) || strings.ContainsRune(",;:|", r) && startsWithSpace(after)
	})
	words = cutAfter(func(_ string, r rune, _ string) bool { return unicode.IsSpace(r) })
)

func startsWithSpace(s string) bool {
	r, _ := utf8.DecodeRuneInString(s)
	return unicode.IsSpace(r)
}

// abbreviated reports whether a full stop after s more likely ends an abbreviation or a number in a list.
func abbreviated(s string) bool {
	s = s[max(0, len(s)-8):]
	word := s[strings.LastIndexAny(s, " \n(.")+1:]
	switch strings.ToLower(word) {
	case "mr", "mrs", "ms", "dr", "prof", "st", "no", "vs", "al", "fig", "inc", "ltd", "co", "art", "sec", "approx":
		return true
	}
	return len(word) == 1
}
