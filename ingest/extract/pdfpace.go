package extract

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/ambit-rag/ambit/internal/filelimit"
)

// pace stops the reading of a PDF that gets nowhere. A few bytes can ask for hours of work, and only doing it tells.
// It counts the reader's own CPU time, so that a busy server refuses no sound file.
type pace struct {
	clock  func() time.Duration
	opened time.Duration
	// page counts from 1, or is 0 while the file is opened. since is when it began.
	page, since atomic.Int64
	cancel      context.CancelCauseFunc
}

// keepPace returns a context that ends when a page takes too long. The calling goroutine must do the reading, and stop.
func keepPace(ctx context.Context, fileBytes int) (context.Context, *pace) {
	runtime.LockOSThread()
	p := &pace{clock: threadClock()}
	ctx, p.cancel = context.WithCancelCause(ctx)
	p.since.Store(int64(p.clock()))
	go p.watch(ctx, filelimit.PageTime+time.Duration(fileBytes>>20)*time.Second)
	return ctx, p
}

func (p *pace) stop() {
	p.cancel(nil)
	runtime.UnlockOSThread()
}

func (p *pace) watch(ctx context.Context, allowed time.Duration) {
	for ticks := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		switch spent, page := p.clock()-time.Duration(p.since.Load()), p.page.Load(); {
		case spent <= allowed:
		case page == 0:
			p.cancel(filelimit.Over("it is damaged or takes more than %v to open", allowed))
		default:
			p.cancel(filelimit.Over("page %d takes more than %v to read", page, allowed))
		}
	}
}

// turn starts the next page, unless those that are done show that the whole will take far too long.
func (p *pace) turn(done, pages int) error {
	const sample = 10
	now := p.clock()
	if done == 0 {
		p.opened = now
	}
	p.since.Store(int64(now))
	p.page.Store(int64(done + 1))
	if spent := now - p.opened; done >= sample && spent > filelimit.PageTime && spent/time.Duration(done)*time.Duration(pages-done) > 2*filelimit.Duration {
		return filelimit.Over("its %d pages would take more than %v to read", pages, filelimit.Duration)
	}
	return nil
}
