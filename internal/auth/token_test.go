package auth_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/ambit-rag/ambit/internal/auth"
	"github.com/ambit-rag/ambit/internal/auth/oidctest"
	"github.com/ambit-rag/ambit/internal/client"
	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/server/servertest"
	"github.com/ambit-rag/ambit/internal/transport"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

const acme = " /v1/tenants/acme"

type claims = map[string]any

type world struct {
	*servertest.Server
	*oidctest.Issuer
	t     *testing.T
	clock *servertest.Clock
	key   string
}

func start(t *testing.T, settings string) *world {
	clock := servertest.NewClock(time.Now())
	w := &world{Server: servertest.Start(t, server.Options{Now: clock.Now}), Issuer: oidctest.New(t), t: t, clock: clock}
	w.Must("POST /v1/tenants", `{"id": "acme", "oidc": {"issuer": "`+w.Issuer.URL+`", "audiences": ["other", "ambit"]`+settings+`}}`)
	w.Must("PUT"+acme+"/users/li", `{"groups": ["sales"]}`)
	w.Must("PUT"+acme+"/users/chen", `{"groups": ["legal"]}`)
	w.Must("PUT"+acme+"/agents/bot", `{"tools": ["search"], "path_rules": [{"path": "/", "permission": "allow"}]}`)
	w.key = w.Must("POST"+acme+"/agents/bot/keys", `{}`).Get("key").Str
	w.Must("POST"+acme+"/events", `{"wait": true, "events": [
		{"upsert": {"path": "/legal", "text": "x", "access": {"access_groups": ["legal"]}}},
		{"upsert": {"path": "/east", "text": "x", "access": {"public": true}, "regions": ["east"]}},
		{"upsert": {"path": "/sales", "text": "x", "access": {"access_groups": ["sales"]}}}]}`)
	return w
}

// sees returns the paths that a search over gRPC finds, or its error's code.
func (w *world) sees(token string, named ...string) string {
	ctx := metadata.AppendToOutgoingContext(client.WithKey(w.t.Context(), w.key), transport.TokenHeader, token)
	response, err := w.Search(ctx, &ambitv1.SearchRequest{Tenant: "acme", Query: "x", User: strings.Join(named, "")})
	if err != nil {
		return status.Code(err).String()
	}
	var paths []string
	for _, hit := range response.Hits {
		paths = append(paths, hit.Path)
	}
	return strings.Join(paths, " ")
}

var refused, denied = codes.Unauthenticated.String(), codes.PermissionDenied.String()

func TestOnlyAGoodTokenProvesAUser(t *testing.T) {
	w := start(t, "")
	good := w.Token("li", claims{"groups": []string{"legal"}, "aud": []string{"x", "ambit"}})
	require.Equal(t, "/sales", w.sees(good))
	require.Equal(t, "/sales", w.sees("Bearer "+good, "li"))
	require.Equal(t, denied, w.sees(good, "chen"))
	require.Equal(t, denied, w.sees(w.Token("stranger", claims{"groups": []string{"legal"}})))
	require.Equal(t, denied, w.sees(w.Token("LI", nil)))

	parts, chens := strings.Split(good, "."), strings.Split(w.Token("chen", nil), ".")
	header := func(alg string) string { return base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"` + alg + `"}`)) }
	for name, token := range map[string]string{
		"empty":            "",
		"no JWT":           "li",
		"expired":          w.Token("li", claims{"exp": time.Now().Add(-time.Minute).Unix()}),
		"endless":          w.Token("li", claims{"exp": nil}),
		"early":            w.Token("li", claims{"nbf": time.Now().Add(time.Hour).Unix()}),
		"another audience": w.Token("li", claims{"aud": "payroll"}),
		"no audience":      w.Token("li", claims{"aud": nil}),
		"another issuer":   w.Token("li", claims{"iss": w.Issuer.URL + "/other"}),
		"another's key":    oidctest.New(t).Token("li", claims{"iss": w.Issuer.URL}),
		"no subject":       w.Token("", nil),
		"altered":          parts[0] + "." + chens[1] + "." + parts[2],
		"unsigned":         header("none") + "." + parts[1] + ".",
		"symmetric":        header("HS256") + "." + parts[1] + "." + parts[2],
	} {
		require.Equal(t, refused, w.sees(token), name)
	}

	w.key = w.Must("POST"+acme+"/agents/bot/keys", `{"user": "chen"}`).Get("key").Str
	require.Equal(t, denied, w.sees(good), "a key that is fixed on another user")
	w.key = good
	require.Equal(t, refused, w.sees(good), "a token is no agent's key")
	w.Must("PUT"+acme, `{}`)
	w.key = servertest.AdminKey
	require.Equal(t, refused, w.sees(good, "li"), "a token that cannot be checked is not ignored")
}

func TestATokenOverHTTPOrMCPIsAuditedAsItsUser(t *testing.T) {
	w := start(t, `, "user_claim": "email"`)
	require.Equal(t, refused, w.sees(w.Token("1", claims{"email": "chen", "email_verified": false})))
	for path, body := range map[string]string{
		"/v1/tenants/acme/search": `{"query": "x"}`,
		"/mcp":                    `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "search", "arguments": {"query": "x"}}}`,
	} {
		for user, want := range map[string]int{"chen": http.StatusOK, "stranger": http.StatusForbidden} {
			request, err := http.NewRequest(http.MethodPost, w.Server.URL+path, strings.NewReader(body))
			require.NoError(t, err)
			request.Header = http.Header{
				"Authorization": {"Bearer " + w.key}, "Ambit-User-Token": {w.Token("li", claims{"email": user})},
				"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
			}
			response, err := http.DefaultClient.Do(request)
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			require.Equal(t, want, response.StatusCode, path)
		}
	}
	require.Equal(t, `[["chen",["/legal"]],["chen",["/legal"]]]`,
		w.Must("GET"+acme+"/audit?filter.actions=search", "").Get("events.#.[user,references.#.path]").Raw)
}

func TestKeysRotateAndAnOutageOnlyRefuses(t *testing.T) {
	w := start(t, "")
	old := w.Token("li", nil)
	w.Down.Store(true)
	require.Equal(t, codes.Unavailable.String(), w.sees(old))
	w.Down.Store(false)
	require.Equal(t, "/sales", w.sees(old))

	w.Rotate()
	next := w.Token("li", nil)
	require.Equal(t, "/sales", w.sees(next))
	require.Equal(t, refused, w.sees(old))

	w.Rotate()
	w.Down.Store(true)
	require.Equal(t, "/sales", w.sees(next), "known keys last for five minutes")
	require.Equal(t, codes.Unavailable.String(), w.sees(w.Token("li", nil)))
	w.clock.Advance(5 * time.Minute)
	require.Equal(t, codes.Unavailable.String(), w.sees(next))
	w.Down.Store(false)
	require.Equal(t, refused, w.sees(next), "a withdrawn key ends even if no token has used its successor")
}

func TestTheDirectoryOverridesClaimsAndRemembersLeavers(t *testing.T) {
	w := start(t, `, "unlisted_users": {"groups_claim": "realm.roles", "regions_claim": "https://acme.example/region"}`)
	token := func(user, region string) string {
		return w.Token(user, claims{"realm": claims{"roles": []string{"z", "legal", "a"}}, "https://acme.example/region": region})
	}
	require.Equal(t, "/east /legal", w.sees(token("new", "east")))
	require.Equal(t, "/legal", w.sees(token("new", "*")))
	require.Equal(t, denied, w.sees(w.Token("new", claims{
		"_claim_names": claims{"realm.roles": "src1"}, "_claim_sources": claims{"src1": claims{"endpoint": "https://graph.example"}},
	})))
	require.Equal(t, "/sales", w.sees(token("li", "east")))

	w.Must("PUT"+acme+"/users/li", `{"disabled": true}`)
	w.Must("DELETE"+acme+"/users/chen", "")
	w.Must("DELETE"+acme+"/users/new", "")
	w.Stop()
	w.Server = servertest.Start(t, w.Options)
	for _, leaver := range []string{"li", "Li", "chen", "CHEN", "new"} {
		require.Equal(t, denied, w.sees(token(leaver, "east")), leaver)
	}
	w.Must("PUT"+acme+"/users/chen", `{"groups": ["sales"]}`)
	require.Equal(t, "/sales", w.sees(token("chen", "east")))
}

func TestATokenFollowsAProvisionedUsersName(t *testing.T) {
	w := start(t, `, "unlisted_users": {}`)
	scim := func(call, body string) string {
		status, answer := w.Call(servertest.AdminKey, call, body)
		require.Less(t, status, 300, answer.Raw)
		return answer.Get("id").Str
	}
	id := scim("POST"+acme+"/scim/Users", `{"userName": "li", "externalId": "00u1"}`)
	scim("PUT"+acme+"/scim/Users/"+id, `{"userName": "li.wei", "externalId": "00u1"}`)
	for name, want := range map[string]string{"Li.Wei": "/sales", "li": denied, "00u1": denied, "chen": "/legal", "stranger": denied} {
		require.Equal(t, want, w.sees(w.Token(name, nil)), name)
	}
	require.Equal(t, "/sales", w.sees(w.Token("li.wei", nil), "li.wei"))

	w.Must("PUT"+acme, `{"oidc": {"issuer": "`+w.Issuer.URL+`", "audiences": ["ambit"], "user_claim": "oid", "by_external_id": true}}`)
	require.Equal(t, "/sales", w.sees(w.Token("x", claims{"oid": "00u1"})))
	require.Equal(t, denied, w.sees(w.Token("x", claims{"oid": "chen"})))
	scim("DELETE"+acme+"/scim/Users/"+id, "")
	require.Equal(t, denied, w.sees(w.Token("x", claims{"oid": "00u1"})))
}

func TestAnIssuerIsCalledOnlyInPrivate(t *testing.T) {
	issuer := oidctest.New(t)
	_, err := oidc.NewProvider(auth.IssuerContext(t.Context()), strings.Replace(issuer.URL, "127.0.0.1", "0.0.0.0", 1))
	require.ErrorContains(t, err, "must use https")
}

func TestAnEmptyAudienceIsNone(t *testing.T) {
	w := start(t, "")
	_, err := w.Authenticator.Verify(t.Context(), &ambitv1.Oidc{Issuer: w.Issuer.URL}, w.Token("li", claims{"aud": []string{""}}), "")
	require.ErrorContains(t, err, "oidc.audiences")
}
