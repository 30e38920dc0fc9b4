package cli_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestIngestPushesOnlyWhatChanged(t *testing.T) {
	sh := withTenant(t)
	sh.write("wiki/a.md", "refund a")
	sh.write("wiki/b.md", "refund b")
	sh.write("wiki/photo.png", "refund")
	sh.write("wiki/.git/c.md", "refund")
	sh.write("wiki/ambit-data/index/spec.json", "{}")
	sh.fails("ingest wiki", "nothing says who may read 2 files: add --public")
	require.Equal(t, "/wiki: 2 added, 0 updated, 0 unchanged.\nPassed over as links, or in formats that are not read: photo.png.\n", sh.ok("ingest wiki --public"))

	sh.write("wiki/b.md", "nothing here")
	require.Equal(t, "[0,1,1]", sh.json("ingest wiki", "[added,updated,unchanged]"))
	sh.finds("wang", "/wiki/a.md")

	require.NoError(t, os.Remove("wiki/a.md"))
	require.Contains(t, sh.ok("ingest wiki"), "--delete")
	sh.finds("wang", "/wiki/a.md")
	require.Contains(t, sh.ok("ingest wiki --delete"), "1 deleted")
	sh.finds("wang")
}

func TestIngestHoldsAMassDeletion(t *testing.T) {
	sh := withTenant(t)
	for i := range 70 {
		sh.write(fmt.Sprintf("wiki/%d.md", i), "refund")
	}
	require.Equal(t, "70", sh.json("ingest wiki --public", "added"))
	require.NoError(t, os.Mkdir("empty", 0o700))
	sh.fails("ingest empty --to /wiki --delete", "--approve")
	require.Equal(t, "70", sh.json("status", "documents"))
	require.Contains(t, sh.ok("ingest empty --to /wiki --approve"), "70 deleted")
}

func TestIngestObeysWhatFilesDeclare(t *testing.T) {
	sh := withTenant(t)
	sh.write("wiki/open.md", "refund")
	sh.write("wiki/front.md", "---\nambit: {access_users: [li]}\n---\nrefund")
	sh.write("wiki/annex.md", "---\nambit: {parent: front.md}\n---\nrefund")
	sh.write("wiki/listed.md", "refund")
	sh.write("wiki/ambit-metadata.csv", "path,access_groups\nlisted.md,legal\n")
	sh.write("wiki/legal/deep/nda.md", "refund")
	sh.write("wiki/legal/.ambit-access.yaml", "access_groups: [legal]")
	require.Equal(t, "5", sh.json("ingest wiki --public", "added"))
	sh.finds("wang", "/wiki/open.md")
	sh.finds("li", "/wiki/open.md", "/wiki/front.md", "/wiki/annex.md", "/wiki/listed.md", "/wiki/legal/deep/nda.md")

	sh.fails("ingest wiki/legal/deep --public", "would be left out")
	sh.write("wiki/ambit-metadata.csv", "path,access_users\nlistde.md,wang\n")
	sh.fails("ingest wiki", "did you mean /wiki/listed.md?")
	sh.write("wiki/ambit-metadata.csv", "path,access_users\nlisted.md,wang\n")
	sh.write("wiki/legal/.ambit-access.yaml", "acess_groups: [legal]")
	sh.fails("ingest wiki", "/wiki/legal is hidden from everyone")
	sh.finds("li", "/wiki/open.md", "/wiki/front.md", "/wiki/annex.md")

	sh.write("wiki/ambit-access.yaml", "access_groups: [legal]")
	sh.fails("ingest wiki --public", "leave out the access flags")
}

func TestIngestShowsNoTextToTheReadersOfAnother(t *testing.T) {
	for name, lists := range map[string][2]string{
		"wider":       {"--access-groups legal", "--public"},
		"other":       {"--access-groups legal", "--access-users wang"},
		"deny lifted": {"--public --deny-users wang", "--public"},
	} {
		t.Run(name, func(t *testing.T) {
			sh := withTenant(t)
			sh.write("wiki/a.md", "---\nambit: {effective_from: 2020-01-01}\n---\nrefund of 37%")
			sh.ok("ingest wiki " + lists[0])
			sh.write("wiki/a.md", "refund, redacted")
			sh.write("wiki/new.md", "refund")
			require.Equal(t, "[1,1]", sh.json("ingest wiki "+lists[1], "[added,updated]"))
			sh.finds("wang", "/wiki/a.md", "/wiki/new.md")
			require.Equal(t, "[]", sh.json("search refund --user wang --as-of 2021-01-01", "hits"))
		})
	}
}

func TestIngestNarrowsBeforeItPushesAndErasesBeforeItWidens(t *testing.T) {
	sh := withTenant(t)
	actions := func() string {
		return sh.json("audit --action upsert,set_access,delete --limit 2", "events.#.action|@reverse")
	}
	sh.write("wiki/a.md", "refund")
	sh.write("wiki/b.md", "refund")
	sh.ok("ingest wiki --access-groups legal,sales")
	sh.write("wiki/a.md", "refund of 37%")
	sh.ok("ingest wiki --access-groups legal")
	require.Equal(t, `["set_access","upsert"]`, actions())
	require.NoError(t, os.Remove("wiki/a.md"))
	sh.ok("ingest wiki --public --delete")
	require.Equal(t, `["delete","set_access"]`, actions())
}

func TestIngestSwapsTextAndReadersInOneStepOrNotAtAll(t *testing.T) {
	sh := withTenant(t)
	write := func(text string) {
		for i := range 70 {
			sh.write(fmt.Sprintf("wiki/%d.md", i), text)
		}
	}
	// moments counts the transactions among the last changes.
	moments := func() int {
		times := strings.Split(strings.Trim(sh.json("audit --action upsert,set_access --limit 71", "events.#.at"), "[]"), ",")
		require.Len(t, times, 71)
		return len(slices.Compact(times))
	}
	write("for all staff")
	sh.ok("ingest wiki --public")
	write("for partners, who may be external")
	require.Equal(t, "70", sh.json("ingest wiki --access-groups partners", "updated"))
	require.Equal(t, 1, moments())

	write(strings.Repeat("for legal\n", 100_000))
	sh.fails("ingest wiki --access-groups legal", "cannot be one step")
	require.Equal(t, 1, moments())
	require.Equal(t, `["partners"]`, sh.json("documents show /wiki/0.md", "effective_access.access_groups"))

	write("for legal")
	sh.ok("documents access /wiki --nobody")
	sh.ok("ingest wiki --access-groups legal")
	require.Equal(t, 3, moments(), "readers who only come hold up no batch")
}
