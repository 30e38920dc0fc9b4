package gate

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/ingest/chunk"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
	"github.com/ambit-rag/ambit/retrieval/index"
)

// Document is the version in force of a document, as one caller sees it.
type Document struct {
	// Part is the first of Parts, which are those that have passed.
	*state.Part
	Parts []*state.Part

	gate    *Gate
	cursor  acl.Cursor
	content *storev1.Content
	// fellows are a few documents of one walk, this among them, of which the small ones are loaded together.
	fellows []*Document
}

// document takes the admitted parts of one version.
func (g *Gate) document(parts []*state.Part) *Document {
	return &Document{Part: parts[0], Parts: parts, gate: g, cursor: g.Principal.Agent.Read.Document(parts[0].Doc.Path)}
}

// Locate returns the document at or above a clean path, loaded, or nil if the caller may read none there.
func (g *Gate) Locate(ctx context.Context, path string) (*Document, error) {
	for erased := uint64(0); ; {
		parts, err := g.Admit(ctx, func(s *state.State) []*state.Part { return s.Holder(path).Parts() })
		if err != nil || len(parts) == 0 || parts[0].Version.Id == erased {
			return nil, err
		}
		d := g.document(parts)
		if err := d.load(ctx); err != nil {
			return nil, err
		}
		if d.content != nil {
			if d.shows() {
				return d, nil
			}
			return nil, nil
		}
		// It was replaced between the two reads.
		if erased, err = d.Version.Id, g.Caller.Tenant.Sync(ctx); err != nil {
			return nil, err
		}
		g.Caller.Tenant.Read(func(_ *state.State, now int64) {
			if g.At == g.Now {
				g.Now, g.At, g.revision = now, now, -1
			}
		})
	}
}

func (d *Document) load(ctx context.Context) (err error) {
	d.content, err = d.gate.Content(ctx, d.Part)
	return err
}

// shows tells a view that leads to an allowed field from one that could have, but does not.
func (d *Document) shows() bool { return d.cursor.Allowed() || d.Root().JSON() != "" }

// Cited returns for each citation the version that it names, or nil if the caller may not read that passage at the
// gate's time. The documents are not loaded.
func (g *Gate) Cited(ctx context.Context, citations []string) ([]*Document, error) {
	offered := map[*state.Doc]bool{}
	parts, err := g.Admit(ctx, func(s *state.State) (parts []*state.Part) {
		for _, citation := range citations {
			id, _ := ParseCitation(citation)
			if part := s.PartByID(id); part != nil && !offered[part.Doc] {
				offered[part.Doc], parts = true, append(parts, part.Doc.Parts()...)
			}
		}
		return parts
	})
	byID := map[uint64]*Document{}
	for _, d := range g.documents(parts) {
		for _, part := range d.Parts {
			byID[part.ID()] = d
		}
	}
	cited := make([]*Document, len(citations))
	for i, citation := range citations {
		id, _ := ParseCitation(citation)
		cited[i] = byID[id]
	}
	return cited, err
}

// documents groups admitted parts, of which each version's stand together.
func (g *Gate) documents(parts []*state.Part) (all []*Document) {
	for len(parts) > 0 {
		n := 1
		for n < len(parts) && parts[n].Version == parts[0].Version {
			n++
		}
		all, parts = append(all, g.document(parts[:n:n])), parts[n:]
	}
	return all
}

// Load reads the content, for Text, Root and Passage. It reports false if the version has been erased meanwhile.
func (d *Document) Load(ctx context.Context) (found bool, err error) {
	if len(d.fellows) > 1 {
		err = d.gate.loadSmall(ctx, d.fellows)
	}
	if d.content == nil && err == nil {
		err = d.load(ctx)
	}
	return d.content != nil && d.shows(), err
}

func (g *Gate) loadSmall(ctx context.Context, docs []*Document) error {
	versions := make([]uint64, len(docs))
	for i, d := range docs {
		versions[i] = d.Version.Id
	}
	contents, err := g.Caller.Tenant.SmallContents(ctx, large, versions...)
	if err != nil {
		return err
	}
	for _, d := range docs {
		d.content, d.fellows = contents[d.Version.Id], nil
	}
	return nil
}

// Passage returns the hit that a citation of this version names, or nil.
func (d *Document) Passage(citation string) *ambitv1.Hit {
	id, position := ParseCitation(citation)
	i := slices.IndexFunc(d.Parts, func(part *state.Part) bool { return part.ID() == id })
	if i < 0 {
		return nil
	}
	part := d.Parts[i]
	chunks := shelved(d.gate, part, "chunks "+strconv.FormatUint(id, 36)+part.Doc.Path, func() (chunks []index.Chunk, size int) {
		chunks = part.Chunks(d.content)
		for _, c := range chunks {
			size += 128 + len(c.Text) + len(c.Context)
		}
		return chunks, size
	})
	if i = slices.IndexFunc(chunks, func(c index.Chunk) bool { return c.Position == position }); i < 0 {
		return nil
	}
	return d.gate.Hit(part, position, chunks[i].Passage)
}

// Hit cites the document as a whole, with a text of the caller's choosing.
func (d *Document) Hit(text string) *ambitv1.Hit {
	return d.gate.Hit(d.Part, 0, index.Passage{Text: text})
}

// Reference returns what the audit trail keeps of the document.
func (d *Document) Reference() *ambitv1.AuditReference {
	return &ambitv1.AuditReference{CitationId: Citation(d.Part, 0), Path: d.Doc.Path, Version: d.Version.Label}
}

// Text returns all that the caller may read of a loaded document: its text without the hidden sections, or its view
// as JSON.
func (d *Document) Text() string {
	if d.Version.Structured {
		return d.Root().JSON()
	}
	var texts []string
	if len(d.Version.Sections) > 0 {
		for _, stretch := range d.stretches() {
			if d.sees(stretch) {
				texts = append(texts, stretch.Text)
			}
		}
		return strings.Join(texts, "")
	}
	for _, page := range d.content.Pages {
		texts = append(texts, page.Markdown)
	}
	for _, c := range d.content.Chunks {
		texts = append(texts, c.Text)
	}
	return strings.Join(texts, "\n\n")
}

// stretches is for a version with sections.
func (d *Document) stretches() (all []chunk.Chunk) {
	for _, page := range d.content.Pages {
		text := page.Markdown
		if len(d.content.Pages) > 1 {
			text += "\n\n"
		}
		for _, stretch := range chunk.Stretches(text) {
			all = append(all, state.OnPage(page, stretch))
		}
	}
	return all
}

func (d *Document) sees(stretch chunk.Chunk) bool {
	section := state.SectionOf(d.Version.Sections, stretch)
	return slices.ContainsFunc(d.Parts, func(part *state.Part) bool { return part.Section == section })
}

// Missing is the one answer for what is hidden and for what is not there.
func Missing(name string) error { return fault.NotFound("there is nothing at %s", name) }
