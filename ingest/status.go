package ingest

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/ingest/indexer"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/paging"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

const (
	maxFailures = 100
	// statusShare is how many documents are counted in one hold of the state, so that writers never wait long.
	statusShare = 4096
)

// GetDocument says what became of one document.
func (s *Service) GetDocument(ctx context.Context, request *ambitv1.GetDocumentRequest) (found *ambitv1.Document, err error) {
	path, err := acl.CleanPath(request.Path)
	if err != nil {
		return nil, fault.Invalid("%v", err)
	}
	caller := auth.From(ctx)
	s.Indexes.Inspect(caller.Tenant, func(st *state.State, now int64, of func(*state.Doc) indexer.Progress) {
		if doc := st.Doc(path); doc != nil && caller.Agent.Read.Document(path).Allowed() {
			found = summarize(st, doc, of(doc), now)
		}
	})
	if found == nil {
		return nil, fault.NotFound("%v", noDocument(path))
	}
	return found, s.recordLook(caller, "get_document", path)
}

// ListDocuments does so for a folder.
func (s *Service) ListDocuments(ctx context.Context, request *ambitv1.ListDocumentsRequest) (*ambitv1.ListDocumentsResponse, error) {
	folder, err := acl.CleanPath(cmp.Or(request.Folder, acl.Root))
	if err != nil {
		return nil, fault.Invalid("folder: %v", err)
	}
	caller, response := auth.From(ctx), &ambitv1.ListDocumentsResponse{}
	s.Indexes.Inspect(caller.Tenant, func(st *state.State, now int64, of func(*state.Doc) indexer.Progress) {
		var docs []*state.Doc
		docs, response.NextPageToken, err = paging.Page(request, func(start string) iter.Seq2[string, *state.Doc] {
			return st.List(caller.Agent.Read, folder, start)
		})
		for _, doc := range docs {
			response.Documents = append(response.Documents, summarize(st, doc, of(doc), now))
		}
	})
	return response, cmp.Or(err, s.recordLook(caller, "list_documents", folder))
}

// GetFolderAccess returns what the last set_access gave a folder.
func (s *Service) GetFolderAccess(ctx context.Context, request *ambitv1.GetFolderAccessRequest) (access *ambitv1.Access, err error) {
	path, err := acl.CleanPath(request.Path)
	if err != nil {
		return nil, fault.Invalid("%v", err)
	}
	caller := auth.From(ctx)
	if !originOf(caller).Rules.Folder(path).Whole() {
		return nil, fault.Denied("the agent's path rules must allow all of %s, for its access to be read or set", path)
	}
	caller.Tenant.Read(func(st *state.State, _ int64) { access = st.FolderAccess(path) })
	return cmp.Or(access, reset.Access), nil
}

// GetStatus counts the documents that the agent's rules allow.
func (s *Service) GetStatus(ctx context.Context, _ *ambitv1.GetStatusRequest) (*ambitv1.Status, error) {
	caller, status := auth.From(ctx), &ambitv1.Status{Embedder: s.Models.Name()}
	if err := s.Models.Err(); err != nil {
		status.EmbedderError = err.Error()
	}
	count := func(counter *int32, counts bool) {
		if counts {
			*counter++
		}
	}
	for start, more := "", true; more; {
		status.Rebuilding = s.Indexes.Inspect(caller.Tenant, func(st *state.State, _ int64, of func(*state.Doc) indexer.Progress) {
			end := status.Documents + statusShare
			more = false
			for path, doc := range st.List(caller.Agent.Read, acl.Root, start) {
				if start, more = path, status.Documents == end; more {
					return
				}
				progress := of(doc)
				status.Documents++
				status.Chunks += int32(progress.Chunks)
				count(&status.Pending, progress.Pending)
				count(&status.AwaitingVectors, progress.AwaitsVectors && !progress.Pending)
				count(&status.HeldDeletions, doc.DeletionHeld)
				if problem := problemOf(st, doc, progress); problem != "" && len(status.Failures) < maxFailures {
					status.Failures = append(status.Failures, &ambitv1.Failure{Path: path, Error: problem, Attempts: int32(progress.Attempts)})
				}
			}
		})
	}
	return status, nil
}

// problemOf says why a document is not served in full, if that will not pass by itself.
func problemOf(s *state.State, doc *state.Doc, progress indexer.Progress) string {
	if progress.Err != nil {
		return progress.Err.Error()
	}
	return cmp.Or(Problem(doc), unconfirmable(s.Settings(), doc.Document))
}

// unconfirmable warns of a document, which may be nil, that is or will be sensitive in a tenant with no authorizer.
func unconfirmable(settings *ambitv1.Tenant, doc *storev1.Document) string {
	pending := func(v *storev1.Version) bool { return !v.Started && v.Rights.GetSensitive() }
	if settings.GetAuthorizer() == nil && (doc.GetRights().GetSensitive() || slices.ContainsFunc(doc.GetVersions(), pending)) {
		return "it is sensitive and the tenant has no authorizer, so nobody will see it: set the tenant's authorizer, or sensitive to false"
	}
	return ""
}

// recordLook audits what the admin key and the console, which no path rule bounds, are told of documents.
func (s *Service) recordLook(caller *auth.Caller, action, path string) error {
	if !caller.Agent.BuiltIn() {
		return nil
	}
	return s.Audit.Record(caller, action, path, "")
}

// Problem says what its author or its source must put right before a document is served as it should be, or is "".
func Problem(doc *state.Doc) string {
	unclaimed := ""
	if doc.Resolved.Access.Inherit && !acl.DeniesAll(doc.Resolved.Access) {
		unclaimed = "nobody may read it: give it, a folder above it or its source an access"
	}
	return cmp.Or(freshness.Latest(doc.Document).GetProblem(), doc.Versions[len(doc.Versions)-1].Problem, doc.FetchError, unclaimed)
}

func summarize(s *state.State, doc *state.Doc, progress indexer.Progress, now int64) *ambitv1.Document {
	current := doc.Current(now)
	summary := &ambitv1.Document{
		Path: doc.Path, Title: doc.Title(freshness.Latest(doc.Document)), Hash: doc.Hash, Error: problemOf(s, doc, progress),
		Access: state.OwnRights(doc.Document).GetAccess(), EffectiveAccess: doc.Resolved.Access,
		Regions: doc.Resolved.Regions, BusinessLines: doc.Resolved.BusinessLines, Sensitive: doc.Resolved.GetSensitive(),
		Parent: doc.Parent, Source: s.Owner(doc.Path).GetId(), DeletionHeld: doc.DeletionHeld,
		Warnings: freshness.Latest(doc.Document).GetWarnings(),
	}
	switch {
	case progress.Pending && progress.Err != nil:
		summary.State = "failing"
	case progress.Pending:
		summary.State = "pending"
	case current == nil:
		summary.State = "not_in_force"
	case current.Problem != "":
		summary.State = "unreadable"
	case progress.AwaitsVectors:
		summary.State = "keyword_only"
	default:
		summary.State = "searchable"
	}
	for i, v := range doc.Versions {
		window := doc.Windows[i]
		if v.Draft {
			window = freshness.Always.EndBy(v.To)
		}
		summary.Versions = append(summary.Versions, &ambitv1.Version{
			Version: v.Label, State: freshness.State(v, window, now), Title: doc.Title(v), Class: v.Class,
			EffectiveFrom: freshness.Format(v.From, s.Zone), EffectiveTo: freshness.FormatEnd(window.Until, s.Zone),
			UpdatedAt: freshness.Format(v.UpdatedAt, s.Zone),
		})
	}
	return summary
}
