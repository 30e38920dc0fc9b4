package follow_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/server/servertest"
)

func (w *world) follow(record string) {
	w.t.Helper()
	w.Must("PUT "+tenant+"/sources/wiki", `{"schedule": "manual", "access": {"public": true}, `+record+`}`)
}

func TestABucketOfSeveralPages(t *testing.T) {
	t.Parallel()
	w := start(t, server.Options{})
	p := bucketPlace(w)
	p.write(numbered("%04d.md", 1200, "note")...)
	w.follow(p.record)
	w.syncs("ok added=1200")
	p.remove("1100.md")
	require.EqualValues(t, 1199, w.syncs("ok deleted=1").Get("unchanged").Int())
}

func TestGitServesCommitsWithTheirDates(t *testing.T) {
	t.Parallel()
	w := start(t, server.Options{})
	w.git("", "init", "-b", "trunk")
	w.write("a.md", "apple", "b.md", "lemon")
	require.NoError(t, os.Symlink("a.md", filepath.Join(w.root, "link.md")))
	w.commit("GIT_COMMITTER_DATE=2020-01-01T00:00:00Z")
	w.write("b.md", "mango")
	w.commit("GIT_COMMITTER_DATE=2021-01-01T00:00:00Z")
	w.git("", "switch", "-c", "idea")
	w.write("c.md", "peach")
	w.commit("")
	w.write("d.md", "peach")
	w.follow(fmt.Sprintf(`"git": {"url": %q, "branch": "trunk"}`, w.root))
	w.syncs("ok added=2")
	require.Equal(t, `["2020-01-01T00:00:00Z"]`, w.search("li", "apple").Get("hits.#.updated_at").Raw)
	require.Equal(t, `["2021-01-01T00:00:00Z"]`, w.search("li", "mango").Get("hits.#.updated_at").Raw)
}

func TestRedirectsStayOnTheHosts(t *testing.T) {
	t.Parallel()
	w := start(t, server.Options{})
	var calls, credentials atomic.Int32
	other := w.serve(func(response http.ResponseWriter, request *http.Request) {
		calls.Add(1)
		credentials.Add(int32(len(request.Header.Values("Authorization"))))
		fmt.Fprint(response, "<p>lemon</p>")
	})
	own := w.serve(func(response http.ResponseWriter, request *http.Request) {
		switch {
		case request.Header.Get("Authorization") == "":
			response.WriteHeader(http.StatusUnauthorized)
		case request.URL.Path == "/sitemap.txt":
			fmt.Fprintf(response, "http://%s/\nhttp://%[1]s/away\n%s/page", request.Host, other)
		case request.URL.Path == "/":
			fmt.Fprint(response, "<title>Home</title><p>apple</p>")
		default:
			http.Redirect(response, request, other+request.URL.RequestURI(), http.StatusFound)
		}
	})
	secret, _ := w.secret("Bearer token")
	for _, record := range []string{
		fmt.Sprintf(`"git": {"url": "%s/r.git", "password": %q}`, own, secret),
		fmt.Sprintf(`"s3": {"endpoint": %q, "bucket": "docs", "region": "r", "access_key": %q, "secret_key": %[2]q}`, own, secret),
	} {
		w.follow(record)
		w.syncs("failed")
	}
	site := fmt.Sprintf(`"web": {"sitemap": "%s/sitemap.txt", "authorization": %q`, own, secret)
	w.follow(site + "}")
	require.Contains(t, w.syncs("ok added=2 failed=1").Get("failures.0.error").Str, "leads out")
	require.Equal(t, own+"/", w.search("li", "apple").Get("hits.0.url").Str)
	require.Zero(t, calls.Load())

	w.follow(fmt.Sprintf(`%s, "hosts": [%q]}`, site, strings.TrimPrefix(other, "http://")))
	w.syncs("ok added=1 updated=1")
	require.Len(t, w.paths("li", "lemon"), 2)
	require.Zero(t, credentials.Load())
}

func TestAPageThatCannotBeFetchedStays(t *testing.T) {
	t.Parallel()
	w := start(t, server.Options{})
	var status atomic.Int32
	host := w.serve(func(response http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/apple" {
			response.WriteHeader(int(status.Load()))
		}
		fmt.Fprintf(response, "<p>%s</p>", request.URL.Path)
	})
	w.follow(fmt.Sprintf(`"web": {"urls": ["%s/apple", "%[1]s/lemon"]}`, host))
	for _, step := range []struct {
		status       int32
		scan, notice string
	}{{200, "ok added=2", `^\[\]$`}, {503, "ok failed=1", "fetch_failed"}, {200, "ok", `^\[\]$`}, {403, "ok deleted=1", "^$"}} {
		status.Store(step.status)
		w.syncs(step.scan)
		require.Regexp(t, step.notice, w.search("li", "apple").Get("hits.0.notices").Raw)
	}
}

func TestRowsAreRecordsWithFields(t *testing.T) {
	t.Parallel()
	w := start(t, server.Options{})
	reference, run := w.database()
	run(`CREATE SEQUENCE n; CREATE TABLE products (id int, name text, cost text, team text, until date);
		INSERT INTO products VALUES (1, 'apple', 'tenpence', 'sales, legal', NULL), (2, 'lemon', '', NULL, NULL), (3, 'mango', '', 'sales', '2020-01-01')`)
	query := func(text string) { w.follow(fmt.Sprintf(`"sql": {"url": %q, "query": %q}`, reference, text)) }
	query("SELECT id, name, cost, team AS access_groups, until AS effective_to FROM products -- all")
	w.syncs("ok added=3")
	require.Equal(t, []string{"/wiki/1.json"}, w.paths("wang", "tenpence"))
	require.Equal(t, []string{"chen", "wang"}, w.readers("apple"))
	require.Empty(t, w.readers("lemon mango"), "NULL is nobody")

	w.Must("PUT "+tenant+"/agents/bot", `{"tools": ["search"], "on_behalf_of": true,
		"path_rules": [{"path": "/", "permission": "allow"}, {"path": "/wiki/*/cost", "permission": "deny"}]}`)
	_, answer := w.Call(w.Must("POST "+tenant+"/agents/bot/keys", `{}`).Get("key").Str, "POST "+tenant+"/search", `{"user": "wang", "query": "apple"}`)
	require.Contains(t, answer.Raw, "apple")
	require.NotContains(t, answer.Raw, "tenpence")

	query("SELECT id, name AS text, 1.10 AS version, 12345678901234567890.50 AS price FROM products")
	w.sync()
	require.JSONEq(t, `["1.10", "12345678901234567890.50"]`, w.search("li", "apple").Get("hits.0.[version,metadata.price]").Raw)

	for text, want := range map[string]string{
		"SELECT id, name, team AS acess_groups FROM products":                     "acess_groups",
		"SELECT name FROM products":                                               "needs a path or an id",
		"SELECT generate_series(1, 1e12::bigint) AS id":                           "or 2000000 rows",
		"SELECT generate_series(1, 1e6::int) AS id, repeat('x', 1 << 22) AS note": "more than 256 MiB",
		"SELECT nextval('n') AS id":                                               "read-only",
	} {
		query(text)
		require.Contains(t, w.syncs("failed").Get("error").Str, want)
	}
}

func TestAListingPastItsLimitsChangesNothing(t *testing.T) {
	t.Parallel()
	w := start(t, server.Options{})
	var sitemaps, pages, calls atomic.Int32
	host := w.serve(func(response http.ResponseWriter, request *http.Request) {
		switch calls.Add(1); request.URL.Path {
		case "/index":
			fmt.Fprint(response, "<sitemapindex>")
			for i := range sitemaps.Load() {
				fmt.Fprintf(response, "<sitemap><loc>http://%s/map?%d</loc></sitemap>", request.Host, i)
			}
			fmt.Fprint(response, "</sitemapindex>")
		case "/map":
			fmt.Fprint(response, strings.Repeat("http://"+request.Host+"/a\n", int(pages.Load())))
		default:
			fmt.Fprint(response, "<p>apple")
		}
	})
	w.follow(fmt.Sprintf(`"web": {"sitemap": "%s/index"}`, host))
	refused := func(want string, within int32) {
		calls.Store(0)
		require.Contains(t, w.syncs("failed").Get("error").Str, want)
		require.Equal(t, within, calls.Load())
		require.Equal(t, everyone, w.readers("apple"))
	}
	sitemaps.Store(1000)
	pages.Store(1)
	w.syncs("ok added=1")
	sitemaps.Store(1001)
	refused("more than 1000 sitemaps", 1)
	sitemaps.Store(1)
	pages.Store(2_000_001)
	refused("more than 2000000 entries", 2)
}

func TestWebhooks(t *testing.T) {
	t.Parallel()
	w := wiki(t)
	call := func(id, header, value string) int {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, w.URL+tenant+"/sources/"+id+"/webhook", strings.NewReader("{}"))
		require.NoError(t, err)
		request.Header.Set(header, value)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return response.StatusCode
	}
	require.Equal(t, http.StatusUnauthorized, call("wiki", "X-Gitlab-Token", ""), "a source without a secret has no webhook")
	secret, _ := w.secret("hunter2")
	w.mount(fmt.Sprintf(`"schedule": "manual", "access": {"public": true}, "webhook_secret": %q`, secret))
	require.NotContains(t, w.Must("GET "+tenant+"/sources", "").Raw, "hunter2")
	mac, files := hmac.New(sha256.New, []byte("hunter2")), 0
	mac.Write([]byte("{}"))
	for header, value := range map[string]string{
		"Authorization": "Bearer hunter2", "X-Gitlab-Token": "hunter2", "X-Hub-Signature-256": fmt.Sprintf("sha256=%x", mac.Sum(nil)),
	} {
		files++
		w.write(header+".md", "note")
		require.Equal(t, http.StatusUnauthorized, call("wiki", header, value+"0"))
		require.Equal(t, http.StatusUnauthorized, call("other", header, value))
		require.Equal(t, http.StatusAccepted, call("wiki", header, value))
		w.eventually(func() bool { return len(w.paths("li", "note")) == files })
	}
}

func TestAScheduledScanRunsOnceAcrossReplicas(t *testing.T) {
	t.Parallel()
	clock := servertest.NewClock(time.Date(2026, 7, 1, 0, 30, 0, 0, time.UTC))
	options := server.Options{Catalog: servertest.Postgres(t), Now: clock.Now}
	w := start(t, options)
	options.Embedder = w.Options.Embedder
	replicas := []*world{w, {Server: servertest.Start(t, options), t: t}}
	var scans atomic.Int32
	host := w.serve(func(response http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/map" {
			scans.Add(1)
			fmt.Fprintf(response, "http://%s/page", request.Host)
		} else {
			fmt.Fprintf(response, "<p>hour%d</p>", clock.Now().UTC().Hour())
		}
	})
	w.Must("PUT "+tenant+"/sources/wiki", fmt.Sprintf(`{"schedule": "0 * * * *", "access": {"public": true}, "web": {"sitemap": "%s/map"}}`, host))
	for hour := range 3 {
		for _, replica := range replicas {
			replica.eventually(func() bool {
				require.NoError(t, replica.Sources.Tick(t.Context()))
				return strings.Contains(replica.search("li", fmt.Sprint("hour", hour)).Raw, fmt.Sprint("hour", hour))
			})
		}
		require.EqualValues(t, hour+1, scans.Load())
		clock.Advance(time.Hour)
	}
}

func TestALongLoadMakesWayForWithdrawals(t *testing.T) {
	t.Parallel()
	w, clock := inJuly(t)
	var loading, closed, goneBeforeTheEnd atomic.Bool
	host := w.serve(func(response http.ResponseWriter, request *http.Request) {
		response.Header().Set("ETag", `"1"`)
		switch name := request.URL.Path; {
		case name == "/map":
			fmt.Fprintf(response, "http://%s/apple\n", request.Host)
			for i := 0; i < 30 && loading.Load(); i++ {
				fmt.Fprintf(response, "http://%s/%02d\n", request.Host, i)
			}
			return
		case name == "/apple" && closed.Load():
			response.WriteHeader(http.StatusForbidden)
		case name == "/29":
			goneBeforeTheEnd.Store(len(w.paths("li", "apple")) == 0)
		case name != "/apple" && request.Method == http.MethodGet:
			closed.Store(true)
			clock.Advance(10 * time.Second)
		}
		fmt.Fprintf(response, "<p>%s</p>", request.URL.Path)
	})
	w.follow(fmt.Sprintf(`"web": {"sitemap": "%s/map"}`, host))
	w.syncs("ok added=1")
	loading.Store(true)
	require.Zero(t, w.syncs("ok added=30 deleted=1").Get("unchanged").Int())
	require.True(t, goneBeforeTheEnd.Load())
}
