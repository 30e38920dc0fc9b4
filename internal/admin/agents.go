package admin

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/ingest/indexer"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/catalog"
	"github.com/ambit-rag/ambit/internal/fault"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// Agents implements the AgentService.
type Agents struct {
	ambitv1.UnimplementedAgentServiceServer
	Indexes *indexer.Indexer
	Catalog *catalog.Catalog
	Uses    *auth.Uses
}

// PutAgent replaces an agent, and waits until the views and the past versions that it needs are searchable.
func (a *Agents) PutAgent(ctx context.Context, request *ambitv1.PutAgentRequest) (response *ambitv1.PutAgentResponse, err error) {
	record := cmp.Or(request.Agent, &ambitv1.Agent{})
	if record.Id, err = agents.id(request.Id, record.Id); err != nil {
		return nil, err
	}
	if record.Id[0] == '(' {
		return nil, fault.Invalid("an agent's id cannot start with a bracket: the audit trail names Ambit's own actors so")
	}
	agent, err := acl.NewAgent(record)
	if err != nil {
		return nil, fault.Invalid("%v", err)
	}
	var hadHistory bool
	if err := update(ctx, func(tx *state.Tx, by state.Actor) error {
		hadHistory = tx.History()
		return agents.put(tx, by, record.Id, record)
	}); err != nil {
		return nil, err
	}
	tenant, response := auth.From(ctx).Tenant, &ambitv1.PutAgentResponse{Agent: record}
	var docs []*state.Doc
	var needed []string
	for path, doc := range tenant.List(acl.AllPaths, acl.Root) {
		docs = append(docs, doc)
		if slices.ContainsFunc(doc.Entries, func(e *state.Entry) bool {
			return (e.ID != doc.Id && !hadHistory) ||
				slices.ContainsFunc(e.Parts, func(p *state.Part) bool { return p.View != nil && p.View.ID() == agent.Read.ID() })
		}) {
			needed = append(needed, path)
		}
	}
	response.Matches = matches(record.PathRules, docs)
	a.Indexes.Wait(ctx, tenant, needed)
	return response, nil
}

// GetAgent returns an agent.
func (*Agents) GetAgent(ctx context.Context, request *ambitv1.GetAgentRequest) (*ambitv1.Agent, error) {
	return agents.get(ctx, request.Id)
}

// ListAgents returns agents in order of id.
func (*Agents) ListAgents(ctx context.Context, request *ambitv1.ListAgentsRequest) (*ambitv1.ListAgentsResponse, error) {
	page, next, err := agents.list(ctx, request)
	return &ambitv1.ListAgentsResponse{Agents: page, NextPageToken: next}, err
}

// DeleteAgent removes an agent and its keys.
func (*Agents) DeleteAgent(ctx context.Context, request *ambitv1.DeleteAgentRequest) (*emptypb.Empty, error) {
	return agents.remove(ctx, request.Id, func(tx *state.Tx, by state.Actor, id string) bool {
		return revoke(tx, by, func(key *storev1.Key) bool { return key.Agent == id })
	})
}
