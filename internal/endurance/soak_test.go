//go:build linux

package endurance

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/ambit-rag/ambit/internal/server/servertest"
)

// TestSoak keeps a server under a steady load on a bounded set of documents, and requires that what it holds does not
// grow. Each measure swings, so its floor in the last quarter of the run is compared with that in the second.
func TestSoak(t *testing.T) {
	n := newNode(t, "AMBIT_METRICS_LISTEN=127.0.0.1:0").start().withTenant()
	metrics, l := n.announced("serving metrics"), startLoad(t, n)
	l.pace.Store(int64(100 * time.Millisecond))

	// The brief run is too short to warm up in.
	slack := float64(size(48, 2) << 20)
	allowance := map[string]float64{
		"go_memstats_next_gc_bytes": slack, "process_resident_memory_bytes": 4 * slack, "go_goroutines": 10, "process_open_fds": 10,
	}
	const quarters = 4
	samples, visits := map[string]*[quarters][]float64{}, 0
	for name := range allowance {
		samples[name] = &[quarters][]float64{}
	}
	for quarter := range quarters {
		for end := time.Now().Add(time.Duration(size(1, 300)) * time.Second); ; time.Sleep(250 * time.Millisecond) {
			visits++
			visit(t, n, visits)
			_, text := send(t, "", "GET "+metrics, "")
			for name, series := range samples {
				value, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + ` (.*)`).FindStringSubmatch(text)[1], 64)
				require.NoError(t, err)
				series[quarter] = append(series[quarter], value)
			}
			if time.Now().After(end) || t.Failed() {
				break
			}
		}
	}
	l.converge()
	require.Zero(t, l.failures.Load())
	t.Logf("%d visits", visits)
	for name, series := range samples {
		var floors [quarters]float64
		for quarter, values := range series {
			floors[quarter] = slices.Min(values)
		}
		if t.Logf("%s, by quarter: %.0f", name, floors); floors[quarters-1] > floors[1]+allowance[name] {
			t.Errorf("%s grows", name)
		}
	}
}

// visit makes a group, an agent with rules of its own, a key and a document, each under a name that is never used again.
// It reads through them, takes each right away in turn, and deletes them all.
func visit(t *testing.T, n *node, number int) {
	name := fmt.Sprint("visit", number)
	call := func(key, call, body string) (int, gjson.Result) {
		status, text := send(t, key, strings.Replace(strings.ReplaceAll(call, "NAME", name), " ", " "+n.url+"/v1/tenants/acme", 1),
			strings.ReplaceAll(body, "NAME", name))
		return status, gjson.Parse(text)
	}
	must := func(key, what, body string) gjson.Result {
		status, answer := call(key, what, body)
		require.Equal(t, http.StatusOK, status, "%s: %s", what, answer.Raw)
		return answer
	}
	const admin, question = servertest.AdminKey, `{"user": "wang", "query": "NAME"}`
	must(admin, "PUT /groups/NAME", `{}`)
	must(admin, "PUT /users/wang", `{"groups": ["NAME"]}`)
	must(admin, "PUT /agents/NAME", `{"preset": "reader", "on_behalf_of": true, "calls_per_second": 1000,
		"path_rules": [{"path": "/NAME", "permission": "allow"}, {"path": "/NAME/a.json/cost", "permission": "deny"}]}`)
	key := must(admin, "POST /agents/NAME/keys", `{}`).Get("key").Str
	must(admin, "POST /events", `{"wait": true, "events": [{"set_access": {"path": "/NAME", "access": {"access_groups": ["NAME"]}}},
		{"upsert": {"path": "/NAME/a.json", "text": "{\"name\": \"NAME\", \"cost\": 1}"}}]}`)
	require.Equal(t, `["/`+name+`/a.json"]`, must(key, "POST /search", question).Get("hits.#.path").Raw)
	require.JSONEq(t, `{"name": "`+name+`"}`, must(key, "POST /tools/get_all_data", `{"user": "wang", "path": "/NAME/a.json"}`).Get("data").Raw)
	must(admin, "DELETE /groups/NAME", "")
	require.Empty(t, must(key, "POST /search", question).Get("hits").Array())
	must(admin, "DELETE /agents/NAME", "")
	status, _ := call(key, "POST /search", question)
	require.Equal(t, http.StatusUnauthorized, status)
	must(admin, "POST /events", `{"events": [{"delete": {"path": "/NAME"}}]}`)
}

// send makes an HTTP call, such as "GET http://host/path", on a connection of its own.
func send(t *testing.T, key, call, body string) (status int, answer string) {
	method, url, _ := strings.Cut(call, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+key)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}
