// Package explain says which rule lets or stops a user and an agent at a path. It holds no policy of its own: it puts
// into words the checks that the gate joins into one filter.
package explain

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
	"github.com/ambit-rag/ambit/retrieval/gate"
)

// Service implements the ExplainService.
type Service struct {
	ambitv1.UnimplementedExplainServiceServer
	Gates *gate.Keeper
}

// inquiry is one call in progress.
type inquiry struct {
	*ambitv1.ExplainResponse
	path, tool string
	// bounds are the paths that the caller may ask about.
	bounds *acl.Rules
	gate   *gate.Gate
}

// Explain answers the context's caller, whose right to ask has been checked.
func (s Service) Explain(ctx context.Context, request *ambitv1.ExplainRequest) (_ *ambitv1.ExplainResponse, err error) {
	caller := auth.From(ctx)
	q := &inquiry{ExplainResponse: &ambitv1.ExplainResponse{}, tool: cmp.Or(request.Tool, acl.ToolSearch), bounds: acl.AllPaths}
	if !caller.Agent.Has(acl.ToolManage) {
		q.bounds = caller.Agent.Read
	}
	if q.path, err = acl.CleanPath(request.Path); err != nil {
		return nil, fault.Invalid("%v", err)
	}
	user, err := acl.CleanID(request.User)
	if err != nil {
		return nil, fault.Invalid("user: %v", err)
	}
	if err := acl.CheckTool(q.tool); err != nil {
		return nil, fault.Invalid("%v", err)
	}
	var now, at int64
	agent, known := acl.Admin, false
	caller.Tenant.Read(func(s *state.State, present int64) {
		if now, at = present, present; request.AsOf != "" {
			at, err = freshness.ParseStart("as_of", request.AsOf, s.Zone)
		}
		if id, _ := acl.CleanID(request.Agent); request.Agent != "" {
			agent = s.Agent(id)
		}
		switch record := s.Users.Get(user); {
		case agent == nil:
			q.add("tenant", false, "the tenant has no agent %q", request.Agent)
		case record == nil:
			q.add("tenant", false, "the tenant has no user %q", user)
		case record.Disabled:
			q.add("tenant", false, "user %s is disabled", user)
		default:
			known = true
			q.add("tenant", true, "user %s is active in tenant %s", user, caller.Tenant.ID)
			q.either("tool", agent.Has(q.tool), "agent "+agent.GetId()+" has the tool "+q.tool,
				"agent "+agent.GetId()+" lacks the tool "+q.tool)
		}
	})
	if err != nil {
		return nil, fault.Invalid("%v", err)
	}
	if known {
		if q.gate, err = s.Gates.OpenAs(ctx, agent, user, at); err != nil {
			return nil, err
		}
		if err := q.examine(ctx); err != nil {
			return nil, err
		}
	}
	q.Allowed, q.Reason = verdict(q.Checks)
	by := caller.Actor()
	if err := s.Gates.Audit.Add(caller.Tenant.UID, &ambitv1.AuditEvent{
		At: now, Action: "explain", Agent: by.Agent, KeyId: by.KeyID, User: user, Target: q.path,
		Detail: fmt.Sprintf("agent %q, tool %s, allowed %t", request.Agent[:min(len(request.Agent), acl.MaxIDBytes)], q.tool, q.Allowed),
	}); err != nil {
		return nil, err
	}
	return q.ExplainResponse, nil
}

func verdict(checks []*ambitv1.ExplainCheck) (allowed bool, reason string) {
	for _, check := range checks {
		if !check.Passed {
			return false, check.Detail
		}
		if reason == "" && (check.Name == "reader" || check.Name == "exists") {
			reason = check.Detail
		}
	}
	return true, reason
}

func (q *inquiry) add(name string, passed bool, format string, args ...any) {
	q.Checks = append(q.Checks, &ambitv1.ExplainCheck{Name: name, Passed: passed, Detail: fmt.Sprintf(format, args...)})
}

func (q *inquiry) either(name string, passed bool, yes, no string) {
	if !passed {
		yes = no
	}
	q.add(name, passed, "%s", yes)
}
