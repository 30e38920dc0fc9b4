package extract

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/ambit-rag/ambit/internal/office"
)

// readPPTX gives a section for each slide that is not hidden, with its speaker notes.
func readPPTX(ctx context.Context, data []byte) (Document, error) {
	p, err := office.Open(ctx, data)
	if err != nil {
		return Document{}, err
	}
	root, err := p.Root(p.Main, "presentation")
	if err != nil {
		return Document{}, err
	}
	links, err := p.Links(p.Main)
	if err != nil {
		return Document{}, err
	}
	var doc Document
	account := newMarkdown()
	for i, id := range root.Child("sldIdLst").Children() {
		out := account.nested()
		title, err := readSlide(out, p, links.ByID(id.Attr("id")))
		if err != nil {
			return Document{}, fmt.Errorf("slide %d: %w", i+1, err)
		}
		if i == 0 {
			doc.Title = title
		}
		doc.Sections = append(doc.Sections, Section{"slide " + strconv.Itoa(i+1), out.String()})
	}
	return doc, nil
}

// readSlide returns the slide's title if it is the title of the whole presentation.
func readSlide(out *markdown, p *office.Package, part string) (title string, err error) {
	slide, err := p.Root(part, "sld")
	if slide == nil || err != nil {
		return "", cmp.Or(err, ErrDamaged)
	}
	if slide.Attr("show") == "0" || slide.Attr("show") == "false" {
		return "", nil
	}
	d, err := newDrawings(p, part)
	if err != nil {
		return "", err
	}
	body := out.nested()
	for _, shape := range shown(nil, slide) {
		switch role := placeholder(shape); {
		case role == "sldNum", role == "dt":
		case shape.Name == "tbl":
			slideTable(body, shape)
		case shape.Name != "sp":
			d.linked(body, shape)
		case role == "ctrTitle":
			title = shapeText(shape)
			out.heading(1, title)
		case role == "title":
			out.heading(1, shapeText(shape))
		default:
			body.paragraph(shapeText(shape))
		}
	}
	err = p.Each(d.links.First("notesSlide"), func(shape *office.Node) error {
		if text := shapeText(shape); placeholder(shape) == "body" && text != "" {
			body.paragraph("Notes: " + text)
		}
		return nil
	}, "sp")
	out.blocks = append(out.blocks, body.blocks...)
	return title, cmp.Or(err, d.failure, out.err())
}

// shown appends the shapes, tables and drawings beneath parent that are not hidden, nor in a group that is.
func shown(shapes []*office.Node, parent *office.Node) []*office.Node {
	for n := range parent.All("sp", "tbl", "chart", "relIds", "grpSp", "graphicFrame", "Fallback") {
		hidden := cmp.Or(n.Child("nvSpPr"), n.Child("nvGrpSpPr"), n.Child("nvGraphicFramePr")).Child("cNvPr").Attr("hidden")
		switch {
		case n.Name == "Fallback", hidden == "1", hidden == "true":
		case n.Name == "grpSp", n.Name == "graphicFrame":
			shapes = shown(shapes, n)
		default:
			shapes = append(shapes, n)
		}
	}
	return shapes
}

func placeholder(shape *office.Node) string { return shape.Child("nvSpPr", "nvPr", "ph").Attr("type") }

func shapeText(shape *office.Node) string {
	var lines []string
	for p := range shape.All("p") {
		lines = append(lines, drawnText(p))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func slideTable(out *markdown, table *office.Node) {
	var rows [][]cell
	var above []cell
	for tr := range table.All("tr") {
		var row []cell
		for tc := range tr.All("tc") {
			content := out.nested()
			if tc.Attr("vMerge") != "" && len(row) < len(above) {
				content.blocks = above[len(row)]
			} else {
				content.paragraph(shapeText(tc))
			}
			if tc.Attr("hMerge") == "" {
				row = out.place(row, content.blocks, 1)
			} else {
				row = append(row, nil)
			}
		}
		rows, above = append(rows, row), row
	}
	out.table(rows)
}
