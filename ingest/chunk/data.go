package chunk

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Data cuts a JSON document into "key: value" lines, one chunk for each record (an element of an array) unless it
// is too long or comes after MaxApart. Fields outside records come before the records beside them. Nulls, empty
// strings and empty containers leave no trace, and an array position shows only in Locator. Invalid JSON gives no chunks.
func Data(document []byte) []Chunk {
	if !json.Valid(document) {
		return nil
	}
	var w walker
	p := parser{rest: string(document)}
	w.visit(p.value(), place{})
	w.share()
	return w.chunks
}

// place says where a value lies.
type place struct {
	pointer  string
	headings []string // the keys above label
	label    string   // the value's own key
	record   bool
}

// inside returns the place that the members of the value at p share.
func (p place) inside() place {
	if p.label != "" {
		p.headings = append(slices.Clip(p.headings), clip(p.label))
	}
	return place{pointer: p.pointer, headings: p.headings}
}

// member returns the place of the member with the given key, or with key "" of a record.
func (p place) member(segment, key string, record bool) place {
	return place{p.pointer + "/" + pointerEscaper.Replace(segment), p.headings, key, record}
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

type walker struct {
	chunks []Chunk
	spare  []piece // room for the lines of one record
	// Past MaxApart, pieces wait here to share chunks. They have the same headings, and each has its pointer.
	waiting  []piece
	pointers []string
	headings []string
}

func (w *walker) visit(v value, at place) {
	if (at.record || !v.records) && v.size < neverFits {
		whole := lines{pieces: w.spare[:0], limit: budget}
		if whole.add(at.label, v) {
			w.spare = whole.pieces
			w.emit(whole, at)
			return
		}
	}
	var own lines
	switch inside := at.inside(); {
	case v.records && v.kind == '[':
		for element := range v.all {
			w.visit(element, inside.member(strconv.Itoa(int(element.position)), "", true))
		}
	case v.kind == '{':
		apart := func(member value) bool { return !at.record && member.kind == '{' || member.records }
		for member := range v.all {
			if !apart(member) {
				own.add(dotted(at.label, member.key), member)
			}
		}
		w.emit(own, at)
		for member := range v.all {
			if apart(member) {
				w.visit(member, inside.member(member.key, member.key, false))
			}
		}
	default:
		own.add(at.label, v)
		w.emit(own, at)
	}
}

func (w *walker) emit(l lines, at place) {
	pieces := pack(l.pieces, budget)
	if len(w.chunks) < MaxApart {
		w.chunks = appendChunks(w.chunks, pieces, at.headings, at.pointer)
		return
	}
	const batch = 1 << 16
	if len(w.waiting) >= batch || !slices.Equal(w.headings, at.headings) {
		w.share()
	}
	for _, p := range pieces {
		p = piece{p.text + "\n", p.cost + cost("\n")}
		w.waiting, w.pointers, w.headings = append(w.waiting, p), append(w.pointers, at.pointer), at.headings
	}
}

// share packs the waiting pieces into chunks, each located by its first.
func (w *walker) share() {
	first := 0
	for _, packed := range pack(slices.Clone(w.waiting), budget) {
		w.chunks = appendChunks(w.chunks, []piece{packed}, w.headings, w.pointers[first])
		for left := len(packed.text); left > 0; first++ {
			left -= len(w.waiting[first].text)
		}
	}
	w.waiting, w.pointers = w.waiting[:0], w.pointers[:0]
}

func dotted(parent, key string) string {
	if parent == "" {
		return key
	}
	return clip(parent) + "." + key
}

// lines flattens values into "key: value" lines, each a piece that fits a chunk.
type lines struct {
	pieces      []piece
	cost, limit int // a limit of 0 is none
}

// add appends the lines of v. It gives up and returns false once they pass the limit.
func (l *lines) add(label string, v value) bool {
	if v.kind == 0 {
		return l.line(label, v.text)
	}
	var list strings.Builder
	for member := range v.all {
		switch {
		case v.kind == '{':
			if !l.add(dotted(label, member.key), member) {
				return false
			}
		case member.kind == 0:
			if list.Len() > 0 {
				list.WriteString(", ")
			}
			list.WriteString(member.text)
		case !l.add(clip(label), member):
			return false
		}
	}
	return l.line(label, list.String())
}

func (l *lines) line(label, content string) bool {
	if content == "" {
		return true
	}
	colon := ""
	if label != "" {
		colon = ": "
	}
	text := label + colon + content + "\n"
	c := cost(text)
	if l.cost += c; l.limit > 0 && l.cost > l.limit {
		return false
	}
	if c <= budget {
		l.pieces = append(l.pieces, piece{text, c})
	} else {
		l.pieces = append(l.pieces, fitUnder(label+colon, text[len(label+colon):], budget, prose)...)
	}
	return true
}
