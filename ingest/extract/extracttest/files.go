// Package extracttest writes files of any size in each format, for tests of limits and of growth.
package extracttest

import (
	"archive/zip"
	"compress/zlib"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Office zips pairs of name and content. The first is the main part.
func Office(parts ...string) string {
	var file strings.Builder
	z := zip.NewWriter(&file)
	for part := range slices.Chunk(append(parts, "_rels/.rels", Link("officeDocument", parts[0])), 2) {
		header := &zip.FileHeader{Name: part[0]}
		if len(part[1]) > 64<<10 { // starting a compressor would be most of a fuzzer's time
			header.Method = zip.Deflate
		}
		w, _ := z.CreateHeader(header)
		_, _ = io.WriteString(w, part[1])
	}
	_ = z.Close()
	return file.String()
}

// Link is an entry of a .rels part, whose id is its kind.
func Link(kind, target string) string {
	return fmt.Sprintf(`<Relationship Id="%s" Type="x/%s" Target="/%s"/>`, kind, kind, target)
}

// DOCX has a body and nothing else.
func DOCX(body string) string {
	return Office("word/document.xml", "<document><body>"+body+"</body></document>")
}

// XLSX has one sheet, named S.
func XLSX(sheet string) string {
	return Office("b.xml", `<workbook><sheet name="S" id="sheet"/></workbook>`, "_rels/b.xml.rels", Link("sheet", "s.xml"), "s.xml", sheet)
}

// PPTX has a slide for each of the contents.
func PPTX(slides ...string) string {
	var list, links strings.Builder
	var parts []string
	for i, slide := range slides {
		name := fmt.Sprint("s", i)
		list.WriteString(`<sldId id="` + name + `"/>`)
		links.WriteString(Link(name, name+".xml"))
		parts = append(parts, name+".xml", "<sld>"+slide+"</sld>")
	}
	return Office(append([]string{
		"p.xml", "<presentation><sldIdLst>" + list.String() + "</sldIdLst></presentation>", "_rels/p.xml.rels", links.String(),
	}, parts...)...)
}

// PDF has a page for each content stream, with a font named F.
func PDF(pages ...string) string {
	var streams []string
	for _, content := range pages {
		streams = append(streams, stream("", content))
	}
	return pdf(len(pages), streams...)
}

// pdf has pages that take the streams in turn, or the last. Stream i is object 10+i. Readers rebuild the table of
// offsets that it leaves out.
func pdf(pages int, streams ...string) string {
	var kids, objects strings.Builder
	for i, s := range streams {
		fmt.Fprintf(&objects, "%d 0 obj %s endobj\n", 10+i, s)
	}
	for i := range pages {
		n := 10 + len(streams) + i
		fmt.Fprintf(&kids, "%d 0 R ", n)
		fmt.Fprintf(&objects, "%d 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents %d 0 R/Resources 3 0 R>> endobj\n",
			n, 10+min(i, len(streams)-1))
	}
	forms := lines(min(len(streams), 100), func(i int) string { return fmt.Sprintf("/S%d %d 0 R", i, 10+i) })
	return fmt.Sprintf("%%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Count %d/Kids[%s]>> endobj\n"+
		"3 0 obj <</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>/XObject<<%s>>>> endobj\n%strailer <</Root 1 0 R>>\n",
		pages, &kids, forms, &objects)
}

func stream(keys, content string) string {
	return fmt.Sprintf("<<%s/Length %d>> stream\n%s\nendstream", keys, len(content), content)
}

// deflated compresses a text, repeated.
func deflated(text string, times int) string {
	var out strings.Builder
	w, _ := zlib.NewWriterLevel(&out, zlib.BestSpeed)
	for block := []byte(text); times > 0; times-- {
		_, _ = w.Write(block)
	}
	_ = w.Close()
	return out.String()
}

// Multipart is a mail, or a part of one, that holds other parts.
func Multipart(kind, boundary string, parts ...string) string {
	return "Content-Type: multipart/" + kind + "; boundary=" + boundary + "\r\n\r\n" +
		lines(len(parts), func(i int) string { return "--" + boundary + "\r\n" + parts[i] + "\r\n" }) + "--" + boundary + "--\r\n"
}

// Attached is a file as a part of a mail.
func Attached(name, content string) string {
	return "Content-Type: application/octet-stream\r\nContent-Disposition: attachment; filename=\"" + name +
		"\"\r\nContent-Transfer-Encoding: base64\r\n\r\n" + base64.StdEncoding.EncodeToString([]byte(content))
}

func lines(n int, line func(i int) string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(line(i))
	}
	return b.String()
}
