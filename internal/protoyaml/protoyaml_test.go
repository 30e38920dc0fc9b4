package protoyaml_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/ambit-rag/ambit/internal/protoyaml"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

func read(text string) (*ambitv1.Event, error) {
	node, err := protoyaml.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	event := &ambitv1.Event{}
	return event, protoyaml.Decode(node, event, nil)
}

func TestValuesAreReadAsTheirFieldsWant(t *testing.T) {
	event, err := read("\ufeff---\r\nsequence: '7'\r\n" + `upsert:
  version: 1.10
  effective_from: 2026-08-01
  sensitive: No
  regions: &east east
  business_lines: [*east, "a, b"]
  metadata: {code: 007}
  access: {}
---
`)
	require.NoError(t, err)
	require.JSONEq(t, `{"sequence": "7", "upsert": {"version": "1.10", "effectiveFrom": "2026-08-01", "sensitive": false,
		"regions": ["east"], "businessLines": ["east", "a, b"], "metadata": {"code": "007"}, "access": {}}}`, protojson.Format(event))
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"upsert:\n  access:\n    deny_user: [li]":     `line 3: there is no field "deny_user" here: did you mean "deny_users"?`,
		"upsert:\n  access:\n  path: /a":              "line 2: access has no value",
		"upsert:\n  access:\n    deny_users: li, zhu": "line 3: deny_users has \"li, zhu\": write a list",
		"upsert:\n  regions: [华东，华南]":                 "line 2: regions has",
		"upsert:\n  path: /a\n  path: /b":             `line 3: "path" is already given on line 2`,
		"upsert: {}\ndelete: {}":                      "line 2: delete cannot go with upsert",
		"upsert: {sensitive: maybe}":                  "line 1: sensitive must be true or false",
		"upsert: {title: [a]}":                        "line 1: title needs a single value",
		"sequence: 1.5":                               "line 1: sequence must be a whole number",
		"sequence: 010":                               "line 1: sequence must be a whole number",
		"sequence: 1\n---\nsequence: 2":               "line 2: a second document",
		"upsert: &a {access: *a}":                     "levels deep",
		"upsert: " + strings.Repeat("[", 200):         "line 1",
		"upsert:\n\tpath: /a":                         "line 2: indent with spaces",
		"sequence: 1\nupsert：\n  path: /a":            "line 2: use an ASCII colon",
		"```yaml\nsequence: 1\n```":                   "line 1: remove the ``` lines",
		strings.Repeat("- 1\n", 1e6+1):                "1000000 values",
		"# nothing":                                   "empty",
	} {
		_, err := read(text)
		require.ErrorContains(t, err, want, text)
	}
}

// Whatever is accepted is a message that can be sent, and what is refused is refused with its line.
func FuzzDecode(f *testing.F) {
	f.Add("tools: &a [search, 'a, b?']\non_behalf_of: yes\ncalls_per_second: 1e3\npath_rules:\n- {path: /a?, permission: allow}")
	f.Fuzz(func(t *testing.T, text string) {
		root, err := protoyaml.Parse([]byte(text))
		if err != nil {
			return
		}
		var agent ambitv1.Agent
		if err := protoyaml.Decode(root, &agent, nil); err != nil {
			require.Regexp(t, `^line [1-9]`, err.Error())
			return
		}
		_, err = proto.Marshal(&agent)
		require.NoError(t, err)
	})
}
