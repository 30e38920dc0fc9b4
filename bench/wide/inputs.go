package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/xuri/excelize/v2"

	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// vocabulary has 50,000 words in Latin letters, and as many in Han characters.
var vocabulary = func() (words [2][]string) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 50_000 {
		var word []byte
		for range 2 + r.IntN(3) {
			word = append(word, "bcdfghklmnprstvw"[r.IntN(16)], "aeiou"[r.IntN(5)])
		}
		words[0] = append(words[0], string(word)+" ")
		words[1] = append(words[1], string([]rune{'一' + r.Int32N(3000), '一' + r.Int32N(3000)}))
	}
	return words
}()

// prose returns the nth text of so many words, which follow Zipf's law. Every fourth is in Han characters.
func prose(n, words int) string {
	language, stop := 0, ". "
	if n%4 == 3 {
		language, stop = 1, "。"
	}
	var text strings.Builder
	ranks := rand.NewZipf(rand.New(rand.NewPCG(uint64(n), 2)), 1.05, 3, uint64(len(vocabulary[0])-1))
	for i := range words {
		if word := vocabulary[language][ranks.Uint64()]; i%12 == 11 {
			text.WriteString(strings.TrimSpace(word) + stop)
		} else {
			text.WriteString(word)
		}
	}
	return strings.TrimSpace(text.String())
}

func vector(n, dimensions int) []float32 {
	r, values := rand.New(rand.NewPCG(uint64(n), 3)), make([]float32, dimensions)
	for i := range values {
		values[i] = r.Float32() - 0.5
	}
	return values
}

// chunked returns a public document of ten chunks, which the seed decides.
func chunked(n, seed, dimensions int) *ambitv1.Upsert {
	u := &ambitv1.Upsert{Path: fmt.Sprintf("/chunked/%d.md", n), Version: "v1", Access: &ambitv1.Access{Public: true}}
	for i := range 10 {
		u.Chunks = append(u.Chunks, &ambitv1.Chunk{Text: prose(seed*10+i, 60), Vector: vector(seed*10+i, dimensions)})
	}
	return u
}

func repeat(n int, item func(i int) string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(item(i))
	}
	return all.String()
}

func records(n int) string {
	return "[" + repeat(n, func(i int) string {
		return fmt.Sprintf(`,{"sku":"P%d","name":%q,"price":%d,"cost":%d}`, i, prose(i, 4), i*37%1000, i*17%500)
	})[1:] + "]"
}

// formats make a file of so many paragraphs or rows, given the text of each.
var formats = map[string]func(n int, text func(int) string) []byte{
	"md": func(n int, text func(int) string) []byte {
		return []byte(repeat(n, func(i int) string { return fmt.Sprintf("## Part %d\n\n%s\n\n", i, text(i)) }))
	},
	"html": func(n int, text func(int) string) []byte {
		return []byte("<html><body>" + repeat(n, func(i int) string { return fmt.Sprintf("<div><h2>Part %d</h2><p>%s</p></div>", i, text(i)) }))
	},
	"csv": func(n int, text func(int) string) []byte {
		return []byte("id,note,price\n" + repeat(n, func(i int) string { return fmt.Sprintf("%d,%s,%d\n", i, text(i), i%1000) }))
	},
	"xlsx": func(n int, text func(int) string) []byte {
		book := excelize.NewFile()
		check(book.SetSheetRow("Sheet1", "A1", &[]any{"id", "note", "price"}))
		for i := range n {
			check(book.SetSheetRow("Sheet1", fmt.Sprint("A", i+2), &[]any{i, text(i), i % 1000}))
		}
		return must(book.WriteToBuffer()).Bytes()
	},
	"docx": func(n int, text func(int) string) []byte {
		var file bytes.Buffer
		archive := zip.NewWriter(&file)
		for name, content := range map[string]string{
			"_rels/.rels": `<Relationships><Relationship Id="1" Target="word/document.xml" ` +
				`Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>`,
			"word/document.xml": `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>` +
				repeat(n, func(i int) string { return "<w:p><w:r><w:t>" + text(i) + "</w:t></w:r></w:p>" }) + "</w:body></w:document>",
		} {
			must(must(archive.Create(name)).Write([]byte(content)))
		}
		check(archive.Close())
		return file.Bytes()
	},
	"pdf": pdf,
}

// pdf puts ten paragraphs on a page, each on one line.
func pdf(n int, text func(int) string) []byte {
	pages := (n + 9) / 10
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R>>",
		fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", pages, repeat(pages, func(i int) string { return fmt.Sprint(4+2*i, " 0 R ") })),
		"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
	}
	for page := range pages {
		lines := "BT /F 4 Tf 20 TL 10 800 Td " + repeat(10, func(i int) string { return "(" + text(page*10+i) + ")' " }) + "ET"
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 1190 842]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", 5+2*page),
			fmt.Sprintf("<</Length %d>>stream\n%s\nendstream", len(lines), lines))
	}
	file, places := []byte("%PDF-1.4\n"), ""
	for i, object := range objects {
		places += fmt.Sprintf("%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "xref\n0 %[1]d\n0000000000 65535 f \n%[2]strailer<</Size %[1]d/Root 1 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n",
		len(objects)+1, places, len(file))
}
