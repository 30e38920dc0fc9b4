package gate

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/internal/state"
)

// Value is a place in a structured document. It gives out only the caller's view.
type Value struct {
	Path   string
	doc    *Document
	cursor acl.Cursor
	span
}

// span is where a value lies in a document's JSON.
type span struct{ start, end int }

// members says where the values of an object or array lie.
type members struct {
	spans []span
	byKey map[string]int // for an object, by the key in NFC
}

// Root returns the whole of a loaded document's data. That of a text is empty.
func (d *Document) Root() Value {
	return Value{Path: d.Doc.Path, doc: d, cursor: d.cursor, span: span{0, len(d.content.GetData())}}
}

// Find returns the value at a clean path at or beneath the document's, and whether the caller sees one there.
func (d *Document) Find(path string) (Value, bool) {
	v, stored := d.find(path)
	return v, stored && v.shows()
}

func (d *Document) find(path string) (Value, bool) {
	v, found := d.Root(), d.Version.Structured
	for _, segment := range acl.Segments(path[len(d.Doc.Path):]) {
		if found {
			v, found = v.field(acl.Key(segment))
		}
	}
	return v, found
}

func (v Value) stored() []byte { return v.doc.content.GetData()[v.start:v.end] }

func (v Value) shows() bool { return v.cursor.Allowed() || v.JSON() != "" }

// field steps to a stored member, whether or not it is hidden. An index has one spelling, so that it cannot slip past
// a rule.
func (v Value) field(key string) (Value, bool) {
	m := v.members()
	i, found := m.byKey[key]
	if m.byKey == nil {
		i, _ = strconv.Atoi(key)
		found = i >= 0 && i < len(m.spans) && strconv.Itoa(i) == key
	}
	if !found {
		return v, false
	}
	return Value{Path: acl.Join(v.Path, key), doc: v.doc, cursor: v.cursor.Field(key), span: m.spans[i]}, true
}

func (v Value) members() members {
	return shelved(v.doc.gate, v.doc.Part, "members "+strconv.Itoa(v.start), func() (m members, size int) {
		value := gjson.Parse(asString(v.stored()))
		if value.Type != gjson.JSON {
			return m, 0
		}
		if value.IsObject() {
			m.byKey = map[string]int{}
		}
		value.ForEach(func(key, member gjson.Result) bool {
			if m.byKey != nil {
				m.byKey[strings.Clone(norm.NFC.String(key.Str))] = len(m.spans)
				size += 32 + len(key.Str)
			}
			start := v.start + member.Index
			m.spans = append(m.spans, span{start, start + len(member.Raw)})
			return true
		})
		if len(value.Raw) < large {
			return m, 0
		}
		return m, max(large, size+16*len(m.spans))
	})
}

// JSON returns the caller's view of the value, in which what is hidden leaves no trace, or "" if that is all of it.
func (v Value) JSON() string {
	if v.cursor.Whole() {
		return asString(v.stored())
	}
	return shelved(v.doc.gate, v.doc.Part, v.viewed("view "), func() (string, int) {
		view := v.cursor.View(v.stored(), false)
		return asString(view), cap(view)
	})
}

// Positions returns the stored position of each item in the view of an array, or nil if each is its place in the view.
func (v Value) Positions() []int32 {
	if v.cursor.Whole() || v.stored()[0] != '[' {
		return nil
	}
	return shelved(v.doc.gate, v.doc.Part, v.viewed("positions "), func() (positions []int32, size int) {
		for i, item := range v.members().spans {
			if v.cursor.Field(strconv.Itoa(i)).Shows(v.doc.content.Data[item.start:item.end]) {
				positions = append(positions, int32(i))
			}
		}
		if n := len(positions); n == 0 || int(positions[n-1]) == n-1 {
			positions = nil
		}
		return positions, max(min(large, len(v.stored())), 4*cap(positions))
	})
}

// viewed names on the shelf what is made of the value under the caller's rules.
func (v Value) viewed(what string) string {
	return fmt.Sprint(what, v.doc.gate.Principal.Agent.Read.ID(), v.start, v.Path)
}

// asString spares a copy of bytes that never change.
func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Probe tells whether a structured version stores a value at a path, and whether the agent's rules show any of it. It
// gives out no content, so the part need not have passed.
func (g *Gate) Probe(ctx context.Context, part *state.Part, path string) (stored, shown bool, err error) {
	d := g.document([]*state.Part{part})
	if err := d.load(ctx); err != nil || d.content == nil {
		return false, false, err
	}
	v, stored := d.find(path)
	return stored, stored && v.shows(), nil
}
