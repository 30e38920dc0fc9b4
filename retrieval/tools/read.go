// Package tools has the data tools. They see documents only as the gate shows them, so a query, a count or an error
// can tell nothing of what is hidden.
package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/ingest/indexer"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/jmespath"
	"github.com/ambit-rag/ambit/internal/rawjson"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
	"github.com/ambit-rag/ambit/retrieval/gate"
)

// Limits on a read.
const (
	MaxPreview     = 100
	MaxFields      = 200
	defaultPreview = 5
)

// Service implements the DataService.
type Service struct {
	ambitv1.UnimplementedDataServiceServer
	Gates   *gate.Keeper
	Indexes *indexer.Indexer

	// turns holds a channel for each tenant, so that its writers queue and do not retry.
	turns sync.Map
}

// ListTools names the caller's tools.
func (s *Service) ListTools(ctx context.Context, r *ambitv1.ListToolsRequest) (*ambitv1.ListToolsResponse, error) {
	g, err := s.Gates.Open(ctx, r.User, "")
	if err != nil {
		return nil, err
	}
	lacks := func(tool string) bool { return !g.Principal.Agent.Has(tool) }
	return &ambitv1.ListToolsResponse{Tools: slices.DeleteFunc(slices.Clone(acl.Tools), lacks)}, nil
}

type request interface {
	GetUser() string
	GetPath() string
}

// open returns the request's gate and its path in its one spelling.
func (s *Service) open(ctx context.Context, r request) (*gate.Gate, string, error) {
	g, err := s.Gates.Open(ctx, r.GetUser(), "")
	if err != nil {
		return nil, "", err
	}
	path, err := acl.CleanPath(cmp.Or(r.GetPath(), acl.Root))
	if err != nil {
		return nil, "", fault.Invalid("%v", err)
	}
	return g, path, nil
}

// reading is one call of a tool that reads.
type reading struct {
	*ambitv1.DataResponse
	gate        *gate.Gate
	path, token string
	// doc is nil unless the path is at or in a document. value is set if that is structured.
	doc   *gate.Document
	value *gate.Value
	shown []*gate.Document
}

// read finds what a request names, has answer fill in the response, and records the call.
func (s *Service) read(
	ctx context.Context, r request, tool, detail string, answer func(*reading) error,
) (_ *ambitv1.DataResponse, err error) {
	q := &reading{DataResponse: &ambitv1.DataResponse{}}
	if paged, is := r.(interface{ GetPageToken() string }); is {
		q.token = paged.GetPageToken()
	}
	if q.gate, q.path, err = s.open(ctx, r); err != nil {
		return nil, err
	}
	if err = q.locate(ctx); err == nil {
		err = answer(q)
	}
	var parts []*state.Part
	var references []*ambitv1.AuditReference
	for _, doc := range q.shown {
		parts, references = append(parts, doc.Part), append(references, doc.Reference())
	}
	if err = cmp.Or(q.gate.Record(tool, q.path, detail, references), err); err != nil {
		return nil, err
	}
	q.ScopeKey = q.gate.ScopeKey(parts...)
	return q.DataResponse, nil
}

func (q *reading) locate(ctx context.Context) (err error) {
	if q.doc, err = q.gate.Locate(ctx, q.path); q.doc == nil {
		return err
	}
	if value, found := q.doc.Find(q.path); found {
		q.value = &value
	} else if q.path != q.doc.Doc.Path {
		return gate.Missing(q.path)
	}
	hit := q.doc.Hit("")
	q.CitationId, q.Version, q.UpdatedAt, q.Notices = hit.CitationId, hit.Version, hit.UpdatedAt, hit.Notices
	q.shown = append(q.shown, q.doc)
	return nil
}

// view returns the document or field at the path as JSON.
func (q *reading) view() string {
	if q.value != nil {
		return q.value.JSON()
	}
	return rawjson.Of(q.doc.Text())
}

// GetDataSchema lists a folder, or describes a value.
func (s *Service) GetDataSchema(ctx context.Context, r *ambitv1.GetDataSchemaRequest) (*ambitv1.DataResponse, error) {
	return s.read(ctx, r, acl.ToolGetDataSchema, "", func(q *reading) error {
		if q.doc == nil {
			return q.list(ctx, maxEntries)
		}
		q.Data = schemaOf(q.view())
		return nil
	})
}

// GetAllData returns a page of a value or of a folder.
func (s *Service) GetAllData(ctx context.Context, r *ambitv1.GetAllDataRequest) (*ambitv1.DataResponse, error) {
	return s.read(ctx, r, acl.ToolGetAllData, "", func(q *reading) error {
		if q.doc == nil {
			return q.pageFolder(ctx, func(view string) string { return view })
		}
		return q.page(q.view(), true)
	})
}

// QueryData returns a page of a query's result.
func (s *Service) QueryData(ctx context.Context, r *ambitv1.QueryDataRequest) (*ambitv1.DataResponse, error) {
	query, err := jmespath.Compile(r.Query)
	if err != nil {
		return nil, fault.Invalid("query: %v", err)
	}
	return s.read(ctx, r, acl.ToolQueryData, r.Query, func(q *reading) (err error) {
		var view string
		if q.doc != nil {
			view = q.view()
		} else if view, err = q.wholeFolder(ctx); err != nil {
			return err
		}
		result, err := query.Run(ctx, view)
		switch {
		case errors.Is(err, jmespath.ErrCostly):
			return tooLarge("query: %v", err)
		case err != nil:
			return cmp.Or(ctx.Err(), fault.Invalid("query: %v", err))
		}
		return q.page(result, false)
	})
}

// Preview returns the start of a value or of a folder's listing.
func (s *Service) Preview(ctx context.Context, r *ambitv1.PreviewRequest) (*ambitv1.DataResponse, error) {
	limit := cmp.Or(int(r.Limit), defaultPreview)
	if limit < 0 || limit > MaxPreview {
		return nil, fault.Invalid("limit must be from 1 to %d", MaxPreview)
	}
	return s.read(ctx, r, acl.ToolPreview, "", func(q *reading) error {
		defer func() { q.NextPageToken = "" }()
		if q.doc == nil {
			return q.list(ctx, limit)
		}
		return q.page(start(q.view(), limit, true), true)
	})
}

// start keeps the first few entries of a value, or lines of a text, and the first few items of each array within.
func start(value string, limit int, top bool) string {
	if top && value[0] == '"' {
		text, end := rawjson.Text(value), 0
		for line := range strings.Lines(text) {
			if end += len(line); strings.TrimSpace(line) != "" {
				if limit--; limit == 0 {
					break
				}
			}
		}
		return rawjson.Of(text[:end])
	}
	if !rawjson.IsContainer(value) {
		return value
	}
	out, n := rawjson.Build(rawjson.Kind(value)), 0
	for key, member := range rawjson.Members(value) {
		if n++; n > limit && (top || value[0] == '[' || n > MaxFields) {
			break
		}
		out.Add(key, start(member, limit, false))
	}
	return out.Close()
}

// Select returns a page of records with only some of their fields.
func (s *Service) Select(ctx context.Context, r *ambitv1.SelectRequest) (*ambitv1.DataResponse, error) {
	if len(r.Fields) == 0 || len(r.Fields) > MaxFields || len(strings.Join(r.Fields, "")) > jmespath.MaxQueryBytes {
		return nil, fault.Invalid("name from 1 to %d fields, in %d bytes at most", MaxFields, jmespath.MaxQueryBytes)
	}
	return s.read(ctx, r, acl.ToolSelect, strings.Join(r.Fields, ", "), func(q *reading) error {
		if q.doc == nil {
			return q.pageFolder(ctx, func(view string) string { return pick(view, r.Fields) })
		}
		switch view := q.view(); rawjson.Kind(view) {
		case rawjson.Array:
			return q.pageShaped(view, true, func(item string) string { return pick(item, r.Fields) })
		case rawjson.Object:
			return q.page(pick(view, r.Fields), true)
		}
		return fault.Invalid("%s has no fields: read it with get_all_data", q.path)
	})
}

// pick keeps the named fields of an object, or of each item of an array. Any other value has none.
func pick(value string, fields []string) string {
	out := rawjson.Build(rawjson.Object)
	if value[0] == '[' {
		out = rawjson.Build(rawjson.Array)
	}
	for key, member := range rawjson.Members(value) {
		if value[0] == '[' {
			out.Add("", pick(member, fields))
		} else if slices.Contains(fields, key) {
			out.Add(key, member)
		}
	}
	return out.Close()
}
