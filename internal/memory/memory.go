// Package memory makes large files take turns, so that together they stay within the process's memory limit. Half of
// that is for reading and indexing them, and a quarter each for HTTP and other requests that wait for it.
package memory

import (
	"context"
	"log/slog"
	"math"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sync/semaphore"
)

// FitContainer gives Go a memory limit below its cgroup's, unless GOMEMLIMIT is set. What is left is for SQLite and the
// embedded index, which Go does not count. It must be called before anything is reserved.
func FitContainer() {
	if _, err := memlimit.Set(memlimit.WithRatio(0.6)); err != nil {
		slog.Debug("found no cap on memory", "error", err)
	}
}

// OutsideHeap returns how many bytes a cache that Go does not count may take.
func OutsideHeap() uint64 { return uint64(debug.SetMemoryLimit(-1) / 4) }

// share is a number of bytes. What asks for more than all of it runs alone, and what is light is not counted, so that
// it never waits behind what is large.
type share struct {
	size, light int64
	free        *semaphore.Weighted
}

func newShare(size, light int64) *share { return &share{size, light, semaphore.NewWeighted(size)} }

func (s *share) reserve(ctx context.Context, bytes int64) (release func(), err error) {
	if bytes <= s.light {
		return func() {}, nil
	}
	if err := s.free.Acquire(ctx, min(bytes, s.size)); err != nil {
		return nil, err
	}
	return s.releaser(bytes), nil
}

func (s *share) try(bytes int64) (release func(), ok bool) {
	if bytes <= s.light {
		return func() {}, true
	}
	if !s.free.TryAcquire(min(bytes, s.size)) {
		return nil, false
	}
	return s.releaser(bytes), true
}

func (s *share) releaser(bytes int64) func() {
	return sync.OnceFunc(func() { s.free.Release(min(bytes, s.size)) })
}

// LargeRequest is the size above which a request is counted.
const LargeRequest = 4 << 20

func requestShare() *share { return newShare(debug.SetMemoryLimit(-1)/4, LargeRequest) }

var (
	bodies, queue = sync.OnceValue(requestShare), sync.OnceValue(requestShare)
	work          = sync.OnceValue(func() *share {
		limit := debug.SetMemoryLimit(-1)
		if limit == math.MaxInt64 {
			limit = 8 << 30
		}
		return newShare(limit/2, 32<<20)
	})
)

// Reserve waits its turn for work that may take so many bytes. The caller must not reserve more before it releases
// them, which it may do more than once.
func Reserve(ctx context.Context, bytes int) (release func(), err error) {
	return work().reserve(ctx, int64(bytes))
}

type awaited struct{}

// AwaitBody waits its turn to read and decode a request of the given size. Admit knows the context that it returns.
func AwaitBody(ctx context.Context, size int64) (_ context.Context, release func(), err error) {
	const copies = 3
	release, err = bodies().reserve(ctx, copies*size)
	return context.WithValue(ctx, awaited{}, release), release, err
}

// Admit counts a request that is in memory already, until its content has been stored. Waiting would save nothing, so
// it reports false if there is no room. A request that has passed AwaitBody has its room, which release frees.
func Admit(ctx context.Context, size int) (release func(), ok bool) {
	if release, ok = ctx.Value(awaited{}).(func()); ok {
		return release, true
	}
	return queue().try(int64(size))
}
