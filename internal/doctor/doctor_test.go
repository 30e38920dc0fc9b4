package doctor_test

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/internal/catalog"
	"github.com/ambit-rag/ambit/internal/embed/embedtest"
	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/server/servertest"
	"github.com/ambit-rag/ambit/internal/state"
	"github.com/ambit-rag/ambit/retrieval/index"
	"github.com/ambit-rag/ambit/retrieval/qdrant/qdranttest"
)

// diagnose returns each subject's outcome and detail.
func diagnose(s *servertest.Server, request string) (healthy bool, findings map[string]string) {
	answer, findings := s.Must("POST /v1/doctor", request), map[string]string{}
	for _, f := range answer.Get("findings").Array() {
		findings[f.Get("subject").Str] = f.Get("outcome").Str + ": " + f.Get("detail").Str
	}
	return answer.Get("healthy").Bool(), findings
}

// meddle removes one entry, gives another a second chunk, and adds one, all behind the server's back.
func meddle(t *testing.T, acme servertest.Tenant, x index.Index) {
	var entries []index.Entry
	acme.Mirror().Read(func(s *state.State, _ int64) {
		for _, id := range slices.Sorted(maps.Keys(s.Entries()))[:3] {
			entries = append(entries, s.Entries()[id].Described())
		}
	})
	entries[0].Parts = nil
	entries[1].Parts[0].Chunks = []index.Chunk{{Passage: index.Passage{Text: "x"}}, {Position: 1, Passage: index.Passage{Text: "y"}}}
	entries[2].ID, entries[2].Parts[0].Key, entries[2].Parts[0].Chunks = 1, 2, entries[1].Parts[0].Chunks
	require.NoError(t, x.Replace(t.Context(), entries))
}

func TestFindsADamagedCatalog(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, server.Options{})
	s.NewTenant("acme").Push(servertest.Note("/a.md", strings.Repeat("a note that goes on. ", 5000)))
	s.Stop()
	path := filepath.Join(s.Options.Data, "catalog.db")
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	const page = 4096
	clear(file[(bytes.Index(file, []byte("a note that goes on"))/page+5)*page:][:page])
	require.NoError(t, os.WriteFile(path, file, 0o600))
	s = servertest.Start(t, s.Options)
	healthy, findings := diagnose(s, `{}`)
	require.False(t, healthy)
	require.Contains(t, findings["catalog"], "failed: its file is damaged")

	s.Stop()
	require.NoError(t, os.WriteFile(path, file[page:], 0o600))
	_, err = server.Open(t.Context(), s.Options)
	require.ErrorContains(t, err, "restore a backup")
}

func TestFindsAndRepairsWhatDiffers(t *testing.T) {
	t.Parallel()
	servertest.Backends(t, func(t *testing.T, options server.Options) {
		var faults servertest.Faults
		options.WrapIndex = faults.Wrap
		s := servertest.Start(t, options)
		acme := s.NewTenant("acme")
		acme.Push(servertest.Notes(10, "note")...)
		require.NoError(t, s.Indexes.Maintain(t.Context()))
		healthy, findings := diagnose(s, `{}`)
		require.True(t, healthy)
		require.Equal(t, "ok: 10 chunks, as the catalog says", findings["tenant acme"])

		meddle(t, acme, *faults.Last.Load())
		for range 2 {
			healthy, findings = diagnose(s, `{}`)
			require.False(t, healthy)
			require.Contains(t, findings["tenant acme"], "1 missing, 1 surplus, 1 wrong")
		}
		healthy, findings = diagnose(s, `{"repair": true}`)
		require.True(t, healthy)
		require.Contains(t, findings["tenant acme"], "repaired")
		require.Len(t, acme.Words("note"), 10)
		require.Equal(t, 10, acme.Settle())

		// The scheduled pass does the same after an outage.
		faults.Down.Store(true)
		require.Error(t, s.Indexes.Maintain(t.Context()))
		meddle(t, acme, *faults.Last.Load())
		faults.Down.Store(false)
		require.Eventually(t, func() bool { return len(acme.Words("note")) == 10 }, time.Minute, 20*time.Millisecond)
		require.Equal(t, 10, acme.Settle())
	})
}

func TestNamesTheDependencyThatFails(t *testing.T) {
	var faults servertest.Faults
	embedder := embedtest.New("fake", 16)
	s := servertest.Start(t, server.Options{WrapIndex: faults.Wrap, Embedder: servertest.Embedder(embedder)})
	faults.Down.Store(true)
	embedder.Fail(errors.New("no quota"))
	healthy, findings := diagnose(s, `{}`)
	require.False(t, healthy)
	require.Equal(t, map[string]string{
		"catalog": "ok: SQLite", "index": "failed: the index is down", "embedder": "failed: embed the probe text: no quota",
	}, findings)
}

func TestARestoredCatalogUsesNoOldIndexAndLeavesItAlone(t *testing.T) {
	t.Parallel()
	embedder := embedtest.New("fake", 16)
	options := server.Options{Index: qdranttest.URL(t), Embedder: servertest.Embedder(embedder)}
	old := servertest.Start(t, options)
	acme := old.NewTenant("acme")
	acme.Push(servertest.Notes(5, "note")...)
	var backup bytes.Buffer
	_, err := catalog.Backup(t.Context(), old.Options.Data, "", &backup)
	require.NoError(t, err)
	acme.Push(servertest.Note("/0", "note later"), servertest.Note("/more", "note more"))

	options.Catalog = servertest.Postgres(t)
	_, err = catalog.Restore(t.Context(), "", options.Catalog, bytes.NewReader(backup.Bytes()))
	require.NoError(t, err)
	_, before := embedder.Counts()
	restored := acme.On(servertest.Start(t, options))
	require.Equal(t, 5, restored.Settle())
	found, _ := restored.Find("vector", "note")
	require.Equal(t, []string{"note 0", "note 1", "note 2", "note 3", "note 4"}, found)
	_, after := embedder.Counts()
	require.Equal(t, 1, after-before, "only the probe that identifies the model")

	_, findings := diagnose(restored.Server, `{"repair": true}`)
	require.Contains(t, findings["leftovers"], "warning: indexes of another catalog")
	require.Equal(t, 6, acme.Settle())
	old.Stop()
	diagnose(restored.Server, `{"erase_foreign": true}`)
	require.Len(t, qdranttest.Collections(t, options.Index), 1)
	require.Equal(t, 5, restored.Settle())
}
