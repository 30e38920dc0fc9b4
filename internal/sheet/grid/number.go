package grid

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/ambit-rag/ambit/internal/office"
)

// numberFormat is the part of a cell's format that changes what its number means. Rounding, grouping and currency
// signs do not.
type numberFormat struct {
	date, clock, percent bool
	digits               int // the width to which zeros pad it
}

// builtIn gives a code of the same kind for the formats that a workbook names by number only.
func builtIn(id int) string {
	switch {
	case id == 9, id == 10:
		return "0%"
	case 18 <= id && id <= 21, 32 <= id && id <= 35, 45 <= id && id <= 47, id == 55, id == 56:
		return "h:mm"
	case 14 <= id && id <= 22, 27 <= id && id <= 36, 50 <= id && id <= 58:
		return "yyyy-mm-dd"
	}
	return ""
}

// literal matches the parts of a format code that are not placeholders. The group keeps the unit of [h]:mm.
var literal = regexp.MustCompile(`"[^"]*"|[\\_*].|\[([hs])+\]|\[[^\]]*\]|general|g/通用格式|standard`)

func parseFormat(code string) numberFormat {
	code, _, _ = strings.Cut(literal.ReplaceAllString(strings.ToLower(code), "$1"), ";")
	f := numberFormat{percent: strings.Contains(code, "%"), clock: strings.ContainsAny(code, "hs")}
	f.date = strings.ContainsAny(code, "yd") || !f.clock && strings.Contains(code, "m")
	if strings.Trim(code, "0") == "" {
		f.digits = min(len(code), 32)
	}
	return f
}

func readFormats(p *office.Package, part string) ([]numberFormat, error) {
	var formats []numberFormat
	custom := map[int]numberFormat{}
	err := p.Each(part, func(n *office.Node) error {
		if n.Name == "cellXfs" {
			formats = nil
		} else {
			clear(custom)
		}
		for c := range n.All("numFmt", "xf") {
			id := c.Int("numFmtId")
			if c.Name == "numFmt" {
				custom[id] = parseFormat(c.Attr("formatCode"))
				continue
			}
			if _, known := custom[id]; !known {
				custom[id] = parseFormat(builtIn(id))
			}
			formats = append(formats, custom[id])
		}
		return nil
	}, "numFmts", "cellXfs")
	return formats, err
}

func (f numberFormat) spell(stored string, in1904 bool) string {
	const lastDay = 2958465 // 9999-12-31
	v, err := strconv.ParseFloat(stored, 64)
	switch {
	case err != nil:
		return stored
	case f.date && 1 <= v && v < lastDay+1:
		return SerialDate(v, in1904)
	case (f.clock || f.date) && 0 <= v && v < 1000:
		seconds := int(v*86400 + 0.5)
		return padded(strconv.Itoa(seconds/3600), 2) + time.Unix(int64(seconds), 0).UTC().Format(":04:05")
	case f.clock && 0 <= v && v < lastDay+1:
		return SerialDate(v, in1904)
	case f.percent:
		return decimal(v*100) + "%"
	case strings.Trim(stored, "0123456789") == "":
		return padded(stored, f.digits)
	}
	return decimal(v)
}

func padded(digits string, width int) string {
	return strings.Repeat("0", max(0, width-len(digits))) + digits
}

// decimal spells v to the 15 digits that a spreadsheet shows.
func decimal(v float64) string {
	if short := strconv.FormatFloat(v, 'f', -1, 64); len(short) <= 15 {
		return short
	}
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 15, 64), 64)
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// SerialDate spells a spreadsheet's count of days, which must not be negative.
func SerialDate(days float64, in1904 bool) string {
	t, _ := excelize.ExcelDateToTime(days, in1904)
	return strings.TrimSuffix(t.Round(time.Second).Format(time.DateTime), " 00:00:00")
}
