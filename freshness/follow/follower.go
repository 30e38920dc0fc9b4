// Package follow keeps the catalog equal to each source, and says how far behind it is.
//
// A scan lists a source, compares the listing with the catalog, and reads only what may have changed. It keeps no state
// of its own that matters: what it knows of a file is stored with the document, so any replica can do the next scan, and
// a scan that is cut off is finished by the next.
package follow

import (
	"context"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/ingest/indexer"
	"github.com/ambit-rag/ambit/internal/catalog"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// Follower runs this replica's share of the scans. It must watch the store.
type Follower struct {
	Store   *state.Store
	Indexes *indexer.Indexer
	// Data is the server's own folder, if it has one.
	Data string

	// tenants holds those that have had a source, each with whether it still exists. The rest cost Tick nothing.
	tenants sync.Map

	arranging sync.Mutex
	closed    bool
	work      sync.WaitGroup
	mu        sync.RWMutex
	runners   map[*state.Tenant][]*runner // each slice is replaced, never changed
}

const syncKind = "sync"

func (f *Follower) syncs(t *state.Tenant) catalog.Notes[storev1.Sync, *storev1.Sync] {
	return catalog.Notes[storev1.Sync, *storev1.Sync]{Catalog: f.Store.Catalog, Tenant: t.UID, Kind: syncKind}
}

func (f *Follower) lags(t *state.Tenant) catalog.Notes[storev1.Lags, *storev1.Lags] {
	return catalog.Notes[storev1.Lags, *storev1.Lags]{Catalog: f.Store.Catalog, Tenant: t.UID, Kind: "lags"}
}

func (f *Follower) now() int64 { return f.Store.Now().UnixMicro() }

func (f *Follower) runnersOf(t *state.Tenant) []*runner {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.runners[t]
}

// Changed implements state.Watcher.
func (f *Follower) Changed(t *state.Tenant, s *state.State, _ state.Delta) {
	if s.Sources.Len() > 0 {
		f.tenants.LoadOrStore(t, true)
	}
}

// Removed implements state.Watcher.
func (f *Follower) Removed(t *state.Tenant) { f.tenants.CompareAndSwap(t, true, false) }

// Tick takes in changes to the sources' records and other replicas' scans, and starts the scans that are due.
func (f *Follower) Tick(ctx context.Context) (err error) {
	var all []*runner
	for t, exists := range f.tenants.Range {
		gone := !exists.(bool)
		if all = append(all, f.arrange(t.(*state.Tenant), gone)...); gone {
			f.tenants.Delete(t)
		}
	}
	if slices.ContainsFunc(all, (*runner).uninformed) {
		var syncs map[int64]map[string]*storev1.Sync
		if syncs, err = catalog.EveryTenants[storev1.Sync](ctx, f.Store.Catalog, syncKind); err == nil {
			for _, r := range all {
				r.learn(syncs[r.tenant.UID][r.config.Id])
			}
		}
	}
	for _, r := range all {
		if r.due() {
			r.wake()
		}
	}
	return err
}

// uninformed reports whether the catalog may know of a later scan.
func (r *runner) uninformed() bool { return r.Store.Catalog.Shared() || r.sync.Load() == nil }

// current returns a runner for each of the tenant's sources, which knows of the last scan by any replica.
func (f *Follower) current(ctx context.Context, t *state.Tenant) ([]*runner, error) {
	runners := f.arrange(t, false)
	if !slices.ContainsFunc(runners, (*runner).uninformed) {
		return runners, nil
	}
	syncs, err := f.syncs(t).All(ctx)
	if err == nil {
		for _, r := range runners {
			r.learn(syncs[r.config.Id])
		}
	}
	return runners, err
}

// arrange gives each source of a tenant its runner, and stops those of the sources that have changed or gone.
func (f *Follower) arrange(t *state.Tenant, gone bool) (runners []*runner) {
	f.arranging.Lock()
	defer f.arranging.Unlock()
	old := f.runnersOf(t)
	t.Read(func(s *state.State, _ int64) {
		for id, config := range s.Sources.All() {
			if gone || f.closed {
				return
			}
			var before *runner
			if i := slices.IndexFunc(old, func(r *runner) bool { return r.config.Id == id }); i >= 0 {
				before = old[i]
			}
			r := before
			if r == nil || !proto.Equal(r.config, config) {
				r = f.start(t, config, before)
			}
			r.configure(s)
			runners = append(runners, r)
		}
	})
	for _, r := range old {
		if !slices.Contains(runners, r) {
			r.stop()
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.runners == nil {
		f.runners = map[*state.Tenant][]*runner{}
	}
	if f.runners[t] = runners; len(runners) == 0 {
		delete(f.runners, t)
	}
	return runners
}

// Close stops all scans and waits for them.
func (f *Follower) Close() {
	f.arranging.Lock()
	f.closed = true
	for _, runners := range f.runners {
		for _, r := range runners {
			r.stop()
		}
	}
	f.arranging.Unlock()
	f.work.Wait()
}

// Notice returns what a reader of a document should know of its source, or "".
func (f *Follower) Notice(t *state.Tenant, path string, class *ambitv1.DocumentClass, zone *time.Location, now int64) string {
	for _, r := range f.runnersOf(t) {
		sync := r.sync.Load()
		if !acl.Within(path, r.config.Mount) || sync.GetTriedAt() == 0 {
			continue
		}
		cause := "source_failing: its source could not be scanned"
		if freshness.Past(r.target(class), goodOrFirst(sync), now) {
			cause = "sync_overdue: its source is past its target"
		} else if sync.Last.GetOutcome() != failed {
			return ""
		}
		return cause + ", so changes since " + freshness.Format(goodOrFirst(sync), zone) + " may be missing"
	}
	return ""
}
