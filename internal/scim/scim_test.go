package scim_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/server/servertest"
)

const (
	acme       = " /v1/tenants/acme"
	enterprise = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"
)

// provider calls a tenant's SCIM endpoints with a key that can do nothing else.
type provider struct {
	*servertest.Server
	t   *testing.T
	key string
}

func start(t *testing.T) provider {
	s := servertest.Start(t, server.Options{})
	s.Must("POST /v1/tenants", `{"id": "acme"}`)
	s.Must("PUT"+acme+"/agents/idp", `{"tools": ["provision"]}`)
	return provider{s, t, s.Must("POST"+acme+"/agents/idp/keys", `{}`).Get("key").Str}
}

func (p provider) send(want int, call, body string) gjson.Result {
	p.t.Helper()
	status, answer := p.Call(p.key, strings.Replace(call, " ", acme+"/scim", 1), body)
	require.Equal(p.t, want, status, "%s %s: %s", call, body, answer.Raw)
	return answer
}

func (p provider) user(name string) string {
	return p.send(http.StatusCreated, "POST /Users", `{"userName": "`+name+`", "externalId": "x-`+name+`", "active": true}`).Get("id").Str
}

func (p provider) group(name string, members ...string) string {
	return p.send(http.StatusCreated, "POST /Groups", `{"displayName": "`+name+`", "members": `+listed(members...)+`}`).Get("id").Str
}

func listed(ids ...string) string {
	var members []string
	for _, id := range ids {
		members = append(members, `{"$ref": null, "value": "`+id+`"}`)
	}
	return "[" + strings.Join(members, ",") + "]"
}

func operations(all string) string {
	return `{"schemas": ["urn:ietf:params:scim:api:messages:2.0:PatchOp"], "Operations": [` + all + `]}`
}

func (p provider) find(endpoint, filter string) gjson.Result {
	p.t.Helper()
	return p.send(http.StatusOK, "GET /"+endpoint+"?excludedAttributes=members&filter="+url.QueryEscape(filter), "")
}

// record returns fields of the directory's own record of a user.
func (p provider) record(id, fields string) string {
	return p.Must("GET"+acme+"/users/"+url.PathEscape(id), "").Get(fields + "|@ugly").Raw
}

func (p provider) members(group string) (names []string) {
	for _, user := range p.Must("GET"+acme+"/users", "").Get("users").Array() {
		if user.Get(`groups.#(=="` + group + `")`).Exists() {
			names = append(names, user.Get("id").Str)
		}
	}
	return names
}

func TestALeaverIsShutOutHoweverTheProviderSaysIt(t *testing.T) {
	p := start(t)
	id := p.user("li")
	for name, call := range map[string][2]string{
		"Entra":         {"PATCH", operations(`{"op": "Replace", "path": "active", "value": "False"}`)},
		"Entra, strict": {"PATCH", operations(`{"op": "replace", "path": "active", "value": false}`)},
		"Okta":          {"PATCH", operations(`{"op": "replace", "value": {"active": false}}`)},
		"Okta's wizard": {"PUT", `{"id": "` + id + `", "userName": "li", "active": false, "password": "1mz050nq", "groups": []}`},
		"among unknown attributes": {"PATCH", operations(`{"op": "Add", "path": "urn:acme:2.0:User:badge", "value": 7},
			{"op": "Add", "path": "urn:ietf:params:scim:schemas:core:2.0:User:ACTIVE", "value": "false"}`)},
	} {
		p.send(http.StatusOK, "PATCH /Users/"+id, operations(`{"op": "Replace", "path": "active", "value": "True"}`))
		p.Must("POST"+acme+"/search", `{"user": "li", "query": "x"}`)
		answer := p.send(http.StatusOK, call[0]+" /Users/"+id, call[1])
		require.NotContains(t, answer.Raw, "1mz050nq")
		status, _ := p.Call(servertest.AdminKey, "POST"+acme+"/search", `{"user": "li", "query": "x"}`)
		require.Equal(t, http.StatusForbidden, status, name)
		require.Equal(t, `[false]`, p.find("Users", `userName eq "li"`).Get("Resources.#.active").Raw, name)
	}
	p.send(http.StatusOK, "PUT /Users/"+id, `{"userName": "li"}`)
	require.Equal(t, "true", p.record("li", "disabled"), "only active brings a user back")

	p.send(http.StatusOK, "PUT /Users/"+id, `{"userName": "li", "active": true}`)
	p.Must("PUT"+acme+"/users/li", `{"disabled": true}`)
	p.send(http.StatusOK, "PATCH /Users/"+id, operations(`{"op": "add", "path": "title", "value": "Buyer"}`))
	require.Equal(t, "true", p.record("li", "disabled"), "an unrelated change undoes nothing")

	p.send(http.StatusNoContent, "DELETE /Users/"+id, "")
	p.send(http.StatusNotFound, "GET /Users/"+id, "")
	require.Empty(t, p.Must("GET"+acme+"/users", "").Get("users").Array())
}

func TestOneMemberGoesAndTheOthersStay(t *testing.T) {
	p := start(t)
	a, b, c := p.user("a"), p.user("b"), p.user("c")
	p.Must("PUT"+acme+"/users/manual", `{"groups": ["sales"]}`)
	id := p.group("sales")
	rename := `{"op": "replace", "value": {"id": "` + id + `", "displayName": "Sales (EMEA)"}}, `
	for change, want := range map[string]string{
		`{"op": "Remove", "path": "members", "value": ` + listed(a) + `}`:                                                                    "b",
		`{"op": "remove", "path": "members[value eq \"` + a + `\"]"}`:                                                                        "b",
		`{"op": "remove", "path": "members[value eq \"` + c + `\"]"}`:                                                                        "a b",
		`{"op": "Remove", "path": "members", "value": []}`:                                                                                   "a b",
		`{"op": "Add", "path": "members", "value": ` + listed(c, a, "gone") + `}`:                                                            "a b c",
		`{"op": "replace", "path": "members", "value": ` + listed(c) + `}`:                                                                   "c",
		`{"op": "remove", "path": "members"}`:                                                                                                "",
		rename + `{"op": "remove", "path": "members[value eq \"` + b + `\"]"}, {"op": "add", "path": "members", "value": ` + listed(c) + `}`: "a c",
	} {
		p.send(http.StatusOK, "PUT /Groups/"+id, `{"displayName": "sales", "members": `+listed(a, b)+`}`)
		p.send(http.StatusNoContent, "PATCH /Groups/"+id, operations(change))
		require.Equal(t, strings.Fields(want+" manual"), p.members("sales"), change)
	}

	p.send(http.StatusOK, "PUT /Groups/"+id, `{"displayName": "sales", "members": `+listed(a, b)+`}`)
	for _, bad := range []string{
		`{"op": "remove", "path": "members[value eq ` + a + `]"}`, `{"op": "remove", "path": "members[valeu eq \"x\"]"}`,
		`{"op": "remove", "path": "member"}`, `{"op": "remove"}`, `{"op": "drop", "path": "members"}`,
		`{"op": "remove", "path": "members", "value": [{"id": "` + a + `"}]}`, `{"op": "remove", "path": "displayName"}`,
		`{"op": "remove", "path": "members[value eq \"x\""}`, `{"op": "add", "path": "members", "value": 7}`,
	} {
		p.send(http.StatusBadRequest, "PATCH /Groups/"+id, operations(`{"op": "add", "path": "members", "value": `+listed(c)+`}, `+bad))
		require.Equal(t, []string{"a", "b", "manual"}, p.members("sales"), bad)
	}
	p.send(http.StatusOK, "PUT /Users/"+a, `{"userName": "a", "groups": []}`)
	require.Equal(t, `["`+a+`","`+b+`"]`, p.send(http.StatusOK, "GET /Groups/"+id, "").Get("members.#.value").Raw)

	p.group("staff", id)
	require.Equal(t, "staff", p.Must("GET"+acme+"/groups/sales", "").Get("groups.0").Str)
	p.send(http.StatusNoContent, "DELETE /Groups/"+id, "")
	require.Empty(t, p.members("sales"))
}

func TestAttributesBecomeScopes(t *testing.T) {
	p := start(t)
	id := p.user("li")
	p.Must("PUT"+acme, `{"scim": {"regions": {"attribute": "addresses.region"}, "business_lines": {"attribute": "department"}}}`)
	const fields = "[display_name,regions,business_lines]"
	answer := p.send(http.StatusOK, "PATCH /Users/"+id, operations(`
		{"op": "Add", "path": "emails[type eq \"work\"].value", "value": "Li@Acme.example"},
		{"op": "Add", "path": "addresses[type eq \"work\"].region", "value": "华东"},
		{"op": "Add", "path": "`+enterprise+`:manager", "value": "u62"},
		{"op": "Replace", "path": "`+enterprise+`:department", "value": "Retail"}`))
	require.JSONEq(t, `[{"type": "work", "value": "Li@Acme.example"}]`, answer.Get("emails").Raw)
	require.Equal(t, `["li",["华东"],["Retail"]]`, p.record("li", fields))

	p.send(http.StatusOK, "PATCH /Users/"+id, operations(`{"op": "replace", "value": {"name.formatted": "李伟",
		"addresses[type eq \"work\"].region": "*", "`+enterprise+`:department": "Cloud"}}`))
	require.Equal(t, `["李伟",[],["Cloud"]]`, p.record("li", fields))

	group := p.group("East Support", id)
	p.Must("PUT"+acme, `{"scim": {"regions": {"attribute": "groups", "values": {"east support": "east"}},
		"business_lines": {"attribute": "department", "values": {"CLOUD": "*"}}}}`)
	require.Equal(t, `["李伟",["east"],["*"]]`, p.record("li", fields))
	p.send(http.StatusNoContent, "DELETE /Groups/"+group, "")
	p.send(http.StatusOK, "PUT /Users/"+id, `{"userName": "li", "`+enterprise+`": {"department": "Retail"}}`)
	require.Equal(t, `["li",[],[]]`, p.record("li", fields))

	p.user("kim_globex.example#EXT#@acme.example")
	require.Equal(t, "true", p.record("kim_globex.example#EXT#@acme.example", "external"))
}

func TestLookingUp(t *testing.T) {
	p := start(t)
	require.JSONEq(t, `{"schemas": ["urn:ietf:params:scim:api:messages:2.0:ListResponse"], "Resources": [], "totalResults": 0,
		"startIndex": 1, "itemsPerPage": 0}`, p.find("Users", `userName eq "1f6c"`).Raw)
	li := p.send(http.StatusCreated, "POST /Users", `{"userName": "Li@Acme.example", "externalId": "li",
		"emails": [{"type": "home", "value": "h@x.example"}, {"type": "work", "value": "w@x.example", "primary": "True"}]}`).Get("id").Str
	wang := p.user(`ACME\\王`)
	group := p.group("R&D / 研发", li)
	for filter, want := range map[string]string{
		`userName eq "li@acme.EXAMPLE"`: li, `USERNAME EQ "ACME\\王"`: wang, `externalId eq "li"`: li, `externalId eq "LI"`: "",
		`emails[type eq "work"].value eq "w@x.example"`: li, `emails[type eq "work" and value eq "h@x.example"]`: "",
		`externalId eq "li" and userName eq "other"`: "", `not (emails pr)`: wang, `active eq true or userName sw "zz"`: wang,
	} {
		found := p.find("Users", filter)
		require.Equal(t, want, found.Get("Resources.0.id").Str, filter)
		require.LessOrEqual(t, found.Get("totalResults").Int(), int64(1), filter)
	}
	for _, filter := range []string{`displayName eq "R&D / 研发"`, `id eq "` + group + `" and members eq "` + li + `"`} {
		require.Equal(t, `[["`+group+`"]]`, p.find("Groups", filter).Get("Resources.#.[id,members]").Raw)
	}
	require.Equal(t, `[2,2,["`+li+`"]]`,
		p.send(http.StatusOK, "GET /Users?startIndex=2&count=1", "").Get("[totalResults,startIndex,Resources.#.id]").Raw)
	require.Equal(t, `[{"type":"home"},{"type":"work"}]`, p.send(http.StatusOK, "GET /Users/"+li+"?attributes=emails.type", "").Get("emails").Raw)
	require.Len(t, p.send(http.StatusOK, "GET /Schemas", "").Get("Resources").Array(), 3)
	for _, filter := range []string{`userName = li`, `shoe eq "9"`, strings.Repeat("(", 99)} {
		require.Equal(t, "invalidFilter", p.send(http.StatusBadRequest, "GET /Users?filter="+url.QueryEscape(filter), "").Get("scimType").Str)
	}
	require.Equal(t, "uniqueness", p.send(http.StatusConflict, "POST /Users", `{"userName": "LI@acme.example"}`).Get("scimType").Str)
	p.send(http.StatusConflict, "POST /Groups", `{"displayName": "r&d / 研发"}`)
}

func TestIdsSurviveRenamesAndAreNotHandedOn(t *testing.T) {
	p := start(t)
	p.Must("PUT"+acme+"/users/li", `{"groups": ["legal"], "regions": ["east"]}`)
	id := p.user("Li")
	group := p.group("sales", id)
	p.send(http.StatusOK, "PATCH /Users/"+id, operations(`{"op": "Replace", "path": "userName", "value": "li.wei"}`))
	p.send(http.StatusNoContent, "PATCH /Groups/"+group, operations(`{"op": "Replace", "path": "displayName", "value": "field"}`))
	p.group("sales", id)
	p.Stop()
	p.Server = servertest.Start(t, p.Options)
	require.Equal(t, `[["legal","sales","sales~2"],["east"]]`, p.record("li", "[groups,regions]"))
	p.Must("POST"+acme+"/search", `{"user": "li.wei", "query": "x"}`)

	p.send(http.StatusConflict, "POST /Users", `{"userName": "li", "externalId": "another"}`)
	p.send(http.StatusNoContent, "DELETE /Users/"+id, "")
	p.send(http.StatusCreated, "POST /Users", `{"userName": "li", "externalId": "another"}`)
	p.send(http.StatusNoContent, "DELETE /Users/"+p.user("wang"), "")
	p.user("wang")
	require.Equal(t, `["li~2","wang"]`, p.Must("GET"+acme+"/users", "").Get("users.#.id").Raw)
}

func TestTheProvidersKeyHasNoOtherRight(t *testing.T) {
	p := start(t)
	p.Must("POST /v1/tenants", `{"id": "globex"}`)
	p.Must("PUT"+acme+"/users/a", `{}`)
	p.send(http.StatusNotFound, "DELETE /Users/u61", "")
	p.user("li")
	for _, call := range []string{"GET" + acme + "/users", "GET" + acme + "/audit", "POST" + acme + "/search", "GET /v1/tenants/globex/scim/Users"} {
		status, _ := p.Call(p.key, call, "")
		require.Equal(t, http.StatusForbidden, status, call)
	}
	require.Equal(t, `["put_scim_user","put_user"]`, p.Must("GET"+acme+"/audit?filter.agent=idp&filter.user=li", "").Get("events.#.action").Raw)
	p.Must("PUT"+acme+"/agents/idp", `{"tools": ["search", "manage"]}`)
	p.send(http.StatusForbidden, "GET /Users", "")
	p.key = ""
	require.Equal(t, "401", p.send(http.StatusUnauthorized, "GET /Schemas", "").Get("status").Str)
}

func TestAProviderIsHeldToItsRate(t *testing.T) {
	p := start(t)
	p.Must("PUT"+acme+"/agents/idp", `{"tools": ["provision"], "calls_per_second": 0.001}`)
	p.send(http.StatusOK, "GET /Users", "")
	require.Contains(t, p.send(http.StatusTooManyRequests, "GET /Users", "").Get("detail").Str, "calls_per_second")
}

func TestARequestPastItsLimitsChangesNothing(t *testing.T) {
	p := start(t)
	li, wang := p.user("li"), p.user("wang")
	call, leaves := "PATCH /Groups/"+p.group("legal", li, wang), `{"op": "remove", "path": "members[value eq \"`+li+`\"]"}`
	for _, c := range []struct {
		status     int
		rest, want string
	}{
		{http.StatusRequestEntityTooLarge, strings.Repeat(" ", 16<<20), "16 MiB"},
		{http.StatusRequestEntityTooLarge, strings.Repeat(",{}", 600_000), "600000 values"},
		{http.StatusBadRequest, strings.Repeat(`,{"op": "add", "path": "externalId", "value": "x"}`, 1001), "1000 operations"},
	} {
		require.Contains(t, p.send(c.status, call, operations(leaves+c.rest)).Get("detail").Str, c.want)
		require.Equal(t, []string{"li", "wang"}, p.members("legal"))
	}
	p.send(http.StatusNoContent, call, operations(strings.Repeat(leaves+`,{"op": "Add", "path": "members", "value": `+listed(li)+`},`, 2000)+leaves))
	require.Equal(t, []string{"wang"}, p.members("legal"))
}
