package follow_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/internal/server"
)

// watched starts a world whose folder is public, and scanned on file events alone.
func watched(t *testing.T, files ...string) *world {
	w := start(t, server.Options{})
	w.write(files...)
	w.mount(`"schedule": "@every 24h", "access": {"public": true}`)
	require.Equal(t, "ok", w.sync().Get("outcome").Str)
	return w
}

func (w *world) await(word string, readers ...string) {
	w.t.Helper()
	w.eventually(func() bool { return slices.Equal(w.readers(word), readers) })
}

// silently returns a way to change a file of the source that sends no event, as on a network share.
func (w *world) silently(name string) func(text string) {
	link := filepath.Join(w.t.TempDir(), "link")
	require.NoError(w.t, os.Link(filepath.Join(w.root, name), link))
	return func(text string) { require.NoError(w.t, os.WriteFile(link, []byte(text), 0o644)) }
}

func TestAnEventReadsOnlyWhatItNames(t *testing.T) {
	t.Parallel()
	w := watched(t, "a/one.md", "apple", "b/two.md", "lemon", "a/ambit-access.yaml", "access_groups: [legal]",
		"ambit-metadata.csv", "file,access_groups\nb/two.md,support\nb/three.md,sales\n", "b/three.md", "plum")
	w.silently("b/two.md")("melon")
	last := w.report().Get("sources.0.last_scan").Raw

	w.write("a/one.md", "cherry", "a/new/deep.md", "mango", "b/three.md.tmp", "peach")
	w.rename("b/three.md.tmp", "b/three.md")
	w.await("cherry", "chen")
	w.await("mango", "chen")
	w.await("peach", "wang")
	require.Empty(t, w.readers("apple plum melon"))
	require.Equal(t, last, w.report().Get("sources.0.last_scan").Raw, "the schedule still has to find the rest")
	w.syncs("ok updated=1")
	require.Equal(t, []string{"li"}, w.readers("melon"))
}

func TestARemovalOrARenameReadsOnlyWhatItNames(t *testing.T) {
	t.Parallel()
	w := watched(t, "a/one.md", "apple", "a/two.md", "plum", "b/three.md", "lemon", "b/ambit-access.yaml", "access_groups: [legal]")
	w.silently("b/three.md")("melon")
	embedded := w.embedded()
	w.remove("a/one.md")
	w.await("apple")
	w.rename("a/two.md", "b/two.md")
	w.await("plum", "chen")
	require.Equal(t, embedded, w.embedded())
	require.Equal(t, []string{"chen"}, w.readers("lemon"))
	w.syncs("ok updated=1")
}

func TestAnEventDeletesNothingThatAScanWouldHold(t *testing.T) {
	t.Parallel()
	w := watched(t, "one.md", "apple")
	w.remove("one.md")
	w.eventually(func() bool { return w.report().Get("sources.0.last_scan.held").Int() == 1 })
	require.Equal(t, everyone, w.readers("apple"))
}

func TestAnEventThatBearsOnOtherFilesListsThemAll(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*world){
		"the removal of a file that has a row":   func(w *world) { w.remove("b/row.md") },
		"the removal of a parent":                func(w *world) { w.remove("a/one.md") },
		"a moved folder":                         func(w *world) { w.rename("a", "c") },
		"a new access file":                      func(w *world) { w.write("b/ambit-access.yaml", "public: true") },
		"a removed one":                          func(w *world) { w.remove("a/ambit-access.yaml") },
		"an unreadable file":                     func(w *world) { w.write("a/bad.docx", "not a zip") },
		"a twin":                                 func(w *world) { w.write("a/cafe\u0301.md", "twin") },
		"a name that a row has but for its case": func(w *world) { w.write("b/Row.md", "other") },
		"an access file that changed unannounced": func(w *world) {
			w.silently("a/ambit-access.yaml")("access_groups: [sales]")
			w.write("a/one.md", "cherry")
			w.eventually(func() bool { return len(w.readers("cherry")) > 0 })
			require.Equal(w.t, []string{"wang"}, w.readers("cherry"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := watched(t, "a/one.md", "apple", "a/caf\u00e9.md", "coffee", "a/ambit-access.yaml", "access_groups: [legal]",
				"b/row.md", "plum", "b/ambit-metadata.csv", "file,access_groups\nrow.md,sales\n", "far/two.md", "lemon",
				"a/annex.md", "---\nambit: {parent: one.md}\n---\nfig")
			w.silently("far/two.md")("melon")
			change(w)
			w.await("melon", everyone...)
		})
	}
}

func TestAMovedFolderIsStillWatched(t *testing.T) {
	t.Parallel()
	w := watched(t, "a/deep/one.md", "apple")
	w.rename("a", "b")
	w.write("a/deep/two.md", "lemon")
	w.await("lemon", everyone...)
	w.sync()
	w.write("b/deep/one.md", "cherry")
	w.await("cherry", everyone...)
}
