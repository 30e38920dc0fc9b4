package proof

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ambit-rag/ambit/acl/live/livetest"
	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/client"
	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/server/servertest"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
	"github.com/ambit-rag/ambit/retrieval/gate"
	"github.com/ambit-rag/ambit/retrieval/index"
)

// These tests make a change in the middle of a call.

// begun returns the context of a call that has just been authenticated.
func (c *company) begun(key string) context.Context {
	caller, err := c.Authenticator.Authenticate(c.t.Context(), key, "t")
	require.NoError(c.t, err)
	return auth.With(c.t.Context(), caller)
}

func TestOldRulesNeverMeetNewLabels(t *testing.T) {
	c := startCompany(t, server.Options{})
	c.push(public("/p.json", `{"name": "falcon", "cost": "secret"}`, ""))
	ctx, inside := c.begun(c.agent("shop", `"tools": ["search"], `+rules("allow /", "deny /p.json/cost"))), client.New(c.Services)
	request := &ambitv1.SearchRequest{User: "sales", Query: "falcon"}

	c.agent("shop", `"tools": ["search"], `+rules("allow /", "deny /p.json/cost", "deny /other"))
	c.settle()
	response, err := inside.Search(ctx, request)
	require.NoError(t, err)
	require.Len(t, response.Hits, 1)
	require.NotContains(t, response.Hits[0].Text, "secret")

	c.Must("DELETE /v1/tenants/t/agents/shop", "")
	_, err = inside.Search(ctx, request)
	require.Equal(t, codes.PermissionDenied, status.Code(err))
}

func TestAnOpenGateFollowsTheState(t *testing.T) {
	for name, change := range map[string]func(*company){
		"a transfer": func(c *company) { c.Must("PUT /v1/tenants/t/users/finance", `{}`) },
		"new rules":  func(c *company) { c.agent("bot", rules("allow /other")) },
	} {
		c := startCompany(t, server.Options{})
		c.push(`{"upsert": {"path": "/p.md", "text": "one", "access": {"access_groups": ["finance"]}}}`)
		g := c.gate("finance")
		require.NotEmpty(t, c.admitted(g, "/p.md"))
		change(c)
		require.Empty(t, c.admitted(g, "/p.md"), name)
	}

	c := startCompany(t, server.Options{})
	c.push(`{"upsert": {"path": "/p.md", "text": "one", "access": {"access_groups": ["finance"]}}},` +
		public("/p.md", "two", `, "effective_from": "2026-01-02"`))
	g := c.gate("sales")
	c.clock.Advance(48 * time.Hour)
	require.Empty(t, c.admitted(g, "/p.md"), "the next version's readers do not get the one that the call is about")
}

func (c *company) gate(user string) *gate.Gate {
	g, err := c.Gates.Open(c.begun(c.bot), user, "")
	require.NoError(c.t, err)
	return g
}

func (c *company) admitted(g *gate.Gate, path string) []*state.Part {
	parts, err := g.Admit(c.t.Context(), func(s *state.State) []*state.Part { return s.Doc(path).Parts() })
	require.NoError(c.t, err)
	return parts
}

// authorize gives the tenant an authorizer that is asked at every read.
func (c *company) authorize() *livetest.Authorizer {
	authorizer := livetest.New(c.t)
	c.Must("PUT /v1/tenants/t", `{"authorizer": {"url": "`+authorizer.URL+`", "cache": "0s", "timeout": "30s"}}`)
	return authorizer
}

// A write is planned outside its transaction. Here the change comes while the plan waits for a live check.
func TestAWriteIsJudgedAsThingsStandAtItsCommit(t *testing.T) {
	const events, readOnly = "POST /events", `"access": {"public": true, "write_users": ["nobody"]}`
	for name, race := range map[string]struct {
		tool, call, body string
		want             int
	}{
		"no change":           {"update", "GET /status", "", http.StatusOK},
		"no change, deleting": {"delete", "GET /status", "", http.StatusOK},
		"a leaver":            {"update", "PUT /users/sales", `{"disabled": true}`, http.StatusForbidden},
		"another group":       {"update", "PUT /users/sales", `{"regions": ["east"]}`, http.StatusForbidden},
		"another region":      {"update", "PUT /users/sales", `{"groups": ["sales"]}`, http.StatusNotFound},
		"other rules":         {"update", "PUT /agents/editor", `{"preset": "editor", ` + rules("read /") + `}`, http.StatusForbidden},
		"other writers": {"update", events,
			`{"events": [{"set_access": {"path": "/d", ` + readOnly + `}}]}`, http.StatusForbidden},
		"another attachment": {"delete", events,
			`{"events": [{"upsert": {"path": "/d/b.md", "text": "b", "parent": "/d/a.md", ` + readOnly + `}}]}`, http.StatusForbidden},
		"an attachment's writers": {"delete", events,
			`{"events": [{"set_access": {"path": "/d/annex.md", ` + readOnly + `}}]}`, http.StatusForbidden},
	} {
		t.Run(name, func(t *testing.T) {
			c := startCompany(t, server.Options{})
			authorizer, editor := c.authorize(), c.agent("editor", `"tools": ["update", "delete"], `+rules("allow /"))
			c.push(`{"set_access": {"path": "/d", "access": {"public": true, "write_groups": ["sales"]}}},
				{"upsert": {"path": "/d/a.md", "text": "a", "sensitive": true, "regions": ["east"]}},
				{"upsert": {"path": "/d/annex.md", "text": "annex", "parent": "/d/a.md"}}`)
			var asked, changed atomic.Int32
			authorizer.Break(func(w http.ResponseWriter, _ *http.Request) {
				// A delete asks about the document, and then about its attachment.
				if asked.Add(1) == map[string]int32{"update": 1, "delete": 2}[race.tool] {
					got, _ := c.Call(servertest.AdminKey, strings.Replace(race.call, " ", " /v1/tenants/t", 1), race.body)
					changed.Store(int32(got))
				}
				_, _ = io.WriteString(w, `{"evaluations": [{"decision": true}]}`)
			})
			value := map[string]string{"update": `, "value": "new"`}[race.tool]
			got, answer := c.Call(editor, "POST /v1/tenants/t/tools/"+race.tool, `{"user": "sales", "path": "/d/a.md"`+value+`}`)
			require.EqualValues(t, http.StatusOK, changed.Load())
			require.Equal(t, race.want, got, answer.Raw)
		})
	}
}

// overtaken is an embedded index whose every answer is followed by something.
type overtaken struct {
	index.Backend
	then func()
}

type overtakenIndex struct {
	index.Follower
	by *overtaken
}

func (o *overtaken) Open(ctx context.Context, tenant string, spec index.Spec) (index.Index, error) {
	opened, err := o.Backend.Open(ctx, tenant, spec)
	if err != nil {
		return nil, err
	}
	return overtakenIndex{opened.(index.Follower), o}, nil
}

func (x overtakenIndex) Search(ctx context.Context, query index.Query) (*index.Result, error) {
	defer x.by.then()
	return x.Follower.Search(ctx, query)
}

func TestTheGateChecksARequestsFiltersAgain(t *testing.T) {
	o := &overtaken{}
	c := startCompany(t, server.Options{WrapIndex: func(backend index.Backend) index.Backend {
		o.Backend = backend
		return o
	}})
	c.push(public("/faq.md", "refund", `, "regions": ["east"]`))
	o.then = func() {
		c.Must("POST /v1/tenants/t/events", `{"events": [{"set_access": {"path": "/faq.md", "regions": ["*"]}}]}`)
	}
	response, err := client.New(c.Services).Search(c.begun(c.bot),
		&ambitv1.SearchRequest{User: "sales", Query: "refund", Filters: &ambitv1.Filters{Regions: []string{"east"}}})
	require.NoError(t, err)
	require.Empty(t, response.Hits)
}

func TestARevokedKeyEndsItsOpenStream(t *testing.T) {
	c := startCompany(t, server.Options{})
	stream, err := c.StreamEvents(client.WithKey(t.Context(), c.agent("pipeline", `"tools": ["ingest"], `+rules("allow /"))))
	require.NoError(t, err)
	send := func() codes.Code {
		require.NoError(t, stream.Send(&ambitv1.StreamEventsRequest{Tenant: "t", Events: servertest.Notes(1, "note")}))
		_, err := stream.Recv()
		return status.Code(err)
	}
	require.Equal(t, codes.OK, send())
	c.Must("DELETE /v1/tenants/t/agents/pipeline", "")
	require.Equal(t, codes.Unauthenticated, send())
}

func TestAClockThatIsSetBackRevivesNothing(t *testing.T) {
	c := startCompany(t, server.Options{})
	c.push(public("/p.md", "old", ""))
	c.clock.Advance(time.Hour)
	c.push(`{"repeal": {"path": "/p.md"}}`)
	c.Stop()
	c.Options.Now = servertest.NewClock(epoch.Add(time.Minute)).Now
	c.Server = servertest.Start(t, c.Options)
	c.settle()
	c.sees("sales")
}
