package proof

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/ambit-rag/ambit/internal/client"
	"github.com/ambit-rag/ambit/internal/metrics"
	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/server/servertest"
	"github.com/ambit-rag/ambit/internal/transport"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// These tests hold the checks that lie behind the guard: what a key that may make a call still may not do with it.

const everyTool = `"preset": "editor", "tools": ["delete"], `

func TestSomeFieldsNeedARightOfTheirOwn(t *testing.T) {
	c := startCompany(t, server.Options{})
	c.push(public("/p.json", `{"name": "falcon"}`, ""))
	searcher := c.agent("searcher", `"tools": ["search"], `+rules("allow /"))
	c.answers(searcher, "POST /search", `{"user": "sales", "query": "x", "as_of": "2025-01-01"}`, http.StatusForbidden, "search_history")
	c.answers(servertest.AdminKey, "POST /fetch", `{"user": "sales", "path": "/p.json", "as_of": "2025-01-01"}`, http.StatusBadRequest, "as_of")
	manager := c.agent("manager", `"tools": ["manage", "audit"], `+rules("allow /"))
	c.answers(manager, "POST /console/browse", `{"user": "sales", "path": "/p.json"}`, http.StatusForbidden, "lacks the tool search")
	c.answers(c.agent("manager", `"tools": ["audit"]`), "GET /audit", "", http.StatusForbidden, "no path rule")

	twice := metadata.AppendToOutgoingContext(client.WithKey(t.Context(), searcher), transport.UserHeader, "sa", transport.UserHeader, "les")
	_, err := c.Search(twice, &ambitv1.SearchRequest{Query: "x"})
	require.Equal(t, codes.InvalidArgument, status.Code(err))

	c.Must("PUT /v1/tenants/t/agents/searcher", `{"tools": ["search"], `+rules("allow /")+`}`)
	c.answers(searcher, "POST /search", `{"user": "sales", "query": "x"}`, http.StatusForbidden, "may not name a user")
}

func TestAPipelineChangesOnlyWhatItsRulesAllowAllOf(t *testing.T) {
	c := startCompany(t, server.Options{})
	c.push(strings.Join([]string{
		public("/wiki/a.md", "a", ""), public("/wiki/p.json", `{"cost": 1}`, ""), public("/flat/deep/b.md", "b", ""),
		public("/read/c.md", "c", ""), public("/hr/pay.md", "pay", ""),
	}, ","))
	pipeline := c.agent("pipeline", `"tools": ["ingest"], `+rules("allow /wiki", "deny /wiki/*/cost", "allow /flat/*", "read /read"))
	for _, event := range []string{
		`{"delete": {"path": "/wiki/p.json"}}`, public("/wiki/new.json", `{"cost": 2}`, ""), `{"delete": {"path": "/flat/deep"}}`,
		`{"set_access": {"path": "/wiki/p.json", "access": {}}}`, `{"move": {"path": "/wiki/a.md", "to": "/hr/a.md"}}`,
	} {
		require.Contains(t, c.try(pipeline, event).Get("0.error").Str, "path rules do not let it", event)
	}
	for _, folder := range []string{"/", "/wiki", "/hr", "/missing"} {
		code, _ := c.Call(pipeline, "GET /v1/tenants/t/folder_access?path="+folder, "")
		require.Equal(t, http.StatusForbidden, code, folder)
	}
	c.answers(pipeline, "POST /manifest", `{"folder": "/hr"}`, http.StatusForbidden, "path rules do not let it")
	c.answers(pipeline, "GET /document?path=/hr/pay.md", "", http.StatusNotFound, "")
	listed := `["/flat/deep/b.md"]`
	require.Equal(t, listed, c.as(pipeline, "POST /manifest", `{"folder": "/flat", "paths": `+listed+`}`).Get("missing").Raw)
}

func TestOnlyItsSourceRemovesAMount(t *testing.T) {
	c, root := startCompany(t, server.Options{}), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(root, "a.md"), []byte("text"), 0o600))
	c.Must("PUT /v1/tenants/t/sources/wiki", `{"folder": {"root": `+quote(root)+`}, "mount": "/all/wiki", "schedule": "manual", "access": {"public": true}}`)
	c.Must("POST /v1/tenants/t/sources/wiki/sync", `{"wait": true}`)
	require.Contains(t, c.try(servertest.AdminKey, `{"delete": {"path": "/all"}}`).Get("0.error").Str, "holds the mount")
	c.answers(c.agent("manager", `"tools": ["manage"], `+rules("read /")), "POST /sources/wiki/approve", `{}`, http.StatusForbidden, "path rules")
}

func TestHiddenFieldsMakeNoDuplicates(t *testing.T) {
	c := startCompany(t, server.Options{})
	record := `{"cost": "` + strings.Repeat("one two three four five six seven eight nine ten ", 5) + `"}`
	c.push(public("/a.json", record, "") + "," + public("/b.json", record, ""))
	require.Contains(t, c.Must("GET /v1/tenants/t/duplicates", "").Raw, "/a.json")
	require.NotContains(t, c.as(c.agent("manager", `"tools": ["manage"], `+rules("allow /", "deny /*/cost")), "GET /duplicates", "").Raw, "/a.json")
}

func TestADocumentWithNoAllowedFieldIsAbsent(t *testing.T) {
	c := startCompany(t, server.Options{})
	shop := c.agent("shop", everyTool+rules("allow /d/**/price"))
	c.push(public("/d/sub/a.json", `{"cost": {"net": 1}}`, "") + "," + public("/d/sub/b.json", `{"price": 2, "cost": {"net": 1}}`, "") + "," +
		public("/d/other/c.json", `{"cost": 1}`, ""))
	entries := func(folder string) string {
		return c.as(shop, "POST /tools/get_data_schema", `{"user": "sales", "path": "`+folder+`"}`).Get("data.entries.#.name").Raw
	}
	require.Equal(t, `["sub"]`, entries("/d"))
	require.Equal(t, `["b.json"]`, entries("/d/sub"))
	require.JSONEq(t, `{"price": 2}`, c.as(shop, "POST /tools/get_all_data", `{"user": "sales", "path": "/d/sub/b.json"}`).Get("data").Raw)
	c.answers(shop, "POST /fetch", `{"user": "sales", "path": "/d/sub/a.json"}`, http.StatusNotFound, "there is nothing")
}

func TestViewsOfALargeDocumentAreKeptApart(t *testing.T) {
	c := startCompany(t, server.Options{})
	padding := quote(strings.Repeat("word ", 20_000))
	c.push(public("/p.json", `{"a": 1, "b": 2, "padding": `+padding+`}`, ""))
	for hidden, keys := range map[string]string{"a": `["b","padding"]`, "b": `["a","padding"]`} {
		key := c.agent("without-"+hidden, everyTool+rules("allow /", "deny /p.json/"+hidden))
		require.Equal(t, keys, c.as(key, "POST /tools/get_all_data", `{"user": "sales", "path": "/p.json"}`).Get("data.@keys").Raw)
	}
}

func TestOnlyAWriterIsToldOfGapsInAnArray(t *testing.T) {
	c := startCompany(t, server.Options{})
	c.push(public("/p.json", `["hidden", "shown"]`, ""))
	for preset, positions := range map[string]string{"reader": "[]", "editor": "[1]"} {
		key := c.agent(preset, `"preset": "`+preset+`", `+rules("allow /", "deny /p.json/0"))
		require.Equal(t, positions, c.as(key, "POST /tools/get_all_data", `{"user": "sales", "path": "/p.json"}`).Get("positions").Raw)
	}
}

func TestASectionHasWritersOfItsOwn(t *testing.T) {
	c := startCompany(t, server.Options{})
	editor := c.agent("editor", everyTool+rules("allow /"))
	c.push(`{"upsert": {"path": "/p.md", "text": "# Open\n\na\n\n# Terms\n\nb\n", "access": {"public": true, "write_groups": ["sales"]},
		"sections": [{"heading": "Terms", "access": {"public": true, "write_groups": ["finance"]}}]}}`)
	c.as(editor, "POST /tools/update", `{"user": "sales", "path": "/p.md", "value": "# Open\n\nc\n\n# Terms\n\nb\n"}`)
	c.answers(editor, "POST /tools/update", `{"user": "sales", "path": "/p.md", "value": "# Open\n\nc\n\n# Terms\n\nd\n"}`, http.StatusForbidden, "section")
	c.answers(editor, "POST /tools/delete", `{"user": "sales", "path": "/p.md"}`, http.StatusForbidden, "all of it")
}

func TestTheScopeKeyFollowsALiveCheck(t *testing.T) {
	c := startCompany(t, server.Options{})
	authorizer := c.authorize()
	c.push(public("/pay.md", "pay", `, "sensitive": true`))
	refused := c.search("sales", "pay", "")
	authorizer.Set("sales", "/pay.md", true)
	require.NotEqual(t, refused.Get("scope_key").Str, c.search("sales", "pay", "").Get("scope_key").Str)
}

func TestTheIndexIsNotAskedForWhatTheGateWouldDrop(t *testing.T) {
	c := startCompany(t, server.Options{})
	authorizer := c.authorize()
	events := []string{public("/faq.md", "refund and other words", `, "regions": ["east"]`)}
	for i := range 250 {
		events = append(events, public(fmt.Sprint("/", i), "refund", `, "sensitive": true`))
	}
	c.push(strings.Join(events, ","))
	authorizer.Break(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	drops := func(more string) (gjson.Result, float64) {
		before := testutil.ToFloat64(metrics.GateDrops)
		return c.search("sales", "refund", `, "mode": "keyword"`+more), testutil.ToFloat64(metrics.GateDrops) - before
	}
	const east = `, "filters": {"regions": ["east"]}`
	for more, most := range map[string]float64{east: 0, "": 50} {
		answer, dropped := drops(more)
		require.Equal(t, []string{"/faq.md"}, each(answer, "path"))
		require.LessOrEqual(t, dropped, most)
	}
}
