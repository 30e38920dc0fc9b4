package main

import (
	"cmp"
	"context"
	"log"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ambit-rag/ambit/bench/workload"
)

const (
	topK       = 10
	candidates = 50
	goodRecall = 0.98
	clients    = 8
	// trial is how many queries tell whether a setting is worth more.
	trial = 20
	// Beyond the broad share, an engine that has variants is also tried with noLookup after its setting: it then tests
	// each point against the filter, and does not look the user's groups up.
	broad    = 0.3
	noLookup = ", no look-up"
)

// corpus is the first so many documents of the workload.
type corpus struct {
	*workload.Workload
	documents int
}

func (c corpus) chunks() int { return c.documents * workload.ChunksPerDocument }

// engine is a system under test. A chunk's id is ten times its document's number, plus its position.
type engine interface {
	name() string
	// load returns how long it took until every chunk was durable and searchable, or 0 if they were there already.
	load(context.Context) (time.Duration, error)
	// settings lists the ways to search that are worth trying, and variants what else each can be run with.
	settings() (settings, variants []string)
	search(context.Context, query) (ids []int, err error)
	// cpu returns the CPU time that the server has used.
	cpu() time.Duration
}

type query struct {
	setting, variant string
	user             workload.User
	workload.Question
	// vectorOnly asks for the vector side alone, searched just as in a hybrid query.
	vectorOnly bool
}

// cell holds questions, each with a user of its own, who all see about the same share of a corpus.
type cell struct {
	corpus
	users     []workload.User
	questions []workload.Question
	truth     [][]workload.Neighbour
	visible   float64
}

// row is what one engine does in one cell.
type row struct {
	chunks                   int
	visible, recall, perSec  float64
	engine, setting, variant string
	timing
	warm time.Duration
}

type timing struct{ cpu, p50, p99 time.Duration }

func (c corpus) cell(groups, first, queries, checked int) cell {
	out := cell{corpus: c}
	for i := range queries {
		out.users = append(out.users, workload.NewUser(groups, first+i))
		out.questions = append(out.questions, c.Questions[(first+i)%len(c.Questions)])
	}
	sample := min(c.documents, 10_000)
	for n := range sample {
		document := c.Document(n)
		for _, user := range out.users {
			if user.Sees(document) {
				out.visible += 1 / float64(sample*queries)
			}
		}
	}
	checked = min(checked, queries)
	out.truth = c.Nearest(c.documents, out.users[:checked], out.questions[:checked], topK)
	return out
}

func (c cell) query(setting, variant string, i int) query {
	i %= len(c.users)
	return query{setting: setting, variant: variant, user: c.users[i], Question: c.questions[i]}
}

// best measures the engine's cheapest setting that reaches the recall, or failing that its most exact.
func (c cell) best(ctx context.Context, e engine) (rows []row, err error) {
	settings, variants := e.settings()
	chosen := row{setting: settings[0]}
	if len(settings) > 1 {
		if chosen, err = c.sweep(ctx, e, settings); err != nil {
			return nil, err
		}
	}
	for _, variant := range append([]string{""}, variants...) {
		r := row{chunks: c.chunks(), visible: c.visible, engine: e.name(), setting: chosen.setting, variant: variant}
		if len(variants) > 0 && c.visible > broad {
			if r, err = c.quickerFilter(ctx, e, r); err != nil {
				return nil, err
			}
		}
		if r.timing, err = c.time(ctx, e, r, len(c.users)); err != nil {
			return nil, err
		}
		if variant == "" {
			warm, failure := c.time(ctx, e, r, len(c.users))
			r.warm = warm.cpu
			if r.perSec, err = c.throughput(ctx, e, r); cmp.Or(failure, err) != nil {
				return nil, cmp.Or(failure, err)
			}
		}
		if variant != "" && r.setting == rows[0].setting {
			r.recall = rows[0].recall
		} else if r.recall, _, err = c.recall(ctx, e, r.setting, 0); err != nil {
			return nil, err
		}
		log.Printf("%+v", r)
		rows = append(rows, r)
	}
	return rows, nil
}

// quickerFilter tries a setting with and without noLookup.
func (c cell) quickerFilter(ctx context.Context, e engine, r row) (row, error) {
	other := r
	other.setting += noLookup
	plain, err := c.time(ctx, e, r, trial)
	if err != nil {
		return r, err
	}
	if other.timing, err = c.time(ctx, e, other, trial); other.cpu < plain.cpu {
		return other, err
	}
	return r, err
}

// sweep compares settings on the vector side, which is all that they change.
func (c cell) sweep(ctx context.Context, e engine, settings []string) (chosen row, err error) {
	for _, setting := range settings {
		var tooDear time.Duration
		if chosen.recall >= goodRecall {
			tooDear = chosen.cpu * 3 / 2
		}
		recall, cpu, err := c.recall(ctx, e, setting, tooDear)
		if err != nil {
			return chosen, err
		}
		log.Printf("%s, %s: recall %.3f for %v", e.name(), setting, recall, cpu)
		if (recall >= goodRecall && (chosen.recall < goodRecall || cpu < chosen.cpu)) ||
			(chosen.recall < goodRecall && recall >= chosen.recall) {
			chosen = row{setting: setting, recall: recall, timing: timing{cpu: cpu}}
		}
	}
	return chosen, nil
}

// recall gives up, with 0, on a setting whose first queries cost more than tooDear each, unless that is 0.
func (c cell) recall(ctx context.Context, e engine, setting string, tooDear time.Duration) (float64, time.Duration, error) {
	found, wanted, start := 0, 0, e.cpu()
	for i, truth := range c.truth {
		if each := (e.cpu() - start) / trial; i == trial && tooDear > 0 && each > tooDear {
			return 0, each, nil
		}
		q := c.query(setting, "", i)
		q.vectorOnly = true
		ids, err := e.search(ctx, q)
		if err != nil {
			return 0, 0, err
		}
		for _, n := range truth {
			if wanted++; slices.Contains(ids[:min(topK, len(ids))], n.Document*workload.ChunksPerDocument+n.Position) {
				found++
			}
		}
	}
	return float64(found) / float64(max(wanted, 1)), (e.cpu() - start) / time.Duration(max(len(c.truth), 1)), nil
}

// aftermath outlasts the work that a server leaves for just after a query.
const aftermath = 600 * time.Millisecond

// awaitRest returns once the engine has been nearly idle for so many aftermaths in a row.
func awaitRest(e engine, times int) {
	for calm := 0; calm < times; calm++ {
		before := e.cpu()
		if time.Sleep(aftermath); e.cpu()-before > aftermath/20 {
			calm = -1
		}
	}
}

// warmUp lets an engine finish what follows a load and a start, on users and questions that are never measured.
func (c cell) warmUp(ctx context.Context, e engine) error {
	awaitRest(e, 5)
	settings, _ := e.settings()
	_, err := c.time(ctx, e, row{setting: settings[0]}, len(c.users))
	return err
}

// time asks n questions, one after another. The CPU time takes in the aftermath.
func (c cell) time(ctx context.Context, e engine, r row, n int) (timing, error) {
	awaitRest(e, 1)
	took, before := make([]time.Duration, n), e.cpu()
	for i := range took {
		start := time.Now()
		if _, err := e.search(ctx, c.query(r.setting, r.variant, i)); err != nil {
			return timing{}, err
		}
		took[i] = time.Since(start)
	}
	time.Sleep(aftermath)
	return timing{(e.cpu() - before) / time.Duration(n), percentile(took, 50), percentile(took, 99)}, nil
}

func percentile(all []time.Duration, p int) time.Duration {
	slices.Sort(all)
	return all[(len(all)-1)*p/100]
}

func (c cell) throughput(ctx context.Context, e engine, r row) (float64, error) {
	var asked atomic.Int64
	var group errgroup.Group
	start := time.Now()
	for range clients {
		group.Go(func() (err error) {
			for err == nil && time.Since(start) < 2*time.Second {
				_, err = e.search(ctx, c.query(r.setting, "", int(asked.Add(1))))
			}
			return err
		})
	}
	err := group.Wait()
	return float64(asked.Load()) / time.Since(start).Seconds(), err
}
