package indexer

import (
	"context"
	"time"

	"github.com/ambit-rag/ambit/internal/state"
)

// stage is what an entry waits for.
type stage int

const (
	writing   stage = iota // its text or labels to be written
	embedding              // its vectors to be made
	vectoring              // its vectors to be written
	stages
)

// The lanes.
const (
	writeLane = iota
	embedLane
	lanes
)

// The queues of each lane, in the order in which they are served.
const (
	replacements = iota
	loads
	vectorWrites
	retries
	queues
)

type job struct {
	stage stage
	// replaces is set if the index holds an older form of the entry.
	replaces bool
	// queued is set while the job is in a queue, or resting before it goes back into one.
	queued, busy [lanes]bool
	attempts     int
	err          error
	// since is when it began to wait for its stage.
	since time.Time
	// oversize is the text that the index has found too large, with its error. Only the job's writer uses it.
	oversize struct {
		text uint64
		err  error
	}
}

// hopeless is how many attempts show that an entry's vectors are not worth holding up a new index for.
const hopeless = 4

// backlog is the pending work of one index.
type backlog struct {
	jobs    map[uint64]*job
	counts  [stages]int
	queues  [lanes][queues][]uint64
	workers [lanes]int
	// refused counts the jobs that wait for vectors and are hopeless.
	refused int
	// streak counts each lane's batches that have failed in a row, the last of them at failedAt.
	streak   [lanes]int
	failedAt [lanes]time.Time
}

func (j *job) lane() int {
	if j.stage == embedding {
		return embedLane
	}
	return writeLane
}

// review compares entries with what the index holds, and makes, changes or ends their jobs.
func (g *generation) review(s *state.State, ids ...uint64) {
	for _, id := range ids {
		want, j := s.Entries()[id], g.jobs[id]
		have, held := g.holding(s, id)
		need := stages
		switch {
		case want == nil && !held:
		case want == nil || have.Stamp.Text != want.Text || (g.shared() && have.Stamp.Labels != want.Labels):
			need = writing
		case !have.Stamp.Complete && j != nil && j.stage == vectoring:
			need = vectoring
		case !have.Stamp.Complete:
			need = embedding
		}
		if j == nil && need == stages {
			continue
		}
		if j == nil {
			j = &job{stage: stages, replaces: held}
			g.jobs[id] = j
		}
		// A write in progress may yet make the entry wrong, so it is reviewed again when that ends.
		if need != j.stage && (need == writing || !j.busy[writeLane]) {
			j.replaces = j.replaces || (need == writing && held)
			g.move(id, j, need)
		}
		if j.stage != stages {
			g.enqueue(id, j)
		}
	}
}

func (b *backlog) move(id uint64, j *job, to stage) {
	if j.stage != stages {
		b.counts[j.stage]--
	}
	if j.stage == embedding && j.attempts >= hopeless {
		b.refused--
	}
	j.stage, j.attempts, j.err, j.queued, j.since = to, 0, nil, [lanes]bool{}, time.Now()
	if to == stages {
		delete(b.jobs, id)
	} else {
		b.counts[to]++
	}
}

func (b *backlog) fail(j *job, err error) {
	if j.attempts, j.err = j.attempts+1, err; j.stage == embedding && j.attempts == hopeless {
		b.refused++
	}
}

// stalled reports whether a lane has been seen, since a time, to fail whatever it takes.
func (b *backlog) stalled(lane int, since time.Time) bool {
	return b.streak[lane] > 2 && b.failedAt[lane].After(since)
}

func (b *backlog) enqueue(id uint64, j *job) {
	lane, queue := j.lane(), loads
	if j.queued[lane] || j.busy[lane] {
		return
	}
	switch {
	case j.attempts > 0:
		queue = retries
	case j.stage == vectoring:
		queue = vectorWrites
	case j.replaces:
		queue = replacements
	}
	j.queued[lane] = true
	b.queues[lane][queue] = append(b.queues[lane][queue], id)
}

// take marks the next jobs of one queue as busy. It takes fewer after a failure, and in the end one at a time, so that
// an entry that always fails does not take others with it.
func (b *backlog) take(lane int) map[uint64]*job {
	taken, most := map[uint64]*job{}, batchSizes[lane]
	for q := 0; q < queues && len(taken) == 0; q++ {
		queue := &b.queues[lane][q]
		for len(*queue) > 0 && len(taken) < most {
			id := (*queue)[0]
			*queue = (*queue)[1:]
			if j := b.jobs[id]; j != nil && j.lane() == lane && j.queued[lane] && !j.busy[lane] {
				j.queued[lane], j.busy[lane], taken[id] = false, true, j
				most = min(most, max(1, batchSizes[lane]>>min(2*j.attempts, 30)))
			}
		}
	}
	return taken
}

func (b *backlog) waiting(lane int) (n int) {
	for _, queue := range b.queues[lane] {
		n += len(queue)
	}
	return n
}

// rest puts jobs back into their queue after a while.
func (g *generation) rest(lane int, jobs map[uint64]*job, pause time.Duration) {
	if len(jobs) == 0 {
		return
	}
	for _, j := range jobs {
		j.queued[lane] = true
	}
	time.AfterFunc(pause, func() {
		g.t.mu.Lock()
		defer g.t.mu.Unlock()
		for id, j := range jobs {
			if g.jobs[id] == j && j.lane() == lane {
				j.queued[lane] = false
				g.enqueue(id, j)
			}
		}
		g.startWorkers()
	})
}

func backoff(attempts int) time.Duration {
	return min(50*time.Millisecond<<min(attempts, 10), 10*time.Second)
}

// breathe waits a little after failures in a row, unless the context ends.
func breathe(ctx context.Context, failures int) {
	select {
	case <-ctx.Done():
	case <-time.After(min(backoff(failures-1), time.Second)):
	}
}
