package follow_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"

	"github.com/ambit-rag/ambit/internal/server"
)

// dataSet returns a folder beneath AMBIT_TEST_DATA and the lines of a JSONL file in it, or skips the test.
func dataSet(t *testing.T, folder, lines string) (string, []gjson.Result) {
	if os.Getenv("AMBIT_TEST_DATA") == "" {
		t.Skip("set AMBIT_TEST_DATA to test on real files")
	}
	folder = filepath.Join(os.Getenv("AMBIT_TEST_DATA"), folder)
	data, err := os.ReadFile(filepath.Join(folder, lines))
	require.NoError(t, err)
	entries := gjson.Parse("[" + strings.ReplaceAll(strings.TrimSpace(string(data)), "\n", ",") + "]").Array()
	require.Greater(t, len(entries), 1)
	return folder, entries
}

func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(text))
}

// says reports whether a search for a phrase has a hit in a document that holds it, spacing and punctuation aside.
func (w *world) says(path, phrase string, more ...string) bool {
	for _, hit := range w.search("li", phrase, more...).Get("hits").Array() {
		if hit.Get("path").Str == path && strings.Contains(letters(hit.Get("title").Str+hit.Get("text").Str), letters(phrase)) {
			return true
		}
	}
	return false
}

func TestEveryFormatIsFound(t *testing.T) {
	t.Parallel()
	folder, manifest := dataSet(t, "formats", "manifest.jsonl")
	w := start(t, server.Options{})
	w.root = filepath.Join(folder, "files")
	w.mount(`"schedule": "manual", "access": {"public": true}`)
	t.Log(w.sync().Raw)
	found := 0
	for _, entry := range manifest {
		path, phrase := "/wiki"+strings.TrimPrefix(entry.Get("file").Str, "files"), entry.Get("phrase").Str
		if phrase == "" {
			require.Contains(t, w.document(path).Get("error").Str, "no text layer")
		} else if w.says(path, phrase) {
			found++
		} else {
			t.Errorf("%s lacks %q", path, phrase)
		}
	}
	t.Logf("%d phrases found in %d entries", found, len(manifest))
}

func TestASitesPoliciesOverTheYears(t *testing.T) {
	t.Parallel()
	folder, facts := dataSet(t, "versioned/site-policy", "facts.jsonl")
	w, checked := wiki(t), 0
	for _, step := range []string{"t0", "t1", "t2"} {
		w.remove("Policies")
		require.NoError(t, os.CopyFS(w.root, os.DirFS(filepath.Join(folder, step))))
		scan := w.sync()
		t.Log(step, counts(scan))
		require.Equal(t, `["ok",0]`, scan.Get("[outcome,failed]").Raw, scan.Raw)
		for _, fact := range facts {
			pathOf := func(which string) string { return "/wiki" + fact.Get(which).Str[len(step):] }
			if strings.HasPrefix(fact.Get("old_file").Str, step) {
				require.True(t, w.says(pathOf("old_file"), fact.Get("old_quote").Str), fact.Raw)
			}
			if strings.HasPrefix(fact.Get("new_file").Str, step) {
				require.True(t, w.says(pathOf("new_file"), fact.Get("new_quote").Str), fact.Raw)
				for _, path := range []string{pathOf("old_file"), pathOf("new_file")} {
					only := fmt.Sprintf(`"filters": {"paths": [%q]}`, path)
					for _, text := range w.search("li", fact.Get("old_quote").Str, only).Get("hits.#.text").Array() {
						require.NotContains(t, text.Str, fact.Get("old_quote").Str)
					}
				}
				checked++
			}
		}
	}
	require.Len(t, facts, checked)
}
