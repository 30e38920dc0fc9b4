package tools

import (
	"context"
	"slices"
	"strings"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/internal/paging"
	"github.com/ambit-rag/ambit/internal/rawjson"
	"github.com/ambit-rag/ambit/retrieval/gate"
)

// Limits on the folder that one query may take in.
const (
	maxQueriedBytes     = 64 << 20
	maxQueriedDocuments = 10_000
)

// walk offers take the folder's documents from the page token on, until it declines one. The next page starts there.
// A folder with nothing to offer does not exist, unless it is the root.
func (q *reading) walk(ctx context.Context, token string, shallow bool, take func(*gate.Document) (bool, error)) error {
	start, err := paging.Key(token)
	if err != nil {
		return err
	}
	found := q.path == acl.Root || token != ""
	for doc, err := range q.gate.Walk(ctx, q.path, start, shallow) {
		if err != nil {
			return err
		}
		found = true
		if taken, err := take(doc); err != nil || !taken {
			q.NextPageToken = paging.From(doc.Doc.Path)
			return err
		}
	}
	if !found {
		return gate.Missing(q.path)
	}
	return nil
}

type entry struct {
	Name string `json:"name"`
	Path string `json:"path"`
	// Type is "folder", "text" or "data".
	Type      string `json:"type"`
	Title     string `json:"title,omitempty"`
	Version   string `json:"version,omitempty"`
	UpdatedAt string `json:"updated_at,omitempty"`
}

// list answers with a page of the folder's own entries.
func (q *reading) list(ctx context.Context, limit int) error {
	entries := []entry{}
	err := q.walk(ctx, q.token, true, func(doc *gate.Document) (bool, error) {
		if len(entries) == limit {
			return false, nil
		}
		name, isFolder := gate.Child(q.path, doc.Doc.Path)
		e := entry{Name: name, Path: strings.TrimSuffix(q.path, "/") + "/" + name, Type: "folder"}
		if hit := doc.Hit(""); !isFolder {
			e.Type, e.Title, e.Version, e.UpdatedAt = "text", doc.Version.Title, hit.Version, hit.UpdatedAt
			if q.shown = append(q.shown, doc); doc.Version.Structured {
				e.Type = "data"
			}
		}
		entries = append(entries, e)
		return true, nil
	})
	q.Data = `{"type":"folder","entries":` + rawjson.Of(entries) + "}"
	return err
}

// gather returns the folder as nested objects, of the documents for which take returns a value. "" ends it.
func (q *reading) gather(ctx context.Context, token string, take func(path, view string, size int) string) (string, error) {
	var out strings.Builder
	var open []string
	out.WriteByte('{')
	err := q.walk(ctx, token, false, func(doc *gate.Document) (bool, error) {
		found, err := doc.Load(ctx)
		if !found && err == nil {
			// It has been replaced or deleted since it was listed.
			path := doc.Doc.Path
			if doc, err = q.gate.Locate(ctx, path); doc == nil || doc.Doc.Path != path {
				return true, err
			}
		} else if err != nil {
			return false, err
		}
		view := doc.Text()
		if !doc.Version.Structured {
			view = rawjson.Of(view)
		}
		if view = take(doc.Doc.Path, view, out.Len()); view == "" {
			return false, nil
		}
		segments, shared := acl.Segments(doc.Doc.Path)[len(acl.Segments(q.path)):], 0
		for shared < min(len(open), len(segments)-1) && open[shared] == segments[shared] {
			shared++
		}
		if len(q.shown) > 0 {
			out.WriteString(strings.Repeat("}", len(open)-shared) + ",")
		}
		for _, folder := range segments[shared : len(segments)-1] {
			out.WriteString(rawjson.Of(folder) + ":{")
		}
		out.WriteString(rawjson.Of(segments[len(segments)-1]) + ":")
		out.WriteString(view)
		open, q.shown = slices.Clip(segments[:len(segments)-1]), append(q.shown, doc)
		return true, nil
	})
	return out.String() + strings.Repeat("}", len(open)+1), err
}

// pageFolder answers with a page of the folder's documents, each as shape leaves it.
func (q *reading) pageFolder(ctx context.Context, shape func(view string) string) (err error) {
	q.Data, err = q.gather(ctx, q.token, func(path, view string, size int) string {
		view = shape(view)
		if n := len(q.shown); n == maxEntries || (n > 0 && size+len(view) > paging.Bytes) {
			return ""
		}
		return q.fitted(path, view)
	})
	return err
}

func (q *reading) wholeFolder(ctx context.Context) (string, error) {
	whole, err := q.gather(ctx, "", func(_, view string, size int) string {
		if len(q.shown) == maxQueriedDocuments || size+len(view) > maxQueriedBytes {
			return ""
		}
		return view
	})
	if err == nil && q.NextPageToken != "" {
		q.shown = nil
		return "", tooLarge("%s holds more than %d documents or %d MiB: query a narrower path", q.path, maxQueriedDocuments, maxQueriedBytes>>20)
	}
	return whole, err
}
