package gate

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/internal/state"
)

// A walk holds the state for a few thousand paths at a time, so that writers never wait long.
const (
	walkPaths = 4096
	walkParts = 256
	walkLoads = 64
)

// Child returns the name of the entry of a folder that a path beneath it is or lies in, and whether that is a folder.
func Child(folder, path string) (name string, isFolder bool) {
	name, _, isFolder = strings.Cut(strings.TrimPrefix(path[len(folder):], "/"), "/")
	return name, isFolder
}

// Walk yields, in order of path and from start on, the documents beneath a folder that the caller may read. They are
// not loaded. If shallow, it yields just one from each of the folder's own folders. An error is the last that it yields.
func (g *Gate) Walk(ctx context.Context, folder, start string, shallow bool) iter.Seq2[*Document, error] {
	return func(yield func(*Document, error) bool) {
		last := ""
		for more := true; more; {
			parts, err := g.Admit(ctx, func(s *state.State) (parts []*state.Part) {
				parts, start = g.scan(s, folder, start, shallow)
				return parts
			})
			if err == nil {
				err = ctx.Err()
			}
			docs := g.documents(parts)
			for fellows := range slices.Chunk(docs, walkLoads) {
				for _, d := range fellows {
					d.fellows = fellows
				}
			}
			for _, d := range docs {
				name, _ := Child(folder, d.Doc.Path)
				shows := err == nil && (!shallow || name != last)
				if shows && !d.cursor.Allowed() {
					shows, err = d.Load(ctx)
				}
				if shows {
					if last = name; !yield(d, nil) {
						return
					}
				}
			}
			if err != nil {
				yield(nil, err)
				return
			}
			more = start != ""
		}
	}
}

// scan returns some parts that pass, and the path to go on from, or "" at the end.
func (g *Gate) scan(s *state.State, folder, start string, shallow bool) (parts []*state.Part, next string) {
	rules := g.Principal.Agent.Read
	if rules.Folder(folder).Closed() {
		return nil, ""
	}
	for seen, skipped := 0, true; skipped; {
		skipped = false
		for path, doc := range s.List(acl.AllPaths, folder, start) {
			if seen++; seen > walkPaths || len(parts) >= walkParts {
				return parts, path
			}
			before := len(parts)
			for _, entry := range doc.Entries {
				for _, part := range entry.Parts {
					if g.Passes(part) {
						parts = append(parts, part)
					}
				}
			}
			passed := parts[before:]
			// One document that is sure to be shown proves its folder.
			if name, isFolder := Child(folder, path); shallow && isFolder && len(passed) > 0 &&
				!passed[0].Sensitive() && rules.Document(path).Allowed() {
				start, skipped = strings.TrimSuffix(folder, "/")+"/"+name+string('/'+1), true
				break
			}
		}
	}
	return parts, ""
}
