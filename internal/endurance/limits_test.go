//go:build linux

package endurance

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/ingest/extract/extracttest"
	"github.com/ambit-rag/ambit/internal/server/servertest"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// capped is a server that must live within 1 GiB, with an agent from which a column is hidden.
type capped struct{ *node }

func startCapped(t *testing.T) capped {
	cache, _ := os.UserCacheDir() // of the compiled PDF reader
	c := capped{newNode(t, "GOMEMLIMIT=600MiB", "XDG_CACHE_HOME="+cache).start().withTenant()}
	require.Empty(t, c.refusal("PUT agents/shop", `{"path_rules": [{"path": "/", "permission": "allow"}, {"path": "/**/Cost", "permission": "deny"}]}`))
	return c
}

// refusal makes a call, and returns its answer if that is or holds an error.
func (c capped) refusal(call, body string) string {
	method, path, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+"/v1/tenants/acme/"+path, strings.NewReader(body))
	require.NoError(c.t, err)
	request.Header.Set("Authorization", "Bearer "+servertest.AdminKey)
	request.Header.Set("Expect", "100-continue")
	response, err := http.DefaultClient.Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	if response.StatusCode == http.StatusOK && !strings.Contains(string(answer), `"refused"`) {
		return ""
	}
	return string(answer[:min(len(answer), 2000)])
}

// push returns why a file cannot be served, or else waits until it is.
func (c capped) push(name, content string) string {
	upsert := &ambitv1.Upsert{Path: "/" + name, Content: []byte(content), Access: &ambitv1.Access{Public: true}}
	answer, err := c.api().PushEvents(c.admin, &ambitv1.PushEventsRequest{
		Tenant: "acme", Wait: true, Events: []*ambitv1.Event{{Change: &ambitv1.Event_Upsert{Upsert: upsert}}},
	})
	require.NoError(c.t, err)
	for pending := answer.Pending; pending; time.Sleep(time.Second) {
		status, err := c.api().GetStatus(c.admin, &ambitv1.GetStatusRequest{Tenant: "acme"})
		require.NoError(c.t, err)
		require.Empty(c.t, status.Failures)
		pending = status.Pending > 0
	}
	return answer.Results[0].Error
}

// lives checks that the server answers and has kept within its memory, and logs what it has spent so far.
func (c capped) lives(when string) {
	require.Empty(c.t, c.refusal("POST search", `{"user": "li", "query": "refunded widget"}`))
	status, _ := os.ReadFile(fmt.Sprint("/proc/", c.Process.Pid, "/status"))
	stat, _ := os.ReadFile(fmt.Sprint("/proc/", c.Process.Pid, "/stat"))
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var peak, user, system int
	_, err := fmt.Sscan(strings.Fields(line)[0]+" "+strings.Join(strings.Fields(string(stat))[13:15], " "), &peak, &user, &system)
	require.NoError(c.t, err)
	if c.t.Logf("%s: %.1f s of CPU, %d MiB at the peak", when, float64(user+system)/100, peak>>10); peak > 1<<20 {
		c.t.Error("that is more than 1 GiB")
	}
}

func TestFileLimits(t *testing.T) {
	for _, shape := range extracttest.Limits {
		if size(0, 1) == 0 && !strings.HasPrefix(shape.Name, "depth") {
			continue
		}
		t.Run(shape.Name, func(t *testing.T) {
			c := startCapped(t)
			require.Contains(t, c.push(shape.Name, shape.Make(shape.Over())), shape.Refusal)
			c.lives("over")
			require.Empty(t, c.push(shape.Name, shape.Make(shape.Size)))
			c.lives("and then under")
		})
	}
}

func TestBombs(t *testing.T) {
	for _, shape := range extracttest.Bombs[:size(1, len(extracttest.Bombs))] {
		t.Run(shape.Name, func(t *testing.T) {
			c := startCapped(t)
			refusal := c.push(shape.Name, shape.Make(shape.Size))
			require.Contains(t, refusal, shape.Refusal)
			c.lives(refusal)
		})
	}
}

func TestRequestLimits(t *testing.T) {
	text := func(n int) string { return strings.Repeat("a", n) }
	list := func(item string, n int) string {
		items := slices.Repeat([]string{item}, n)
		for i := range items {
			items[i] = strings.ReplaceAll(item, "#N", fmt.Sprint(i))
		}
		return strings.Join(items, ",")
	}
	// A body has %s for what grows.
	const upsert = `{"wait": true, "events": [{"upsert": {"path": "/a", "access": {"public": true}, `
	c := startCapped(t)
	require.Empty(t, c.push("t.json", `[{"a": 1}]`))
	for name, limit := range map[string]struct {
		most       int
		call, body string
		grow       func(int) string
		refusal    string
	}{
		"request":    {96<<20 - 2, "POST events", `{%s}`, func(n int) string { return strings.Repeat(" ", n) }, "96 M"},
		"events":     {10_000, "POST events", `{"events": [%s]}`, func(n int) string { return list(`{"delete": {"path": "/#N"}}`, n) }, "10000"},
		"query":      {16 << 10, "POST search", `{"user": "li", "query": "%s"}`, text, "16384"},
		"top_k":      {200, "POST search", `{"user": "li", "query": "a", "top_k": %s}`, func(n int) string { return fmt.Sprint(n) }, "200"},
		"filters":    {10_000, "POST search", `{"user": "li", "query": "a", "filters": {"paths": [%s]}}`, func(n int) string { return list(`"/#N"`, n) }, "10000"},
		"path":       {1023, "POST events", `{"events": [{"delete": {"path": "/%s"}}]}`, text, "1024"},
		"segments":   {32, "POST events", `{"events": [{"delete": {"path": "%s"}}]}`, func(n int) string { return strings.Repeat("/a", n) }, "32"},
		"id":         {256, "PUT users/a", `{"groups": ["%s"]}`, text, "256"},
		"list":       {10_000, "PUT users/a", `{"groups": [%s]}`, func(n int) string { return list(`"g#N"`, n) }, "10000"},
		"record":     {41, "PUT users/a", `{"regions": [%s]}`, func(n int) string { return list(`"`+text(248)+`#N"`, n*100) }, "1048576"},
		"rules":      {2000, "PUT agents/a", `{"path_rules": [%s]}`, func(n int) string { return list(`{"path": "/**/a#N/**/b", "permission": "deny"}`, n) }, "2000"},
		"runs":       {2, "PUT agents/a", `{"path_rules": [{"path": "%s", "permission": "deny"}]}`, func(n int) string { return strings.Repeat("/**/a", n) }, "2 **"},
		"title":      {1024, "POST events", upsert + `"title": "%s"}}]}`, text, "1024"},
		"url":        {4096, "POST events", upsert + `"url": "%s"}}]}`, text, "4096"},
		"keys":       {100, "POST events", upsert + `"metadata": {%s}}}]}`, func(n int) string { return list(`"k#N": "v"`, n) }, "100"},
		"metadata":   {16<<10 - 1, "POST events", upsert + `"metadata": {"k": "%s"}}}]}`, text, "16384"},
		"sections":   {200, "POST events", upsert + `"sections": [%s]}}]}`, func(n int) string { return list(`{"heading": "#N", "access": {}}`, n) }, "200"},
		"supersedes": {1000, "POST events", upsert + `"supersedes": [%s]}}]}`, func(n int) string { return list(`"/#N"`, n) }, "1000"},
		"chunks":     {100_000, "POST events", upsert + `"chunks": [%s]}}]}`, func(n int) string { return list(`{"text": "#N"}`, n) }, "100000"},
		"chunk":      {64 << 10, "POST events", upsert + `"chunks": [{"text": "%s"}]}}]}`, text, "65536"},
		"citations":  {1000, "POST verify", `{"user": "li", "citation_ids": [%s]}`, func(n int) string { return list(`"#N"`, n) }, "1000"},
		"JMESPath":   {4096, "POST tools/query_data", `{"user": "li", "path": "/t.json", "query": "%s"}`, text, "4096"},
		"fields":     {200, "POST tools/select", `{"user": "li", "path": "/t.json", "fields": [%s]}`, func(n int) string { return list(`"a#N"`, n) }, "200"},
	} {
		require.Contains(t, c.refusal(limit.call, fmt.Sprintf(limit.body, limit.grow(limit.most+1))), limit.refusal, name)
		require.Empty(t, c.refusal(limit.call, fmt.Sprintf(limit.body, limit.grow(limit.most))), name)
		c.lives(name)
	}
	vector := func(n int) string { return upsert + `"chunks": [{"text": "a", "vector": [` + list("1", n) + `]}]}}]}` }
	require.Contains(t, c.refusal("POST events", vector(8193)), "8192")
	require.Empty(t, c.refusal("POST events", vector(8192)))
	c.lives("dimensions")
}
