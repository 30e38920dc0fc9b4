package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/ingest/source"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// The outcomes of a scan.
const (
	ok      = "ok"
	held    = "held"
	failed  = "failed"
	started = "started"
)

// Saving a file is a burst of events, which is over once they have been quiet for this long.
const quiet, longestBurst = 100 * time.Millisecond, 500 * time.Millisecond

var errReplaced = fault.New(codes.Aborted, "the source was changed or removed during the scan, or the server is stopping")

// runner scans one source, as one record describes it, in one goroutine.
type runner struct {
	*Follower
	tenant *state.Tenant
	config *ambitv1.Source
	ctx    context.Context
	stop   context.CancelFunc
	done   chan struct{}

	woken    chan struct{}
	requests chan *request
	// noticed is when the first event or webhook since the last listing came, or 0. stirred is when the last did, by the
	// real clock.
	noticed, stirred atomic.Int64
	// touched holds the paths in the source that those told of, or "" if that may be any.
	touching sync.Mutex
	touched  map[string]bool
	// fresh is set until the first scan of a new or changed record, or of a folder, which is watched from then on.
	fresh    atomic.Bool
	busy     atomic.Bool
	sync     atomic.Pointer[storev1.Sync]
	schedule atomic.Pointer[freshness.Schedule]
	settings *ambitv1.Tenant // that the schedule was made for

	// These belong to the goroutine.
	source     source.Source
	statements map[string]*statement
	// plain is set while no file waits on another, so that each can be taken in by itself.
	plain bool

	measuring sync.Mutex
	waiting   map[*scan]int64 // the oldest change of each scan that is not yet searchable
}

// request asks for a scan that starts after it.
type request struct {
	approve bool
	answer  chan *scan
}

func (f *Follower) start(t *state.Tenant, config *ambitv1.Source, before *runner) *runner {
	r := &runner{
		Follower: f, tenant: t, config: config, done: make(chan struct{}), woken: make(chan struct{}, 1),
		requests: make(chan *request), waiting: map[*scan]int64{}, touched: map[string]bool{},
	}
	r.ctx, r.stop = context.WithCancel(context.Background())
	r.fresh.Store(before != nil || config.GetFolder() != nil)
	f.work.Go(func() {
		defer close(r.done)
		if before != nil {
			<-before.done
		}
		r.loop()
	})
	return r
}

func (r *runner) configure(s *state.State) {
	if r.settings != s.Settings() {
		schedule, _ := freshness.ParseSchedule(s.Settings(), s.Zone, r.config) // it was checked when it was stored
		r.schedule.Store(&schedule)
		r.settings = s.Settings()
	}
}

// learn takes in a note of the last scan, which may be nil, unless it knows of a later one.
func (r *runner) learn(note *storev1.Sync) {
	if known := r.sync.Load(); known == nil || note.GetTriedAt() > known.TriedAt {
		r.sync.CompareAndSwap(known, cmp.Or(note, &storev1.Sync{}))
	}
}

func goodOrFirst(sync *storev1.Sync) int64 { return cmp.Or(sync.GetGoodAt(), sync.GetFirstAt()) }

func (r *runner) target(class *ambitv1.DocumentClass) time.Duration {
	return r.schedule.Load().Target(class, goodOrFirst(r.sync.Load()))
}

func (r *runner) due() bool {
	return r.sync.Load() != nil && !r.busy.Load() && (r.noticed.Load() != 0 || r.scheduled())
}

func (r *runner) scheduled() bool {
	sync, schedule := r.sync.Load(), r.schedule.Load()
	return (r.fresh.Load() && !schedule.IsManual()) || schedule.Due(sync.TriedAt, sync.Last.GetOutcome() == failed, r.now())
}

func (r *runner) wake() {
	select {
	case r.woken <- struct{}{}:
	default:
	}
}

// notice brings the next scan forward, for a change at or beneath a path in the source.
func (r *runner) notice(path string) {
	r.touching.Lock()
	defer r.touching.Unlock()
	if len(r.touched) >= maxTouched {
		path = ""
	}
	r.touched[path] = true
	r.noticed.CompareAndSwap(0, r.now())
	r.stirred.Store(time.Now().UnixNano())
	r.wake()
}

// scanNow returns a scan that began after the call. It goes on if the caller gives up.
func (r *runner) scanNow(ctx context.Context, approve bool) (*scan, error) {
	asked := &request{approve: approve, answer: make(chan *scan, 1)}
	for requests := r.requests; ; {
		select {
		case requests <- asked:
			requests = nil
		case s := <-asked.answer:
			return s, s.err
		case <-r.ctx.Done():
			return nil, errReplaced
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (r *runner) loop() {
	defer func() {
		if r.source != nil {
			_ = r.source.Close()
		}
	}()
	for {
		select {
		case <-r.ctx.Done():
			return
		case asked := <-r.requests:
			asked.answer <- r.leased(asked)
		case <-r.woken:
			for start := time.Now(); time.Since(time.Unix(0, r.stirred.Load())) < quiet && time.Since(start) < longestBurst; {
				time.Sleep(quiet / 4)
			}
			if s := r.leased(nil); s != nil && s.err != nil {
				r.pause(time.Second)
			}
		}
	}
}

func (r *runner) pause(length time.Duration) {
	select {
	case <-time.After(length):
	case <-r.ctx.Done():
	}
}

// leased scans once no other replica does. With no request, it returns nil if by then no scan is due.
func (r *runner) leased(asked *request) *scan {
	for {
		granted, release, err := r.Store.Catalog.Lease(r.ctx, r.tenant.UID, []string{"source/" + r.config.Id})
		if err != nil {
			return &scan{err: err}
		}
		if len(granted) == 0 {
			r.pause(200 * time.Millisecond)
			continue
		}
		defer release()
		note, err := r.syncs(r.tenant).Get(r.ctx, r.config.Id)
		if err = cmp.Or(err, r.tenant.Sync(r.ctx)); err != nil {
			return &scan{err: err}
		}
		if r.learn(note); asked == nil && !r.due() {
			return nil
		}
		return r.scan(note, asked)
	}
}

// scan runs a scan and notes how it went.
func (r *runner) scan(before *storev1.Sync, asked *request) *scan {
	r.busy.Store(true)
	defer r.busy.Store(false)
	s, begun := newScan(r, before.GetGoodAt(), asked != nil && asked.approve), time.Now()
	if asked != nil || r.scheduled() || !r.plain || before.GetLast().GetOutcome() != ok || len(s.part) == 0 || s.part[""] {
		s.part = nil
	}
	r.fresh.Store(false)
	defer r.work.Go(s.measure)
	err := func() (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				slog.Error("a scan panicked", "source", r.config.Id, "panic", cause, "stack", string(debug.Stack()))
				err = errors.New("the scan broke down, and the server's log says where")
			}
		}()
		if err := r.open(); err != nil {
			return err
		}
		return s.run()
	}()
	if s.part != nil && err == nil {
		return s // it tells nothing of the rest, so the schedule and the notices go by the last whole scan
	}
	s.result.Seconds = time.Since(begun).Seconds()
	note := &storev1.Sync{FirstAt: cmp.Or(before.GetFirstAt(), s.at), TriedAt: s.at, GoodAt: s.at, Last: s.result}
	if r.ctx.Err() != nil || errors.Is(err, errReplaced) {
		return &scan{err: errReplaced}
	} else if err != nil {
		s.result.Outcome, s.result.Error, note.GoodAt = failed, valid(err.Error()), before.GetGoodAt()
		s.result.Held = max(s.result.Held, before.GetLast().GetHeld())
		if before.GetLast().GetOutcome() != failed {
			slog.Warn("a source cannot be scanned", "tenant", r.tenant.ID, "source", r.config.Id, "error", err)
		}
	}
	s.err = r.syncs(r.tenant).Put(r.ctx, r.config.Id, note)
	r.sync.Store(note)
	return s
}

func (r *runner) open() (err error) {
	if r.source != nil {
		return nil
	}
	options := source.Options{
		Data: r.Data, Scratch: filepath.Join(cmp.Or(r.Data, os.TempDir()), "clones", fmt.Sprintf("%x-%s", uint64(r.tenant.UID), r.config.Id)),
	}
	if !r.schedule.Load().IsManual() {
		options.Changed = r.notice
	}
	r.source, err = source.Open(r.config, options)
	return err
}
