package acl_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/acl/filter"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

type (
	access = ambitv1.Access
	rights = storev1.Rights
)

func list(values ...string) []string { return values }

func TestWhoMayRead(t *testing.T) {
	tenant := &ambitv1.Tenant{SharedRegions: list("national")}
	parents := map[string][]string{"east": {"support"}, "support": {"staff", "east"}}
	li := acl.NewPrincipal(tenant, acl.Admin, &ambitv1.User{Id: "li", Groups: list("east"), Regions: list("east")}, parents)
	guest := acl.NewPrincipal(tenant, acl.Admin, &ambitv1.User{Id: "guest", External: true, Regions: list("*")}, parents)
	public := &access{Public: true}
	for name, c := range map[string]struct {
		layers    []*rights
		li, guest bool
	}{
		"public":                 {[]*rights{{Access: public}}, true, false},
		"empty":                  {[]*rights{{Access: &access{}}}, false, false},
		"nothing to inherit":     {[]*rights{{Access: &access{Inherit: true}}}, false, false},
		"nested, in a cycle":     {[]*rights{{Access: &access{AccessGroups: list("staff")}}}, true, false},
		"a group is no user":     {[]*rights{{Access: &access{AccessGroups: list("li", "public"), AccessUsers: list("east")}}}, false, false},
		"deny beats a name":      {[]*rights{{Access: &access{AccessUsers: list("guest", "li"), DenyGroups: list("staff")}}}, false, true},
		"a shared region":        {[]*rights{{Access: public, Regions: list("national")}}, true, false},
		"another region":         {[]*rights{{Access: &access{AccessUsers: list("guest", "li")}, Regions: list("west")}}, false, true},
		"a line that they lack":  {[]*rights{{Access: public, BusinessLines: list("cars")}}, false, false},
		"every layer must agree": {[]*rights{{Access: public}, {Access: &access{}}}, false, false},
		"and here they do":       {[]*rights{{Access: public}, {Access: &access{AccessUsers: list("guest", "li")}}}, true, false},
	} {
		labels := filter.Labels{Values: acl.Describe(acl.Subject{Path: "/a", Layers: c.layers}), Until: filter.Forever}
		for p, want := range map[*acl.Principal]bool{li: c.li, guest: c.guest} {
			policy := p.Policy(filter.MaxLayers, 1)
			require.Equal(t, want, policy.Match(&labels), "%s, for %s", name, p.User.Id)
		}
	}
}

func TestTheNearestListsCountAndEveryDeny(t *testing.T) {
	folders := map[string]*access{
		"/":    {Public: true, DenyUsers: list("x"), WriteUsers: list("top")},
		"/a":   {AccessGroups: list("g"), WriteGroups: list("w")},
		"/a/b": {Inherit: true, DenyGroups: list("y")},
	}
	above := func(path string) *access { return folders[path] }
	resolved := acl.Resolve(nil, "/a/b/c.md", above)
	require.EqualExportedValues(t,
		&access{AccessGroups: list("g"), WriteGroups: list("w"), DenyUsers: list("x"), DenyGroups: list("y")}, resolved)
	require.Empty(t, acl.Resolve(&access{}, "/a/b/c.md", above).AccessGroups)
	for _, c := range []struct {
		user *ambitv1.User
		want bool
	}{
		{&ambitv1.User{Id: "u", Groups: list("w")}, true}, {&ambitv1.User{Id: "top"}, false},
		{&ambitv1.User{Id: "x", Groups: list("w")}, false}, {&ambitv1.User{Id: "u", Groups: list("y", "w")}, false},
	} {
		require.Equal(t, c.want, acl.NewPrincipal(nil, acl.Admin, c.user, nil).MayWrite(resolved), c.user)
	}
}

func TestAListThatDeniesEveryoneHasNoWriters(t *testing.T) {
	li := acl.NewPrincipal(nil, acl.Admin, &ambitv1.User{Id: "li"}, nil)
	require.False(t, li.MayWrite(&access{WriteUsers: list("li"), DenyUsers: list(acl.AllValues)}))
}

func TestAListCannotBothInheritAndNameReaders(t *testing.T) {
	_, err := acl.CleanAccess(&access{Inherit: true, AccessGroups: list("legal")})
	require.Error(t, err)
}
