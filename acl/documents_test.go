package acl_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/acl/filter"
)

// Pairs of rules that an agent may have a thousand of, and pairs that it may not.
var (
	plain = []string{
		"allow /d#,deny /d#/*/*/Cost", "allow /d#,deny /**/secret#", "allow /d#/open,deny /d#", "allow /*/open#/a,deny /*/open#",
		"allow /d/secret#,deny /**/secret#",
	}
	intricate = []string{
		"allow /**/a#/**/b,deny /**/b/**/c#", "allow /**/a#/**/b/x,deny /**/a#/**/b",
		"allow /**/*/*/*/*/*/*/*/*/**/a/b#,deny /**/*/*/*/*/*/*/*/*/**/a",
	}
)

func numbered(pair string, n int) (rules []string) {
	for i := range n / 2 {
		rules = append(rules, strings.Split(strings.ReplaceAll(pair, "#", strconv.Itoa(i)), ",")...)
	}
	return rules
}

func TestManyExceptionsEachBeatOnlyTheirOwnDeny(t *testing.T) {
	rules := agent(t, numbered("allow /d/secret#,deny /**/secret#", acl.MaxRules)...).Read
	for path, want := range map[string]bool{"/d/secret7": true, "/d/secret7/secret7": true, "/d/secret7/secret998": false, "/e/secret7": false} {
		require.Equal(t, want, rules.Expr().Match(&filter.Labels{Values: acl.Describe(acl.Subject{Path: path})}), path)
	}
}

func TestIntricateRulesAreRefusedUnlessTheyAreStored(t *testing.T) {
	for _, pair := range intricate {
		agent(t, numbered(pair, 20)...)
		_, err := acl.NewAgent(recordOf(numbered(pair, acl.MaxRules)))
		require.ErrorContains(t, err, "too intricate", pair)
	}
	stored, err := acl.StoredAgent(recordOf(numbered(intricate[0], 1100)))
	require.NoError(t, err)
	require.True(t, stored.Read.Document("/a1/b").Allowed())
}

// BenchmarkRules compiles rules and makes a view with them, for a tenth of the most that an agent may have, and the most.
func BenchmarkRules(b *testing.B) {
	table := []byte("[" + strings.Repeat(`{"Item":"Widget","Cost":3,"Price":5},`, 1000) + "{}]")
	for _, pair := range append(plain, intricate...) {
		for _, n := range []int{acl.MaxRules / 10, acl.MaxRules} {
			b.Run(fmt.Sprint(strings.ReplaceAll(pair, "/", "|"), " ", n), func(b *testing.B) {
				b.ReportAllocs()
				for record := recordOf(numbered(pair, n)); b.Loop(); {
					if compiled, err := acl.NewAgent(record); err == nil {
						compiled.Read.Document("/d0/t.csv").View(table, true)
					} else {
						b.ReportMetric(1, "refused")
					}
				}
			})
		}
	}
}
