package eval

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/catalog"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

const suiteHeadKind = "suite_head"

// parseSchedule reads a suite's schedule as a source's, but for the default, which is none.
func parseSchedule(tenant *state.Tenant, text string) (schedule freshness.Schedule, now int64, err error) {
	tenant.Read(func(s *state.State, present int64) {
		if now = present; text != "" {
			schedule, err = freshness.ParseSchedule(s.Settings(), s.Zone, &ambitv1.Source{Schedule: text})
		}
	})
	return schedule, now, err
}

// ScheduleSuite sets when a suite runs by itself.
func (s *Service) ScheduleSuite(ctx context.Context, request *ambitv1.ScheduleSuiteRequest) (*ambitv1.StoredSuite, error) {
	text := strings.TrimSpace(request.Schedule)
	schedule, now, err := parseSchedule(auth.From(ctx).Tenant, text)
	if err != nil {
		return nil, fault.Invalid("%v", err)
	} else if schedule.IsManual() {
		text = ""
	}
	return s.edit(ctx, "schedule_suite", request.Id, func(head *storev1.SuiteHead, cases *ambitv1.TrapSuite) (*ambitv1.TrapSuite, error) {
		if cases == nil {
			return nil, noSuite(request.Id)
		}
		if head.Suite.Schedule != text {
			head.Suite.Schedule, head.LastTurn = text, now
		}
		return cases, nil
	})
}

// RunDue runs the suites whose turn has come. Of all the replicas, one takes each turn.
func (s *Service) RunDue(ctx context.Context) error {
	heads, err := catalog.EveryTenants[storev1.SuiteHead](ctx, s.store.Catalog, suiteHeadKind)
	if err != nil {
		return err
	}
	for _, tenant := range s.store.Tenants() {
		for id, head := range heads[tenant.UID] {
			if _, due := turn(tenant, head); due {
				err = errors.Join(err, s.takeTurn(ctx, tenant, id))
			}
		}
	}
	return err
}

func turn(tenant *state.Tenant, head *storev1.SuiteHead) (now int64, due bool) {
	schedule, now, err := parseSchedule(tenant, head.GetSuite().GetSchedule())
	return now, err == nil && schedule.Due(head.GetLastTurn(), false, now)
}

func (s *Service) takeTurn(ctx context.Context, tenant *state.Tenant, id string) error {
	var taken *storev1.SuiteHead
	if err := s.exclusively(ctx, tenant.UID, id, func(shelves shelves, head *storev1.SuiteHead) error {
		now, due := turn(tenant, head)
		if !due {
			return nil
		}
		// This stands if the server stops before the run ends.
		taken, head.LastTurn, head.Suite.ScheduleError = head, now, "the last scheduled run has not finished"
		return shelves.suiteHeads.Put(ctx, id, head)
	}); err != nil || taken == nil {
		return err
	}
	problem := ""
	if err := s.runAsOwner(ctx, tenant, taken); err != nil {
		problem = fault.Public(ctx, "RunSuite", err).Error()
		slog.Warn("a scheduled suite could not run", "tenant", tenant.ID, "suite", id, "error", problem)
	}
	return s.exclusively(ctx, tenant.UID, id, func(shelves shelves, head *storev1.SuiteHead) error {
		if head == nil {
			return nil
		}
		head.Suite.ScheduleError = problem
		return shelves.suiteHeads.Put(ctx, id, head)
	})
}

// runAsOwner runs a suite with the rights that its owner has today.
func (s *Service) runAsOwner(ctx context.Context, tenant *state.Tenant, head *storev1.SuiteHead) error {
	if err := tenant.Sync(ctx); err != nil {
		return err
	}
	caller := &auth.Caller{Tenant: tenant, Agent: &acl.Agent{
		Agent: &ambitv1.Agent{Id: head.Suite.Owner, Tools: []string{acl.ToolEvaluate}}, Read: acl.AllPaths, Write: acl.AllPaths,
	}}
	if !head.Unbounded {
		if tenant.Read(func(s *state.State, _ int64) { caller.Agent = s.Agent(head.Suite.Owner) }); caller.Agent == nil {
			return fault.Denied("its owner, agent %q, has been deleted: schedule it again", head.Suite.Owner)
		}
	}
	if err := caller.Need(acl.ToolEvaluate); err != nil {
		return err
	}
	ctx = auth.With(ctx, caller)
	stored, err := s.GetSuite(ctx, &ambitv1.GetSuiteRequest{Id: head.Suite.Id})
	if err != nil {
		return err
	}
	run := &ambitv1.TrapRun{Suite: stored.Id, Scheduled: true}
	if err := s.run(ctx, run, stored.Suite, nil); err != nil {
		return err
	}
	if sum := run.Summary; sum.Passed < sum.Cases {
		slog.Warn("a scheduled suite did not pass", "tenant", tenant.ID, "suite", run.Suite, "run", run.Id,
			"failed", sum.Failed, "toothless", sum.Toothless, "leaks", sum.Leaks, "stale_hits", sum.StaleHits)
	}
	return nil
}
