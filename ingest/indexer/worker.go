package indexer

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/ambit-rag/ambit/internal/memory"
	"github.com/ambit-rag/ambit/internal/state"
	"github.com/ambit-rag/ambit/retrieval/index"
)

// leftToOthers is how long the entries that a batch has passed over are left alone.
const leftToOthers = 200 * time.Millisecond

// batchSizes are the most entries that each lane takes at once.
var batchSizes = [lanes]int{128, 16}

// batchBytes bounds the content of a batch, which passes it by one entry at most.
var batchBytes = 16 << 20

// weight is about the memory that one byte of content takes on its way into an index.
const weight = 32

// task is an entry as a worker finds it. Want is nil if it should go.
type task struct {
	id    uint64
	stage stage
	want  *state.Entry
	have  index.Holding
}

func (g *generation) runnable(lane int) bool {
	t := g.t
	// A blank index that is about to be replaced is not worth writing.
	idle := g.ctx.Err() != nil || t.paused.Load() || (g.blank && g == t.live && (t.arranging || t.next != nil))
	return !idle && g.waiting(lane) > 0 && (lane == writeLane || (g.embeds() && (t.next == nil || g == t.next)))
}

// startWorkers leaves the tenant one turn short of all, so that another tenant's update never waits for its bulk load.
func (g *generation) startWorkers() {
	for lane, most := range [lanes]int{runtime.GOMAXPROCS(0), 1} {
		for g.runnable(lane) && g.workers[lane] < min(most, g.waiting(lane)) {
			g.workers[lane]++
			g.users.Add(1)
			go func() {
				defer g.users.Done()
				for g.work(lane) {
				}
			}()
		}
	}
}

// work does one batch, and reports whether there may be more.
func (g *generation) work(lane int) bool {
	t := g.t
	leave := func() {}
	select {
	case t.turns[lane] <- struct{}{}:
		leave = sync.OnceFunc(func() { <-t.turns[lane] })
		defer leave()
	case <-g.ctx.Done():
	}
	t.mu.Lock()
	if !g.runnable(lane) {
		g.workers[lane]--
		t.mu.Unlock()
		return false
	}
	jobs := g.take(lane)
	g.blank = false
	t.mu.Unlock()
	if len(jobs) == 0 {
		return true
	}
	others, err := g.do(lane, jobs)
	t.lost(g, err)
	leave()
	var streak, waiting int
	t.locked(func(s *state.State) {
		g.finish(s, lane, jobs, others, err)
		streak, waiting = g.streak[lane], g.waiting(lane)
	})
	if err != nil && g.ctx.Err() == nil {
		if streak&(streak-1) == 0 {
			slog.Warn("indexing failed, and will be tried again", "tenant", t.mirror.ID, "times", streak, "error", err)
		}
		// In an outage a large backlog would otherwise be tried from end to end, again and again.
		if waiting > 0 {
			breathe(g.ctx, streak)
		}
	}
	return true
}

// do carries out the jobs, but for the others that do not fit in one batch or that another replica holds.
func (g *generation) do(lane int, jobs map[uint64]*job) (others map[uint64]*job, err error) {
	t, mine := g.t, maps.Clone(jobs)
	size, err := g.trim(mine)
	if err != nil {
		return nil, err
	}
	free, err := memory.Reserve(g.ctx, weight*size)
	if err != nil {
		return nil, err
	}
	defer free()
	if lane == embedLane || g.shared() {
		name := func(id uint64) string { return fmt.Sprint(lane, "/", state.LedgerID(g.spec.Name, id)) }
		var names []string
		for id := range mine {
			names = append(names, name(id))
		}
		granted, release, err := t.catalog.Lease(g.ctx, t.mirror.UID, names)
		if err != nil {
			return nil, err
		}
		defer release()
		maps.DeleteFunc(mine, func(id uint64, _ *job) bool { return !granted[name(id)] })
	}
	others = maps.Clone(jobs)
	maps.DeleteFunc(others, func(id uint64, _ *job) bool { return mine[id] != nil })
	switch {
	case len(mine) == 0:
		return others, nil
	case lane == writeLane && g.shared():
		return others, g.writeShared(mine)
	}
	var tasks []task
	t.mirror.Read(func(s *state.State, _ int64) { tasks = g.tasks(s, mine) })
	if lane == embedLane {
		return others, g.embed(tasks, free)
	}
	if len(tasks) != 1 || tasks[0].want == nil {
		return others, g.writeLocal(tasks)
	}
	// Cutting such a text into chunks again, at each attempt, would keep a processor busy for good.
	oversize, text := &mine[tasks[0].id].oversize, tasks[0].want.Text
	if oversize.text == text {
		return others, oversize.err
	}
	if err = g.writeLocal(tasks); errors.Is(err, index.ErrTooLarge) {
		oversize.text, oversize.err = text, err
	}
	return others, err
}

// trim removes the jobs that would take a batch beyond batchBytes, and returns the size of the rest.
func (g *generation) trim(jobs map[uint64]*job) (total int, err error) {
	var tasks []task
	g.t.mirror.Read(func(s *state.State, _ int64) { tasks = g.tasks(s, jobs) })
	tasks = slices.DeleteFunc(tasks, func(t task) bool { return t.want == nil || (t.stage == writing && !t.rewrites()) })
	var versions []uint64
	for _, t := range tasks {
		for _, part := range t.want.Parts {
			versions = append(versions, part.Version.Id)
		}
	}
	sizes, err := g.t.catalog.Sizes(g.ctx, g.t.mirror.UID, versions)
	for _, t := range tasks {
		if total >= batchBytes {
			delete(jobs, t.id)
			continue
		}
		for _, part := range t.want.Parts {
			total += sizes[part.Version.Id]
		}
	}
	return total, err
}

func (g *generation) tasks(s *state.State, jobs map[uint64]*job) (tasks []task) {
	g.t.mu.Lock()
	defer g.t.mu.Unlock()
	for id, j := range jobs {
		if have, held := g.holding(s, id); held || s.Entries()[id] != nil {
			tasks = append(tasks, task{id, j.stage, s.Entries()[id], have})
		}
	}
	return tasks
}

func (g *generation) finish(s *state.State, lane int, jobs, others map[uint64]*job, err error) {
	if g.streak[lane]++; err == nil {
		g.streak[lane] = 0
	} else {
		g.failedAt[lane] = time.Now()
	}
	failed, attempts := map[uint64]*job{}, 0
	for id, j := range jobs {
		j.busy[lane] = false
		switch {
		case g.jobs[id] != j || j.lane() != lane || others[id] != nil:
		case err != nil:
			g.fail(j, err)
			failed[id], attempts = j, max(attempts, j.attempts)
		case j.stage == embedding:
			g.move(id, j, vectoring)
		case j.stage == vectoring:
			// If the text has changed meanwhile, there is more to embed.
			g.move(id, j, embedding)
		}
	}
	g.rest(lane, failed, backoff(attempts))
	g.rest(lane, others, leftToOthers)
	for id := range jobs {
		g.review(s, id)
	}
}
