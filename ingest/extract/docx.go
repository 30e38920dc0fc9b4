package extract

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/ambit-rag/ambit/internal/office"
)

// word reads a document as it stands with every tracked change accepted, without comments or hidden text.
type word struct {
	*drawings
	styles    wordStyles
	numbering wordNumbering
	notes     map[string][]string // by element name and id, until they are cited
	title     string
	// hiding is set within a paragraph whose style hides its text.
	hiding bool
}

func readDOCX(ctx context.Context, data []byte) (Document, error) {
	p, err := office.Open(ctx, data)
	if err != nil {
		return Document{}, err
	}
	if strings.HasPrefix(p.Main, "xl/") || strings.HasPrefix(p.Main, "ppt/") {
		return Document{}, ErrDamaged
	}
	w := word{notes: map[string][]string{}}
	if w.drawings, err = newDrawings(p, p.Main); err != nil {
		return Document{}, err
	}
	if w.styles, err = readStyles(p, w.links.First("styles")); err != nil {
		return Document{}, err
	}
	if w.numbering, err = readNumbering(p, w.links.First("numbering")); err != nil {
		return Document{}, err
	}
	body := newMarkdown()
	for _, kind := range []string{"footnote", "endnote"} {
		err := p.Each(w.links.First(kind+"s"), func(n *office.Node) error {
			note := body.nested()
			if w.blocks(note, n); note.blocks != nil {
				w.notes[kind+"Reference"+n.Attr("id")] = note.blocks
			}
			return body.err()
		}, kind)
		if err != nil {
			return Document{}, err
		}
	}
	if err := w.part(body, p.Main); err != nil {
		return Document{}, err
	}
	margins, seen := body.nested(), map[string]bool{}
	for _, part := range slices.Concat(w.links.All("header"), w.links.All("footer")) {
		if err := w.part(margins, part); err != nil {
			return Document{}, err
		}
	}
	margins.blocks = slices.DeleteFunc(margins.blocks, func(block string) bool {
		repeated := seen[block]
		seen[block] = true
		return repeated || strings.Trim(block, "0123456789/-—– 第共页PageOof") == "" // a page number
	})
	return Document{Title: w.title, Sections: []Section{{"", body.String()}, {"header and footer", margins.String()}}}, nil
}

func (w *word) part(out *markdown, name string) error {
	return w.Each(name, func(n *office.Node) error {
		if w.block(out, n); w.failure != nil {
			return w.failure
		}
		return out.err()
	}, wordBlocks...)
}

// wordBlocks are paragraphs, tables, and the wrappers whose content does not count.
var wordBlocks = []string{"p", "tbl", "del", "moveFrom", "Fallback"}

func (w *word) blocks(out *markdown, parent *office.Node) {
	for n := range parent.All(wordBlocks...) {
		w.block(out, n)
	}
}

func (w *word) block(out *markdown, n *office.Node) {
	switch n.Name {
	case "p":
		w.paragraph(out, n)
	case "tbl":
		w.table(out, n)
	}
}

func (w *word) paragraph(out *markdown, p *office.Node) {
	var b strings.Builder
	beside := out.nested()
	outer := w.hiding
	w.hiding = w.styles.hides(nil, p.Child("pPr", "pStyle").Attr("val"), false)
	w.inline(&b, beside, p)
	w.hiding = outer
	style := w.styles.resolve(p.Child("pPr"))
	if text := strings.TrimSpace(b.String()); text != "" && !style.contents {
		text = w.numbering.next(style.list, style.level) + text
		if style.title && w.title == "" {
			w.title = text
		}
		if style.outline > 0 {
			out.heading(style.outline, text)
		} else {
			out.paragraph(text)
		}
	}
	out.blocks = append(out.blocks, beside.blocks...)
}

// inline writes the text of a paragraph to b, and its notes, text boxes and charts to beside.
func (w *word) inline(b *strings.Builder, beside *markdown, parent *office.Node) {
	for _, n := range parent.Children() {
		switch n.Name {
		case "del", "moveFrom", "Fallback", "pPr", "rPr", "rt":
		case "t":
			b.WriteString(n.Text())
		case "tab", "ptab":
			b.WriteByte(' ')
		case "br", "cr":
			b.WriteByte('\n')
		case "sym":
			if code, _ := strconv.ParseUint(n.Attr("char"), 16, 16); symbols[rune(code)|0xF000] != 0 {
				b.WriteRune(symbols[rune(code)|0xF000])
			}
		case "noBreakHyphen":
			b.WriteByte('-')
		case "footnoteReference", "endnoteReference":
			id := n.Name + n.Attr("id")
			if note := w.notes[id]; note != nil {
				beside.add("Note: " + strings.Join(note, "\n"))
				delete(w.notes, id)
			}
		case "txbxContent":
			w.blocks(beside, n)
		case "chart", "relIds":
			w.linked(beside, n)
		case "r":
			w.run(b, beside, n)
		default:
			w.inline(b, beside, n)
		}
	}
}

// run marks text that is struck through, which would otherwise read as if it still held.
func (w *word) run(b *strings.Builder, beside *markdown, r *office.Node) {
	switch format := r.Child("rPr"); {
	case w.styles.hides(format, format.Child("rStyle").Attr("val"), w.hiding):
	case (switchedOn(format.Child("strike")) || switchedOn(format.Child("dstrike"))) && r.Child("t") != nil:
		b.WriteString("~~")
		w.inline(b, beside, r)
		b.WriteString("~~")
	default:
		w.inline(b, beside, r)
	}
}

func switchedOn(n *office.Node) bool {
	return n != nil && !slices.Contains([]string{"0", "false", "off"}, n.Attr("val"))
}

func (w *word) table(out *markdown, table *office.Node) {
	var rows [][]cell
	var above []cell
	for tr := range table.All("tr") {
		if tr.Child("trPr", "del") != nil {
			continue
		}
		var row []cell
		if skipped := tr.Child("trPr", "gridBefore").Int("val"); skipped > 0 {
			row = out.place(row, nil, skipped)
		}
		for tc := range tr.All("tc") {
			content := out.nested()
			w.blocks(content, tc)
			merge := tc.Child("tcPr", "vMerge")
			if merge != nil && merge.Attr("val") != "restart" && content.blocks == nil && len(row) < len(above) {
				content.blocks = above[len(row)]
			}
			row = out.place(row, content.blocks, tc.Child("tcPr", "gridSpan").Int("val"))
		}
		rows, above = append(rows, row), row
	}
	out.table(rows)
}
