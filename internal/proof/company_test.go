package proof

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/ambit-rag/ambit/internal/embed/embedtest"
	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/server/servertest"
)

// company is a tenant in Shanghai with a user in each of sales, finance and support, named after their group, and an
// agent that may search everything, the past included.
type company struct {
	*servertest.Server
	t        *testing.T
	clock    *servertest.Clock
	embedder *embedtest.Fake
	bot      string
}

func startCompany(t *testing.T, options server.Options) *company {
	c := &company{t: t, clock: servertest.NewClock(epoch), embedder: embedtest.New("fake", 64)}
	if options.Now = c.clock.Now; options.Embedder.Open == nil {
		options.Embedder = servertest.Embedder(c.embedder)
	}
	c.Server = servertest.Start(t, options)
	c.Must("POST /v1/tenants", `{"id": "t", "time_zone": "Asia/Shanghai", "shared_regions": ["national"]}`)
	for _, group := range []string{"sales", "finance", "support"} {
		c.Must("PUT /v1/tenants/t/users/"+group, `{"groups": ["`+group+`"], "regions": ["east"]}`)
	}
	c.bot = c.agent("bot", `"tools": ["search", "search_history"], "path_rules": [{"path": "/", "permission": "allow"}]`)
	return c
}

// agent saves an agent that may name users, and returns a key of it.
func (c *company) agent(id, fields string) string {
	c.Must("PUT /v1/tenants/t/agents/"+id, `{"on_behalf_of": true, `+fields+`}`)
	return c.Must("POST /v1/tenants/t/agents/"+id+"/keys", `{}`).Get("key").Str
}

// try pushes events with a key, waits for them, and returns their results.
func (c *company) try(key, events string) gjson.Result {
	c.t.Helper()
	c.clock.Advance(1e9)
	status, answer := c.Call(key, "POST /v1/tenants/t/events", `{"wait": true, "events": [`+events+`]}`)
	require.Equal(c.t, http.StatusOK, status, answer.Raw)
	return answer.Get("results")
}

// push is try with the admin key, for events that must be applied.
func (c *company) push(events string) {
	c.t.Helper()
	for _, result := range c.try(servertest.AdminKey, events).Array() {
		require.Equal(c.t, "applied", result.Get("outcome").Str+result.Get("error").Str)
	}
}

// search asks as a user through bot. more is "" or further fields of the request, after a comma.
func (c *company) search(user, query, more string) gjson.Result {
	c.t.Helper()
	status, answer := c.Call(c.bot, "POST /v1/tenants/t/search", `{"user": "`+user+`", "query": `+quote(query)+more+`}`)
	require.Equal(c.t, http.StatusOK, status, answer.Raw)
	return answer
}

// sees requires that these are all the texts that a user can find.
func (c *company) sees(user string, texts ...string) {
	c.t.Helper()
	require.ElementsMatch(c.t, texts, each(c.search(user, "anything", `, "top_k": 200`), "text"))
}

func each(response gjson.Result, field string) (values []string) {
	for _, hit := range response.Get("hits").Array() {
		values = append(values, hit.Get(field).String())
	}
	return values
}

func quote(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// public returns the upsert of a public document. more is "" or further fields, after a comma.
func public(path, text, more string) string {
	return `{"upsert": {"path": "` + path + `", "access": {"public": true}, "text": ` + quote(text) + more + `}}`
}

// rules returns an agent's path_rules field, from rules such as "allow /a", "deny /a/b" and "read /c".
func rules(all ...string) string {
	var specs []map[string]any
	for _, rule := range all {
		permission, path, _ := strings.Cut(rule, " ")
		specs = append(specs, map[string]any{
			"path": path, "permission": strings.Replace(permission, "read", "allow", 1), "read_only": permission == "read",
		})
	}
	return `"path_rules": ` + quote(specs)
}

// answers makes a call in the tenant, such as "GET /status", and requires its status and a part of its message.
func (c *company) answers(key, call, body string, want int, message string) gjson.Result {
	c.t.Helper()
	status, answer := c.Call(key, strings.Replace(call, " ", " /v1/tenants/t", 1), body)
	require.Equal(c.t, want, status, "%s: %s", call, answer.Raw)
	require.Contains(c.t, answer.Get("message").Str, message)
	return answer
}

// as is for such a call that must succeed.
func (c *company) as(key, call, body string) gjson.Result {
	c.t.Helper()
	return c.answers(key, call, body, http.StatusOK, "")
}

// settle waits for the index.
func (c *company) settle() { servertest.Tenant{Server: c.Server, ID: "t"}.Settle() }
