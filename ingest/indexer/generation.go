package indexer

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/internal/state"
	"github.com/ambit-rag/ambit/retrieval/index"
)

// generation is one open index, with its pending work. Its fields are guarded by the tenant's mu.
type generation struct {
	t     *tenant
	spec  index.Spec
	index index.Index
	// users counts the searches and workers that use the index.
	users  sync.WaitGroup
	ctx    context.Context // ends when it is retired
	cancel context.CancelFunc
	// held says what an index inside this process holds. It is nil for a shared index, which the ledger describes.
	held map[uint64]index.Holding
	// filling is set from when the index is opened or emptied until it first lacks no text. blank is set until a new
	// index is first written.
	filling, blank bool
	// verified is when it was last compared with what it is believed to hold, and repaired, or zero if that is due now.
	verified time.Time
	backlog
}

// open opens an index into a slot of the tenant, and finds its pending work.
func (t *tenant) open(slot **generation, spec index.Spec, existed bool) (err error) {
	if !existed {
		if err := t.clearLedger(t.ctx, spec); err != nil {
			return err
		}
	}
	g := &generation{t: t, spec: spec, filling: true, blank: !existed, backlog: backlog{jobs: map[uint64]*job{}}}
	if g.index, err = t.backend.Open(t.ctx, t.name, spec); err != nil {
		return err
	}
	if _, follows := g.index.(index.Follower); follows {
		held, err := g.index.Holdings(t.ctx)
		if err != nil {
			return errors.Join(err, g.index.Close())
		}
		g.held = make(map[uint64]index.Holding, len(held))
		maps.Copy(g.held, held)
	}
	g.ctx, g.cancel = context.WithCancel(t.ctx)
	t.locked(func(s *state.State) {
		if err = t.ctx.Err(); err != nil {
			return
		}
		if slot == &t.next && t.live == nil {
			err = errors.New("the live index vanished while its successor was opened")
			return
		}
		wanted := entriesAt(s, []string{acl.Root})
		g.relabel(s, wanted)
		g.review(s, wanted...)
		g.review(s, slices.Collect(maps.Keys(g.holdings(s)))...)
		*slot = g
	})
	if err != nil {
		g.cancel()
		return errors.Join(err, g.index.Close())
	}
	return nil
}

// retire closes an index once nothing uses it. The caller holds mu, and takes it out of its slot.
func (t *tenant) retire(g *generation, erase bool) {
	g.cancel()
	gone := make(chan struct{})
	earlier := t.retired
	t.retired = gone
	go func() {
		defer func() {
			<-earlier
			close(gone)
		}()
		g.users.Wait()
		if err := g.index.Close(); err != nil {
			slog.Warn("cannot close an index", "tenant", t.mirror.ID, "error", err)
		}
		// Deletions no longer reach it, so it must not stay.
		for failures := 1; erase && t.ctx.Err() == nil && t.drop(t.ctx, g.spec) != nil; failures++ {
			breathe(t.ctx, failures)
		}
	}()
}

func (t *tenant) awaitRetired() {
	t.mu.Lock()
	retired := t.retired
	t.mu.Unlock()
	<-retired
}

func (t *tenant) drop(ctx context.Context, spec index.Spec) error {
	if err := t.backend.Drop(ctx, t.name, spec); err != nil {
		return err
	}
	return t.clearLedger(ctx, spec)
}

func (g *generation) shared() bool { return g.held == nil }

// holdings returns what the index is believed to hold. The map must not be changed or kept.
func (g *generation) holdings(s *state.State) map[uint64]index.Holding {
	if g.shared() {
		return ledger(s, g.spec)
	}
	return g.held
}

func (g *generation) holding(s *state.State, entry uint64) (held index.Holding, found bool) {
	if g.shared() {
		record := s.Ledger.Get(state.LedgerID(g.spec.Name, entry))
		return holdingOf(record), record != nil
	}
	held, found = g.held[entry]
	return held, found
}

// relabel tells an index inside this process of the entries' labels, before any reader sees the state.
func (g *generation) relabel(s *state.State, ids []uint64) {
	if g.shared() || len(ids) == 0 {
		return
	}
	entries := make([]index.Entry, len(ids))
	for i, id := range ids {
		if entries[i].ID = id; s.Entries()[id] != nil {
			entries[i] = s.Entries()[id].Described()
		}
	}
	// A Follower's Relabel cannot fail.
	_ = g.index.Relabel(context.WithoutCancel(g.ctx), entries)
}

// embeds reports whether the embedder can make this index's vectors.
func (g *generation) embeds() bool {
	return g.spec.Model != "" && g.spec.Model == g.t.models.Model().GetId()
}
