package acl_test

import (
	"crypto/sha256"
	"encoding/hex"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/acl/filter"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// agent has rules such as "allow /a", "deny /a/b" and, for a read-only grant, "read /c".
func agent(t testing.TB, rules ...string) *acl.Agent {
	compiled, err := acl.NewAgent(recordOf(rules))
	require.NoError(t, err)
	return compiled
}

func recordOf(rules []string) *ambitv1.Agent {
	record := &ambitv1.Agent{}
	for _, rule := range rules {
		permission, path, _ := strings.Cut(rule, " ")
		record.PathRules = append(record.PathRules,
			&ambitv1.PathRule{Path: path, Permission: strings.Replace(permission, "read", "allow", 1), ReadOnly: permission == "read"})
	}
	return record
}

func TestTheNarrowerRuleWinsAndOtherwiseDeny(t *testing.T) {
	for _, c := range []struct {
		rules, document, fields string
		want                    bool
	}{
		{"allow /products/**,deny /products/*/cost", "/products", "/0/price", true},
		{"allow /products/**,deny /products/*/cost", "/products", "/0/cost", false},
		{"allow /products/0/price,deny /products/*", "/products", "/0/price", true},
		{"allow /users/eu/0,deny /users/**/password", "/users/eu", "/0/password", false},
		{"allow /users/eu/0,deny /users/**/password", "/users/eu", "/0/name", true},
		{"allow /**/readme.md,deny /internal", "/internal/readme.md", "", false},
		{"allow /faq/*,deny /faq/*", "/faq/a.md", "", false},
		{"allow /faq,deny /faq/**", "/faq/a.md", "", false},
		{"allow /faq", "/faq-internal/a.md", "", false},
		{"allow /faq", "/FAQ/a.md", "", false},
		{"allow /faq/*", "/faq/a.md", "", true},
		{"allow /faq/*", "/faq/a.json", "/b/c", true},
		{"allow /faq/*", "/faq/old/b.md", "", false},
		{"allow /,deny /cafe\u0301/", "/café/a.md", "", false},
		{"allow /,deny /a/x~1y", "/a", "/x~1y", false},
		{"deny /hr", "/faq/a.md", "", false},
	} {
		rules := agent(t, strings.Split(c.rules, ",")...).Read
		require.Equal(t, c.want, rules.Document(c.document).Beneath(acl.Segments(c.fields)).Allowed(), c)
	}
}

func TestADenyNamesAFieldLooselyAndAnAllowExactly(t *testing.T) {
	for name, c := range map[string]struct{ same, other string }{
		"Unit Cost": {"UNIT COST|unit_cost|unitCost|unit–cost| Unit\n Cost |Ｕｎｉｔ　ｃｏｓｔ|*Unit Cost:|Unit\u00ADCost", "Unit Costs|Cost|Unit Cost %"},
		"成本（元）":     {"成 本(元)|＊成本（元）：|\uFEFF成本 (元)", "成本|成本价"},
		"Coût":      {"COUT|cou\u0302t", "Cot"},
		"Straße":    {"STRASSE|STRAẞE", "Strase"},
		"fiyatı":    {"FIYATI|FİYATI", "fiyat"},
		"_id":       {"_ID", "id"},
		"1-11":      {"1_11|１－１１", "11-1|111"},
		"a~1b":      {"A / B", "ab|a~1b"},
	} {
		deny, allow := agent(t, "allow /", "deny /t/"+name).Read.Document("/t"), agent(t, "allow /t/"+name).Read.Document("/t")
		require.True(t, allow.Field(acl.Key(name)).Allowed(), name)
		for key := range strings.SplitSeq(c.same, "|") {
			require.False(t, deny.Field(key).Allowed() || allow.Field(key).Allowed(), key)
		}
		for key := range strings.SplitSeq(c.other, "|") {
			require.True(t, deny.Field(key).Allowed(), key)
		}
	}
}

// Format 1 gave these rules this id, and stored under it views that show a field named COST.
func TestViewsMadeForExactDeniesAreNotReused(t *testing.T) {
	stored := sha256.Sum256([]byte("allow /\ndeny /t/*/Cost\n"))
	require.NotEqual(t, hex.EncodeToString(stored[:12]), agent(t, "allow /", "deny /t/*/Cost").Read.ID())
}

func TestAPathHasOneSpelling(t *testing.T) {
	for given, want := range map[string]string{"/": "/", "/a/": "/a", "/cafe\u0301": "/café", "/a%2Fb": "/a%2Fb", "/a b/..c": "/a b/..c"} {
		got, err := acl.CleanPath(given)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
	for _, bad := range []string{"", "a", "//", "/a//b", "/a/../b", "/./a", "/a\x00", "/a\n", "/\xff", "/*", "/a/**", strings.Repeat("/a", 33),
		"/" + strings.Repeat("\u0958", 300), // twice as long in NFC
	} {
		_, err := acl.CleanPath(bad)
		require.Error(t, err, "%q", bad)
	}
	for _, bad := range []*ambitv1.PathRule{{Path: "/*.key", Permission: "deny"}, {Path: "/a", Permission: "block"}, {Permission: "deny"}} {
		_, err := acl.ReadRules([]*ambitv1.PathRule{bad})
		require.Error(t, err, bad)
	}
}

func FuzzACleanPathIsStableAndCanBeDenied(f *testing.F) {
	for _, seed := range []string{"/a/b", "/cafe\u0301/", "/a/~1/%2e", "/文档/ 1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, path string) {
		clean, err := acl.CleanPath(path)
		if err != nil || strings.Contains(clean, "*") {
			return
		}
		again, err := acl.CleanPath(clean)
		require.NoError(t, err)
		require.Equal(t, clean, again)
		require.True(t, agent(t, "allow "+path).Read.Document(clean).Whole())
		require.True(t, agent(t, "allow /", "deny "+path).Read.Document(clean).Closed())
	})
}

// Whatever the rules, a deny that is added shows nothing new, and the index's filter agrees with the gate's cursor.
func FuzzRules(f *testing.F) {
	f.Add("/a/**/b,/*/c/*,/a/x", "/a/c/b", "Unit Cost")
	f.Add("/**/é/**/b,/", "/e\u0301/b", "ｂ")
	f.Fuzz(func(t *testing.T, patterns, path, key string) {
		var specs []*ambitv1.PathRule
		for i, pattern := range strings.Split(patterns, ",") {
			specs = append(specs, &ambitv1.PathRule{Path: pattern, Permission: []string{acl.Deny, acl.Allow}[i%2]})
		}
		rules, badRule := acl.ReadRules(specs)
		path, badPath := acl.CleanPath(path)
		if badRule != nil || badPath != nil || path == acl.Root {
			return
		}
		at := rules.Document(path)
		require.Equal(t, at.Allowed(), rules.Expr().Match(&filter.Labels{Values: acl.Describe(acl.Subject{Path: path})}))
		shown := at.Field(key).Allowed()
		require.False(t, at.Whole() && !shown || at.Closed() && shown)
		fewer, err := acl.ReadRules(specs[1:])
		require.NoError(t, err)
		require.True(t, !shown || fewer.Document(path).Field(key).Allowed())
	})
}

// covers is the reference: a pattern covers what it matches, and all beneath that.
func covers(pattern, path []string) bool {
	switch {
	case len(pattern) == 0:
		return true
	case pattern[0] == "**":
		return covers(pattern[1:], path) || (len(path) > 0 && covers(pattern, path[1:]))
	default:
		return len(path) > 0 && (pattern[0] == "*" || pattern[0] == path[0]) && covers(pattern[1:], path[1:])
	}
}

// universe lists every path up to a depth. No rule names z.
func universe(depth int) [][]string {
	all := [][]string{nil}
	for i := 0; len(all[i]) < depth; i++ {
		for _, name := range []string{"a", "b", "z"} {
			all = append(all, append(slices.Clone(all[i]), name))
		}
	}
	return all
}

// reference decides by the rule as it is written, comparing whole sets of paths.
type reference struct {
	allows, denies [][]string
	narrower       map[[2]int]bool
}

func newReference(rules []string, everything [][]string) (r reference) {
	for _, rule := range rules {
		if path, is := strings.CutPrefix(rule, "deny "); is {
			r.denies = append(r.denies, acl.Segments(path))
		} else {
			r.allows = append(r.allows, acl.Segments(rule[len("allow "):]))
		}
	}
	r.narrower = map[[2]int]bool{}
	for i, allow := range r.allows {
		for j, deny := range r.denies {
			exceeds := func(a, b []string) bool {
				return slices.ContainsFunc(everything, func(path []string) bool { return covers(a, path) && !covers(b, path) })
			}
			r.narrower[[2]int{i, j}] = !exceeds(allow, deny) && exceeds(deny, allow)
		}
	}
	return r
}

// allowed takes a path whose first segments, as many as given, are folders.
func (r reference) allowed(path []string, folders int) bool {
	for i, allow := range r.allows {
		wins := covers(allow, path)
		if n := len(allow); n > 0 && allow[n-1] == "*" {
			// Its last * must fall on a document or a field, which is then where the path may be cut.
			wins = false
			for end := folders + 1; end <= len(path); end++ {
				wins = wins || covers(append(slices.Clone(allow), "$"), append(slices.Clone(path[:end]), "$"))
			}
		}
		for j, deny := range r.denies {
			wins = wins && (!covers(deny, path) || r.narrower[[2]int{i, j}])
		}
		if wins {
			return true
		}
	}
	return false
}

func randomRules(r *rand.Rand, permissions, names []string) (rules []string) {
	for range 1 + r.IntN(8) {
		segments := make([]string, r.IntN(4))
		for i := range segments {
			segments[i] = names[r.IntN(len(names))]
		}
		rules = append(rules, permissions[r.IntN(len(permissions))]+" /"+strings.Join(segments, "/"))
	}
	return rules
}

func TestTheFilterTheCursorAndTheReferenceAgree(t *testing.T) {
	everything, paths := universe(6), universe(4)[1:]
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 1))
		specs := randomRules(r, []string{"allow", "deny"}, []string{"a", "b", "*", "**"})
		rules, want := agent(t, specs...).Read, newReference(specs, everything)
		r.Shuffle(len(specs), func(i, j int) { specs[i], specs[j] = specs[j], specs[i] })
		require.Equal(t, rules.ID(), agent(t, specs...).Read.ID())
		for _, path := range paths {
			name := "/" + strings.Join(path, "/")
			labels := filter.Labels{Values: acl.Describe(acl.Subject{Path: name})}
			if rules.Expr().Match(&labels) != want.allowed(path, len(path)-1) || rules.Folder(name).Allowed() != want.allowed(path, len(path)) {
				t.Fatalf("%q: the filter or the folder's cursor is wrong at %s", specs, name)
			}
			for depth := 1; depth <= len(path); depth++ {
				allowed, cursor := want.allowed(path, depth-1), rules.Document("/"+strings.Join(path[:depth], "/"))
				for _, field := range path[depth:] {
					if (cursor.Whole() && !allowed) || (cursor.Closed() && allowed) {
						t.Fatalf("%q: a short cut is wrong above %s", specs, name)
					}
					cursor = cursor.Field(field)
				}
				if cursor.Allowed() != allowed {
					t.Fatalf("%q: the cursor is wrong at %s, with the document at depth %d", specs, name, depth)
				}
			}
		}
	}
}
