package admin_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/server/servertest"
)

func TestTheLifeOfAKey(t *testing.T) {
	const keys = " /v1/tenants/acme/agents/bot/keys"
	clock := servertest.NewClock(time.Date(2026, 7, 1, 9, 30, 45, 0, time.UTC))
	s := servertest.Start(t, server.Options{Now: clock.Now})
	s.Must("POST /v1/tenants", `{"id": "acme"}`)
	s.Must("PUT /v1/tenants/acme/users/li", `{}`)
	s.Must("PUT /v1/tenants/acme/agents/bot", `{"tools": ["search"]}`)
	works := func(key string) bool {
		status, answer := s.Call(key, "POST /v1/tenants/acme/search", `{"query": "x"}`)
		require.Contains(t, []int{http.StatusOK, http.StatusUnauthorized}, status, answer.Raw)
		return status == http.StatusOK
	}
	first := s.Must("POST"+keys, `{"user": "li", "expires_at": "2026-07-10"}`)
	require.Equal(t, `[["",""]]`, s.Must("GET"+keys, "").Get("keys.#.[key,last_used_at]").Raw)
	require.True(t, works(first.Get("key").Str))
	s.Stop()
	s = servertest.Start(t, s.Options)
	require.Equal(t, "2026-07-01T09:30:00Z", s.Must("GET"+keys, "").Get("keys.0.last_used_at").Str)

	clock.Advance(24 * time.Hour)
	second := s.Must("POST"+keys+"/"+first.Get("id").Str+"/rotate", `{"overlap": "1h"}`)
	require.Equal(t, `["li","2026-07-11T23:59:59Z"]`, second.Get("[user,expires_at]").Raw)
	clock.Advance(59 * time.Minute)
	require.True(t, works(first.Get("key").Str))
	clock.Advance(time.Minute)
	require.False(t, works(first.Get("key").Str))
	require.True(t, works(second.Get("key").Str))
	require.Equal(t, `["2026-07-02T10:29:00Z","2026-07-02T10:30:00Z"]`, s.Must("GET"+keys, "").Get("keys.#.last_used_at").Raw)
	clock.Advance(10 * 24 * time.Hour)
	require.False(t, works(second.Get("key").Str))

	for _, end := range []func(id string){
		func(id string) { s.Must("DELETE"+keys+"/"+id, "") },
		func(id string) { s.Must("POST"+keys+"/"+id+"/rotate", `{"overlap": "0s"}`) },
		func(string) {
			s.Must("DELETE /v1/tenants/acme/users/li", "")
			s.Must("PUT /v1/tenants/acme/users/li", `{}`)
		},
		func(string) {
			s.Must("DELETE /v1/tenants/acme/agents/bot", "")
			s.Must("PUT /v1/tenants/acme/agents/bot", `{"tools": ["search"]}`)
		},
	} {
		key := s.Must("POST"+keys, `{"user": "li"}`)
		require.True(t, works(key.Get("key").Str))
		end(key.Get("id").Str)
		require.False(t, works(key.Get("key").Str))
	}
}

func TestARepeatedRotationGivesTheSameLifetime(t *testing.T) {
	s := servertest.Start(t, server.Options{Now: servertest.NewClock(time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC)).Now})
	s.NewTenant("acme")
	s.Must("PUT /v1/tenants/acme/agents/bot", `{}`)
	const keys = "POST /v1/tenants/acme/agents/bot/keys"
	for _, request := range []string{`{}`, `{"expires_at": "2026-12-31"}`} {
		first := s.Must(keys, request)
		for range 2 {
			require.Equal(t, first.Get("expires_at").Str, s.Must(keys+"/"+first.Get("id").Str+"/rotate", `{}`).Get("expires_at").Str)
		}
	}
}
