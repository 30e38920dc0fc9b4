// Package extract reads the text or the data out of a file.
//
// Every result is valid UTF-8 without NUL. Errors name the cause but not the file, which the caller knows.
package extract

import (
	"context"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/ambit-rag/ambit/internal/decode"
	"github.com/ambit-rag/ambit/internal/filelimit"
)

// Document is the content of one file: either Sections or Data.
type Document struct {
	// Title is the title that the file declares, if any.
	Title    string
	Sections []Section
	// Data is compact JSON in source order, for structured formats.
	Data []byte
	// Warnings name the parts that could not be read although the rest could, such as a scanned page.
	Warnings []string
}

// Section is a part of a document that can be cited.
type Section struct {
	// Locator is like "page 3", "slide 2" or "attachment x.pdf, page 1". It may be empty.
	Locator  string
	Markdown string
}

// A format has a reader of decoded text, of bytes, or both.
type format struct {
	text   func(string) (Document, error)
	binary func(context.Context, []byte) (Document, error)
}

var plainExtensions = []string{"", ".md", ".markdown", ".mdx", ".txt", ".text", ".rst"}

// Plain reports whether File or, for what is decoded already, Text reads the named file as Markdown.
func Plain(name string, decoded bool) bool {
	f, _ := formatOf(extension(name))
	return slices.Contains(plainExtensions, extension(name)) || (decoded && f.text == nil)
}

// formatOf returns the format for a lower-case extension.
func formatOf(ext string) (f format, ok bool) {
	if slices.Contains(plainExtensions, ext) {
		return format{text: readPlain}, true
	}
	switch ext {
	case ".json":
		f.text = readJSON
	case ".jsonl", ".ndjson":
		f.text = readJSONLines
	case ".yaml", ".yml":
		f.text = readYAML
	case ".csv", ".tsv":
		f.text = readCSV
	case ".html", ".htm", ".xhtml":
		f.text, f.binary = readHTML, readHTMLBytes
	case ".pdf":
		f.binary = needsText(readPDF)
	case ".docx", ".docm":
		f.binary = needsText(readDOCX)
	case ".pptx", ".pptm", ".ppsx":
		f.binary = needsText(readPPTX)
	case ".xlsx", ".xlsm":
		f.binary = readXLSX
	case ".eml":
		f.binary = readMail
	default:
		return f, false
	}
	return f, true
}

// needsText is for formats in which a file without text is most likely one of pictures.
func needsText(read func(context.Context, []byte) (Document, error)) func(context.Context, []byte) (Document, error) {
	return func(ctx context.Context, data []byte) (Document, error) {
		doc, err := read(ctx, data)
		if err == nil && !slices.ContainsFunc(doc.Sections, func(s Section) bool { return strings.TrimSpace(s.Markdown) != "" }) {
			err = ErrNoText
		}
		return doc, err
	}
}

func baseName(name string) string { return name[strings.LastIndexAny(name, `/\`)+1:] }

func extension(name string) string { return strings.ToLower(path.Ext(baseName(name))) }

// Supported reports whether a source should read the named file. It is false for hidden files, editors' lock and
// backup files, and names with no extension or an unknown one.
func Supported(name string) bool {
	base, ext := baseName(name), extension(name)
	_, known := formatOf(ext)
	return known && ext != "" && !strings.HasPrefix(base, ".") && !strings.HasPrefix(base, "~$")
}

// Weight estimates from above the memory that it takes to read a file of the given size. Little can be told from the
// size of one that is compressed or has merged cells, and nothing from that of a PDF, which a mail may hold.
func Weight(name string, size int, decoded bool) int {
	const most = 1 << 30
	ext := extension(name)
	switch f, _ := formatOf(ext); {
	case Plain(name, decoded):
		return 8 * size
	case ext == ".pdf", ext == ".eml":
		return min(filelimit.PDFMemory*5/4+8*size, most)
	case f.binary != nil:
		return min(2*filelimit.TextBytes+256*size, most)
	}
	return min(128*size, most)
}

// heavy bounds how many binary or large files are open at once, so that each has a processor for its limit on time.
var heavy = make(chan struct{}, min(4, runtime.GOMAXPROCS(0)))

// File reads a file in the format that its name's extension gives; with no extension it is text. The error is
// ctx's own when ctx ended, and otherwise lasts until the file changes.
func File(ctx context.Context, name string, data []byte) (Document, error) {
	if f, _ := formatOf(extension(name)); f.binary != nil || len(data) > 1<<20 {
		select {
		case heavy <- struct{}{}:
			defer func() { <-heavy }()
		case <-ctx.Done():
			return Document{}, ctx.Err()
		}
	}
	limited, cancel := context.WithTimeout(ctx, filelimit.Duration)
	defer cancel()
	doc, err := readFile(limited, name, data)
	switch {
	case err != nil && ctx.Err() != nil:
		return Document{}, ctx.Err()
	case err != nil && limited.Err() != nil:
		return Document{}, filelimit.Over("reading it takes more than %v", filelimit.Duration)
	}
	return doc, err
}

func readFile(ctx context.Context, name string, data []byte) (Document, error) {
	f, ok := formatOf(extension(name))
	if !ok {
		return Document{}, fmt.Errorf("%w: save the %s file as PDF, DOCX, PPTX, XLSX, CSV, HTML or text",
			ErrUnsupported, extension(name))
	}
	return guarded(len(data), func() (Document, error) {
		if f.binary != nil {
			return f.binary(ctx, data)
		}
		text, err := decode.Text(data)
		if err != nil {
			return Document{}, err
		}
		return f.text(text)
	})
}

// Text reads text that is already decoded. The extensions of text formats choose the reader, and with no extension
// a JSON object or array is Data. Anything else is one section of Markdown, unchanged but for its line ends.
func Text(name, text string) (Document, error) {
	return guarded(len(text), func() (Document, error) {
		text, ext := clean(text), extension(name)
		if ext == "" && isJSONContainer(text) {
			return readJSON(text)
		}
		if f, _ := formatOf(ext); f.text != nil {
			return f.text(text)
		}
		return readPlain(text)
	})
}

// guarded runs a reader on input of the given size, and holds it to the package's promises.
func guarded(size int, read func() (Document, error)) (doc Document, err error) {
	if size > filelimit.Bytes {
		return Document{}, filelimit.ErrBytes
	}
	defer func() {
		if recover() != nil { // the value may quote the file, so it stays out of the error
			doc, err = Document{}, errPanic
		}
	}()
	if doc, err = read(); err != nil {
		return Document{}, err
	}
	if err := checkData(doc.Data); err != nil {
		return Document{}, err
	}
	total := len(doc.Data)
	sections := doc.Sections
	doc.Title, doc.Sections = oneLine(clean(doc.Title)), nil
	for _, s := range sections {
		if total += len(s.Markdown); strings.TrimSpace(s.Markdown) != "" {
			doc.Sections = append(doc.Sections, Section{clean(s.Locator), clean(s.Markdown)})
		}
	}
	if total > filelimit.TextBytes {
		return Document{}, filelimit.ErrTextBytes
	}
	return doc, nil
}

func clean(text string) string {
	return strings.TrimPrefix(strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", ""), "\uFEFF")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func readPlain(text string) (Document, error) {
	return Document{Sections: []Section{{Markdown: lineEnds.Replace(text)}}}, nil
}
