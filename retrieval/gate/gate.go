// Package gate is the one way from stored content to a caller. Whatever an index or a listing offers is checked here
// against the catalog as it now stands, by the same policy that the index was given as a filter.
package gate

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/acl/filter"
	"github.com/ambit-rag/ambit/acl/live"
	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/internal/audit"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// Keeper opens gates.
type Keeper struct {
	Audit *audit.Log
	// SourceNotice returns what a reader should know of the source of the document at a path, or "".
	SourceNotice func(t *state.Tenant, path string, class *ambitv1.DocumentClass, zone *time.Location, now int64) string
	Live         *live.Checker

	shelf shelf
}

// Gate serves one call. It is not safe for concurrent use.
type Gate struct {
	Caller    *auth.Caller
	Principal *acl.Principal
	Settings  *ambitv1.Tenant
	Zone      *time.Location
	// Now is when the call began, and At is the time that it asks about, in Unix microseconds.
	Now, At int64
	// Policy matches what the caller may read at that time. Layers is how many access lists it allows for.
	Policy filter.Expr
	Layers int

	keeper    *Keeper
	revision  int64
	sight     uint64
	confirmed map[string]bool // by the authorizer's id
	live      live.Call
	// bounded says that the caller's own path rules apply as well as the principal's.
	bounded bool
}

// Open finds who the context's caller acts for. user and asOf are the request's fields, and may be empty.
func (k *Keeper) Open(ctx context.Context, user, asOf string) (g *Gate, err error) {
	g = &Gate{Caller: auth.From(ctx), keeper: k}
	g.Caller.Tenant.Read(func(s *state.State, now int64) {
		g.Now, g.At = now, now
		if asOf != "" {
			if g.At, err = freshness.ParseStart("as_of", asOf, s.Zone); err != nil {
				err = fault.Invalid("%v", err)
			} else if g.At > now {
				err = g.Caller.Need(acl.ToolEvaluate)
			} else {
				err = g.Caller.Need(acl.ToolSearchHistory, acl.ToolEvaluate)
			}
		}
		if err == nil {
			err = g.resolve(s, g.Caller.Agent, user)
		}
	})
	return g, err
}

// Present stands for the time of the call in OpenAs and OpenWithin.
const Present = -filter.Forever

// OpenAs returns the gate that another agent has for a user at a time, for a caller that may examine it.
func (k *Keeper) OpenAs(ctx context.Context, agent *acl.Agent, user string, at int64) (*Gate, error) {
	return k.openAs(auth.From(ctx), agent, user, at, false)
}

// OpenWithin is OpenAs for a caller that will search or read: what its own path rules hide is absent too.
func (k *Keeper) OpenWithin(ctx context.Context, agent *acl.Agent, user string, at int64) (*Gate, error) {
	by := auth.From(ctx)
	return k.openAs(by, agent, user, at, !by.Agent.Read.Folder(acl.Root).Whole())
}

func (k *Keeper) openAs(by *auth.Caller, agent *acl.Agent, user string, at int64, bounded bool) (g *Gate, err error) {
	g = &Gate{Caller: &auth.Caller{Tenant: by.Tenant, Agent: by.Agent, KeyID: by.KeyID, BoundUser: user}, At: at, keeper: k, bounded: bounded}
	by.Tenant.Read(func(s *state.State, now int64) {
		if g.Now = now; at == Present {
			g.At = now
		}
		err = g.resolve(s, agent, "")
	})
	return g, err
}

var errAgentGone = fault.Denied("the agent has been deleted")

// resolve makes the policy for a state. Parts are labelled for the agents' rules as they are in that state, so it takes
// the agent from there: older rules would let through a whole record, hidden fields and all.
func (g *Gate) resolve(s *state.State, agent *acl.Agent, named string) error {
	if !agent.BuiltIn() {
		if agent = s.Agent(agent.GetId()); agent == nil {
			return errAgentGone
		}
	}
	user, err := g.Caller.User(s, named)
	if err != nil {
		return err
	}
	g.Principal, g.Settings, g.Zone = s.Principal(agent, user), s.Settings(), s.Zone
	g.Policy = g.Principal.Policy(s.Layers(), g.At)
	if g.bounded {
		own := s.Agent(g.Caller.Agent.GetId())
		if own == nil {
			return errAgentGone
		}
		g.Policy = filter.And(g.Policy, own.Read.Bound())
	}
	g.revision, g.Layers = s.Revision, s.Layers()
	return nil
}

// Read is Tenant.Read, with the principal and the policy brought up to the state. Within it, Passes may be used.
func (g *Gate) Read(read func(*state.State)) (err error) {
	g.Caller.Tenant.Read(func(s *state.State, _ int64) {
		if err = g.Follow(s); err == nil {
			read(s)
		}
	})
	return err
}

// Follow brings the principal and the policy up to a state that the caller holds.
func (g *Gate) Follow(s *state.State) error {
	if s.Revision == g.revision && s.Layers() == g.Layers {
		return nil
	}
	return g.resolve(s, g.Principal.Agent, g.Principal.User.GetId())
}

// Passes reports whether the policy lets a part through, which may be nil. Confirmed has the last word.
func (g *Gate) Passes(part *state.Part) bool { return part != nil && g.Policy.Match(&part.Labels) }

// Admit returns those of the parts that find offers which the caller may read, all checked against one state.
func (g *Gate) Admit(ctx context.Context, find func(*state.State) []*state.Part) (parts []*state.Part, err error) {
	err = g.Read(func(s *state.State) {
		parts = slices.DeleteFunc(find(s), func(part *state.Part) bool { return !g.Passes(part) })
		g.sight = s.Sight(g.Principal, g.At < g.Now)
	})
	return g.Confirmed(ctx, parts), err
}

// ScopeKey names the caller and all that it could see at the last Admit. Who may see a sensitive document is known
// only once that is asked, so the key takes in just those that are shown.
func (g *Gate) ScopeKey(shown ...*state.Part) string {
	sight := g.sight
	for _, part := range shown {
		if part.Sensitive() {
			sight += part.ID()
		}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%d\x00%s\x00%s\x00%s\x00%d", g.Caller.Tenant.UID, g.Principal.User.GetId(),
		g.Principal.Agent.GetId(), g.Principal.Agent.Read.ID(), sight))
	return hex.EncodeToString(sum[:16])
}

// Record adds what the caller asked and got to the audit trail. If it fails, nothing may be shown.
func (g *Gate) Record(action, target, detail string, references []*ambitv1.AuditReference) error {
	by := g.Caller.Actor()
	return g.keeper.Audit.Add(g.Caller.Tenant.UID, &ambitv1.AuditEvent{
		At: g.Now, Action: action, Agent: by.Agent, KeyId: by.KeyID, User: g.Principal.User.GetId(),
		Target: target, Detail: detail, References: references,
	})
}

// Citation names a chunk of a part.
func Citation(part *state.Part, position int) string {
	return strconv.FormatUint(part.ID(), 36) + "-" + strconv.Itoa(position)
}

// ParseCitation returns the part's ID and the chunk's position. Both are 0 for what is no citation.
func ParseCitation(citation string) (part uint64, position int) {
	id, place, _ := strings.Cut(citation, "-")
	part, badID := strconv.ParseUint(id, 36, 64)
	position, badPlace := strconv.Atoi(place)
	if badID != nil || badPlace != nil {
		return 0, 0
	}
	return part, position
}
