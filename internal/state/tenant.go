package state

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/internal/catalog"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
)

// Tenant is one tenant's mirror. It is safe for concurrent use.
type Tenant struct {
	ID  string
	UID int64

	store   *Store
	writing chan struct{} // held for the whole of an Update
	loading sync.Mutex    // held while changes are fetched, so that they are fetched once
	// unsure is set after a commit that failed, and so may have happened.
	unsure atomic.Bool

	mu    sync.RWMutex
	state *State
	// removed is set once the store has let go of the mirror. The watchers hear no more of it.
	removed bool
}

// Read calls read with the state and the tenant's time, in Unix microseconds. The state takes in no change meanwhile,
// so read must be quick, and must not call Read or Update.
func (t *Tenant) Read(read func(s *State, now int64)) {
	for {
		t.mu.RLock()
		now := t.now()
		if now < t.state.due() {
			defer t.mu.RUnlock()
			read(t.state, now)
			return
		}
		t.mu.RUnlock()
		t.advance(nil, catalog.Head{})
	}
}

func (t *Tenant) now() int64 { return max(t.store.Now().UnixMicro(), t.state.changedAt) }

// advance brings the state up to the head, given all records that it lacks, and up to the present.
func (t *Tenant) advance(records changes, head catalog.Head) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.state
	if head.Revision > s.Revision {
		s.Revision, s.changedAt = head.Revision, max(s.changedAt, head.ChangedAt)
	} else {
		records = nil
	}
	s.changedAt = t.now()
	delta := s.apply(records, s.changedAt)
	if t.removed {
		return
	}
	for _, watcher := range t.store.watchers {
		watcher.Changed(t, s, delta)
	}
}

func (t *Tenant) revision() int64 {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.state.Revision
}

// catchUp brings the mirror up to a revision at least.
func (t *Tenant) catchUp(ctx context.Context, revision int64) error {
	if t.revision() >= revision {
		return nil
	}
	t.loading.Lock()
	defer t.loading.Unlock()
	after := t.revision()
	if after >= revision {
		return nil
	}
	records := changes{}
	head, err := t.store.Catalog.Changes(ctx, t.UID, after, func(r catalog.Record) (err error) {
		var row proto.Message
		if row, err = t.state.empty(r.Kind); err != nil {
			return err
		}
		if records[recordID{r.Kind, r.ID}] = row; r.Gone {
			records[recordID{r.Kind, r.ID}] = nil
		}
		return proto.Unmarshal(r.Body, row)
	})
	if err != nil {
		return err
	}
	if head.Revision < revision {
		return missing(t.ID)
	}
	t.advance(records, head)
	return nil
}

// Sync takes in every change that has been acknowledged, by any replica.
func (t *Tenant) Sync(ctx context.Context) error {
	current, err := t.store.Tenant(ctx, t.ID)
	if err == nil && current != t {
		return missing(t.ID)
	}
	return err
}

// Update calls plan with the latest state while all other writers wait, and unless it fails makes its changes durable
// and visible. Like a Read, plan must be quick.
func (t *Tenant) Update(ctx context.Context, plan func(*Tx) error) error {
	select {
	case t.writing <- struct{}{}:
		defer func() { <-t.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	var tx *Tx
	planned := false
	head, err := t.store.Catalog.Write(ctx, t.UID, func(head catalog.Head) (batch *catalog.Batch, err error) {
		if err := t.catchUp(ctx, head.Revision); err != nil {
			return nil, err
		}
		t.Read(func(s *State, now int64) {
			tx = newTx(s, now)
			if err = plan(tx); err == nil {
				batch, err = tx.finish()
			}
		})
		planned = err == nil
		return batch, err
	})
	switch {
	case errors.Is(err, catalog.ErrNoTenant):
		return missing(t.ID)
	case err != nil && planned:
		t.unsure.Store(true)
	case err == nil && len(tx.writes) > 0:
		t.advance(tx.writes, head)
	}
	return err
}

// Contents returns the content of each of the versions that still exists. It checks no rights: whatever shows content
// to a caller gets it from the gate.
func (t *Tenant) Contents(ctx context.Context, versions ...uint64) (map[uint64]*storev1.Content, error) {
	found := make(map[uint64]*storev1.Content, len(versions))
	return found, t.store.Catalog.Contents(ctx, t.UID, versions, into(found))
}

// SmallContents is Contents for those that have fewer bytes than a limit.
func (t *Tenant) SmallContents(ctx context.Context, limit int, versions ...uint64) (map[uint64]*storev1.Content, error) {
	found := make(map[uint64]*storev1.Content, len(versions))
	return found, t.store.Catalog.SmallContents(ctx, t.UID, versions, limit, into(found))
}

func into(found map[uint64]*storev1.Content) func(catalog.Content) error {
	return func(c catalog.Content) error {
		found[c.ID] = &storev1.Content{}
		return proto.Unmarshal(c.Body, found[c.ID])
	}
}
