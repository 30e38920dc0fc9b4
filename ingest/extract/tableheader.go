package extract

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/ambit-rag/ambit/internal/sheet/grid"
)

// foundTable is a header of one or more rows, with the titles above it and the rows below.
type foundTable struct{ above, header, rows []grid.Row }

// findTables divides a sheet, which has rows, into its tables.
func findTables(rows []grid.Row) (tables []foundTable) {
	const mostAbreast = 20
	for range mostAbreast {
		left, right := splitBeside(rows)
		if right == nil {
			break
		}
		tables, rows = append(tables, stacked(left)...), right
	}
	return append(tables, stacked(rows)...)
}

// splitBeside parts a table from one that stands to its right, past an empty column, with its header in another row.
func splitBeside(rows []grid.Row) (left, right []grid.Row) {
	header := rows[firstHeader(rows)]
	edge := len(header.Cells)
	for header.Cells[edge-1] == "" {
		edge--
	}
	edge += max(0, header.Spans[edge-1]-1)
	if slices.ContainsFunc(rows, func(row grid.Row) bool { return row.Cell(edge) != "" }) {
		return rows, nil
	}
	if right = grid.Columns(rows, edge, math.MaxInt); len(right) > 1 {
		if first := right[firstHeader(right)]; first.Filled() > 1 && couldHead(first) {
			return grid.Columns(rows, 0, edge), right
		}
	}
	return rows, nil
}

// stacked finds the tables that stand one below another in rows, which is not empty.
func stacked(rows []grid.Row) (tables []foundTable) {
	const mostHeaderRows = 4
	for start := firstHeader(rows); len(rows) > 0; {
		body := start + 1
		if body+1 < len(rows) && len(rows[start].Spans) == 0 {
			rows[start].Spans = unmerged(rows[start], rows[body], rows[body+1])
		}
		for body+1 < len(rows) && body-start < mostHeaderRows && subheads(rows[start:body], rows[body]) {
			body++
		}
		t := foundTable{above: rows[:start], header: rows[start:body]}
		end, next := nextHeader(t.header[0], rows[body:])
		t.rows, rows, start = rows[body:body+end], rows[body+end:], next-end
		tables = append(tables, t)
	}
	return tables
}

var (
	// figure matches numbers, amounts and dates: what rows hold and headers seldom do.
	figure = regexp.MustCompile(`^[-+(]?[$€£¥￥]?\d[\d.,:/ -]*[%)]?$`)
	// period matches the figures that do head columns.
	period = regexp.MustCompile(`^(19|20)\d\d([-/]\d\d?){0,2}$`)
)

func hasFigures(row grid.Row) bool { return slices.ContainsFunc(row.Cells, figure.MatchString) }

func couldHead(row grid.Row) bool {
	return !slices.ContainsFunc(row.Cells, func(c string) bool { return figure.MatchString(c) && !period.MatchString(c) })
}

func firstFilled(row grid.Row) int {
	return slices.IndexFunc(row.Cells, func(c string) bool { return c != "" })
}

// covered counts the columns that a row fills. Only a row of several cells is credited with those it spans.
func covered(row grid.Row) int {
	n := row.Filled()
	if n > 1 && !strings.ContainsAny(row.Cell(firstFilled(row)), ":：") {
		for _, span := range row.Spans {
			n += span - 1
		}
	}
	return n
}

// labelled reports whether a row reads like "Owner:", "Li".
func labelled(row grid.Row) bool {
	colon := func(cell string) bool { return strings.HasSuffix(cell, ":") || strings.HasSuffix(cell, "：") }
	first := firstFilled(row)
	return colon(row.Cell(first)) && !colon(row.Cell(first+1))
}

// firstHeader passes over the titles, labels and totals above a table.
func firstHeader(rows []grid.Row) int {
	const deepest, sample = 30, 100
	narrow := 0
	for _, row := range rows[:min(len(rows), sample)] {
		if row.Filled() == 1 {
			narrow++
		}
	}
	oneColumn := narrow*4 > min(len(rows), sample)*3
	for i := range min(len(rows)-1, deepest) {
		row, next := rows[i], rows[i+1]
		caption := row.Filled() == 1 && !oneColumn && firstFilled(row) <= firstFilled(next)
		if !caption && !labelled(row) && !outranked(rows[i:]) {
			return i
		}
	}
	if len(rows) > deepest {
		return 0
	}
	return len(rows) - 1
}

// outranked reports whether a wider row close below the first is more likely the header. Width alone does not say
// so, because a header may leave columns unnamed.
func outranked(rows []grid.Row) bool {
	const reach = 6
	row, next, widest := rows[0], rows[1], 0
	for _, below := range rows[1:min(len(rows)-1, reach)] {
		if couldHead(below) {
			widest = max(widest, below.Filled())
		}
	}
	if covered(row) >= widest {
		return false
	}
	cornerLeftEmpty := firstFilled(row) == firstFilled(next)+1 && row.Filled() > 1
	aboveFigures := next.Filled() == widest && !hasFigures(next) && !couldHead(rows[2])
	return !couldHead(row) || !cornerLeftEmpty && (next.Gap > 0 || hasFigures(row) || 2*covered(row) <= widest || aboveFigures ||
		strings.ContainsAny(row.Cell(firstFilled(row)), ":："))
}

// subheads reports whether next names the columns under a merged cell that starts in the header's last row.
func subheads(header []grid.Row, next grid.Row) bool {
	if next.Gap > 0 || !couldHead(next) {
		return false
	}
	last := len(header) - 1
	for x, span := range header[last].Spans {
		if last > 0 && header[last-1].Cell(x) == header[last].Cell(x) {
			continue
		}
		for i := x + 1; i < min(x+span, len(next.Cells)); i++ {
			if next.Cells[i] != "" {
				return true
			}
		}
	}
	return false
}

// unmerged returns the spans of a header that has lost its merged cells, as one saved as CSV has. The sign of that is
// a next row with words under each name that has gaps after it, and under the gaps, but nothing under the other names.
func unmerged(header, next, below grid.Row) map[int]int {
	if next.Gap > 0 || !couldHead(next) {
		return nil
	}
	spans, plain := map[int]int{}, false
	for x := firstFilled(header); x < max(len(header.Cells), len(next.Cells)); x++ {
		if next.Cell(x) == "" {
			plain = plain || header.Cell(x) != "" && below.Cell(x) != ""
			continue
		}
		first := x
		for header.Cell(x+1) == "" && next.Cell(x+1) != "" {
			x++
		}
		if x == first || header.Cell(first) == "" {
			return nil
		}
		spans[first] = x - first + 1
	}
	if !plain || firstFilled(next) < firstFilled(header) {
		return nil
	}
	return spans
}

// nextHeader returns where a table's rows end, and where the header of the next table is; both are len(rows) if
// there is none. Taking a row for a header would free the rows below from their rules, so a header must follow an
// empty row, and either reuse the names or stand clearly apart above figures.
func nextHeader(header grid.Row, rows []grid.Row) (end, next int) {
	names := map[string]bool{}
	for _, name := range header.Cells {
		names[strings.ToLower(name)] = name != ""
	}
	end = -1 // the first of the captions after an empty row
	for i := 1; i+1 < len(rows); i++ {
		row := rows[i]
		if row.Gap > 0 && end < 0 {
			end = i
		}
		if row.Filled() == 1 && firstFilled(row) <= firstFilled(header) {
			continue
		}
		if end >= 0 && row.Filled() > 1 && couldHead(row) {
			known := 0
			for _, c := range row.Cells {
				if names[strings.ToLower(c)] {
					known++
				}
			}
			apart := (end < i || row.Gap > 1 || known > 0) && !couldHead(rows[i+1])
			if known*2 >= row.Filled() || apart && onlyNames(row, rows[i-1], rows[i+1]) {
				return end, i
			}
		}
		end = -1
	}
	return len(rows), len(rows)
}

// onlyNames reports whether a row has a word of its own, without digits, over every cell of the row below.
func onlyNames(row, above, below grid.Row) bool {
	seen := map[string]bool{}
	for _, c := range slices.Concat(above.Cells, below.Cells) {
		seen[c] = true
	}
	for x := firstFilled(row); x < max(len(row.Cells), len(below.Cells)); x++ {
		c := row.Cell(x)
		if c == "" && below.Cell(x) == "" {
			continue
		}
		if c == "" || seen[c] || strings.ContainsAny(c, "0123456789") && !period.MatchString(c) {
			return false
		}
		seen[c] = true
	}
	return true
}
