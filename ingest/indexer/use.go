package indexer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/internal/state"
	"github.com/ambit-rag/ambit/retrieval/index"
)

var errClosed = errors.New("the tenant's index has been closed")

// await calls done, with the mirror and the tenant held, after each step of the work until it reports true.
func (x *Indexer) await(ctx context.Context, mirror *state.Tenant, done func(*tenant, *state.State) bool) error {
	t := x.tenant(mirror)
	if t == nil {
		return errClosed
	}
	for {
		var progress chan struct{}
		mirror.Read(func(s *state.State, _ int64) {
			t.mu.Lock()
			defer t.mu.Unlock()
			if !done(t, s) {
				progress = t.progress
			}
		})
		if progress == nil {
			return nil
		}
		select {
		case <-progress:
		case <-t.ctx.Done():
			return errClosed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Use calls use with the tenant's live index, which stays open meanwhile. partial says that the index was lost or is
// new, and still lacks text. If the index turns out to have vanished, use is called once more with the new one.
func (x *Indexer) Use(ctx context.Context, mirror *state.Tenant, use func(live index.Index, spec index.Spec, partial bool) error) error {
	return x.use(ctx, mirror, func(g *generation, partial bool) error { return use(g.index, g.spec, partial) })
}

func (x *Indexer) use(ctx context.Context, mirror *state.Tenant, use func(g *generation, partial bool) error) error {
	attempt := func() (err error) {
		var g *generation
		var partial bool
		if failure := x.await(ctx, mirror, func(t *tenant, _ *state.State) bool {
			if g, err = t.live, t.openErr; g != nil {
				g.users.Add(1)
				partial = g.filling
			}
			return g != nil || err != nil
		}); failure != nil {
			return failure
		}
		if g == nil {
			return fmt.Errorf("open the index: %w", err)
		}
		defer g.users.Done()
		err = use(g, partial)
		g.t.lost(g, err)
		return err
	}
	if err := attempt(); !errors.Is(err, index.ErrLost) {
		return err
	}
	return attempt()
}

// Outcome says how far a Wait got.
type Outcome struct {
	// Degraded: some vectors are missing, as the embedder is failing.
	Degraded bool
	// Pending: some text is not indexed, as the index is failing or the time ran out.
	Pending bool
}

// Wait returns once the documents at or beneath the paths are searchable as they now stand, or will not be soon.
func (x *Indexer) Wait(ctx context.Context, mirror *state.Tenant, paths []string) Outcome {
	if deadline, found := ctx.Deadline(); found {
		// Leave time to answer, since what was waited for has happened all the same.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*9/10)
		defer cancel()
	}
	_ = x.models.Retry(ctx)
	start := time.Now()
	var left []uint64
	mirror.Read(func(s *state.State, _ int64) { left = entriesAt(s, paths) })
	var outcome Outcome
	err := x.await(ctx, mirror, func(t *tenant, _ *state.State) bool {
		if t.arranging {
			outcome.Pending = t.openErr != nil
			return outcome.Pending
		}
		for ; len(left) > 0; left = left[1:] {
			for _, g := range t.generations() {
				switch j := g.jobs[left[0]]; {
				case j == nil, j.stage != writing && g == t.live && t.next != nil, g.blank && g == t.live && t.next != nil:
				case j.stage == embedding && (!g.embeds() || j.attempts > 1 || t.models.Err() != nil || g.stalled(embedLane, start)):
					outcome.Degraded = true
				case j.stage != embedding && (j.attempts > 2 || t.paused.Load() || g.stalled(writeLane, start)),
					j.stage == embedding && t.paused.Load():
					outcome.Pending = true
				default:
					return false
				}
			}
		}
		outcome.Degraded = outcome.Degraded || (!t.models.Supplied() && (t.live == nil || !t.live.embeds()))
		return true
	})
	outcome.Pending = outcome.Pending || err != nil
	return outcome
}

// entriesAt lists the entries that a change at the paths can have touched.
func entriesAt(s *state.State, paths []string) (entries []uint64) {
	add := func(doc *state.Doc) {
		if doc != nil {
			for _, entry := range doc.Entries {
				entries = append(entries, entry.ID)
			}
		}
	}
	for _, path := range paths {
		if add(s.Doc(path)); s.Doc(path) == nil {
			for _, doc := range s.List(acl.AllPaths, path, "") {
				add(doc)
			}
		}
		for _, attachment := range s.Attachments(path) {
			add(s.Doc(attachment))
		}
	}
	return entries
}

// Opened returns once the tenant's index is open, or why it cannot be.
func (x *Indexer) Opened(ctx context.Context, mirror *state.Tenant) error {
	return x.Use(ctx, mirror, func(index.Index, index.Spec, bool) error { return nil })
}

// Written returns once the tenant's live index lacks no text, and holds none that it should not.
func (x *Indexer) Written(ctx context.Context, mirror *state.Tenant) error {
	return x.await(ctx, mirror, func(t *tenant, _ *state.State) bool { return t.live != nil && t.live.counts[writing] == 0 })
}

// Idle returns once the tenant has no pending work at all, deletions and rebuilding included.
func (x *Indexer) Idle(ctx context.Context, mirror *state.Tenant) error {
	return x.await(ctx, mirror, func(t *tenant, _ *state.State) bool {
		return !t.arranging && t.live != nil && t.next == nil && len(t.live.jobs) == 0
	})
}
