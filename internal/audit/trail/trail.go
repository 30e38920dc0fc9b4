// Package trail shows the audit trail to those who may read it.
package trail

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"time"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/freshness"
	"github.com/ambit-rag/ambit/internal/audit"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/paging"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
	"github.com/ambit-rag/ambit/retrieval/gate"
)

const (
	defaultPageSize = 100
	// maxVisited bounds the events that one call looks at.
	maxVisited = 200_000
)

// Service implements the AuditService.
type Service struct {
	ambitv1.UnimplementedAuditServiceServer
	Gates *gate.Keeper
}

// ListAudit returns one page of events.
func (s Service) ListAudit(ctx context.Context, request *ambitv1.ListAuditRequest) (*ambitv1.ListAuditResponse, error) {
	caller, log := auth.From(ctx), s.Gates.Audit
	if caller.Agent.Read.Folder(acl.Root).Closed() {
		return nil, fault.Denied("agent %q has no path rule that allows anything: allow / for the whole trail", caller.Agent.GetId())
	}
	var zone *time.Location
	var keptSince int64
	caller.Tenant.Read(func(s *state.State, now int64) { zone, keptSince = s.Zone, audit.KeptSince(s, now) })
	filter, err := newFilter(request.Filter, zone)
	if err != nil {
		return nil, fault.Invalid("filter: %v", err)
	}
	before := audit.Place{At: filter.until, Row: math.MinInt64}
	if request.PageToken != "" {
		token, badText := paging.Key(request.PageToken)
		if _, err := binary.Decode([]byte(token), binary.BigEndian, &before); cmp.Or(badText, err) != nil {
			return nil, paging.ErrToken
		}
	}
	size := min(cmp.Or(max(int(request.PageSize), 0), defaultPageSize), paging.MaxSize)
	if err := log.Flush(ctx); err != nil {
		return nil, err
	}
	response, view, visited := &ambitv1.ListAuditResponse{}, newView(caller), 0
	err = log.Walk(ctx, caller.Tenant.UID, before, func(place audit.Place, event *ambitv1.AuditEvent) bool {
		if place.At < max(filter.since, keptSince) {
			return false
		}
		// The filter sees only what the reader may, or it could be used to guess at the rest.
		matches := view.trim(event) && filter.matches(event)
		if visited++; visited > maxVisited || (matches && len(response.Events) == size) {
			token, _ := binary.Append(nil, binary.BigEndian, before)
			response.NextPageToken = paging.From(string(token))
			return false
		}
		if matches {
			event.Time, response.Events = freshness.Format(event.At, zone), append(response.Events, event)
		}
		if matches || visited == maxVisited {
			before = place
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	asked := state.Detail(filter.AuditFilter)
	if request.Passages {
		return response, s.addPassages(ctx, request.User, asked, response.Events)
	}
	return response, log.Record(caller, "list_audit", "", asked)
}

// addPassages fills in the text of the references that pass the reader's own gate, and records which those were.
func (s Service) addPassages(ctx context.Context, user, asked string, events []*ambitv1.AuditEvent) error {
	if err := auth.From(ctx).Need(acl.ToolSearch); err != nil {
		return err
	}
	g, err := s.Gates.Open(ctx, user, "")
	if err != nil {
		return err
	}
	var references []*ambitv1.AuditReference
	var citations []string
	for _, event := range events {
		for _, reference := range event.References {
			references, citations = append(references, reference), append(citations, reference.CitationId)
		}
	}
	documents, err := g.Cited(ctx, citations)
	if err != nil {
		return err
	}
	var shown []*ambitv1.Hit
	hits := map[string]*ambitv1.Hit{}
	for i, citation := range citations {
		if document := documents[i]; document != nil && hits[citation] == nil {
			found, err := document.Load(ctx)
			if err != nil {
				return err
			}
			if hit := document.Passage(citation); found && hit != nil {
				hits[citation], shown = hit, append(shown, hit)
			}
		}
		references[i].Text = hits[citation].GetText()
	}
	return g.Record("list_audit", "", asked, gate.References(shown))
}
