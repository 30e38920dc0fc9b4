package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ambit-rag/ambit/bench/process"
	"github.com/ambit-rag/ambit/bench/workload"
	"github.com/ambit-rag/ambit/internal/client"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
	"github.com/ambit-rag/ambit/retrieval/gate"
)

const (
	tenant   = "bench"
	adminKey = process.AdminKey
	agentKey = "the-agent-key-of-the-benchmark"
	// loadBatch is how many documents each engine gets in a call.
	loadBatch = 100
)

// ambit is the real binary with its defaults: the SQLite catalog, the embedded index, the gate and the audit trail.
type ambit struct {
	corpus
	*process.Server
	numbers map[string]int
}

func startAmbit(ctx context.Context, dir string, c corpus) (*ambit, error) {
	binary, err := process.Build(ctx, dir)
	if err != nil {
		return nil, err
	}
	a := &ambit{corpus: c, Server: &process.Server{Binary: binary, Data: filepath.Join(dir, strconv.Itoa(c.chunks()))}, numbers: map[string]int{}}
	for n := range c.documents {
		a.numbers[c.Document(n).Path] = n
	}
	return a, a.Start(ctx)
}

func (a *ambit) name() string                            { return "Ambit" }
func (a *ambit) settings() (settings, variants []string) { return []string{"defaults"}, nil }
func (a *ambit) cpu() time.Duration                      { return a.CPU() }

func (a *ambit) load(ctx context.Context) (time.Duration, error) {
	ctx = client.WithKey(ctx, adminKey)
	_, err := a.CreateTenant(ctx, &ambitv1.CreateTenantRequest{Settings: &ambitv1.Tenant{
		Id: tenant, SharedRegions: []string{workload.National}, VectorCentre: a.Centre,
	}})
	if status.Code(err) == codes.AlreadyExists {
		return 0, nil
	}
	_, badAgent := a.PutAgent(ctx, &ambitv1.PutAgentRequest{Tenant: tenant, Agent: &ambitv1.Agent{
		Id: "bot", Tools: []string{"search"}, OnBehalfOf: true, PathRules: []*ambitv1.PathRule{{Path: "/", Permission: "allow"}},
	}})
	_, badKey := a.CreateKey(ctx, &ambitv1.CreateKeyRequest{Tenant: tenant, Agent: "bot", Key: agentKey})
	if err := cmp.Or(err, badAgent, badKey); err != nil {
		return 0, err
	}
	return a.inBatches(func(first, end int) error {
		events := make([]*ambitv1.Event, 0, end-first)
		for n := first; n < end; n++ {
			events = append(events, &ambitv1.Event{Change: &ambitv1.Event_Upsert{Upsert: a.upsert(n)}})
		}
		return a.push(ctx, events...)
	})
}

// inBatches sends the corpus from four callers at once, and returns how long that took.
func (c corpus) inBatches(send func(first, end int) error) (time.Duration, error) {
	var group errgroup.Group
	group.SetLimit(4)
	start := time.Now()
	for first := 0; first < c.documents; first += loadBatch {
		group.Go(func() error { return send(first, min(first+loadBatch, c.documents)) })
	}
	err := group.Wait()
	return time.Since(start), err
}

func (a *ambit) upsert(n int) *ambitv1.Upsert {
	d := a.Document(n)
	u := &ambitv1.Upsert{
		Path: d.Path, Version: "v1", Regions: []string{d.Region}, Access: &ambitv1.Access{AccessGroups: d.Groups},
	}
	if !d.InForce {
		// Not yet in force, so its chunks are in the index and only the filter keeps them out.
		u.EffectiveFrom = "2999-01-01"
	}
	for _, chunk := range a.Chunks(n) {
		u.Chunks = append(u.Chunks, &ambitv1.Chunk{Text: chunk.Text, Vector: chunk.Vector})
	}
	return u
}

func (a *ambit) push(ctx context.Context, events ...*ambitv1.Event) error {
	response, err := a.PushEvents(client.WithKey(ctx, adminKey), &ambitv1.PushEventsRequest{Tenant: tenant, Events: events, Wait: true})
	for _, result := range response.GetResults() {
		if result.Error != "" || response.Pending {
			return fmt.Errorf("%s is not searchable: %s", result.Path, result.Error)
		}
	}
	return err
}

func (a *ambit) enrol(ctx context.Context, users []workload.User) error {
	request := &ambitv1.PutDirectoryRequest{Tenant: tenant}
	for _, u := range users {
		request.Users = append(request.Users, &ambitv1.User{Id: u.ID, Groups: u.Groups, Regions: u.Regions})
	}
	_, err := a.PutDirectory(client.WithKey(ctx, adminKey), request)
	return err
}

func (a *ambit) search(ctx context.Context, q query) (ids []int, err error) {
	request := &ambitv1.SearchRequest{Tenant: tenant, User: q.user.ID, Query: q.Text, Vector: q.Vector, TopK: topK}
	if q.vectorOnly {
		request.Mode = "vector"
	}
	response, err := a.Search(client.WithKey(ctx, agentKey), request)
	if response.GetDegraded() {
		return nil, fmt.Errorf("the search for %q was degraded", q.Text)
	}
	for _, hit := range response.GetHits() {
		_, position := gate.ParseCitation(hit.CitationId)
		ids = append(ids, a.numbers[hit.Path]*workload.ChunksPerDocument+position)
	}
	return ids, err
}
