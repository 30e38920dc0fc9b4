package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ambit-rag/ambit/ingest/chunk"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	"github.com/ambit-rag/ambit/retrieval/index"
)

// sectionShift sets each section's positions apart, so that a gap never tells how long a hidden section is.
const sectionShift = 20

// Chunks cuts the part's share out of its version's content. Only chunks that a pipeline supplied have vectors.
func (p *Part) Chunks(content *storev1.Content) []index.Chunk {
	var chunks []index.Chunk
	name := strings.TrimPrefix(p.Version.Name+"\n", "\n")
	add := func(page *storev1.Page, c chunk.Chunk, vector []float32) {
		if SectionOf(p.Version.Sections, OnPage(page, c)) == p.Section {
			chunks = append(chunks, index.Chunk{
				Position: p.Section<<sectionShift + len(chunks), Context: name + contextOf(p.Version.Title, c), Named: len(name),
				Passage: index.Passage{Text: c.Text, Locator: c.Locator}, Vector: vector,
			})
		}
	}
	for _, c := range content.GetChunks() {
		add(nil, chunk.Chunk{Text: c.Text}, c.Vector)
	}
	for _, page := range content.GetPages() {
		cut := chunk.Markdown(page.Markdown)
		if len(p.Version.Sections) > 0 {
			cut = cut[:min(len(cut), chunk.MaxApart)] // the section of any later one is not known
		}
		for _, c := range cut {
			if page.Locator != "" {
				c.Locator = page.Locator
			}
			add(page, c, nil)
		}
	}
	if data := p.Data(content); len(data) > 0 {
		for _, c := range chunk.Data(data) {
			add(nil, c, nil)
		}
	}
	return chunks
}

// Data returns the part's view of a structured version, in which a hidden array element is null.
func (p *Part) Data(content *storev1.Content) []byte {
	if p.View == nil || len(content.GetData()) == 0 {
		return content.GetData()
	}
	return p.View.Document(p.Doc.Path).View(content.Data, true)
}

// OnPage returns a chunk with its page as its outermost headings, so that a section can name "page 3", "slide 2", or of
// "attachment x.pdf, page 1" also the attachment as a whole.
func OnPage(page *storev1.Page, c chunk.Chunk) chunk.Chunk {
	for place := page.GetLocator(); place != ""; place = place[:max(0, strings.LastIndex(place, ", "))] {
		c.Headings = append([]string{place}, c.Headings...)
	}
	return c
}

// SectionOf returns one more than the index of the first section that holds the chunk, or 0.
func SectionOf(sections []*storev1.Section, c chunk.Chunk) int {
	return 1 + slices.IndexFunc(sections, func(section *storev1.Section) bool {
		return slices.ContainsFunc(c.Headings, func(heading string) bool { return strings.EqualFold(heading, section.Heading) })
	})
}

// CheckSections makes sure that each section is found in a text, and once only, so that none is served as main text.
func CheckSections(sections []*storev1.Section, pages ...*storev1.Page) error {
	found := make([]bool, len(sections))
	for _, page := range pages {
		cut := chunk.Markdown(page.Markdown)
		if len(sections) > 0 && len(cut) > chunk.MaxApart {
			return fmt.Errorf("a text with sections may have at most %d chunks: split it", chunk.MaxApart)
		}
		for _, c := range cut {
			c = OnPage(page, c)
			n := SectionOf(sections, c)
			if n == 0 {
				continue
			}
			if found[n-1] = true; SectionOf(sections[n:], c) != 0 {
				return fmt.Errorf("section %q overlaps another: sections cannot be nested or repeated", sections[n-1].Heading)
			}
		}
	}
	if missing := slices.Index(found, false); missing >= 0 {
		return fmt.Errorf("no text stands under a heading, or on a page, %q, which sections names", sections[missing].Heading)
	}
	return nil
}

// contextOf returns the title and the headings above a chunk, each once, but for those that its text opens with.
func contextOf(title string, c chunk.Chunk) string {
	var lines []string
	for _, line := range append([]string{title}, c.Headings...) {
		opens := strings.HasPrefix(c.Text, "#") && strings.Contains(c.Text, "# "+line+"\n")
		if line != "" && !opens && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}
