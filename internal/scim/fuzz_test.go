package scim

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func sample(t *testing.T, k *kind) (resource object) {
	require.NoError(t, json.Unmarshal([]byte(map[*kind]string{
		users: `{"id": "u6c69", "userName": "Li", "externalId": "x", "active": true, "name": {"givenName": "Wei"}, "meta": {"created": "2026"},
			"emails": [{"type": "work", "value": "li@acme.example", "primary": true}, {"type": "home", "value": "wei@home.example"}],
			"urn:ietf:params:scim:schemas:extension:enterprise:2.0:User": {"department": "care", "manager": {"value": "u77"}}}`,
		groups: `{"id": "g61", "displayName": "a", "members": [{"value": "u61", "type": "User"}, {"value": "u62", "type": "User"}, {"value": "g63", "type": "Group"}]}`,
	}[k]), &resource))
	return resource
}

// A filter's negation holds just where it does not, and the values by which it is looked up are those of what it matches.
func FuzzFilter(f *testing.F) {
	for _, seed := range []string{
		`userName eq "li"`, `emails[type eq "work"].value eq "li@acme.example"`, `externalId eq "x" and not (active eq false)`,
		`members[value eq "u61"] or displayName sw "\u0061"`, `name.givenName pr`, `meta.created gt "2025"`, `id eq 7`, `userName eq null`,
		`urn:ietf:params:scim:schemas:extension:enterprise:2.0:User:manager eq "u77"`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, filter string) {
		for _, k := range kinds {
			c, err := parseFilter(k.root, filter)
			if err != nil {
				require.IsType(t, &scimError{}, err)
				continue
			}
			resource := sample(t, k)
			holds := c.holds(resource)
			if opposite, err := parseFilter(k.root, "not ("+filter+")"); err == nil {
				require.NotEqual(t, holds, opposite.holds(resource))
			}
			for _, name := range []string{k.title, "id", "externalId"} {
				if a := k.root.sub(name); holds && c.equal[name] != nil {
					require.Equal(t, a.spell(resource[name]), a.spell(c.equal[name]))
				}
			}
		}
	})
}

// Operations give the same resource together as one by one, and change no members unless they name them.
func FuzzPatch(f *testing.F) {
	f.Add("Replace", "active", `"False"`, "add", `emails[type eq "other"].value`, `"a@b"`)
	f.Add("remove", `members[value eq "u61"]`, ``, "Add", "members", `[{"value": "u61"}, {"value": "u64"}]`)
	f.Add("add", "members", `"u64"`, "Remove", "members", `[{"value": "u64", "$ref": null}]`)
	f.Add("add", "members", `[{"value": "u64", "type": "User"}]`, "remove", `members[type eq "User"]`, ``)
	f.Add("replace", "", `{"name.givenName": "A", "members": []}`, "remove", "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User:manager.value", ``)
	f.Fuzz(func(t *testing.T, op1, path1, value1, op2, path2, value2 string) {
		ops := []operation{{Op: op1, Path: path1}, {Op: op2, Path: path2}}
		_, _ = json.Unmarshal([]byte(value1), &ops[0].Value), json.Unmarshal([]byte(value2), &ops[1].Value)
		for _, k := range kinds {
			together, singly := sample(t, k), sample(t, k)
			err := k.patchAll(together, ops)
			require.Equal(t, k.patch(singly, ops[0]) == nil && k.patch(singly, ops[1]) == nil, err == nil)
			if err != nil {
				require.IsType(t, &scimError{}, err)
				continue
			}
			require.Equal(t, memberIDs(singly), memberIDs(together))
			if k == groups && !strings.Contains(strings.ToLower(path1+value1+path2+value2), "member") {
				require.Equal(t, memberIDs(sample(t, k)), memberIDs(together))
			}
			require.Equal(t, sample(t, k)["id"], together["id"])
			if cleaned, err := k.root.clean(together); err == nil {
				again, err := k.root.clean(cleaned)
				require.NoError(t, err)
				require.Equal(t, cleaned, again)
			}
			query{Attributes: []string{path1, path2}}.project(k, together)
		}
	})
}

// memberIDs leaves out those with a capital, which name nobody.
func memberIDs(group object) (ids []string) {
	for _, element := range list(group["members"]) {
		if id := text(element.(object), "value"); id != "" && id == strings.ToLower(id) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
