package follow_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/server/servertest"
	"github.com/ambit-rag/ambit/internal/state"
)

func (w *world) revision() (revision int64) {
	t, err := w.Store.Tenant(w.Admin, "acme")
	require.NoError(w.t, err)
	require.NoError(w.t, w.Indexes.Idle(w.Admin, t))
	t.Read(func(s *state.State, _ int64) { revision = s.Revision })
	return revision
}

func manual(pages int, edited int) string {
	var text strings.Builder
	for page := range pages {
		fmt.Fprintf(&text, "## Page %d\n\n", page)
		for paragraph := range 5 {
			for sentence := range 7 {
				fmt.Fprintf(&text, "Step %d of task %d on page %d is checked twice by the operator. ", sentence, paragraph, page)
			}
			if page == edited && paragraph == 2 {
				text.WriteString("Wear goggles for this one, and tell the foreman first.")
			}
			text.WriteString("\n\n")
		}
	}
	return text.String()
}

func TestOnlyWhatChangedIsEmbedded(t *testing.T) {
	t.Parallel()
	w := wiki(t, "manual.md", manual(200, -1))
	w.syncs("ok added=1")
	all, revision := w.embedded(), w.revision()
	require.Greater(t, all, 250)

	w.syncs("ok")
	require.Equal(t, revision, w.revision(), "a second scan writes nothing")
	w.write("manual.md", manual(200, -1))
	w.syncs("ok")
	w.rename("manual.md", "handbook.md")
	w.syncs("ok moved=1")
	require.Equal(t, all, w.embedded())
	require.Equal(t, []string{"/wiki/handbook.md"}, w.paths("li", "handbook"), "a file without a title is found by its name")
	require.Empty(t, w.paths("li", "manual"))

	w.write("handbook.md", manual(200, 100))
	w.syncs("ok updated=1")
	t.Logf("the edit embedded %d of %d chunks", w.embedded()-all, all)
	require.InDelta(t, 2, w.embedded()-all, 1)
	require.Len(t, w.paths("li", "goggles"), 1)
}

func TestAMoveKeepsHistory(t *testing.T) {
	t.Parallel()
	clock := servertest.NewClock(time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC))
	w := start(t, server.Options{Now: clock.Now})
	w.mount(`"schedule": "manual", "access": {"public": true}`)
	w.write("old/ambit-access.yaml", "access_groups: [legal]", "old/a.md", "# Refunds\n\nthirty days")
	w.syncs("ok added=1")
	clock.Advance(48 * time.Hour)
	w.write("old/a.md", "# Refunds\n\nseven days")
	w.syncs("ok updated=1")
	w.rename("old", "new")
	w.syncs("ok moved=1")
	require.Equal(t, "Refunds", w.document("/wiki/new/a.md").Get("title").Str)
	require.Equal(t, []string{"chen"}, w.readers("seven"))
	require.Equal(t, []string{"/wiki/new/a.md"}, w.paths("chen", "thirty", `"as_of": "2026-07-02"`))

	w.write("old/b.md", "a later tenant")
	w.syncs("ok added=1")
	require.Equal(t, everyone, w.readers("tenant"), "the list left with its file")
}

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	t.Parallel()
	w, then := wiki(t), time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	for _, word := range []string{"apple", "lemon"} {
		w.write("a.md", word)
		require.NoError(t, os.Chtimes(filepath.Join(w.root, "a.md"), then, then))
		w.sync()
		require.Equal(t, "2020-01-02T03:04:05Z", w.search("li", word).Get("hits.0.updated_at").Str)
	}
	require.Empty(t, w.paths("li", "apple"))
}

func TestAnUnmountedShareIsHeld(t *testing.T) {
	t.Parallel()
	w := wiki(t, append(numbered("legal/%d.md", 200, "contract"), "legal/ambit-access.yaml", "access_groups: [legal]",
		"ambit-access.yaml", "access_groups: [support]", "a.md", "memo")...)
	w.syncs("ok added=201")
	w.remove("legal")
	w.remove("ambit-access.yaml")
	w.remove("a.md")
	w.syncs("held held=201")
	require.Contains(t, w.search("chen", "contract").Get("hits.0.notices").Raw, "deletion_held")
	require.Equal(t, []string{"chen"}, w.readers("contract"), "access is held with the documents")
	require.Equal(t, []string{"li"}, w.readers("memo"))

	status, answer := w.Call(servertest.AdminKey, "POST "+tenant+"/sources/wiki/approve", `{"held": 200}`)
	require.Equal(t, http.StatusBadRequest, status, answer.Raw)
	w.write("a.md", "memo", "b.md", "letter")
	w.syncs("held added=1 held=200")
	require.Empty(t, w.search("li", "memo").Get("hits.0.notices").Array())
	w.remove("b.md")
	require.Equal(t, "held deleted=200 held=1", counts(w.Must("POST "+tenant+"/sources/wiki/approve", `{"held": 200}`)))
	require.Empty(t, w.readers("contract"))
	require.NotEmpty(t, w.readers("letter"), "no more is deleted than was shown")
}

func TestASourceKeepsToItsMount(t *testing.T) {
	t.Parallel()
	w := wiki(t, numbered("%d.md", 10, "note")...)
	w.syncs("ok added=10")
	results := w.Must("POST "+tenant+"/events", `{"wait": true, "events": [
		{"upsert": {"path": "/wiki-extra/a.md", "text": "note", "access": {"public": true}}},
		{"upsert": {"path": "/wiki/x.md", "text": "note"}}, {"delete": {"path": "/wiki/1.md"}},
		{"set_access": {"path": "/wiki", "access": {}}},
		{"upsert": {"path": "/b.md", "text": "note", "access": {"public": true}, "supersedes": ["/wiki/1.md"]}}]}`)
	require.Equal(t, `["applied","refused","refused","refused","refused"]`, results.Get("results.#.outcome").Raw)
	require.Contains(t, results.Get("results.1.error").Str, `source "wiki"`)
	w.write("3.md", "note again")
	w.syncs("ok updated=1")
	require.Len(t, w.paths("li", "note"), 11)

	w.write("10.md", "---\nambit: {supersedes: /wiki-extra/a.md}\n---\nnote")
	require.Contains(t, w.syncs("ok added=1 failed=1").Get("failures.0.error").Str, "outside the mount")
	w.Must("DELETE "+tenant+"/sources/wiki", "")
	require.Equal(t, []string{"/wiki-extra/a.md"}, w.paths("li", "note"))
}

func TestAFailedScanDeletesNothing(t *testing.T) {
	t.Parallel()
	w := wiki(t, "a.md", "memo")
	w.syncs("ok added=1")
	w.remove(".")
	require.Contains(t, w.syncs("failed").Get("error").Str, w.root)
	require.Contains(t, w.search("li", "memo").Get("hits.0.notices.0").Str, "source_failing")
}

func TestEncodingsAndFilesThatCannotBeRead(t *testing.T) {
	t.Parallel()
	const policy = "---\nambit:\n  access_groups: [support]\n---\n订单已经开了发票，需要先作废发票，然后才能申请退款。退款在七个工作日内到账。\n"
	gbk, err := simplifiedchinese.GBK.NewEncoder().String(policy)
	require.NoError(t, err)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(policy)
	require.NoError(t, err)
	w := wiki(t, "gbk.txt", gbk, "bom.md", "\uFEFF"+policy, "wide.txt", wide, "x.txt", "memo", "~$lock.docx", "x", "logo.png", "x", ".git/a.md", "发票")
	require.EqualValues(t, 2, w.syncs("ok added=4").Get("skipped").Int())
	texts := w.search("li", "发票").Get("hits.#.text").Array()
	require.Len(t, texts, 3)
	require.True(t, texts[0].Str == texts[1].Str && texts[1].Str == texts[2].Str && strings.HasPrefix(texts[0].Str, "订单"))
	require.Equal(t, []string{"li"}, w.readers("发票"))

	w.write("x.txt", strings.Repeat("\x00\x01\xff\x89\x02", 100), "huge.pdf", "")
	require.NoError(t, os.Truncate(filepath.Join(w.root, "huge.pdf"), 4<<30))
	scan := w.syncs("ok added=1 updated=1 failed=2")
	require.Equal(t, `["/wiki/huge.pdf","/wiki/x.txt"]`, scan.Get("failures.#.path").Raw)
	require.Contains(t, scan.Get("failures.0.error").Str, "64 MiB")
	require.Empty(t, w.readers("memo"))
}

func TestLinksAreNotFollowed(t *testing.T) {
	t.Parallel()
	w, outside := wiki(t, "legal/ambit-access.yaml", "access_groups: [legal]", "legal/a.md", "contract", "hr/a.md", "salary"), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(outside, "secret.md"), []byte("secret"), 0o600))
	for link, target := range map[string]string{
		"out": outside, "out.md": filepath.Join(outside, "secret.md"), "in.md": "legal/a.md", "hr/ambit-access.yaml": "../legal/ambit-access.yaml",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(w.root, link)))
	}
	w.syncs("ok added=2 failed=1")
	require.Empty(t, w.readers("secret salary"))
	require.Equal(t, []string{"chen"}, w.readers("contract"))
}

func TestFileEventsBringTheScanForward(t *testing.T) {
	t.Parallel()
	w := start(t, server.Options{})
	w.write("keep.md", "memo")
	w.mount(`"schedule": "@every 24h", "access": {"public": true}`)
	w.eventually(func() bool { return len(w.paths("li", "memo")) == 1 })
	w.write("new/deep/a.md", "apple")
	w.eventually(func() bool { return len(w.paths("li", "apple")) == 1 })
	w.write("new/deep/a.md", "lemon")
	w.eventually(func() bool { return len(w.paths("li", "lemon")) == 1 })

	w.Stop()
	w.write("new/b.md", "mango")
	w.Server = servertest.Start(t, w.Options)
	w.eventually(func() bool { return len(w.paths("li", "mango")) == 1 })
	w.remove("new")
	w.eventually(func() bool { return len(w.paths("li", "lemon mango")) == 0 })
}

func TestWhatASourceMayBe(t *testing.T) {
	t.Parallel()
	w := wiki(t)
	w.Must("POST "+tenant+"/events", `{"events": [{"upsert": {"path": "/pushed/a.md", "text": "x", "access": {"public": true}}}]}`)
	const folder = `"folder": {"root": "/srv/x"}, `
	for body, want := range map[string]string{
		`"mount": "/x"`:                          "give one of",
		`"folder": {"root": "x"}`:                "absolute",
		folder + `"mount": "/wiki/sub"`:          "overlaps",
		folder + `"mount": "/pushed"`:            "has documents",
		folder + `"mount": "/pushed/a.md/x"`:     "is a document",
		folder + `"schedule": "hourly"`:          "five cron fields",
		folder + `"schedule": "CRON_TZ=UTC"`:     "only a time zone",
		folder + `"schedule": "0 0 30 2 *"`:      "never comes",
		folder + `"lag_target": "15"`:            "15m",
		folder + `"class": "balance"`:            "no class",
		folder + `"exclude": ["[a"]`:             "pattern",
		folder + `"webhook_secret": "hunter2"`:   "env:NAME",
		`"git": {"url": "https://a:hunter2@x/"}`: "password",
		`"web": {"urls": ["file:///srv/x"]}`:     "http://",

		`"sql": {"url": "postgres://a:hunter2@x/y", "query": "SELECT 1"}`:          "env:NAME",
		`"s3": {"bucket": "docs", "access_key": "env:A", "secret_key": "hunter2"}`: "env:NAME",
	} {
		status, answer := w.Call(servertest.AdminKey, "PUT "+tenant+"/sources/x", "{"+body+"}")
		require.Equal(t, http.StatusBadRequest, status, body)
		require.Contains(t, answer.Raw, want)
		require.NotContains(t, answer.Raw, "hunter2")
	}

	keyOf := func(agent, path string) string {
		w.Must("PUT "+tenant+"/agents/"+agent, `{"tools": ["manage"], "path_rules": [{"path": "`+path+`", "permission": "allow"}]}`)
		return w.Must("POST "+tenant+"/agents/"+agent+"/keys", `{}`).Get("key").Str
	}
	manager, narrow := keyOf("manager", "/"), keyOf("narrow", "/pushed")
	for _, c := range []struct {
		key, call, body string
		want            int
	}{
		{manager, "PUT %s/sources/x", "{" + folder + `"schedule": "manual"}`, http.StatusForbidden},
		{manager, "DELETE %s/sources/wiki", "", http.StatusForbidden},
		{manager, "GET %s/sources/wiki", "", http.StatusOK},
		{manager, "POST %s/sources/wiki/sync", `{"wait": true}`, http.StatusOK},
		{manager, "POST %s/sources/wiki/approve", `{}`, http.StatusOK},
		{narrow, "POST %s/sources/wiki/sync", `{"wait": true}`, http.StatusNotFound},
	} {
		status, answer := w.Call(c.key, fmt.Sprintf(c.call, tenant), c.body)
		require.Equal(t, c.want, status, "%s: %s", c.call, answer.Raw)
	}
}

func TestTheServersOwnFolderIsPassedOver(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	w := start(t, server.Options{Data: filepath.Join(root, "data")})
	w.root = root
	w.write("a.md", "memo", "data/b.md", "memo")
	w.mount(`"schedule": "manual", "access": {"public": true}`)
	w.syncs("ok added=1")
}

// It measures the heap, so it runs alone.
func TestAChangedDocumentDoesNotKeepItsListing(t *testing.T) {
	const others = 2000
	w := wiki(t, numbered(strings.Repeat("x", 200)+"%d.bin", others, "")...)
	heapAfter := func(name string) int64 {
		w.write(name, "apple")
		w.syncs("ok added=1")
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // and with it what the pools hold
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, grown := heapAfter("first.md"), int64(0)
	for i := range 20 {
		grown = heapAfter(fmt.Sprint(i, ".md")) - before
	}
	require.Less(t, grown, int64(10*others*200), "twenty listings take more than four times that")
}
