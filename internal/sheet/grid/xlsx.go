package grid

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/ambit-rag/ambit/internal/filelimit"
	"github.com/ambit-rag/ambit/internal/office"
)

// workbook streams the XML itself because excelize cannot bound its memory once merged cells are wanted, ends a
// damaged sheet silently, and spells dates as each cell's format does, which may not say which number is the month.
type workbook struct {
	*office.Package
	shared  []string
	formats []numberFormat // by style
	in1904  bool
	spent   budget
}

// XLSX reads the sheets of a workbook that are not hidden. A formula gives the result that was saved with it, dates
// are spelt 2026-08-01 09:30:00, and a cell that is merged down repeats in each of its rows.
func XLSX(ctx context.Context, data []byte) ([]Grid, error) {
	p, err := office.Open(ctx, data)
	if err != nil {
		return nil, err
	}
	root, err := p.Root(p.Main, "workbook")
	if err != nil {
		return nil, err
	}
	links, err := p.Links(p.Main)
	if err != nil {
		return nil, err
	}
	var names, parts []string
	for sheet := range root.All("sheet") {
		if state := sheet.Attr("state"); state != "hidden" && state != "veryHidden" {
			names, parts = append(names, sheet.Attr("name")), append(parts, links.ByID(sheet.Attr("id")))
		}
	}
	if err := survey(p, parts); err != nil {
		return nil, err
	}
	w := workbook{Package: p}
	w.in1904, _ = strconv.ParseBool(root.Child("workbookPr").Attr("date1904"))
	if w.formats, err = readFormats(p, links.First("styles")); err != nil {
		return nil, err
	}
	err = p.Each(links.First("sharedStrings"), func(n *office.Node) error {
		if w.shared = append(w.shared, richText(n)); len(w.shared) > filelimit.Cells {
			return filelimit.ErrCells
		}
		return nil
	}, "si")
	if err != nil {
		return nil, err
	}
	var grids []Grid
	for i, name := range names {
		rows, err := w.rows(parts[i])
		if err != nil {
			return nil, fmt.Errorf("sheet %q: %w", name, err)
		}
		grids = append(grids, Grid{name, rows})
	}
	return grids, nil
}

// survey refuses sheets that are plainly too large, in a small part of the time that parsing them would take. It counts
// the tags that end values. The range that a sheet declares would not do, as it takes in cells that have only a format.
func survey(p *office.Package, sheets []string) error {
	n, err := p.Survey(sheets, "</v></c>", "</is></c>", "<v></v></c>", "</v></c></row>", "</is></c></row>", "<v></v></c></row>")
	switch {
	case err != nil:
		return err
	case n[0]+n[1]-n[2] > filelimit.Cells:
		return filelimit.ErrCells
	case n[3]+n[4]-n[5] > filelimit.Records:
		return filelimit.ErrRecords
	}
	return nil
}

func (w *workbook) rows(part string) ([]Row, error) {
	if part == "" {
		return nil, filelimit.ErrDamaged
	}
	var rows []Row
	number := 0
	err := w.Each(part, func(n *office.Node) (err error) {
		if n.Name == "mergeCell" {
			return w.merge(rows, n.Attr("ref"))
		}
		number = max(number+1, n.Int("r"))
		row := Row{Number: number}
		column := -1
		for c := range n.All("c") {
			column++
			if x, _, err := excelize.CellNameToCoordinates(c.Attr("r")); err == nil {
				column = x - 1
			}
			text, err := w.value(c)
			if err == nil {
				err = w.set(&row, column, text)
			}
			if err != nil {
				return err
			}
		}
		if row.Cells == nil {
			return nil
		}
		if row.Gap = number - 1; len(rows) > 0 {
			row.Gap -= rows[len(rows)-1].Number
		}
		rows = append(rows, row)
		return w.spent.spendRow()
	}, "row", "mergeCell")
	return rows, err
}

func (w *workbook) set(row *Row, column int, text string) error {
	if text == "" {
		return nil
	}
	missing := max(0, column+1-len(row.Cells))
	if err := w.spent.spend(missing, len(text)); err != nil {
		return err
	}
	row.Cells = append(row.Cells, make([]string, missing)...)
	row.Cells[column] = text
	return nil
}

// merge repeats a merged cell down its rows. It never repeats it across: a value stays in its own column.
func (w *workbook) merge(rows []Row, area string) error {
	from, to, _ := strings.Cut(area, ":")
	left, top, _ := excelize.CellNameToCoordinates(from)
	right, bottom, _ := excelize.CellNameToCoordinates(to)
	i, found := slices.BinarySearchFunc(rows, top, func(r Row, number int) int { return r.Number - number })
	if !found || left < 1 {
		return nil
	}
	for text := rows[i].Cell(left - 1); text != "" && i < len(rows) && rows[i].Number <= bottom; i++ {
		if err := w.set(&rows[i], left-1, text); err != nil {
			return err
		}
		if right > left {
			// In cells: the map, and the names that each column under it gets if the row is a header.
			if err := w.spent.spend(10+(right-left)/8, 0); err != nil {
				return err
			}
			if rows[i].Spans == nil {
				rows[i].Spans = map[int]int{}
			}
			rows[i].Spans[left-1] = right - left + 1
		}
	}
	return nil
}

func (w *workbook) value(c *office.Node) (string, error) {
	v := tidy(c.Child("v").Text())
	switch kind := c.Attr("t"); {
	case kind == "inlineStr":
		return richText(c.Child("is")), nil
	case v == "" && c.Child("f") != nil && (kind != "str" || c.Child("v") == nil):
		return Uncalculated, nil
	case v == "":
	case kind == "s":
		i, err := strconv.Atoi(v)
		if err != nil || i < 0 || i >= len(w.shared) {
			return "", filelimit.ErrDamaged
		}
		return w.shared[i], nil
	case kind == "b":
		return strings.ToUpper(strconv.FormatBool(v == "1" || v == "true")), nil
	case kind == "d":
		return strings.TrimSuffix(strings.Replace(strings.TrimSuffix(v, "Z"), "T", " ", 1), " 00:00:00"), nil
	case kind == "" || kind == "n":
		var format numberFormat
		if style := c.Int("s"); style >= 0 && style < len(w.formats) {
			format = w.formats[style]
		}
		return format.spell(v, w.in1904), nil
	}
	return v, nil
}

// Uncalculated stands for a formula that a program wrote without its result.
const Uncalculated = "#UNCALCULATED"

// Escaped matches text that a workbook reads as the code of a character.
var Escaped = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// richText joins the runs of a string, without the phonetic guides beside them.
func richText(n *office.Node) string {
	var b strings.Builder
	for t := range n.All("t", "rPh") {
		if t.Name == "t" {
			b.WriteString(t.Text())
		}
	}
	text := b.String()
	if strings.Contains(text, "_x") {
		text = Escaped.ReplaceAllStringFunc(text, func(code string) string {
			r, _ := strconv.ParseUint(code[2:6], 16, 16)
			return strings.Trim(string(rune(r)), "\r\x00")
		})
	}
	return tidy(text)
}
