package extract_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/ambit-rag/ambit/ingest/extract"
	"github.com/ambit-rag/ambit/ingest/extract/extracttest"
)

// The files just under each limit are slow to read. TestFileLimits in internal/endurance has them.
func TestFilesPastALimitAreRefused(t *testing.T) {
	refused := func(shape extracttest.Shape, size int) {
		_, err := extract.File(t.Context(), shape.Name, []byte(shape.Make(size)))
		if !errors.Is(err, extract.ErrLimit) || !strings.Contains(err.Error(), shape.Refusal) {
			t.Errorf("%s: got %.300v, want %s", shape.Name, err, shape.Refusal)
		}
	}
	for _, shape := range extracttest.Limits {
		if shape.Name != "rows.xlsx" && shape.Name != "unpacked.docx" { // they take long to make
			refused(shape, shape.Over())
		}
	}
	for _, shape := range extracttest.Bombs {
		if !strings.HasSuffix(shape.Name, ".pdf") || shape.Name == "crowded.pdf" { // each takes seconds
			refused(shape, shape.Size)
		}
	}
}

// The first cell is damaged, so only a refusal that comes before the parsing can name the limit.
func TestAWorkbookPastALimitIsRefusedUnparsed(t *testing.T) {
	for value, want := range map[string]error{"1": extract.ErrLimit, "": extract.ErrDamaged} {
		var sheet strings.Builder
		sheet.WriteString(`<row><c t="s"><v>9</v></c></row>`)
		for i := range 1_000_000 {
			fmt.Fprintf(&sheet, `<row s="%d"><c><v>%s</v></c></row>`, i/16, value)
		}
		if _, err := extract.File(t.Context(), "a.xlsx", []byte(extracttest.XLSX(sheet.String()))); !errors.Is(err, want) {
			t.Errorf("with cells of %q: got %v", value, err)
		}
	}
}

// docxOf puts the same XML in a document's body, notes, chart and numbering.
func docxOf(body string) string {
	link := extracttest.Link
	return extracttest.Office("word/document.xml", "<document><body>"+body+"</body></document>", "n.xml", body, "s.xml", "<numbering>"+body+"</numbering>",
		"word/_rels/document.xml.rels", link("numbering", "s.xml")+link("footnotes", "n.xml")+link("chart", "n.xml"))
}

func TestASlowPDFStopsWithItsContext(t *testing.T) {
	read(t, "a.pdf", fixture(t, "policy.pdf")) // starts the reader
	slow := extracttest.PDF(repeatText(100_000))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := extract.File(ctx, "a.pdf", []byte(slow)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	expect(t, read(t, "a.pdf", extracttest.PDF(repeatText(1))), []string{"word"}, nil)
}

func TestAPDFThatWasCutShortIsDamaged(t *testing.T) {
	whole := extracttest.PDF(repeatText(1))
	if _, err := extract.File(t.Context(), "a.pdf", []byte(whole[:strings.Index(whole, "trailer")])); !errors.Is(err, extract.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func repeatText(times int) string { return strings.Repeat("BT /F 9 Tf 9 9 Td (word) Tj ET\n", times) }

// What a document's XML says in its runs comes out, however it is escaped and cut, but for what was deleted or hidden.
func FuzzOfficeText(f *testing.F) {
	f.Add("a <b> & 退款 ]]>", uint8(3))
	f.Fuzz(func(t *testing.T, text string, cut uint8) {
		runes := []rune(strings.Map(func(r rune) rune {
			if !unicode.IsGraphic(r) || strings.ContainsRune(`\_`, r) { // these two start escapes
				return -1
			}
			return r
		}, text))
		at := min(int(cut), len(runes))
		run := func(part []rune) string { return "<w:r><w:t>" + html.EscapeString(string(part)) + "</w:t></w:r>" }
		const gone = "<w:del><w:r><w:t>gone</w:t></w:r></w:del><w:r><w:rPr><w:vanish/></w:rPr><w:t>gone</w:t></w:r>"
		squeezed := func(s string) string { return strings.Join(strings.Fields(strings.ReplaceAll(s, `\`, "")), "") }
		for name, file := range map[string]string{
			".docx": extracttest.DOCX("<w:p>" + run([]rune("x")) + run(runes[:at]) + gone + run(runes[at:]) + "</w:p>"),
			".pptx": extracttest.PPTX("<sp><txBody><p>" + run([]rune("x")) + run(runes[:at]) + run(runes[at:]) + "</p></txBody></sp>"),
		} {
			doc, err := extract.File(t.Context(), name, []byte(file))
			if err != nil || squeezed(doc.Sections[0].Markdown) != squeezed("x"+string(runes)) {
				t.Errorf("%s: %q gave %q, %v", name, string(runes), doc.Sections, err)
			}
		}
	})
}

// No input makes a reader panic or break the package's promises.
func FuzzReaders(f *testing.F) {
	f.Add(`<footnote id="1"><p><r><t>n</t></r></p></footnote><p><pPr><pStyle val="Heading1"/><numPr><numId val="1"/></numPr></pPr>` +
		`<r><t>a</t><footnoteReference id="1"/><chart id="chart"/></r></p><ser><val><pt idx="2"><v>1</v></pt></val></ser>` +
		`<num numId="1"><lvl ilvl="0"><start val="1"/><numFmt val="lowerRoman"/><lvlText val="%1."/></lvl></num>`)
	f.Add(`<tbl><tr><tc vMerge="1"><tcPr><gridSpan val="2"/><vMerge/></tcPr><p><t>a</t></p></tc><tc hMerge="1"/></tr></tbl><sp><p><t>b</t></p></sp>`)
	f.Add(`<row r="2"><c r="B2" t="str"><v>a</v></c><c><v>1e3</v></c></row><row><c/><c t="b"><v>1</v></c></row><mergeCell ref="B2:C3"/>`)
	f.Add("<table><tr><td rowspan=2 colspan=2>a<td>b<tr><td><pre>c</table><ol><li><s>d")
	f.Add("T\n\na,b,a\n\"x\",1\n\nc,a\n\"y\" z,2\n")
	f.Add("a: &a {b: [1, ~]}\nc: {<<: *a}\n")
	f.Fuzz(func(t *testing.T, content string) {
		for name, data := range map[string]string{
			".docx": docxOf(content), ".xlsx": extracttest.XLSX(content), ".pptx": extracttest.PPTX(content),
			".html": content, ".csv": content, ".yaml": content, ".eml": content,
		} {
			doc, err := extract.File(t.Context(), name, []byte(data))
			if errors.Is(err, extract.ErrPanic) {
				t.Fatalf("%s: %v", name, err)
			}
			if all := fmt.Sprint(doc.Title, doc.Sections, string(doc.Data)); !utf8.ValidString(all) || strings.Contains(all, "\x00") ||
				doc.Data != nil && !json.Valid(doc.Data) {
				t.Fatalf("%s gave %q", name, all)
			}
			chunks(doc)
		}
	})
}
