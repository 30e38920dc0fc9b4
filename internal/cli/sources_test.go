package cli_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFollowingAFolder(t *testing.T) {
	sh := withTenant(t)
	sh.write("wiki/a.md", "A refund takes seven days.")
	sh.write("wiki/copy.md", "---\nambit: {updated_at: 2020-01-01}\n---\nA refund takes seven days.")
	require.Equal(t, "wiki: 2 added.\n", sh.ok("sources put wiki wiki --groups legal --schedule manual"))
	sh.finds("li", "/wiki/a.md", "/wiki/copy.md")
	sh.finds("wang")
	sh.ok("sources put wiki wiki --access-groups legal --access-users wang --deny-users li --schedule manual")
	sh.finds("wang", "/wiki/a.md", "/wiki/copy.md")
	sh.finds("li")
	sh.ok("sources put wiki wiki --access-groups legal --schedule manual")
	require.Regexp(t, `wiki +folder +/wiki +manual`, sh.ok("source list"))
	require.Regexp(t, `(?s)wiki .* ago +2 .*2020-12-31 +review due +/wiki/copy.md`, sh.ok("freshness"))
	require.Regexp(t, `100% +/wiki/copy.md +/wiki/a.md +li`, sh.ok("freshness duplicates"))

	require.NoError(t, os.RemoveAll("wiki"))
	require.NoError(t, os.Mkdir("wiki", 0o700))
	code, stdout, _ := sh.run("sources sync wiki")
	require.Equal(t, 1, code)
	require.Contains(t, stdout, "ambit sources approve wiki --held 2")
	sh.fails("sources approve wiki --held 1", "2 deletions are held")
	require.Equal(t, "wiki: 2 deleted.\n", sh.ok("sources approve wiki --held 2"))
	sh.ok("sources delete wiki")

	sh.write("bucket.yaml", "s3: {bucket: docs}\nacess: {public: true}")
	sh.fails("sources put docs --file bucket.yaml", "acess")
	sh.fails("sources put docs --file bucket.yaml --deny-users li", "deny-users")
}
