package console_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/server/servertest"
)

func TestALinkWorksOnceAndNotForLong(t *testing.T) {
	clock := servertest.NewClock(time.Now())
	c := newCompany(t, server.Options{Now: clock.Now})
	link, late := c.link("sun"), c.link("sun")
	require.Equal(t, http.StatusUnauthorized, c.visitor().status("GET /session", "", "Cookie", "ambit_session="+filepath.Base(link)),
		"a link is no session")
	for range 30 {
		var admitted atomic.Int32
		var racers sync.WaitGroup
		for range 8 {
			racers.Go(func() {
				if c.visitor().open(link) == http.StatusOK {
					admitted.Add(1)
				}
			})
		}
		racers.Wait()
		require.EqualValues(t, 1, admitted.Load())
		link = c.link("sun")
	}

	sun := c.signIn("sun")
	clock.Advance(15 * time.Minute)
	for _, bad := range []string{late, "", "acme.", "nowhere.SECRET", `\u0000`} {
		require.Equal(t, http.StatusUnauthorized, c.visitor().open(bad), bad)
	}
	require.Equal(t, http.StatusBadRequest, c.visitor().open(strings.Repeat("x", 2000)))
	require.True(t, sun.signedIn())
	clock.Advance(12 * time.Hour)
	require.False(t, sun.signedIn())
}

func TestLinksAreOnlyForThoseWithARole(t *testing.T) {
	c := newCompany(t, server.Options{})
	for _, user := range []string{"wang", "liu", "nobody"} {
		status, answer := c.Call(servertest.AdminKey, "POST "+v1+"/console/links", `{"user": "`+user+`"}`)
		require.Equal(t, http.StatusBadRequest, status)
		require.Contains(t, answer.Raw, "console_roles")
	}
	require.Equal(t, http.StatusForbidden, c.signIn("sun").status("POST "+v1+"/console/links", `{}`), "that would outlive her role")
}

func TestASessionEndsWithItsRights(t *testing.T) {
	c := newCompany(t, server.Options{})
	for user, change := range map[string][2]string{
		"maya": {"PUT " + v1 + "/users/maya", `{"disabled": true}`},
		"chen": {"PUT " + v1 + "/groups/support_south", `{}`},
		"zhou": {"DELETE " + v1 + "/users/zhou", ""},
	} {
		v, unused := c.signIn(user), c.link(user)
		require.True(t, v.signedIn())
		c.Must(change[0], change[1])
		require.False(t, v.signedIn(), user)
		require.Equal(t, http.StatusUnauthorized, c.visitor().open(unused))
	}

	li := c.signIn("li")
	c.Must("PUT "+v1+"/users/li", `{}`)
	require.NoError(t, c.Console.Sweep(t.Context()))
	c.Must("PUT "+v1+"/users/li", `{"groups": ["support"]}`)
	require.False(t, li.signedIn(), "a role that is given back revives nothing")

	operator := c.signIn("")
	c.Must("DELETE "+v1, "")
	c.Must("POST /v1/tenants", `{"id": "acme"}`)
	require.False(t, operator.signedIn())
}

func TestTheCookieIsGuardedAndNotStored(t *testing.T) {
	c := newCompany(t, server.Options{})
	token, unused := filepath.Base(c.link("sun")), filepath.Base(c.link("sun"))
	response, _ := c.visitor().do("POST /session", `{"link": "`+token+`"}`, "X-Forwarded-Proto", "https")
	cookie := response.Cookies()[0]
	require.True(t, cookie.HttpOnly && cookie.Secure && cookie.SameSite == http.SameSiteStrictMode)
	files, _ := filepath.Glob(filepath.Join(c.Options.Data, "*.db*"))
	require.NotEmpty(t, files)
	for _, file := range files {
		stored, err := os.ReadFile(file)
		require.NoError(t, err)
		require.False(t, strings.Contains(string(stored), cookie.Value) || strings.Contains(string(stored), unused), file)
	}

	copied := []string{"Cookie", cookie.Name + "=" + cookie.Value}
	require.Equal(t, http.StatusOK, c.visitor().status("DELETE /session", "", copied...))
	require.Equal(t, http.StatusUnauthorized, c.visitor().status("GET /session", "", copied...), "signing out ends it on the server")
}

func TestReplicasShareSessions(t *testing.T) {
	options := server.Options{Catalog: servertest.Postgres(t)}
	c, other := newCompany(t, options), servertest.Start(t, options)
	v := c.visitor()
	v.url = other.URL
	require.Equal(t, http.StatusOK, v.open(c.link("maya")))
	first := visitor{v.Client, t, c.URL}
	require.True(t, first.signedIn())
	c.Must("PUT "+v1+"/users/maya", `{"disabled": true}`)
	require.False(t, v.signedIn())
}

func TestARoleIsItsTools(t *testing.T) {
	c := newCompany(t, server.Options{})
	c.Must("POST /v1/tenants", `{"id": "other"}`)
	visitors := map[string]visitor{"administrator": c.signIn("sun"), "evaluator": c.signIn("maya"), "auditor": c.signIn("li")}
	for _, call := range []struct{ call, body, roles string }{
		{"GET " + v1 + "/audit", "", "administrator auditor"},
		{"GET " + v1 + "/eval/suites", "", "administrator evaluator"},
		{"POST " + v1 + "/console/ask", `{"user": "li", "agent": "assistant", "question": "x"}`, "administrator evaluator"},
		{"PUT " + v1 + "/users/new", `{}`, "administrator"},
		{"POST " + v1 + "/console/links", `{"user": "sun"}`, "administrator"},
		{"POST " + v1 + "/search", `{"query": "x"}`, "administrator evaluator auditor"},
		{"POST " + v1 + "/search", `{"query": "x", "user": "zhao"}`, ""},
		{"PUT " + v1 + "/sources/disk", `{}`, ""},
		{"GET /v1/tenants/other/users", "", ""},
		{"GET /v1/tenants", "", ""},
	} {
		for role, v := range visitors {
			want := http.StatusForbidden
			if strings.Contains(call.roles, role) {
				want = http.StatusOK
			}
			require.Equal(t, want, v.status(call.call, call.body), "%s: %s", role, call.call)
		}
		require.Equal(t, http.StatusUnauthorized, c.visitor().status(call.call, call.body, "Authorization", "Bearer "+servertest.AdminKey))
	}
	require.Equal(t, http.StatusForbidden, visitors["auditor"].status("GET /download/suite/any.yaml", ""))
}

func TestAnotherSiteCannotPostOrFrame(t *testing.T) {
	c := newCompany(t, server.Options{})
	sun := c.signIn("sun")
	for _, from := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://other.example"}} {
		for _, call := range []string{"POST " + v1 + "/agents/admin/keys", "POST /session", "DELETE /session"} {
			require.Equal(t, http.StatusForbidden, sun.status(call, `{}`, from...), call)
		}
	}
	require.Empty(t, sun.must("GET "+v1+"/agents/admin/keys", "").Get("keys").Array())
	require.Equal(t, http.StatusOK, sun.status("POST "+v1+"/agents/admin/keys", `{}`, "Sec-Fetch-Site", "same-origin"))

	response, err := sun.Get(c.URL)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, "/console/", response.Request.URL.Path)
	require.Contains(t, response.Header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
}
