package tools_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/ambit-rag/ambit/acl/live/livetest"
	"github.com/ambit-rag/ambit/internal/rawjson"
)

const products = `[{"name":"Widget","sku":12345678901234567890,"price":9.90,"cost":7311},` +
	`{"name":"小工具","sku":2,"price":20,"cost":8422}]`

func TestEachToolWorksOnTheView(t *testing.T) {
	w := start(t)
	w.push(upsert("/products", products), upsert("/faq/a.md", "One.\n\nTwo.\nThree.\n", `"title": "A", "version": "v1"`),
		upsert("/faq/deep/b.csv", "item,cost\nbolt,3\n"), upsert("/faq-internal/c.md", "No."), upsert("/faq/legal/d.md", "No.", legalOnly))
	c := w.agent("bot", "allow /products/**", "allow /faq", "deny /products/*/cost", "deny /faq/deep/b.csv/*/cost")
	const view = `[{"name":"Widget","sku":12345678901234567890,"price":9.90},{"name":"小工具","sku":2,"price":20}]`
	for _, k := range []struct{ tool, path, more, want string }{
		{"get_all_data", "/products", "", view},
		{"get_all_data", "/products/0/sku/", "", `12345678901234567890`},
		{"get_all_data", "/faq", "", `{"a.md":"One.\n\nTwo.\nThree.\n","deep":{"b.csv":[{"item":"bolt"}]}}`},
		{"query_data", "/products", query("[0].name"), `"Widget"`},
		{"query_data", "/products", query("[?cost > `0`].name"), `[]`},
		{"query_data", "/", query(`[keys(@), faq.deep."b.csv"[0]]`), `[["faq","products"],{"item":"bolt"}]`},
		{"preview", "/products", `"limit": 1`, `[{"name":"Widget","sku":12345678901234567890,"price":9.90}]`},
		{"preview", "/faq/a.md", `"limit": 2`, `"One.\n\nTwo.\n"`},
		{"preview", "/", `"limit": 1`, `{"type":"folder","entries":[{"name":"faq","path":"/faq","type":"folder"}]}`},
		{"select", "/products", `"fields": ["price", "cost"]`, `[{"price":9.90},{"price":20}]`},
		{"select", "/faq/deep", `"fields": ["item"]`, `{"b.csv":[{"item":"bolt"}]}`},
		{"get_data_schema", "/products", "", `{"type":"array","items":{"type":"object","properties":` +
			`{"name":{"type":"string"},"sku":{"type":"number"},"price":{"type":"number"}}}}`},
		{"get_data_schema", "/faq", "", `{"type":"folder","entries":[{"name":"a.md","path":"/faq/a.md","type":"text","title":"A",` +
			`"version":"v1","updated_at":"2026-07-01T00:00:00Z"},{"name":"deep","path":"/faq/deep","type":"folder"}]}`},
	} {
		answer := c.must(k.tool, k.path, strings.FieldsFunc(k.more, func(rune) bool { return false })...)
		require.Equal(t, k.want, answer.Get("data").Raw, k)
		require.Equal(t, c.search("x").Get("scope_key").Str, answer.Get("scope_key").Str)
	}
	for _, path := range []string{"/products/0/cost", "/products/00/cost", "/products/-2/cost", "/products/+0", "/faq/legal", "/faq/a.md/x"} {
		c.refused(http.StatusNotFound, "there is nothing at "+path, "get_all_data", path)
	}
	c.refused(http.StatusBadRequest, "in full", "get_all_data", "/faq/../faq-internal/c.md")
	c.refused(http.StatusBadRequest, "ends too soon", "query_data", "/products", query("["))
	c.refused(http.StatusBadRequest, "unknown field", "get_all_data", "/products", `"groups": ["legal"]`)

	w.Must("PUT "+w.base+"/agents/bot", `{"tools": ["preview"], "on_behalf_of": true, "path_rules": [{"path": "/", "permission": "allow"}]}`)
	c.must("preview", "/products")
	for _, tool := range []string{"get_data_schema", "get_all_data", "query_data", "select", "create", "update", "delete"} {
		c.refused(http.StatusForbidden, "lacks the tool "+tool, tool, "/products")
	}
}

func TestKeysAreEscapedAndNormalized(t *testing.T) {
	w := start(t)
	w.push(upsert("/k.json", `{"a/b":1,"m~n":2,"cafe\u0301":3,"c\u006fst":4,"cost":5,"open":6}`))
	require.Equal(t, "1 2 3", fmt.Sprint(w.boss().data("/k.json/a~1b"), " ", w.boss().data("/k.json/m~0n"), " ", w.boss().data("/k.json/café")))
	c := w.agent("bot", "allow /", "deny /k.json/a~1b", "deny /k.json/m~0n", "deny /k.json/café", "deny /k.json/cost")
	require.Equal(t, `{"open":6}`, c.data("/k.json"))
	for _, path := range []string{"/k.json/a~1b", "/k.json/m~n", "/k.json/cafe\u0301"} {
		c.refused(http.StatusNotFound, "nothing", "get_all_data", path)
	}
}

func TestAHiddenItemLeavesNoTraceButKeepsItsPosition(t *testing.T) {
	w := start(t)
	w.push(upsert("/u.json", `["a","b","c","d"]`))
	c := w.agent("bot", "allow /", "deny /u.json/1", "deny /u.json/3")
	answer := c.must("get_all_data", "/u.json")
	require.Equal(t, `["a","c"] [0,2]`, answer.Get("data").Raw+" "+answer.Get("positions|@ugly").Raw)
	require.Equal(t, "2", c.must("query_data", "/u.json", query("length(@)")).Get("data").Raw)
	require.Equal(t, `"c"`, c.data("/u.json/2"))
}

func TestSectionsVersionsAttachmentsAndLiveChecksAreAsInSearch(t *testing.T) {
	w := start(t)
	authorizer := livetest.New(t)
	w.Must("PUT /v1/tenants/acme", `{"authorizer": {"url": "`+authorizer.URL+`", "timeout": "30s"}}`)
	w.push(
		upsert("/d/p.md", "Intro.\n\n## Pay\nSecret.\n### Bands\nMore.\n## Offer\nEnds.\n## Leave\nOpen.\n",
			`"sections": [{"heading": "Pay", `+legalOnly+`}, {"heading": "Offer", "effective_to": "2026-07-10"}]`),
		upsert("/d/v.md", "Old.", `"version": "v1"`), upsert("/d/v.md", "New.", `"version": "v2", "effective_from": "2026-08-01"`),
		upsert("/d/draft.md", "No.", `"status": "draft"`), upsert("/d/west.md", "No.", `"regions": ["west"]`),
		upsert("/d/mail.md", "No.", legalOnly), upsert("/d/file.md", "No.", `"parent": "/d/mail.md"`),
		upsert("/d/s/yes.md", "Yes.", `"sensitive": true`), upsert("/d/s/no.md", "No.", `"sensitive": true`),
	)
	c := w.agent("bot", "allow /")
	require.Equal(t, `{"p.md":"Intro.\n\n## Offer\nEnds.\n## Leave\nOpen.\n","v.md":"Old."}`, c.data("/d"))
	c.refused(http.StatusNotFound, "nothing", "get_data_schema", "/d/s")
	w.clock.Advance(40 * 24 * time.Hour)
	authorizer.Set("li", "/d/s/yes.md", true)
	require.Equal(t, `{"p.md":"Intro.\n\n## Leave\nOpen.\n","s":{"yes.md":"Yes."},"v.md":"New."}`, c.data("/d"))
	require.Equal(t, `["p.md","s","v.md"]`, c.must("get_data_schema", "/d").Get("data.entries.#.name").Raw)
}

// pages follows the tokens to the end.
func (c caller) pages(tool, path string, more ...string) (all []gjson.Result) {
	for token := ""; ; {
		page := c.must(tool, path, append(more, `"page_token": "`+token+`"`)...)
		if all, token = append(all, page), page.Get("next_page_token").Str; token == "" {
			return all
		}
	}
}

func TestLargeResultsComeInPages(t *testing.T) {
	w := start(t)
	var items, events []string
	for i := range 2500 {
		items = append(items, fmt.Sprint(i))
		if i < 1100 {
			events = append(events, upsert(fmt.Sprintf("/many/%04d/a.md", i), ""), upsert(fmt.Sprintf("/many/%04d/b.md", i), ""))
		}
	}
	long := strings.Repeat("长", 200_000)
	w.Indexes.Pause(true)
	w.Must("POST "+w.base+"/events", `{"events": [`+strings.Join(append(events, upsert("/n.json", rawjson.Of(items)), upsert("/long.md", long),
		upsert("/big.json", `{"a":1,"b":"`+strings.Repeat("x ", 2<<20)+`","c":2}`)), ",")+`]}`)
	c := w.boss()
	count := func(pages []gjson.Result, path string) (counts []int64) {
		for _, page := range pages {
			counts = append(counts, page.Get(path).Int())
		}
		return counts
	}
	numbers := c.pages("get_all_data", "/n.json")
	require.Equal(t, []int64{0, 1000, 2000}, count(numbers, "data.0"))
	require.Equal(t, []int64{1000, 250}, count(c.pages("query_data", "/n.json", query("[::2]")), "data.#"))
	require.Equal(t, []int64{1000, 100}, count(c.pages("get_data_schema", "/many"), "data.entries.#"))
	require.Equal(t, []int64{500, 500, 100}, count(c.pages("get_all_data", "/many"), "data.@keys.#"))
	whole := ""
	for _, page := range c.pages("get_all_data", "/long.md") {
		whole += page.Get("data").Str
	}
	require.True(t, whole == long)
	big := c.must("get_all_data", "/big.json")
	require.Equal(t, `{"a":1,"b":null,"c":2} /big.json/b`, big.Get("data").Raw+" "+big.Get("too_large.0").Str)

	c.must("update", "/n.json/0", text("changed"))
	c.refused(http.StatusConflict, "start again", "get_all_data", "/n.json", `"page_token": `+numbers[0].Get("next_page_token").Raw)
}

func TestFetchAndVerifyCheckAnew(t *testing.T) {
	w := start(t)
	w.push(upsert("/a.md", "# One\nRefunds take a week.\n# Pay\nSecret.\n# Two\nOther.", `"sections": [{"heading": "Pay", `+legalOnly+`}]`),
		upsert("/products", products))
	c := w.agent("bot", "allow /", "deny /products/*/cost")
	cite := func(c caller, query string) string {
		return c.search(query, `"mode": "keyword"`).Get("hits.0.citation_id").Raw
	}
	refund, secret, widget, costly := cite(c, "refunds"), cite(w.boss(), "secret"), cite(c, "widget"), cite(w.boss(), "widget")
	fetch := func(members ...string) string {
		_, answer := c.post("fetch", members...)
		return answer.Get("hit.text").Str + answer.Get("message").Str
	}
	verify := func() string {
		_, answer := c.post("verify", `"citation_ids": [`+strings.Join([]string{refund, secret, widget, costly, `"junk"`}, ",")+`]`)
		return answer.Get("results.#.valid").Raw
	}
	require.Equal(t, "# One\nRefunds take a week.", fetch(`"citation_id": `+refund))
	require.Equal(t, "# One\nRefunds take a week.\n# Two\nOther.", fetch(`"citation_id": `+refund, `"whole": true`))
	require.Equal(t, c.data("/products"), fetch(`"path": "/products"`))
	require.NotContains(t, fetch(`"citation_id": `+widget), "7311")
	for _, hidden := range []string{secret, costly} {
		require.Equal(t, "there is nothing at "+rawjson.Text(hidden), fetch(`"citation_id": `+hidden, `"whole": true`))
	}
	require.Equal(t, "[true,false,true,false,false]", verify())
	w.push(upsert("/a.md", "Refunds take a day."), `{"set_access": {"path": "/products", `+legalOnly+`}}`)
	require.Equal(t, "[false,false,false,false,false]", verify())
	require.Contains(t, fetch(`"citation_id": `+refund), "nothing")

	w.Must("PUT "+w.base+"/agents/bot", `{"tools": ["search"], "on_behalf_of": true, "path_rules": [{"path": "/", "permission": "allow"}]}`)
	require.Contains(t, fetch(`"path": "/a.md"`), "lacks the tool get_all_data")
}

func TestAQueryPastItsLimitsIsRefused(t *testing.T) {
	w := start(t)
	w.Indexes.Pause(true)
	bot := w.agent("bot", "allow /")
	events := []string{upsert("/large/0.json", `["`+strings.Repeat("x", 8<<20)+`"]`)}
	for i := range 9999 {
		events = append(events, upsert(fmt.Sprintf("/many/%d.json", i), "1"))
	}
	push := func(events ...string) {
		w.Must("POST "+w.base+"/events", `{"events": [`+strings.Join(events, ",")+`]}`)
	}
	push(events...)
	push(upsert("/many/a.json", "1"), upsert("/many/hidden.json", "1", legalOnly))
	require.EqualValues(t, 10_000, bot.must("query_data", "/many", query("length(@)")).Get("data").Int())
	w.boss().refused(http.StatusTooManyRequests, "10000 documents", "query_data", "/many", query("length(@)"))

	bot.must("query_data", "/many/a.json", query(fmt.Sprintf("%4096s", "@")))
	bot.refused(http.StatusBadRequest, "4096 bytes", "query_data", "/many/a.json", query(fmt.Sprintf("%4097s", "@")))
	bot.refused(http.StatusTooManyRequests, "reads more than 1 GiB", "query_data", "/large/0.json", query(strings.Repeat("[0] && ", 128)+"@"))
	bot.refused(http.StatusTooManyRequests, "builds more than 128 MiB", "query_data", "/large/0.json", query("["+strings.Repeat("@,", 15)+"@]"))

	push(upsert("/large/1.md", strings.Repeat("x ", 28<<20)))
	bot.refused(http.StatusTooManyRequests, "64 MiB", "query_data", "/large", query("length(@)"))
}
