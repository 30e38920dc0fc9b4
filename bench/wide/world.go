package main

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/ambit-rag/ambit/bench/process"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

const (
	agentKey = "the-agent-key-of-the-benchmark"
	reader   = "u0"
	table    = "/data/products.json"
	teams    = 50
)

// world is a tenant on a server. Its parts beyond the documents and the directory are made when first needed.
type world struct {
	*process.Server
	tenant      string
	size, calls int
	loaded      cost

	// records makes the table, folder returns a folder of files, and source follows that and returns what its first scan cost.
	records func()
	folder  func() string
	source  func() cost
	// citations are those of a search, and suite is generated.
	citations func() []string
	suite     func() *ambitv1.TrapSuite
	// vectors returns a tenant with a tenth as many chunks, of 1,536 dimensions.
	vectors func() *world
}

func newTenant(s *process.Server, id string, users int) *world {
	must(s.CreateTenant(admin, &ambitv1.CreateTenantRequest{Settings: &ambitv1.Tenant{Id: id}}))
	must(s.PutDirectory(admin, directory(id, users, 0)))
	must(s.PutAgent(admin, &ambitv1.PutAgentRequest{Tenant: id, Agent: agent("")}))
	return &world{Server: s, tenant: id}
}

func agent(name string) *ambitv1.Agent {
	return &ambitv1.Agent{
		Id: "bot", DisplayName: name, OnBehalfOf: true,
		Tools:     []string{"search", "search_history", "get_data_schema", "get_all_data", "query_data", "preview", "select", "create", "update", "delete"},
		PathRules: []*ambitv1.PathRule{{Path: "/", Permission: "allow"}, {Path: table + "/*/cost", Permission: "deny"}},
	}
}

func directory(tenant string, users, edition int) *ambitv1.PutDirectoryRequest {
	request := &ambitv1.PutDirectoryRequest{Tenant: tenant}
	for n := range users {
		request.Users = append(request.Users, &ambitv1.User{
			Id: fmt.Sprint("u", n), DisplayName: fmt.Sprint("User ", n+edition), Groups: []string{"staff", fmt.Sprint("team", n%teams)},
		})
	}
	return request
}

func staff() *ambitv1.Access {
	return &ambitv1.Access{AccessGroups: []string{"staff"}, WriteGroups: []string{"staff"}}
}

func path(n int) string { return fmt.Sprintf("/docs/%d/%d.md", n%100, n) }

func upsert(u *ambitv1.Upsert) *ambitv1.Event {
	return &ambitv1.Event{Change: &ambitv1.Event_Upsert{Upsert: u}}
}

func setAccess(path string, access *ambitv1.Access) *ambitv1.Event {
	return &ambitv1.Event{Change: &ambitv1.Event_SetAccess{SetAccess: &ambitv1.SetAccess{Path: path, Access: access}}}
}

// newWorld has documents of a paragraph, of which every other has readers of its own and every tenth a past version, and
// a user for each ten.
func newWorld(size int) *world {
	w := newTenant(serve(), "wide", max(teams, size/10))
	must(w.CreateKey(admin, &ambitv1.CreateKeyRequest{Tenant: w.tenant, Agent: "bot", Key: agentKey}))
	w.push(1, 1, func(int) *ambitv1.Event { return setAccess("/docs", staff()) })
	w.push(size/10, 1000, func(n int) *ambitv1.Event {
		return upsert(&ambitv1.Upsert{Path: path(n * 10), Version: "v1", EffectiveFrom: "2020-01-01", Text: prose(size+n, 60)})
	})
	w.size, w.loaded = size, measure(w.Server, func() {
		w.push(size, 1000, func(n int) *ambitv1.Event {
			u := &ambitv1.Upsert{Path: path(n), Version: "v2", Text: prose(n, 60)}
			if n%2 == 1 {
				u.Access = &ambitv1.Access{AccessGroups: []string{fmt.Sprint("team", n/2%teams)}}
			}
			return upsert(u)
		})
	})
	w.records = sync.OnceFunc(func() {
		w.push(1, 1, func(int) *ambitv1.Event {
			return upsert(&ambitv1.Upsert{Path: table, Text: records(size), Access: staff()})
		})
	})
	w.folder, w.source = sync.OnceValue(w.writeFiles), sync.OnceValue(w.follow)
	w.citations, w.vectors = sync.OnceValue(w.cite), sync.OnceValue(w.withVectors)
	w.suite = sync.OnceValue(func() *ambitv1.TrapSuite {
		return must(w.GenerateSuite(admin, &ambitv1.GenerateSuiteRequest{Tenant: w.tenant, Limit: 50}))
	})
	return w
}

// push sends events in batches, two at a time, and returns when all are searchable.
func (w *world) push(count, batch int, event func(n int) *ambitv1.Event) {
	var group errgroup.Group
	group.SetLimit(2)
	for first := 0; first < count; first += batch {
		group.Go(func() error {
			request := &ambitv1.PushEventsRequest{Tenant: w.tenant, Wait: true}
			for n := first; n < min(first+batch, count); n++ {
				request.Events = append(request.Events, event(n))
			}
			response, err := w.PushEvents(admin, request)
			for _, result := range response.GetResults() {
				if result.Error != "" || response.Pending {
					return fmt.Errorf("%s is not searchable: %s", result.Path, result.Error)
				}
			}
			return err
		})
	}
	check(group.Wait())
}

func (w *world) search(request *ambitv1.SearchRequest) []*ambitv1.Hit {
	request.Tenant, request.User = w.tenant, reader
	return must(w.Search(admin, request)).Hits
}

func (w *world) cite() (citations []string) {
	for _, hit := range w.search(&ambitv1.SearchRequest{Query: prose(0, 60)}) {
		citations = append(citations, hit.CitationId)
	}
	return citations
}

func (w *world) writeFiles() string {
	root := filepath.Join(filepath.Dir(w.Data), "files")
	for n := range w.size {
		if n < 100 {
			check(os.MkdirAll(filepath.Dir(root+path(n)), 0o700))
		}
		check(os.WriteFile(root+path(n), []byte(prose(2*w.size+n, 12)), 0o600))
	}
	return root
}

func (w *world) follow() cost {
	source := &ambitv1.Source{Access: staff(), Schedule: "@every 1h", Kind: &ambitv1.Source_Folder{Folder: &ambitv1.FolderSource{Root: w.folder()}}}
	return measure(w.Server, func() {
		must(w.PutSource(admin, &ambitv1.PutSourceRequest{Tenant: w.tenant, Id: "files", Source: source}))
		if scan := must(w.SyncSource(admin, &ambitv1.SyncSourceRequest{Tenant: w.tenant, Id: "files", Wait: true})); scan.Outcome != "ok" {
			check(fmt.Errorf("the first scan: %v", scan))
		}
	})
}

func (w *world) withVectors() *world {
	other := newTenant(w.Server, "vectors", 1)
	other.loaded = measure(w.Server, func() {
		other.push(w.size/100, 50, func(n int) *ambitv1.Event { return upsert(chunked(n, n, 1536)) })
	})
	return other
}
