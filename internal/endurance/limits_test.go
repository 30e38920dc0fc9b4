//go:build linux

package endurance

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ambit-rag/ambit/ingest/extract/extracttest"
	"github.com/ambit-rag/ambit/internal/server/servertest"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// capped is a server that must live within so many MiB, with an agent from which a column is hidden.
type capped struct {
	*node
	most int
}

// startCapped also has the kernel hold the server to the 2 GiB that the docs ask for. That cap counts every private page
// mapped for writing, resident or not.
func startCapped(t *testing.T) capped {
	c := startWithin(t, 1024, 600)
	if !raceDetector() {
		require.NoError(t, unix.Prlimit(c.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: 2 << 30, Max: 2 << 30}, nil))
	}
	return c
}

func startWithin(t *testing.T, most, goLimit int) capped {
	cache, _ := os.UserCacheDir() // of the compiled PDF reader
	c := capped{newNode(t, fmt.Sprintf("GOMEMLIMIT=%dMiB", goLimit), "XDG_CACHE_HOME="+cache).start().withTenant(), most}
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
	if c.t.Logf("%s: %.1f s of CPU, %d MiB at the peak", when, float64(user+system)/100, peak>>10); peak>>10 > c.most && !raceDetector() {
		c.t.Errorf("that is more than %d MiB", c.most)
	}
}

// raceDetector reports whether the detector's shadow memory, several times the program's own, is part of the peak.
func raceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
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

// The server has the GOMEMLIMIT that it gives itself in a container of 2 GiB. Over HTTP, every file waits its turn.
// Over gRPC, one that finds no room is refused, and is sent again.
func TestLargeFilesAtOnce(t *testing.T) {
	if size(0, 1) == 0 {
		t.Skip("set AMBIT_TEST_FULL=1")
	}
	c := startWithin(t, 2048, 2048*6/10)
	var sends []func()
	for _, shape := range slices.Concat(extracttest.Limits, extracttest.Bombs) {
		copies := map[string]int{"bytes.md": 4, "rows.csv": 1, "rows.xlsx": 1, "unpacked.docx": 1, "inflating.pdf": 1}[shape.Name]
		if copies == 0 {
			continue
		}
		content := []byte(shape.Make(shape.Size))
		encoded := base64.StdEncoding.EncodeToString(content)
		for i := range copies {
			sends = append(sends, func() {
				const body = `{"events": [{"upsert": {"path": "/http/%d/%s", "access": {"public": true}, "content": "%s"}}]}`
				assert.Empty(t, c.refusal("POST events", fmt.Sprintf(body, i, shape.Name, encoded)))
			}, func() {
				upsert := &ambitv1.Upsert{Path: fmt.Sprintf("/grpc/%d/%s", i, shape.Name), Content: content, Access: &ambitv1.Access{Public: true}}
				request := &ambitv1.PushEventsRequest{Tenant: "acme", Events: []*ambitv1.Event{{Change: &ambitv1.Event_Upsert{Upsert: upsert}}}}
				_, err := c.api().PushEvents(c.admin, request)
				for ; status.Code(err) == codes.Unavailable && c.running(); _, err = c.api().PushEvents(c.admin, request) {
					time.Sleep(10 * time.Second)
				}
				assert.NoError(t, err)
			})
		}
	}
	var sending sync.WaitGroup
	for _, send := range sends {
		sending.Go(send)
	}
	sending.Wait()
	for pending := true; pending; time.Sleep(time.Second) {
		status, err := c.api().GetStatus(c.admin, &ambitv1.GetStatusRequest{Tenant: "acme"})
		require.NoError(t, err)
		require.Len(t, status.Failures, 2, "only the PDFs cannot be read")
		require.EqualValues(t, len(sends), status.Documents)
		pending = status.Pending > 0
	}
	c.lives(fmt.Sprint(len(sends), " files"))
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
