package declare_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/ingest/declare"
)

const limit = 512 << 10

// padded returns YAML of the given size, in which another tool's keys or comments come before the last lines.
func padded(filler, last string, size int) string {
	room := size - len(last)
	return strings.Repeat(filler, room/len(filler)) + strings.Repeat("\n", room%len(filler)) + last
}

func TestFrontMatterUpToItsLimit(t *testing.T) {
	const ours = "ambit:\n  access_groups: [legal]"
	front, err := declare.FrontMatter("/a.md", "---\n"+padded("tag: a\n", ours, limit)+"\n---\nBody")
	require.NoError(t, err)
	require.Equal(t, "Body", front.Body)
	requireJSON(t, `{"access": {"access_groups": ["legal"]}}`, front.Fields, "")

	for _, size := range []int{limit + 1, 2 * limit, 3 * limit} {
		for _, last := range []string{ours, "params: {ambit: {public: false}}"} {
			_, err = declare.FrontMatter("/a.md", "---\n"+padded("tag: a\n", last, size)+"\n---\nBody")
			assert.ErrorContains(t, err, "512 KiB", size)
		}
	}
	prose := "---\n" + padded("A line between rules.\n", "", 3*limit) + "---\nBody"
	front, err = declare.FrontMatter("/a.md", prose)
	require.NoError(t, err)
	require.Len(t, front.Body, len(prose))
}

func TestOurKeysAreFoundInBrokenFrontMatter(t *testing.T) {
	for about, text := range map[string]string{
		"never closed":    "---\n" + padded("tag: a\n", "ambit:\n  public: false", 10_000) + "\nBody",
		"on one bad line": "---\n{title: A, ambit: {public: false}\n---\nBody",
	} {
		_, err := declare.FrontMatter("/a.md", text)
		assert.Error(t, err, about)
	}
}

func TestAnAccessFileUpToItsLimit(t *testing.T) {
	access, err := declare.AccessFile([]byte(padded("# note\n", "access_groups: [legal]", limit)))
	require.NoError(t, err)
	requireJSON(t, `{"access_groups": ["legal"]}`, access, "")
	_, err = declare.AccessFile([]byte(padded("# note\n", "access_groups: [legal]", limit+1)))
	require.ErrorContains(t, err, "512 KiB")
}

func TestAliasesCannotMultiplyFrontMatter(t *testing.T) {
	_, err := declare.FrontMatter("/a.md", "---\nall: &all ["+strings.Repeat("li,", 10_000)+"]\nambit:\n  sections:\n"+
		strings.Repeat("  - {access_users: *all}\n", 500)+"---\n")
	require.ErrorContains(t, err, "aliases")
}
