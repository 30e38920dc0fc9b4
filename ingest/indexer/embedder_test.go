package indexer_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/internal/catalog"
	"github.com/ambit-rag/ambit/internal/embed"
	"github.com/ambit-rag/ambit/internal/embed/embedtest"
	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/server/servertest"
	"github.com/ambit-rag/ambit/internal/state"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

var note, notes = servertest.Note, servertest.Notes

// endpoint serves one model after another under one name, refuses texts with the word "poison", and counts the others.
type endpoint struct {
	atomic.Pointer[embedtest.Fake]
	embedded atomic.Int64
	// budget, once it is set and spent, makes calls for documents hang.
	budget atomic.Pointer[int64]
}

func newEndpoint(options *server.Options, model string, dimensions int) *endpoint {
	e := &endpoint{}
	e.Store(embedtest.New(model, dimensions))
	options.Embedder = servertest.Embedder(e)
	options.Embedder.Remote = true
	return e
}

func (*endpoint) Name() string { return "endpoint" }

func (e *endpoint) Query(ctx context.Context, text string) ([]float32, error) {
	return e.Load().Query(ctx, text)
}

// Passages counts the texts with the word "note", which no probe has.
func (e *endpoint) Passages(ctx context.Context, texts []string) ([][]float32, error) {
	if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, "poison") }) {
		return nil, errors.New("refused")
	}
	documents := len(slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
		return !strings.HasPrefix(text, "note ") || text == embed.SignatureText
	}))
	if budget := e.budget.Load(); budget != nil && documents > 0 && e.embedded.Load() >= *budget {
		<-ctx.Done()
	}
	vectors, err := e.Load().Passages(ctx, texts)
	if err = errors.Join(err, ctx.Err()); err == nil {
		e.embedded.Add(int64(documents))
	}
	return vectors, err
}

// requireVectors requires that a search by vector finds n hits, and the one that is asked for with the top score.
func requireVectors(t *testing.T, tenant servertest.Tenant, n int, text string) {
	t.Helper()
	answer, err := tenant.Server.Search(tenant.Server.Admin, &ambitv1.SearchRequest{Tenant: tenant.ID, User: "li", Mode: "vector", Query: text, TopK: 200})
	require.NoError(t, err)
	require.False(t, answer.Degraded)
	require.Len(t, answer.Hits, n)
	require.Equal(t, text, answer.Hits[0].Text)
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "it did not happen within a minute")
	}
}

func TestAnEmbedderOutageDelaysOnlyVectors(t *testing.T) {
	t.Parallel()
	servertest.Backends(t, func(t *testing.T, options server.Options) {
		e := newEndpoint(&options, "a", 32)
		acme := servertest.Start(t, options).NewTenant("acme")
		require.False(t, acme.Push(note("/refund", "note thirty")).Degraded)
		e.Load().Fail(errors.New("down"))
		answer := acme.Push(append(notes(40, "note"), note("/refund", "note seven"))...)
		require.True(t, answer.Degraded)
		require.False(t, answer.Pending)
		found, degraded := acme.Find("hybrid", "thirty seven")
		require.Equal(t, []string{"note seven"}, found)
		require.True(t, degraded)
		require.EqualValues(t, 41, acme.Status().AwaitingVectors)
		require.Contains(t, acme.Status().EmbedderError, "down")

		e.Load().Fail(nil)
		acme.Settle()
		requireVectors(t, acme, 41, "note seven")
		require.EqualValues(t, 42, e.embedded.Load())
	})
}

func TestAServerStartsWithoutItsEmbedder(t *testing.T) {
	t.Parallel()
	var options server.Options
	e := newEndpoint(&options, "a", 32)
	e.Load().Fail(errors.New("down"))
	acme := servertest.Start(t, options).NewTenant("acme")
	require.True(t, acme.Push(notes(3, "note")...).Degraded)
	require.Len(t, acme.Words("note"), 3)
	e.Load().Fail(nil)
	eventually(t, func() bool { return e.embedded.Load() == 3 })
	acme.Settle()
	requireVectors(t, acme, 3, "note 1")
}

func TestAWaitOutlastsNoHungEmbedder(t *testing.T) {
	t.Parallel()
	var options server.Options
	e := newEndpoint(&options, "a", 32)
	acme := servertest.Start(t, options).NewTenant("acme")
	_, release := e.Load().Block()
	require.True(t, acme.Push(note("/a", "note a")).Degraded)
	found, degraded := acme.Find("hybrid", "note")
	require.Equal(t, []string{"note a"}, found)
	require.True(t, degraded)
	release()
	acme.Settle()
}

func TestUnchangedTextIsNeverEmbeddedTwice(t *testing.T) {
	t.Parallel()
	servertest.Backends(t, func(t *testing.T, options server.Options) {
		var faults servertest.Faults
		e := newEndpoint(&options, "a", 32)
		options.WrapIndex = faults.Wrap
		s := servertest.Start(t, options)
		acme := s.NewTenant("acme")
		manual := func(path, last string) *ambitv1.Event {
			event := note(path, "")
			for i := range 249 {
				event.GetUpsert().Chunks = append(event.GetUpsert().Chunks, &ambitv1.Chunk{Text: fmt.Sprint("note ", i)})
			}
			event.GetUpsert().Chunks = append(event.GetUpsert().Chunks, &ambitv1.Chunk{Text: last})
			return event
		}
		acme.Push(manual("/manual", "note end"))
		require.EqualValues(t, 250, e.embedded.Load())
		writes := faults.Writes.Load()
		require.Equal(t, "unchanged", acme.Push(manual("/manual", "note end")).Results[0].Outcome)
		acme.Push(servertest.Sharing("/manual", false))
		require.Empty(t, acme.Words("note"))
		acme.Push(&ambitv1.Event{Change: &ambitv1.Event_Move{Move: &ambitv1.Move{Path: "/manual", To: "/guide"}}})
		s.Stop()
		acme = acme.On(servertest.Start(t, s.Options))
		require.Equal(t, 250, acme.Settle())
		require.Equal(t, writes, faults.Writes.Load())

		acme.Push(manual("/guide", "note changed"))
		acme.Push(note("/copy", "note 7"))
		require.EqualValues(t, 251, e.embedded.Load())
	})
}

func TestAReplacedTextsVectorIsErased(t *testing.T) {
	t.Parallel()
	servertest.Backends(t, func(t *testing.T, options server.Options) {
		newEndpoint(&options, "a", 32)
		s := servertest.Start(t, options)
		acme := s.NewTenant("acme")
		vectorsAfter := func(texts ...string) []catalog.Vector {
			event := note("/manual", "")
			for _, text := range texts {
				event.GetUpsert().Chunks = append(event.GetUpsert().Chunks, &ambitv1.Chunk{Text: text})
			}
			event.GetUpsert().Version = "v1"
			acme.Push(event)
			var id uint64
			acme.Mirror().Read(func(s *state.State, _ int64) { id = s.Doc("/manual").Id })
			vectors, err := s.Store.Catalog.VectorsOf(t.Context(), acme.Mirror().UID, []uint64{id})
			require.NoError(t, err)
			return vectors
		}
		kept := vectorsAfter("kept")
		require.Len(t, kept, 1)
		before, after := vectorsAfter("kept", "old"), vectorsAfter("kept", "new")
		require.Len(t, before, 2)
		require.Len(t, after, 2)
		require.Contains(t, after, kept[0])
		require.NotElementsMatch(t, before, after)
	})
}

func TestARefusedTextHoldsUpNothingElse(t *testing.T) {
	t.Parallel()
	var options server.Options
	e := newEndpoint(&options, "a", 32)
	acme := servertest.Start(t, options).NewTenant("acme")
	require.True(t, acme.Push(append(notes(20, "note"), note("/bad", "poison"))...).Degraded)
	alone := func() bool {
		status := acme.Status()
		return status.AwaitingVectors == 1 && len(status.Failures) == 1 && !status.Rebuilding
	}
	eventually(t, alone)
	require.False(t, acme.Push(note("/new", "note new")).Degraded)

	e.Store(embedtest.New("b", 32))
	require.NoError(t, acme.Server.Models.Check(t.Context()))
	eventually(t, func() bool { return e.embedded.Load() == 42 && alone() })
	requireVectors(t, acme, 21, "note new")
}
