package eval

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/catalog"
	"github.com/ambit-rag/ambit/internal/fault"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// How many runs are kept, of each suite and of each evaluator's bounds in all.
const (
	keptPerSuite = 50
	keptInAll    = 1000
)

// shelves are where a tenant's suites and runs are kept. Heads lie apart from bodies, so that listing is cheap.
type shelves struct {
	suiteHeads catalog.Notes[storev1.SuiteHead, *storev1.SuiteHead]
	suites     catalog.Notes[ambitv1.TrapSuite, *ambitv1.TrapSuite]
	runHeads   catalog.Notes[storev1.RunHead, *storev1.RunHead]
	runs       catalog.Notes[ambitv1.TrapRun, *ambitv1.TrapRun]
}

func (s *Service) shelves(tenant int64) (all shelves) {
	// These names are stored.
	all.suiteHeads.Catalog, all.suiteHeads.Tenant, all.suiteHeads.Kind = s.store.Catalog, tenant, suiteHeadKind
	all.suites.Catalog, all.suites.Tenant, all.suites.Kind = s.store.Catalog, tenant, "suite"
	all.runHeads.Catalog, all.runHeads.Tenant, all.runHeads.Kind = s.store.Catalog, tenant, "run_head"
	all.runs.Catalog, all.runs.Tenant, all.runs.Kind = s.store.Catalog, tenant, "run"
	return all
}

// seesRun lets a bounded caller see only what it ran itself, under the rules that it has now.
func seesRun(caller *auth.Caller, head *storev1.RunHead) bool {
	return head != nil && (bounds(caller) == "" || (head.Bounds == bounds(caller) && head.Run.By == caller.Agent.GetId()))
}

// history returns the heads of the runs that the caller may see, the newest first.
func (s *Service) history(ctx context.Context) ([]*storev1.RunHead, error) {
	caller := auth.From(ctx)
	all, err := s.shelves(caller.Tenant.UID).runHeads.All(ctx)
	heads := slices.SortedFunc(maps.Values(all), func(a, b *storev1.RunHead) int { return strings.Compare(b.Run.Id, a.Run.Id) })
	return slices.DeleteFunc(heads, func(head *storev1.RunHead) bool { return !seesRun(caller, head) }), err
}

// keep names a run, compares it with the last of its kind, and stores it in place of the oldest.
func (s *Service) keep(ctx context.Context, run *ambitv1.TrapRun) error {
	caller := auth.From(ctx)
	shelves := s.shelves(caller.Tenant.UID)
	heads, err := s.history(ctx)
	if err != nil {
		return err
	}
	// Ids sort by time.
	run.Id = fmt.Sprintf("%013x%s", time.Now().UnixMicro(), strings.ToLower(rand.Text()[:3]))
	ofSuite, inAll := 0, 0
	for _, head := range heads {
		if head.Bounds != bounds(caller) {
			continue
		}
		same := head.Run.Suite == run.Suite
		if inAll++; same {
			ofSuite++
		}
		if same && head.Run.Chat == run.Chat && run.Change == nil {
			before, err := shelves.runs.Get(ctx, head.Run.Id)
			if err != nil {
				return err
			}
			compare(run, before)
		}
		if inAll >= keptInAll || (same && ofSuite >= keptPerSuite) {
			if err := shelves.dropRun(ctx, head.Run.Id); err != nil {
				return err
			}
		}
	}
	if err := shelves.runs.Put(ctx, run.Id, run); err != nil {
		return err
	}
	return shelves.runHeads.Put(ctx, run.Id, &storev1.RunHead{Bounds: bounds(caller), Run: &ambitv1.TrapRun{
		Id: run.Id, Suite: run.Suite, StartedAt: run.StartedAt, By: run.By, Scheduled: run.Scheduled, Chat: run.Chat,
		Summary: run.Summary, Change: run.Change,
	}})
}

func (s shelves) dropRun(ctx context.Context, id string) error {
	_, err := s.runs.Delete(ctx, id)
	if err == nil {
		_, err = s.runHeads.Delete(ctx, id)
	}
	return err
}

// ListRuns returns runs without their cases.
func (s *Service) ListRuns(ctx context.Context, request *ambitv1.ListRunsRequest) (*ambitv1.ListRunsResponse, error) {
	heads, err := s.history(ctx)
	response := &ambitv1.ListRunsResponse{}
	for _, head := range heads {
		if request.Suite == "" || request.Suite == head.Run.Suite {
			response.Runs = append(response.Runs, head.Run)
		}
	}
	return response, err
}

// GetRun returns a whole run.
func (s *Service) GetRun(ctx context.Context, request *ambitv1.GetRunRequest) (*ambitv1.TrapRun, error) {
	reader, err := s.newReader(ctx, request.Passages, request.User)
	if err != nil {
		return nil, err
	}
	run, err := s.storedRun(ctx, request.Id)
	if err != nil {
		return nil, err
	}
	if request.CompareWith != "" {
		other, err := s.storedRun(ctx, request.CompareWith)
		if err != nil {
			return nil, err
		}
		compare(run, other)
	}
	return run, reader.quote(ctx, run)
}

func (s *Service) storedRun(ctx context.Context, typed string) (run *ambitv1.TrapRun, err error) {
	caller := auth.From(ctx)
	shelves := s.shelves(caller.Tenant.UID)
	var head *storev1.RunHead
	if id, bad := suiteID(typed); bad == nil {
		if head, err = shelves.runHeads.Get(ctx, id); err == nil && seesRun(caller, head) {
			run, err = shelves.runs.Get(ctx, id)
		}
	}
	if err == nil && run == nil {
		err = fault.NotFound("there is no run %.60q", typed)
	}
	return run, err
}
