package proof

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/ambit-rag/ambit/acl"
)

// mcp sends one MCP request to the tenant ours.
func (s guarded) mcp(t *testing.T, key, method string, params any) (int, gjson.Result) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/mcp?tenant=ours",
		strings.NewReader(quote(map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})))
	require.NoError(t, err)
	request.Header = http.Header{
		"Authorization": {"Bearer " + key}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, gjson.GetBytes(answer, "result")
}

// TestEveryMCPToolIsGuarded learns the tools, their parameters and their rights from the server's own listings, so it
// covers a new one as it stands.
func TestEveryMCPToolIsGuarded(t *testing.T) {
	s := startGuarded(t)
	listed := func(tools ...string) []gjson.Result {
		_, answer := s.mcp(t, s.keyWith("ours", tools...), "tools/list", struct{}{})
		return answer.Get("tools").Array()
	}
	// An agent with get_all_data may follow its citations, though it is not offered fetch.
	rights := map[string][]string{"fetch": {acl.ToolGetAllData}}
	for _, right := range acl.Tools {
		for _, tool := range listed(right) {
			rights[tool.Get("name").Str] = append(rights[tool.Get("name").Str], right)
		}
	}
	require.NotContains(t, listed(acl.ToolSearch)[0].Raw, "as_of")
	all := listed(acl.Tools...)
	require.GreaterOrEqual(t, len(all), 10)
	for _, tool := range all {
		name, arguments := tool.Get("name").Str, map[string]any{}
		for _, required := range tool.Get("inputSchema.required").Array() {
			kind := tool.Get("inputSchema.properties." + required.Str + ".type").Str
			if arguments[required.Str] = "a"; kind == "array" {
				arguments[required.Str] = []string{"a"}
			}
		}
		call := map[string]any{"name": name, "arguments": arguments}
		t.Run(name, func(t *testing.T) {
			for key, want := range map[string]int{
				"": http.StatusUnauthorized, "not-a-key": http.StatusUnauthorized, s.theirs: http.StatusForbidden,
			} {
				got, _ := s.mcp(t, key, "tools/call", call)
				require.Equal(t, want, got, "key %q", key)
			}
			others := toolsBut(rights[name]...)
			require.False(t, slices.ContainsFunc(listed(others...), func(l gjson.Result) bool { return l.Get("name").Str == name }))
			_, refused := s.mcp(t, s.keyWith("ours", others...), "tools/call", call)
			require.True(t, refused.Get("isError").Bool(), refused.Raw)
			require.Contains(t, refused.Get("content.0.text").Str, "lacks the tool")
			for _, right := range rights[name] {
				got, answer := s.mcp(t, s.keyWith("ours", right), "tools/call", call)
				require.Equal(t, http.StatusOK, got)
				require.NotContains(t, answer.Get("content.0.text").Str, "lacks the tool")
			}
		})
	}
}
