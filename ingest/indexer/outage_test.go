package indexer_test

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/ingest/indexer"
	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/server/servertest"
	"github.com/ambit-rag/ambit/retrieval/index"
)

func TestAnIndexOutageLosesNothing(t *testing.T) {
	t.Parallel()
	servertest.Backends(t, func(t *testing.T, options server.Options) {
		r := startReplica(t, options)
		acme := r.Server.NewTenant("acme")
		acme.Push(note("/0", "old"))
		r.Down.Store(true)
		require.True(t, acme.Push(notes(140, "note")...).Pending)
		require.Empty(t, acme.Words("old"))
		require.NotEmpty(t, acme.Status().Failures)
		r.Down.Store(false)
		require.Equal(t, 140, acme.Settle())
		require.Empty(t, acme.Status().Failures)
	})
}

func TestABulkLoadHoldsUpNoOtherTenant(t *testing.T) {
	t.Parallel()
	r := startReplica(t, server.Options{})
	bulk, small := r.Server.NewTenant("bulk"), r.Server.NewTenant("small")
	var stuck atomic.Int32
	r.Intercept(func(ctx context.Context, x index.Index, entries []index.Entry) error {
		if strings.HasPrefix(entries[0].Parts[0].Chunks[0].Text, "bulk") {
			stuck.Add(1)
			<-ctx.Done()
		}
		return x.Replace(ctx, entries)
	})
	workers := runtime.GOMAXPROCS(0)
	for range workers + 2 {
		bulk.Send(notes(int(bulk.Status().Documents)+130, "bulk")[bulk.Status().Documents:]...)
	}
	eventually(t, func() bool { return int(stuck.Load()) == workers })
	require.False(t, small.Push(note("/a", "note a")).Pending)
	require.Len(t, small.Words("note"), 1)
}

func TestAReplacementGoesAheadOfFirstLoads(t *testing.T) {
	t.Parallel()
	r := startReplica(t, server.Options{})
	acme := r.Server.NewTenant("acme")
	acme.Push(note("/refund", "old"))
	r.Server.Indexes.Pause(true)
	acme.Send(notes(130*(runtime.GOMAXPROCS(0)+1), "bulk")...)
	acme.Send(note("/refund", "new"))
	r.Intercept(func(ctx context.Context, x index.Index, entries []index.Entry) error {
		if len(entries) > 1 {
			<-ctx.Done()
		}
		return x.Replace(ctx, entries)
	})
	r.Server.Indexes.Pause(false)
	eventually(t, func() bool { return len(acme.Words("new")) == 1 })
}

func TestWhatIsTooLargeIsNotWrittenAgainUntilItChanges(t *testing.T) {
	t.Parallel()
	r := startReplica(t, server.Options{})
	acme := r.Server.NewTenant("acme")
	var refusals atomic.Int32
	r.Intercept(func(ctx context.Context, x index.Index, entries []index.Entry) error {
		if entries[0].Parts[0].Chunks[0].Text == "huge" {
			refusals.Add(1)
			return index.ErrTooLarge
		}
		return x.Replace(ctx, entries)
	})
	acme.Send(note("/a", "huge"))
	eventually(t, func() bool {
		failures := acme.Status().Failures
		return len(failures) == 1 && failures[0].Attempts >= 3
	})
	require.EqualValues(t, 1, refusals.Load())
	acme.Send(note("/a", "small"))
	eventually(t, func() bool { return len(acme.Words("small")) == 1 })
}

func TestABatchOfLargeDocumentsIsSplit(t *testing.T) {
	usual := *indexer.BatchBytes
	t.Cleanup(func() { *indexer.BatchBytes = usual })
	*indexer.BatchBytes = 1500
	servertest.Backends(t, func(t *testing.T, options server.Options) {
		r := startReplica(t, options)
		acme := r.Server.NewTenant("acme")
		require.False(t, acme.Push(notes(6, strings.Repeat("long ", 200))...).Pending)
		require.GreaterOrEqual(t, r.Writes.Load(), int64(3))
		require.EqualValues(t, 6, r.Entries.Load())
	})
}

func TestADeletedTenantsIndexIsErased(t *testing.T) {
	t.Parallel()
	servertest.Backends(t, func(t *testing.T, options server.Options) {
		var faults servertest.Faults
		options.WrapIndex = faults.Wrap
		s := servertest.Start(t, options)
		uids := map[string]int64{}
		for _, id := range []string{"kept", "plain", "outage", "crash"} {
			tenant := s.NewTenant(id)
			tenant.Push(note("/a", "note"))
			uids[id] = tenant.Mirror().UID
		}
		s.Must("DELETE /v1/tenants/plain", "")
		eventually(t, func() bool { return indexes(t, &faults) == 3 })

		faults.Down.Store(true)
		s.Must("DELETE /v1/tenants/outage", "")
		require.Equal(t, 3, indexes(t, &faults))
		faults.Down.Store(false)
		eventually(t, func() bool { return indexes(t, &faults) == 2 })

		faults.Down.Store(true)
		require.NoError(t, s.Store.Catalog.DeleteTenant(t.Context(), uids["crash"]))
		s.Stop()
		faults.Down.Store(false)
		s = servertest.Start(t, s.Options)
		eventually(t, func() bool { return indexes(t, &faults) == 1 })
		require.Len(t, servertest.Tenant{Server: s, ID: "kept"}.Words("note"), 1)
	})
}

func TestDeletedTextLeavesTheDataFolder(t *testing.T) {
	t.Parallel()
	var options server.Options
	newEndpoint(&options, "a", 32)
	s := servertest.Start(t, options)
	onDisk := func(word string) (found bool) {
		_ = filepath.WalkDir(s.Options.Data, func(path string, _ fs.DirEntry, _ error) error {
			data, _ := os.ReadFile(path) // folders, and files that go meanwhile, hold nothing
			found = found || bytes.Contains(data, []byte(word))
			return nil
		})
		return found
	}
	acme, other := s.NewTenant("acme"), s.NewTenant("other")
	acme.Push(append(notes(50, "kept"), note("/short", "globex"), note("/long", strings.Repeat("initech pays late. ", 5000)))...)
	other.Push(note("/a", "umbrella"))
	require.True(t, onDisk("globex") && onDisk("initech") && onDisk("umbrella"))
	acme.Send(servertest.Deletion("/short"), servertest.Deletion("/long"))
	s.Must("DELETE /v1/tenants/other", "")
	eventually(t, func() bool { return !onDisk("globex") && !onDisk("initech") && !onDisk("umbrella") })
	require.True(t, onDisk("kept 49"))
}
