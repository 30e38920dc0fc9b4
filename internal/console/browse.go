package console

import (
	"cmp"
	"context"
	"iter"
	"strconv"
	"strings"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/paging"
	"github.com/ambit-rag/ambit/internal/rawjson"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
	"github.com/ambit-rag/ambit/retrieval/gate"
)

// How much of an entry the rules show.
const (
	all  = "all"
	some = "some"
	none = "none"
)

// Browse returns a page of what lies directly beneath a path.
func (s *Service) Browse(ctx context.Context, request *ambitv1.BrowseRequest) (*ambitv1.BrowseResponse, error) {
	path, badPath := acl.CleanPath(cmp.Or(request.Path, acl.Root))
	rules, badRules := acl.ReadRules(request.PathRules)
	err := cmp.Or(badPath, badRules)
	if err != nil {
		return nil, fault.Invalid("%v", err)
	}
	caller, inDocument := auth.From(ctx), false
	caller.Tenant.Read(func(s *state.State, _ int64) {
		doc := s.Holder(path)
		inDocument = doc != nil && caller.Agent.Read.Document(doc.Path).Allowed()
	})
	var entries []*ambitv1.BrowseEntry
	if inDocument {
		entries, err = s.fields(ctx, request.User, path, rules)
	} else {
		entries, err = children(caller, path, rules), s.Gates.Audit.Record(caller, "list_documents", path, "")
	}
	if err != nil {
		return nil, err
	}
	page, next, err := paging.Page(request, func(start string) iter.Seq2[string, *ambitv1.BrowseEntry] {
		return func(yield func(string, *ambitv1.BrowseEntry) bool) {
			first, _ := strconv.Atoi(start)
			for i := max(first, 0); i < len(entries); i++ {
				if !yield(strconv.Itoa(i), entries[i]) {
					return
				}
			}
		}
	})
	return &ambitv1.BrowseResponse{Entries: page, NextPageToken: next}, err
}

func children(caller *auth.Caller, folder string, rules *acl.Rules) []*ambitv1.BrowseEntry {
	var folders, files []*ambitv1.BrowseEntry
	var inner *ambitv1.BrowseEntry
	var settled bool // the rules show all of inner or none of it, whatever it holds
	for path, doc := range caller.Tenant.List(caller.Agent.Read, folder) {
		name, isFolder := gate.Child(folder, path)
		if !isFolder {
			files = append(files, documentEntry(name, doc, rules))
			continue
		}
		opens := inner == nil || inner.Name != name
		if opens {
			path := strings.TrimSuffix(folder, "/") + "/" + name
			cursor := rules.Folder(path)
			inner, settled = newEntry("folder", path, name, cursor, true), cursor.Whole() || cursor.Closed()
			folders = append(folders, inner)
		}
		shown := inner.Shown
		if !settled {
			shown = documentEntry("", doc, rules).Shown
		}
		if inner.Documents++; shown != none {
			inner.DocumentsShown++
		}
		if opens {
			inner.Shown = shown
		} else if inner.Shown != shown {
			inner.Shown = some
		}
	}
	return append(folders, files...)
}

func documentEntry(name string, doc *state.Doc, rules *acl.Rules) *ambitv1.BrowseEntry {
	return newEntry("document", doc.Path, name, rules.Document(doc.Path), state.Structured(doc.Document))
}

func newEntry(kind, path, name string, cursor acl.Cursor, expandable bool) *ambitv1.BrowseEntry {
	allowed, rule := cursor.Verdict()
	entry := &ambitv1.BrowseEntry{Kind: kind, Path: path, Name: name, Expandable: expandable, Rule: rule, Shown: none}
	switch {
	case expandable && !cursor.Whole() && !cursor.Closed():
		entry.Shown = some
	case allowed:
		entry.Shown = all
	}
	return entry
}

// fields lists the members of a value, as the caller's own gate shows it.
func (s *Service) fields(ctx context.Context, user, path string, rules *acl.Rules) (entries []*ambitv1.BrowseEntry, err error) {
	if err := auth.From(ctx).Need(acl.ToolSearch); err != nil {
		return nil, err
	}
	g, err := s.Gates.Open(ctx, user, "")
	if err != nil {
		return nil, err
	}
	doc, err := g.Locate(ctx, path)
	if doc == nil {
		return nil, err
	}
	value, found := doc.Find(path)
	if !found {
		return nil, nil
	}
	view, positions := value.JSON(), value.Positions()
	cursor := rules.Document(doc.Doc.Path).Beneath(acl.Segments(path[len(doc.Doc.Path):]))
	for key, member := range rawjson.Members(view) {
		if i := len(entries); positions != nil {
			key = strconv.Itoa(int(positions[i]))
		} else if rawjson.Kind(view) == rawjson.Array {
			key = strconv.Itoa(i)
		}
		entries = append(entries, newEntry("field", acl.Join(path, key), key, cursor.Field(key), rawjson.IsContainer(member)))
	}
	return entries, g.Record("list_fields", path, "", []*ambitv1.AuditReference{doc.Reference()})
}
