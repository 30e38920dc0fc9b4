package acl

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// appendFolded appends what the spellings of a field's name have in common, so that a deny outlasts the retyping of a
// header. It drops letter case, width, accents, invisible characters, and the marks that part words or decorate a
// label. A mark that starts the name or parts two numbers leaves a trace: _id is not id, and 1-11 is not 11-1.
func appendFolded(out []byte, name string) []byte {
	if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf && !everydayHan(r) }) {
		name = cases.Fold().String(norm.NFKD.String(name))
	}
	var last, mark rune
	for _, r := range name {
		switch {
		case r == '_' || r == '-' || r >= utf8.RuneSelf && unicode.Is(unicode.Pd, r):
			mark = '-'
		case r == '*' || r == ':' || unicode.IsSpace(r):
			mark = max(mark, ' ')
		case r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Variation_Selector, accents):
		default:
			if last == 0 && mark == '-' || mark != 0 && unicode.IsDigit(last) && unicode.IsDigit(r) {
				out = append(out, '-')
			}
			last, mark = unicode.ToLower(unicode.ToUpper(r)), 0
			out = utf8.AppendRune(out, last)
		}
	}
	return out
}

var accents = &unicode.RangeTable{R16: []unicode.Range16{{Lo: 0x300, Hi: 0x36F, Stride: 1}}}

// everydayHan characters have one form, so most Chinese headers need no tables.
func everydayHan(r rune) bool { return 0x4E00 <= r && r <= 0x9FFF }
