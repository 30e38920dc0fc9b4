package extracttest

import (
	"fmt"
	"slices"
	"strings"
)

// Shape is a kind of file that can be made in any size.
type Shape struct {
	// Name ends in the file's extension.
	Name string
	// Size is what Make takes: for Usual a size that users bring, and for Limits one just under the limit.
	Size int
	Make func(size int) string
	// Refusal is a part of the message that names the limit.
	Refusal string
}

// Over returns the size of a file just past the limit.
func (s Shape) Over() int { return s.Size + 1 + s.Size/25 }

var repeat = strings.Repeat

func sentence(i int) string {
	return fmt.Sprintf("Order %d is refunded within %d days of the customer's request, less the cost of delivery. ", i, i%30)
}

func prose(n int) string {
	return lines(n, func(i int) string { return sentence(i) + repeat("\n\n", i%5/4) })
}

func each(format string) func(int) string {
	return func(n int) string { return lines(n, func(i int) string { return fmt.Sprintf(format, i, sentence(i)) }) }
}

func csv(rows int) string {
	return "Id,Item,Region,Cost,Price\n" + lines(rows-1, func(i int) string {
		return fmt.Sprintf("%d,Widget %d,east,%d.5,%d\n", i, i%1000, i%90, i%700)
	})
}

func workbook(rows int) string {
	const row = `<row r="%d"><c r="A%[1]d" t="str"><v>%v</v></c><c r="B%[1]d" t="inlineStr"><is><t>%[3]v</t></is></c>` +
		`<c r="C%[1]d"><v>%[4]v</v></c><c r="D%[1]d"><v>%[5]v</v></c><c r="E%[1]d"><v>%[6]v</v></c></row>`
	return XLSX(fmt.Sprintf(row, 1, "Id", "Item", "Stock", "Cost", "Price") + lines(rows-1, func(i int) string {
		return fmt.Sprintf(row, i+2, i, "Widget", i%50, float64(i%90)+0.5, i%700)
	}))
}

const paragraph = `<w:p w:rsidR="00A1"><w:pPr><w:jc w:val="both"/></w:pPr><w:r><w:rPr><w:sz w:val="%d"/></w:rPr><w:t>%s</w:t></w:r></w:p>`

func page(sentences int) string {
	return "BT /F 9 Tf 14 TL 20 780 Td " + lines(sentences, func(i int) string { return "(" + sentence(i) + ")'\n" }) + "ET"
}

// Usual has a file for each reader, and for each way in which the chunker cuts.
var Usual = []Shape{
	{Name: "prose.md", Size: 2000, Make: prose},
	{Name: "headings.md", Size: 2000, Make: each("## Step %d\n\n%s\n\n")},
	{Name: "one-line.txt", Size: 2000, Make: each("%d %s")},
	{Name: "chinese.txt", Size: 2000, Make: each("第%d条 客户须在七天之内提出退款申请，运费由客户承担。%.0s")},
	{Name: "gbk.txt", Size: 4000, Make: each("%d \xbf\xcd\xbb\xa7\xd0\xeb\xd4\xda\xc6\xdf\xcc\xec\xd6\xae\xc4\xda\xcd\xcb\xbf\xee\xa1\xa3%.0s\n")},
	{Name: "table.md", Size: 2000, Make: func(n int) string { return "a|b\n-|-\n" + each("%d|%s\n")(n) }},
	{Name: "rows.csv", Size: 5000, Make: csv},
	{Name: "columns.csv", Size: 500, Make: func(n int) string { return each("c%d%.0s,")(n) + repeat("\n"+repeat("1,", n), 50) }},
	{Name: "tables.csv", Size: 1000, Make: each("Item,Cost\n\"%[2]s\",%[1]d\nb,2\n\n")},
	{Name: "rows.xlsx", Size: 5000, Make: workbook},
	{Name: "records.json", Size: 2000, Make: func(n int) string { return "[" + each(`{"id":%d,"text":%q},`)(n) + "{}]" }},
	{Name: "keys.json", Size: 2000, Make: func(n int) string { return "{" + each(`"k%d":{"text":%q},`)(n) + `"":0}` }},
	{Name: "records.jsonl", Size: 2000, Make: each(`{"id":%d,"text":%q}` + "\n")},
	{Name: "records.yaml", Size: 2000, Make: each("- id: %d\n  text: %s\n")},
	{Name: "keys.yaml", Size: 2000, Make: each("k%d: %s\n")},
	{Name: "prose.html", Size: 2000, Make: each("<p id=p%d class=a><b>Note</b> %s</p>\n")},
	{Name: "table.html", Size: 2000, Make: func(n int) string { return "<table>" + each("<tr><td>%d<td>%s")(n) }},
	{Name: "prose.docx", Size: 2000, Make: func(n int) string { return DOCX(each(paragraph)(n)) }},
	{Name: "table.docx", Size: 2000, Make: func(n int) string {
		return DOCX("<tbl>" + each("<tr><tc>"+paragraph+"</tc><tc><p><t>x</t></p></tc></tr>")(n) + "</tbl>")
	}},
	{Name: "slides.pptx", Size: 50, Make: func(n int) string { return PPTX(slices.Repeat([]string{"<sp>" + each(paragraph)(8) + "</sp>"}, n)...) }},
	{Name: "pages.pdf", Size: 10, Make: func(n int) string { return PDF(slices.Repeat([]string{page(50)}, n)...) }},
	{Name: "mail.eml", Size: 2000, Make: func(n int) string { return Multipart("mixed", "b", "\r\n"+prose(n), Attached("a.csv", csv(n))) }},
}

// Limits has a file for each limit in package filelimit but that on time.
var Limits = []Shape{
	{"bytes.md", 64 << 20, func(n int) string { return prose(n / 85)[:n] }, "larger than 64 MiB"},
	{"text.html", 125, func(n int) string {
		return "<table><tr><td rowspan=999>" + prose(6000)[:1<<19] + "<td>x" + repeat("<tr><td>x", n-1)
	}, "128 MiB of text"},
	{"keys.json", 1270, func(n int) string { return `{"` + repeat("long ", 21_000) + `":[` + repeat("[1],", n) + "1]}" }, "128 MiB of text"},
	{"depth.json", 100, func(n int) string { return repeat("[", n) + "1" + repeat("]", n) }, "100 levels"},
	{"records.json", 999_998, func(n int) string { return "[" + each(`{"id":%d,"Cost":1%.0s},`)(n) + "{}]" }, "1000000 rows or records"},
	{"values.json", 4_999_999, func(n int) string { return "[" + repeat("12,", n) + "1]" }, "5000000 values"},
	{"depth.yaml", 100, func(n int) string { return repeat("[", n) + "1" + repeat("]", n) }, "100 levels"},
	{"values.yaml", 1_000_000, each("k%d: v%.0s\n"), "1000000 values"},
	{"aliases.yaml", 162, func(n int) string { return "- &a " + repeat("long ", 20_500) + repeat("\n- *a", n) }, "aliases expand"},
	{"rows.csv", 999_999, csv, "5000000 cells"},
	{"narrow.csv", 999_999, each("%d%.0s\n"), "1000000 rows"},
	{"rows.xlsx", 999_998, workbook, "5000000 cells"},
	{"cells.xlsx", 305, func(n int) string { return XLSX(repeat(`<row><c r="XFD1"><v>1</v></c></row>`, n)) }, "5000000 cells"},
	{"unpacked.docx", 1_230_000, func(n int) string { return DOCX(each(paragraph)(n)) }, "unpacks to more than 256 MiB"},
	{"ratio.docx", 4_190_000, func(n int) string { return DOCX("<p><t>a</t></p>" + repeat("<p/>", n)) }, "compressed more than 300"},
	{"parts.docx", 19_998, func(n int) string {
		return Office(append([]string{"d.xml", "<p><t>a</t></p>"}, strings.Fields(each("%d x%.0s ")(n))...)...)
	}, "20000 parts"},
	{"depth.docx", 253, func(n int) string { return DOCX(repeat("<p>", n) + "<t>a</t>" + repeat("</p>", n)) }, "256 levels"},
	{"run.docx", 8_300_000, func(n int) string { return DOCX("<p><t>" + prose(n / 85)[:n] + "</t></p>") }, "longer than 8 MiB"},
	{"table.docx", 499_000, func(n int) string {
		return DOCX("<tbl>" + each("<tr><tc><p><t>%d%.0s</t></p></tc></tr>")(n) + "</tbl>")
	}, "2000000 elements"},
	{"depth.html", 505, func(n int) string { return repeat("<div>", n) + "a" }, "512 levels"},
	{"tag.html", 8_300_000, func(n int) string { return "<p " + repeat("a", n) + ">a" }, "longer than 8 MiB"},
	{"elements.html", 1_000_000, func(n int) string { return repeat("<p>a", n) }, "2000000 elements"},
	{"pages.pdf", 10_000, func(n int) string { return pdf(n, stream("", page(1))) }, "10000 pages"},
	{"parts.eml", 499, func(n int) string { return Multipart("mixed", "b", slices.Repeat([]string{"\r\nx"}, n)...) }, "500 parts"},
	{"groups.eml", 100, func(n int) (mail string) {
		for mail = "\r\nx"; n > 0; n-- {
			mail = Multipart("mixed", fmt.Sprint("b", n, "b"), mail)
		}
		return mail
	}, "100 multipart groups"},
	{"lines.eml", 1_999_998, func(n int) string { return "Subject: a\n\n" + repeat("a\n", n) }, "2000000 lines"},
	{"depth.eml", 10, func(n int) string { return repeat("Content-Type: message/rfc822\r\n\r\n", n) + "Subject: a\r\n\r\nx" }, "10 levels"},
}

// Bombs are small files that ask for far more than any limit. They come in one size.
var Bombs = []Shape{
	{"depth.json", 1e6, func(n int) string { return repeat("[", n) }, "100 levels"},
	{"depth.yaml", 20_000, func(n int) string { return repeat("[", n) }, "100 levels"},
	{"dashes.yaml", 5e6, func(n int) string { return repeat("-\r\n", n) }, "1000000 values"},
	{"circle.yaml", 0, func(int) string { return "&a [*a]" }, "100 levels"},
	{"doubling.yaml", 30, func(n int) string {
		return "a0: &a0 [" + repeat("x", 100) + "]\n" + lines(n, func(i int) string { return fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i) })
	}, "aliases expand"},
	{"commas.csv", 6e6, func(n int) string { return repeat(",", n) }, "5000000 cells"},
	{"merged.xlsx", 200, func(n int) string {
		return XLSX(`<row><c t="str"><v>` + repeat("long ", 200_000) + `</v></c></row>` + repeat(`<row><c><v>1</v></c></row>`, n) + `<mergeCell ref="A1:A1048576"/>`)
	}, "128 MiB of text"},
	{"wide.xlsx", 3000, func(n int) string { // tables whose headers are merged across the whole sheet
		const row = `<row r="%d"><c t="str"><v>a</v></c><c t="str"><v>b</v></c></row><row><c><v>1</v></c><c><v>2</v></c></row>`
		return XLSX(lines(n, func(i int) string { return fmt.Sprintf(row, 3*i+1) }) +
			lines(n, func(i int) string { return fmt.Sprintf(`<mergeCell ref="B%d:XFD%[1]d"/>`, 3*i+1) }))
	}, "5000000 cells"},
	{"inflating.pdf", 1024, func(n int) string {
		return pdf(1, stream("/Filter[/FlateDecode/FlateDecode]", deflated(deflated(repeat(" ", 1<<20), n), 1)))
	}, "page 1"},
	{"doubling.pdf", 25, func(n int) string {
		const form = "/Subtype/Form/BBox[0 0 600 800]/Resources 3 0 R"
		var streams []string
		for i := range n {
			streams = append(streams, stream(form, repeat(fmt.Sprintf("/S%d Do ", i+1), 2)))
		}
		return pdf(1, append(streams, stream(form, page(1)))...)
	}, "page 1"},
	{"crowded.pdf", 1e6, func(n int) string {
		return pdf(1, stream("/Filter/FlateDecode", deflated("BT /F 9 Tf 9 9 Td (word) Tj ET\n", n)))
	}, "page 1"},
	{"repeating.pdf", 10_000, func(n int) string { return pdf(n, stream("/Filter/FlateDecode", deflated(repeat("q Q ", 1000), 1000))) }, "page"},
}
