package follow_test

import (
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/ambit-rag/ambit/internal/metrics"
	"github.com/ambit-rag/ambit/internal/server"
)

func (w *world) report() gjson.Result { return w.Must("GET "+tenant+"/freshness", "") }

// It reads the metrics, which all servers share, and so runs alone.
func TestLagIsHeldAgainstItsTarget(t *testing.T) {
	w, clock := inJuly(t, "a.md", "---\nambit: {class: policy}\n---\napple", "b.md", "lemon", "ambit-access.yaml", "access_groups: [support]")
	w.Must("PUT "+tenant, `{"directory_lag_target": "1d", "classes": [{"id": "policy", "owner": "chen", "lag_target": "10m"}]}`)
	w.mount(`"schedule": "manual", "access": {"public": true}, "lag_target": "1h"`)
	notices := func(word string) string { return w.search("li", word).Get("hits.0.notices").Raw }
	w.syncs("ok added=2")
	require.Equal(t, "[]", notices("apple"))

	clock.Advance(20 * time.Minute)
	require.Contains(t, notices("apple"), "sync_overdue")
	require.Equal(t, "[]", notices("lemon"))
	require.Equal(t, `[["",false],["policy",true]]`, w.report().Get("classes.#.[id,lag.past_target]").Raw)
	require.Equal(t, `[1200,3600,false]`, w.report().Get("sources.0.[behind_seconds,lag.target_seconds,lag.past_target]").Raw)

	w.remove("ambit-access.yaml")
	w.remove("b.md")
	w.syncs("ok deleted=1")
	require.Equal(t, "[]", notices("apple"))
	require.Equal(t, `[[0,0],[1200,1200]]`, w.report().Get("sources.0.history.#.[content_seconds,access_seconds]").Raw)

	good := clock.Now().Unix()
	clock.Advance(2 * day)
	require.True(t, w.report().Get("directory.past_target").Bool())
	w.Must("PUT "+tenant+"/users/wang", `{"groups": ["sales"], "regions": ["south"]}`)
	require.False(t, w.report().Get("directory.past_target").Bool())
	require.EqualValues(t, 2*day.Seconds(), w.gauge(metrics.SyncLag))
	require.EqualValues(t, good, w.gauge(metrics.SourceLastSuccess))
	w.remove("a.md")
	w.syncs("held held=1")
	require.EqualValues(t, 1, w.gauge(metrics.SourceHeldDeletions))
	require.Equal(t, "[1,1]", w.report().Get("[sources.0.held_deletions,classes.0.held_deletions]").Raw)
}

func TestTheReportListsWhatNeedsAPerson(t *testing.T) {
	t.Parallel()
	file := func(fields string) string { return "---\nambit: {class: policy, " + fields + "}\n---\n# Offer\n\ntext" }
	w, _ := inJuly(t, "old.md", file("updated_at: 2026-01-01"), "soon.md", file("effective_from: 2026-07-20"), "later.md", file("effective_from: 2026-12-01"),
		"ends.md", file("effective_to: 2026-07-10"), "part.md", file("sections: [{heading: Offer, effective_to: 2026-07-05}]"), "bad.md", file("pubic: true"))
	w.Must("PUT "+tenant, `{"classes": [{"id": "policy", "owner": "chen", "review_days": 90}]}`)
	w.syncs("ok added=6 failed=1")
	report := w.report()
	require.Equal(t, `[["/wiki/old.md","chen","2026-04-01T00:00:00Z"]]`, report.Get("overdue.#.[path,owner,at]").Raw)
	require.Equal(t, `[["/wiki/part.md","expires","Offer"],["/wiki/ends.md","expires",""],["/wiki/soon.md","takes_effect",""]]`,
		report.Get("upcoming.#.[path,event,section]").Raw)
	require.Equal(t, `["/wiki/bad.md"]`, report.Get("failures.#.path").Raw)
	require.Equal(t, `[6,1,3,1]`, report.Get("sources.0.[documents,overdue,upcoming,failures]").Raw)

	w.Must("PUT "+tenant+"/agents/narrow", `{"tools": ["manage"], "path_rules": [{"path": "/other", "permission": "allow"}]}`)
	_, answer := w.Call(w.Must("POST "+tenant+"/agents/narrow/keys", `{}`).Get("key").Str, "GET "+tenant+"/freshness", "")
	require.Equal(t, "[0]", answer.Get("classes.#.documents").Raw)
	require.NotContains(t, answer.Raw, "wiki")
}

func TestNearDuplicates(t *testing.T) {
	t.Parallel()
	const english = "A customer may return goods within thirty days of delivery. The goods must be unused and in their box. We pay the money back to the card that was charged, and the customer pays the postage."
	const chinese = "客户可以在收货后三十天内申请退货，商品必须未经使用并保留原包装。退款将退回原支付账户，运费由客户承担，发票须先作废。"
	with := func(fields, text string) string { return "---\nambit: {" + fields + "}\n---\n" + text }
	w := wiki(t,
		"v3.md", strings.Replace(english, "thirty", "seven", 1), "forgotten.md", with("updated_at: 2020-01-01, access_groups: sales", english),
		"repealed.md", with("status: repealed", english), "unread.md", with("access_groups: nobody", english),
		"east.md", with("regions: east", chinese), "south.md", with("regions: south", strings.Replace(chinese, "三十", "十五", 1)),
		"south-old.md", with("regions: south, updated_at: 2020-01-01", chinese), "other.md", "A customer may return to the shop.")
	w.syncs("ok added=8")
	require.ElementsMatch(t, []any{[]any{"/wiki/forgotten.md", "/wiki/v3.md", "wang"}, []any{"/wiki/south-old.md", "/wiki/south.md", "chen"}},
		w.Must("GET "+tenant+"/duplicates", "").Get("duplicates.#.[older,newer,reader]").Value())
}

func TestLiveFactsAreLeftToATool(t *testing.T) {
	t.Parallel()
	w := start(t, server.Options{})
	w.Must("PUT "+tenant, `{"classes": [{"id": "balance", "live": true}], "live_tools": [
		{"name": "refund_status", "phrases": ["refund status", "退款 进度"]}, {"name": "ledger", "phrases": ["refund"], "agents": ["finance"]}]}`)
	require.Contains(t, w.Must("POST "+tenant+"/events", `{"events": [{"upsert": {"path": "/a.md", "text": "12", "class": "balance",
		"access": {"public": true}}}]}`).Get("results.0.error").Str, "live")
	for query, want := range map[string]string{
		"What is the status of my refunds?": `["refund_status"]`, "我的退款现在進度怎么样": `["refund_status"]`, "refund policy": "[]", "退款政策": "[]",
	} {
		require.Equal(t, want, w.search("li", query).Get("hints.#.tool").Raw, query)
	}
}

// gauge returns the one series of a gauge of the sources.
func (w *world) gauge(wanted *prometheus.Desc) float64 {
	var values []float64
	w.Sources.Gauges(func(gauge *prometheus.Desc, value float64, labels ...string) {
		if gauge == wanted && labels[0] == "acme" {
			values = append(values, value)
		}
	})
	require.Len(w.t, values, 1)
	return values[0]
}
