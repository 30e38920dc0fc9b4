package chunk

import (
	"encoding/json"
	"slices"
	"strings"
)

// value is a JSON value that holds some text. Its tree is built in one pass, so that depth costs no rereading. Only
// a large container leaves its small members to be read again, so that a table is never in memory cell by cell.
type value struct {
	key      string
	text     string  // of a scalar, in which numbers keep their spelling; of a container, all the source from it on
	members  []value // without the empty ones or, in a large container, any but large containers
	position int32   // in its array
	size     int32   // bytes of text beneath it
	kind     byte    // '{', '[', or 0 for a scalar
	records  bool    // it is, or holds through objects, an array of containers
	after    int32   // bytes of source after a container
}

// neverFits is a number of bytes past which text is not worth costing as one chunk.
const neverFits = 16 << 10

func (v value) large() bool { return v.kind != 0 && v.size >= neverFits }

// all yields the members of a container that are not empty.
func (v value) all(yield func(value) bool) {
	if v.large() {
		p := parser{rest: v.text, known: v.members}
		p.members(yield)
		return
	}
	for _, member := range v.members {
		if !yield(member) {
			return
		}
	}
}

// parser reads JSON that is known to be valid.
type parser struct {
	rest    string
	pending []value // members of the open containers
	known   []value // the large containers ahead, which have been read before
}

// next passes punctuation that validity makes redundant, and returns the byte after it.
func (p *parser) next() byte {
	for p.rest[0] <= ' ' || p.rest[0] == ',' || p.rest[0] == ':' {
		p.rest = p.rest[1:]
	}
	return p.rest[0]
}

func (p *parser) value() (v value) {
	switch first := p.next(); first {
	case '"':
		v.text = strings.TrimSpace(p.string())
	case '{', '[':
		return p.container()
	default:
		end := 1
		for end < len(p.rest) && p.rest[end] > ' ' && p.rest[end] != ',' && p.rest[end] != ']' && p.rest[end] != '}' {
			end++
		}
		if v.text, p.rest = p.rest[:end], p.rest[end:]; first == 'n' {
			v.text = ""
		}
	}
	v.size = int32(len(v.text))
	return v
}

func (p *parser) container() (v value) {
	if len(p.known) > 0 && len(p.known[0].text) == len(p.rest) {
		v, p.known = p.known[0], p.known[1:]
		p.rest = p.rest[len(p.rest)-int(v.after):]
		return v
	}
	v.kind, v.text = p.rest[0], p.rest
	from := len(p.pending)
	for member := range p.members {
		if !v.large() || member.large() {
			p.pending = append(p.pending, member)
		}
		v.size += member.size
		v.records = v.records || member.records || v.kind == '[' && member.kind != 0
	}
	if v.members = slices.Clone(p.pending[from:]); v.large() {
		v.members = slices.DeleteFunc(v.members, func(member value) bool { return !member.large() })
	}
	p.pending, v.after = p.pending[:from], int32(len(p.rest))
	return v
}

// members reads the container that comes next, and yields those of its members that are not empty.
func (p *parser) members(yield func(value) bool) {
	object := p.rest[0] == '{'
	p.rest = p.rest[1:]
	for position := int32(0); p.next() != '}' && p.rest[0] != ']'; position++ {
		var key string
		if object {
			key = p.string()
		}
		member := p.value()
		if member.key, member.position = key, position; member.size > 0 && !yield(member) {
			return
		}
	}
	p.rest = p.rest[1:]
}

func (p *parser) string() string {
	end, escaped := 1, false
	for ; p.rest[end] != '"'; end++ {
		if p.rest[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	quoted := p.rest[:end+1]
	if p.rest = p.rest[end+1:]; !escaped {
		return quoted[1:end]
	}
	var text string
	_ = json.Unmarshal([]byte(quoted), &text) // it is valid
	return text
}
