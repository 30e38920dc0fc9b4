package sheet

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/ambit-rag/ambit/internal/sheet/grid"
)

var (
	// formula matches a cell that a spreadsheet would run, with any apostrophes that already guard it.
	formula = regexp.MustCompile(`^'*[\s\x{3000}]*[=+\-@＝＋－＠]`)
	// keptAsText is how exporters protect leading zeros.
	keptAsText = regexp.MustCompile(`^="([^"]*)"$`)
)

// WriteCSV writes rows, the header first, as UTF-8 that Excel recognises. A cell that would run as a formula gets
// an apostrophe before it, which Read removes.
func WriteCSV(w io.Writer, rows [][]string) error {
	if _, err := io.WriteString(w, "\uFEFF"); err != nil {
		return err
	}
	out := csv.NewWriter(w)
	out.UseCRLF = true
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = cell; formula.MatchString(cell) {
				cells[i] = "'" + cell
			}
		}
		if err := out.Write(cells); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func unguard(cell string) string {
	if strings.HasPrefix(cell, "'") && formula.MatchString(cell) {
		return strings.TrimSpace(cell[1:])
	}
	return keptAsText.ReplaceAllString(cell, "$1")
}

// WriteXLSX writes rows, the header first, as a workbook of one sheet in which every cell is text.
func WriteXLSX(w io.Writer, rows [][]string) error {
	f := excelize.NewFile()
	defer f.Close()
	const sheet, textFormat = "Sheet1", 49
	plain, err := f.NewStyle(&excelize.Style{NumFmt: textFormat, Alignment: &excelize.Alignment{WrapText: true, Vertical: "top"}})
	if err != nil {
		return err
	}
	bold, err := f.NewStyle(&excelize.Style{NumFmt: textFormat, Font: &excelize.Font{Bold: true}})
	if err != nil {
		return err
	}
	for y, row := range rows {
		for x, text := range row {
			cell := fmt.Sprint(grid.Letter(x), y+1)
			if len([]rune(text)) > excelize.TotalCellChars {
				return fmt.Errorf("cell %s is longer than a workbook allows: write CSV instead", cell)
			}
			if err := f.SetCellStr(sheet, cell, grid.Escaped.ReplaceAllString(text, "_x005F$0")); err != nil {
				return err
			}
		}
	}
	if len(rows) > 0 && len(rows[0]) > 0 {
		last := grid.Letter(len(rows[0]) - 1)
		err = errors.Join(f.SetColWidth(sheet, "A", last, 28), f.SetColStyle(sheet, "A:"+last, plain),
			f.SetRowStyle(sheet, 1, 1, bold))
	}
	if err != nil {
		return err
	}
	return f.Write(w)
}
