package eval

import (
	"context"
	"errors"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/ingest"
	"github.com/ambit-rag/ambit/internal/admin"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

func stepPaths(step *ambitv1.TrapStep) []string {
	upsert := step.GetUpsert()
	return append([]string{
		upsert.GetPath(), upsert.GetParent(), step.GetSetAccess().GetPath(), step.GetDelete().GetPath(), step.GetRepeal().GetPath(),
		step.GetCancel().GetPath(), step.GetMove().GetPath(), step.GetMove().GetTo(),
	}, upsert.GetSupersedes()...)
}

// take makes a step's change by the code that makes live ones, a second after the last. It returns what is wrong with
// the step, if anything is.
func (b *sandbox) take(ctx context.Context, step *ambitv1.TrapStep) (problem string, err error) {
	b.clock.Add(time.Second.Microseconds())
	managing := auth.With(ctx, &auth.Caller{Tenant: b.caller.Tenant, Agent: acl.Admin})
	event := &ambitv1.Event{}
	switch change := proto.CloneOf(step).Change.(type) {
	case *ambitv1.TrapStep_Advance:
		err = b.advance(change.Advance)
	case *ambitv1.TrapStep_PutUser:
		_, err = admin.Directory{}.PutUser(managing, &ambitv1.PutUserRequest{Id: change.PutUser.GetId(), User: change.PutUser})
	case *ambitv1.TrapStep_PutGroup:
		_, err = admin.Directory{}.PutGroup(managing, &ambitv1.PutGroupRequest{Id: change.PutGroup.GetId(), Group: change.PutGroup})
	case *ambitv1.TrapStep_PutAgent:
		_, err = (&admin.Agents{Indexes: b.search.Indexes}).PutAgent(managing,
			&ambitv1.PutAgentRequest{Id: change.PutAgent.GetId(), Agent: change.PutAgent})
	case *ambitv1.TrapStep_Upsert:
		event.Change = &ambitv1.Event_Upsert{Upsert: change.Upsert}
		err = errors.Join(b.fix(&change.Upsert.EffectiveFrom), b.fix(&change.Upsert.EffectiveTo))
		for _, section := range change.Upsert.Sections {
			err = errors.Join(err, b.fix(&section.EffectiveTo))
		}
	case *ambitv1.TrapStep_SetAccess:
		event.Change = &ambitv1.Event_SetAccess{SetAccess: change.SetAccess}
	case *ambitv1.TrapStep_Delete:
		event.Change = &ambitv1.Event_Delete{Delete: change.Delete}
	case *ambitv1.TrapStep_Repeal:
		event.Change = &ambitv1.Event_Repeal{Repeal: change.Repeal}
	case *ambitv1.TrapStep_Cancel:
		event.Change = &ambitv1.Event_Cancel{Cancel: change.Cancel}
	case *ambitv1.TrapStep_Move:
		event.Change = &ambitv1.Event_Move{Move: change.Move}
	}
	if err == nil && event.Change != nil {
		err = b.push(ctx, event)
	}
	if mistake, ok := errors.AsType[*fault.Error](err); ok {
		return mistake.Error(), nil
	}
	b.forget()
	b.settle(ctx)
	// Nothing else writes this tenant's trail, and searches are refused once too much of it waits.
	return "", errors.Join(err, b.search.Gates.Audit.Flush(ctx))
}

func (b *sandbox) push(ctx context.Context, event *ambitv1.Event) error {
	origin := ingest.Origin{Actor: b.caller.Actor(), Rules: b.caller.Agent.Read}
	results, err := ingest.Writer{Vectors: b.search.Models.Supplied()}.Apply(ctx, b.caller.Tenant, origin, []*ambitv1.Event{event})
	switch {
	case err != nil:
		return err
	case results[0].Outcome == ingest.Refused:
		return fault.Invalid("%s", results[0].Error)
	case results[0].Outcome == ingest.Unchanged && b.holder(results[0].Path) == nil && len(b.beneath(results[0].Path, 1)) == 0:
		problem, _ := (&target{path: results[0].Path}).absence(b.world)
		return fault.Invalid("%s", problem)
	}
	return nil
}

// after returns the time a span such as "30d" from now.
func (b *sandbox) after(span string) (int64, error) {
	length, err := freshness.ParseTarget(strings.TrimPrefix(strings.TrimSpace(span), "+"))
	if err != nil || length == 0 {
		return 0, fault.Invalid("%.60q is neither a date nor a span such as 30d or 2h", span)
	}
	return b.clock.Load() + length.Microseconds(), nil
}

// fix turns a date such as "+30d" into a time.
func (b *sandbox) fix(date *string) error {
	if !strings.HasPrefix(*date, "+") {
		return nil
	}
	at, err := b.after(*date)
	*date = b.asOf(asker{at: at})
	return err
}

func (b *sandbox) advance(to string) error {
	at, err := freshness.ParseStart("advance", to, b.zone)
	if err != nil {
		if at, err = b.after(to); err != nil {
			return err
		}
	}
	if at < b.clock.Load() {
		return fault.Invalid("the clock cannot go back to %s: use a span such as 30d, which stays in the future", to)
	}
	b.clock.Store(at)
	return nil
}
