package extract

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/ambit-rag/ambit/internal/filelimit"
	"github.com/ambit-rag/ambit/internal/sheet/grid"
)

// A table is an array of rows, each an object keyed by the header, so that the rule /*/cost hides a column. No cell
// becomes the title or a key unless it is a header, and a cell outside the rows keeps its column's name too.

// noteKey holds a line of text that stands by itself in the first column, above a header.
const noteKey = "_note"

func readCSV(text string) (Document, error) {
	g, err := grid.CSV(text, nil)
	if err != nil || len(g.Rows) == 0 {
		return Document{}, err
	}
	data, err := appendSheet(nil, g)
	return Document{Data: data}, err
}

// readXLSX keys the tables by sheet even when there is one, so that adding a sheet moves nothing from under a rule.
func readXLSX(ctx context.Context, data []byte) (Document, error) {
	sheets, err := grid.XLSX(ctx, data)
	if err != nil {
		return Document{}, err
	}
	var doc Document
	out := []byte("{")
	for _, g := range sheets {
		if dropUncalculated(&g) {
			doc.Warnings = append(doc.Warnings, fmt.Sprintf(
				"sheet %q has formulas with no result yet: open the file in a spreadsheet and save it", g.Name))
		}
		if len(g.Rows) > 0 {
			if out, err = appendSheet(append(appendString(out, norm.NFC.String(g.Name)), ':'), g); err != nil {
				return Document{}, err
			}
			out = append(out, ',')
		}
	}
	if len(out) == 1 {
		return Document{}, ErrNoText
	}
	doc.Data = closed(out, '}')
	return doc, nil
}

func dropUncalculated(g *grid.Grid) (found bool) {
	for _, row := range g.Rows {
		for i, c := range row.Cells {
			if c == grid.Uncalculated {
				row.Cells[i], found = "", true
			}
		}
	}
	g.Rows = slices.DeleteFunc(g.Rows, func(row grid.Row) bool { return row.Filled() == 0 })
	return found
}

// closed ends an array or object whose members each end in a comma.
func closed(out []byte, bracket byte) []byte {
	return append(bytes.TrimSuffix(out, []byte(",")), bracket)
}

// appendSheet puts what stands above a header after all the rows, so that a title moves no row's position. It
// empties the grid as it goes, to free its memory.
func appendSheet(out []byte, g grid.Grid) ([]byte, error) {
	out = append(out, '[')
	var notes []byte
	for _, t := range findTables(g.Rows) {
		columns := newColumns(t.header)
		if len(t.rows) == 0 {
			notes = appendNote(notes, t.header[0].Cells)
		}
		for _, row := range t.above {
			if row.Filled() == 1 && firstFilled(row) <= firstFilled(t.header[0]) {
				notes = appendNote(notes, row.Cells)
			} else if notes = columns.appendRow(notes, row); len(notes) > filelimit.TextBytes {
				return nil, filelimit.ErrTextBytes
			}
		}
		for i, row := range t.rows {
			if g.Name == "" && strings.Join(row.Cells[min(len(row.Cells), len(t.header[0].Cells)):], "") != "" {
				return nil, fmt.Errorf("line %d has more cells than the header on line %d, so its columns are uncertain: "+
					"name every column, and put quotation marks around a cell that holds the separator", row.Number, t.header[0].Number)
			}
			out, t.rows[i] = columns.appendRow(out, row), grid.Row{}
			if len(out)+len(notes) > filelimit.TextBytes {
				return nil, filelimit.ErrTextBytes
			}
		}
	}
	return closed(append(out, notes...), ']'), nil
}

func appendNote(out []byte, cells []string) []byte {
	return append(appendString(append(out, `{"`+noteKey+`":`...), oneLine(strings.Join(cells, " "))), "},"...)
}

// columns says where in a row's object each cell goes.
type columns struct {
	keys   []columnKey // by position
	names  map[string]bool
	shared bool    // some name stands over more than a single column
	fields []field // room for one row
}

// columnKey is a column's names as JSON, from the header's top row down.
type columnKey []string

func newColumns(header []grid.Row) *columns {
	var keys []columnKey
	for _, row := range header {
		for x, name, end := 0, "", 0; x < max(len(row.Cells), end); x++ {
			if row.Cell(x) != "" || x >= end {
				name, end = string(appendString(nil, norm.NFC.String(oneLine(row.Cell(x))))), x+row.Spans[x]
			}
			if x == len(keys) {
				keys = append(keys, nil)
			}
			if name != `""` {
				keys[x] = slices.Compact(append(keys[x], name))
			}
		}
	}
	c := &columns{names: map[string]bool{}}
	for _, key := range keys {
		c.add(key)
	}
	return c
}

// add appends a column, which goes by its letter if it has no name.
func (c *columns) add(key columnKey) {
	if key == nil {
		key = columnKey{`"` + grid.Letter(len(c.keys)) + `"`}
	}
	c.keys, c.shared = append(c.keys, key), c.shared || c.names[key[0]] || len(key) > 1
	c.names[key[0]] = true
}

// field is a cell on its way into an object.
type field struct {
	key  columnKey
	text string
}

func (c *columns) appendRow(out []byte, row grid.Row) []byte {
	c.fields = c.fields[:0]
	for x, text := range row.Cells {
		if x == len(c.keys) {
			c.add(nil)
		}
		if text != "" {
			c.fields = append(c.fields, field{c.keys[x], text})
		}
	}
	if c.shared {
		return append(appendObject(out, c.fields), ',')
	}
	out = append(out, '{')
	for _, f := range c.fields {
		out = append(appendValue(append(append(out, f.key[0]...), ':'), f.text), ',')
	}
	return append(closed(out, '}'), ',')
}

// appendObject gathers the cells of columns that share a name in an array, so that a rule for the name hides all.
func appendObject(out []byte, fields []field) []byte {
	byName := make(map[string][]field, len(fields))
	for _, f := range fields {
		byName[f.key[0]] = append(byName[f.key[0]], f)
	}
	out = append(out, '{')
	for _, f := range fields {
		same := byName[f.key[0]]
		if delete(byName, f.key[0]); same == nil {
			continue
		}
		out = append(append(out, f.key[0]...), ':')
		switch {
		case slices.ContainsFunc(same, func(f field) bool { return len(f.key) > 1 }):
			for i, f := range same {
				same[i].key = f.key[min(1, len(f.key)-1):]
			}
			out = appendObject(out, same)
		case len(same) == 1:
			out = appendValue(out, f.text)
		default:
			out = append(out, '[')
			for _, f := range same {
				out = append(appendValue(out, f.text), ',')
			}
			out = closed(out, ']')
		}
		out = append(out, ',')
	}
	return closed(out, '}')
}
