package eval

import (
	"context"
	"sync"
	"time"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/acl/filter"
	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	"github.com/ambit-rag/ambit/retrieval"
	"github.com/ambit-rag/ambit/retrieval/gate"
	"github.com/ambit-rag/ambit/retrieval/index"
)

const (
	// surveyed is how many chunks a survey looks at.
	surveyed = 100
	// historyPatience is how long a run waits for past versions to be indexed.
	historyPatience = 5 * time.Minute
)

// world is a tenant, live or throwaway, as one evaluator sees it during one run. It is safe for concurrent use.
type world struct {
	service *Service
	search  *retrieval.Service
	caller  *auth.Caller
	vectors *vectors
	texts   texts
	zone    *time.Location
	people  func() *people
	// byName gives the paths of the documents within bounds, by their last segment in lower case.
	byName func() map[string][]string
	// meant holds what meantUser has found.
	meant   sync.Map
	history struct {
		sync.Once
		err error
	}
}

// live returns the caller's own tenant. The caller must close its Models.
func (s *Service) live(ctx context.Context) (*world, error) {
	caller := auth.From(ctx)
	if caller.Agent.Read.Folder(acl.Root).Closed() {
		return nil, fault.Denied("agent %q has no path rule that allows anything: allow / to evaluate the whole tenant", caller.Agent.GetId())
	}
	kept, search := newVectors(s.search.Models, s.store.Catalog, caller.Tenant.UID), *s.search
	search.Models = s.search.Models.Borrow(kept)
	return s.newWorld(&search, caller, kept), nil
}

func (s *Service) newWorld(search *retrieval.Service, caller *auth.Caller, kept *vectors) *world {
	w := &world{service: s, search: search, caller: caller, vectors: kept}
	caller.Tenant.Read(func(s *state.State, _ int64) { w.zone = s.Zone })
	w.forget()
	return w
}

// forget drops what was worked out from the tenant's state.
func (w *world) forget() {
	w.people, w.byName = sync.OnceValue(w.census), sync.OnceValue(w.names)
	w.meant.Clear()
}

func (w *world) now() (now int64) {
	w.caller.Tenant.Read(func(_ *state.State, present int64) { now = present })
	return now
}

// reaches reports whether the evaluator's rules allow all of a document.
func (w *world) reaches(doc *state.Doc) bool {
	cursor := w.caller.Agent.Read.Document(doc.Path)
	for _, v := range doc.Versions {
		if v.Structured {
			return cursor.Whole()
		}
	}
	return cursor.Allowed()
}

// holder returns the document at or above a path, with its past versions, or nil if there is none within bounds.
func (w *world) holder(path string) (doc *state.Doc) {
	w.caller.Tenant.Read(func(s *state.State, now int64) {
		if found := s.Holder(path); found != nil && w.reaches(found) {
			doc = s.Recall(found.Path, now)
		}
	})
	return doc
}

// beneath returns the first paths of the documents within bounds in a folder.
func (w *world) beneath(folder string, limit int) (paths []string) {
	for path, doc := range w.caller.Tenant.List(w.caller.Agent.Read, folder) {
		if !state.Structured(doc.Document) || w.reaches(doc) {
			if paths = append(paths, path); len(paths) == limit {
				break
			}
		}
	}
	return paths
}

// asker is who asks, and about when.
type asker struct {
	agent *acl.Agent
	user  string
	at    int64 // or gate.Present
}

func (w *world) open(ctx context.Context, who asker) (*gate.Gate, error) {
	if who.at != gate.Present && who.at < w.now() {
		if err := w.indexThePast(ctx); err != nil {
			return nil, err
		}
	}
	return w.search.Gates.OpenWithin(auth.With(ctx, w.caller), who.agent, who.user, who.at)
}

// indexThePast is what a tenant's first search of the past does, but here every case waits for it.
func (w *world) indexThePast(ctx context.Context) error {
	w.history.Do(func() {
		w.history.err = w.caller.Tenant.Update(ctx, func(tx *state.Tx) error {
			if !tx.History() {
				tx.PutUsage(func(usage *storev1.Usage) { usage.History = true })
			}
			return nil
		})
		w.settle(ctx)
	})
	return w.history.err
}

// settle waits until the documents are searchable as they now stand.
func (w *world) settle(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, historyPatience)
	defer cancel()
	w.search.Indexes.Wait(ctx, w.caller.Tenant, []string{acl.Root})
}

// survey returns the parts within bounds and beneath a folder whose words best match a text, whoever may read them
// and whenever. It reads no text.
func (w *world) survey(ctx context.Context, folder, text string) (parts []*state.Part, err error) {
	within := []filter.Expr{w.caller.Agent.Read.Bound(), filter.Not(filter.Has(filter.View))}
	if folder != "" && folder != acl.Root {
		within = append(within, filter.In(filter.Under, folder))
	}
	err = w.search.Indexes.Use(ctx, w.caller.Tenant, func(live index.Index, _ index.Spec, _ bool) error {
		result, err := live.Search(ctx, index.Query{Filter: filter.And(within...), Text: text, Limit: surveyed})
		if err != nil {
			return err
		}
		defer result.Release()
		seen := map[uint64]bool{}
		w.caller.Tenant.Read(func(s *state.State, _ int64) {
			for _, candidate := range result.Keyword {
				if part := s.Part(candidate.Part); part != nil && !seen[part.Key] && w.reaches(part.Doc) {
					seen[part.Key], parts = true, append(parts, part)
				}
			}
		})
		return nil
	})
	return parts, err
}

// versionName returns a version's label or, if it has none, its start.
func (w *world) versionName(v *storev1.Version) string {
	if v.Label != "" {
		return v.Label
	}
	return time.UnixMicro(v.From).In(w.zone).Format(time.RFC3339Nano)
}

// asOf writes an asker's time as a request would.
func (w *world) asOf(who asker) string {
	if who.at == gate.Present {
		return ""
	}
	return time.UnixMicro(who.at).In(w.zone).Format(time.RFC3339Nano)
}

func (w *world) day(at int64) string { return freshness.Format(at, w.zone)[:len(time.DateOnly)] }
