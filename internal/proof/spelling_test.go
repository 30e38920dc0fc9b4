package proof

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/internal/server"
)

func TestADeniedFieldStaysHiddenHoweverItIsRetyped(t *testing.T) {
	c := startCompany(t, server.Options{})
	c.bot = c.agent("shop", `"preset": "editor", "path_rules": [
		{"path": "/", "permission": "allow"}, {"path": "/*/*/Unit Cost", "permission": "deny"}]`)
	c.push(`{"set_access": {"path": "/", "access": {"public": true, "write_groups": ["sales"]}}}`)
	for _, name := range []string{"Unit Cost", "UNIT COST", "unit_cost", "unitCost", "Unit\u00A0 Cost", "Ｕｎｉｔ　Ｃｏｓｔ：", "*Unit\u200DCost"} {
		for path, text := range map[string]string{
			"/a.csv":  "Item," + name + ",unit cost\nWidget,7777,7777\nGadget,7777,",
			"/b.json": `[{"Item": "Widget", "` + name + `": 7777}]`,
			"/c.yaml": "- {Item: Widget, '" + name + "': 7777}",
		} {
			c.try(c.Options.AdminKey, `{"upsert": {"path": "`+path+`", "text": `+quote(text)+`}}`)
			_, data := c.Call(c.bot, "POST /v1/tenants/t/tools/get_all_data", `{"user": "sales", "path": "`+path+`"}`)
			require.Equal(t, `{"Item":"Widget"}`, data.Get("data.0|@ugly").Raw, name)
		}
		c.sees("sales", "Item: Widget", "Item: Gadget", "Item: Widget", "Item: Widget")
		require.Empty(t, each(c.search("sales", "7777", `, "mode": "keyword"`), "text"))
		status, _ := c.Call(c.bot, "POST /v1/tenants/t/tools/create", `{"user": "sales", "path": `+quote("/a.csv/1/"+name)+`, "value": 1}`)
		require.Equal(t, http.StatusForbidden, status, name)
	}
}

// Each spelling is refused, or is the denied path, or is another path altogether.
func TestNoSpellingOfAPathStepsAroundARule(t *testing.T) {
	c := startCompany(t, server.Options{})
	const secret = "/wiki/café/pay.json"
	c.push(`{"set_access": {"path": "/", "access": {"public": true, "write_groups": ["sales"]}}},` +
		public(secret, `{"pay": "secret"}`, "") + "," + public("/wiki/open.md", "open", ""))
	stored := func() string { return c.Must("GET /v1/tenants/t/document?path="+url.QueryEscape(secret), "").Raw }
	before := stored()
	for i, denied := range []string{"/wiki/café", "/wiki/cafe\u0301/"} {
		key := c.agent(fmt.Sprint("agent", i), `"preset": "editor", "tools": ["delete", "ingest", "evaluate"], "path_rules": [
			{"path": "/", "permission": "allow"}, {"path": "`+denied+`", "permission": "deny"}]`)
		for _, path := range []string{
			secret, secret + "/", secret + "/pay", "/wiki/cafe\u0301/pay.json", "/wiki/x/../café/pay.json", "/wiki/./café/pay.json",
			"/wiki//café/pay.json", "/" + secret, secret[1:], "/wiki/open.md/../café/pay.json", "/wiki/caf%C3%A9/pay.json",
			"/wiki/café%2Fpay.json", "/wiki/x/%2e%2e/café/pay.json", `/wiki\café\pay.json`, "/wiki/café~1pay.json", "/wiki/*/pay.json",
			"/wiki／café／pay.json", "/wiki/café\x00/pay.json", " " + secret,
		} {
			p := quote(path)
			at := `{"user": "sales", "path": ` + p
			for _, call := range [][2]string{
				{"POST search", `{"user": "sales", "query": "secret", "filters": {"paths": [` + p + `]}}`},
				{"POST fetch", at + `}`}, {"POST tools/get_all_data", at + `}`}, {"POST tools/preview", at + `}`},
				{"POST tools/get_data_schema", at + `}`}, {"POST tools/query_data", at + `, "query": "@"}`},
				{"POST tools/select", at + `, "fields": ["pay"]}`}, {"POST tools/update", at + `, "value": {}}`},
				{"POST tools/delete", at + `}`}, {"GET document?path=" + url.QueryEscape(path)}, {"GET documents?folder=" + url.QueryEscape(path)},
			} {
				status, answer := c.Call(key, strings.Replace(call[0], " ", " /v1/tenants/t/", 1), call[1])
				require.Contains(t, []int{200, 400, 403, 404}, status, "%s %s", call[0], path)
				require.True(t, status != 200 || answer.Get("hits.#").Int()+answer.Get("documents.#").Int() == 0 &&
					(call[0] == "POST search" || strings.HasPrefix(call[0], "GET documents")), "%s %s: %s", call[0], path, answer.Raw)
			}
			c.Call(key, "POST /v1/tenants/t/tools/create", at+`, "value": {}}`)
			c.try(key, `{"move": {"path": `+p+`, "to": "/out.json"}}, {"set_access": {"path": `+p+`, "access": {}}},
				{"upsert": {"path": `+p+`, "text": "{}"}}, {"repeal": {"path": `+p+`}}, {"delete": {"path": `+p+`}},
				{"upsert": {"path": "/wiki/new.md", "text": "new", "supersedes": [`+p+`]}}, {"delete": {"path": "/out.json"}}`)
			require.JSONEq(t, before, stored(), path)
		}
	}
	require.Equal(t, []string{secret}, each(c.search("sales", "secret", `, "mode": "keyword"`), "path"))
	for _, rule := range []string{"/wiki/x/../café", "/wiki//café", "wiki/café", "/wiki/./café"} {
		status, _ := c.Call(c.Options.AdminKey, "PUT /v1/tenants/t/agents/bad", `{"path_rules": [{"path": "`+rule+`", "permission": "deny"}]}`)
		require.Equal(t, http.StatusBadRequest, status, rule)
	}
}

func TestNoSpellingInASourceStepsAroundARule(t *testing.T) {
	c, root := startCompany(t, server.Options{}), t.TempDir()
	for name, text := range map[string]string{"open.md": "open", "cafe\u0301/a.md": "denied", "re\u0301sume\u0301/a.md": "excluded"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o644))
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write([]byte(r.URL.Path)) }))
	defer site.Close()
	var pages []string
	for _, page := range []string{"/front", "/caf%C3%A9/a", "/cafe%CC%81/b", "/x/../café/c", "//café//d", "/x/%2e%2e/%63afé%2Fe", "/café/x/..", "/café/."} {
		pages = append(pages, site.URL+page)
	}
	for id, source := range map[string]string{
		"wiki": `"exclude": ["résumé"], "folder": {"root": ` + quote(root) + `}`, "site": `"web": {"urls": ` + quote(pages) + `}`,
	} {
		c.Must("PUT /v1/tenants/t/sources/"+id, `{"schedule": "manual", "access": {"public": true}, `+source+`}`)
		c.Must("POST /v1/tenants/t/sources/"+id+"/sync", `{"wait": true}`)
	}
	require.Len(t, each(c.search("sales", "anything", ""), "path"), 9)
	c.bot = c.agent("shop", `"tools": ["search"], "path_rules": [{"path": "/", "permission": "allow"},
		{"path": "/wiki/café", "permission": "deny"}, {"path": "/site/*/café", "permission": "deny"}]`)
	c.sees("sales", "open", "/front")
}
