package qdrant_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	qc "github.com/qdrant/go-client/qdrant"
	"golang.org/x/sync/errgroup"

	"github.com/ambit-rag/ambit/acl/filter"
	"github.com/ambit-rag/ambit/retrieval/analyze"
	"github.com/ambit-rag/ambit/retrieval/index"
	"github.com/ambit-rag/ambit/retrieval/index/indextest"
	"github.com/ambit-rag/ambit/retrieval/qdrant"
	"github.com/ambit-rag/ambit/retrieval/qdrant/qdranttest"
)

const dimensions = 8

func connect(t testing.TB, url string) index.Backend {
	t.Helper()
	backend, err := qdrant.New(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { must(t, backend.Close()) })
	return backend
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, url string, domains ...string) (*indextest.Fixture, *indextest.Random) {
	f := indextest.NewFixture(t, connect(t, url), index.Spec{Name: "a", Dimensions: dimensions, Domains: domains})
	f.AverageLength = qdrant.AverageLength
	return f, indextest.NewRandom(1, dimensions)
}

// document returns an entry of one part, whose chunks all have the same text.
func document(r *indextest.Random, id uint64, path string, chunks int, text string) index.Entry {
	part := index.Part{Key: id, Path: path, Labels: &filter.Labels{Until: filter.Forever}}
	for i := range chunks {
		part.Chunks = append(part.Chunks, index.Chunk{Position: i, Passage: index.Passage{Text: text}, Vector: r.Vector()})
	}
	return index.Entry{ID: id, Stamp: index.Stamp{Text: 1, Labels: 1, Complete: true}, Parts: []index.Part{part}}
}

func TestConformance(t *testing.T) {
	indextest.Run(t, indextest.Subject{Backend: connect(t, qdranttest.URL(t)), AverageLength: qdrant.AverageLength})
}

func TestProseOfOneSizeWeighsAlikeInEnglishAndChinese(t *testing.T) {
	weight := func(text string) float64 {
		_, length := analyze.Chunk(nil, "", text)
		return analyze.Saturation(1, length, qdrant.AverageLength(&index.Chunk{Passage: index.Passage{Text: text}}, length))
	}
	for _, text := range []string{strings.Repeat("word ", 160), strings.Repeat("字", 160), strings.Repeat("word ", 80) + strings.Repeat("字", 80)} {
		if got := weight(text); math.Abs(got-1) > 0.01 {
			t.Errorf("a term of %.10q… weighs %v, want 1", text, got)
		}
	}
}

func TestDomainsAreStoredApartAndSearchedTogether(t *testing.T) {
	url := qdranttest.URL(t)
	f, r := open(t, url, "/hr")
	expect := func(main, domain uint64) {
		t.Helper()
		for _, name := range qdranttest.Collections(t, url) {
			want := domain
			if strings.HasSuffix(name, ".a") {
				want = main
			}
			page, err := qdranttest.Client(t, url).Points().Scroll(t.Context(),
				&qc.ScrollPoints{CollectionName: name, Limit: new(uint32(100)), WithPayload: qc.NewWithPayload(true)})
			if must(t, err); uint64(len(page.Result)) != want {
				t.Fatalf("%s has %d points, want %d", name, len(page.Result), want)
			}
		}
		f.CheckHoldings()
		for _, limit := range []int{3, 50} {
			f.Check(index.Query{Filter: filter.Everything(), Vector: r.Vector(), Limit: limit})
		}
		got := f.Ask(index.Query{Filter: filter.Everything(), Text: "refund", Limit: 50}).Keyword
		if len(got) != int(main+domain) {
			t.Fatalf("found %d chunks by keyword, want %d", len(got), main+domain)
		}
	}
	f.Put(document(r, 1, "/hr/pay.md", 2, "refund"), document(r, 2, "/hr-news.md", 3, "refund"),
		document(r, 3, "/faq/a.md", 4, "refund"))
	expect(7, 2)
	f.Change(3, func(part *index.Part) { part.Path = "/hr/old/a.md" })
	expect(3, 6)
	f.Change(1, func(part *index.Part) { part.Path = "/pay.md" })
	expect(5, 4)
	f.Put(document(r, 3, "/faq/a.md", 1, "refund"))
	expect(6, 0)
}

func TestDomainsShareWordStatistics(t *testing.T) {
	f, r := open(t, qdranttest.URL(t), "/hr", "/政策")
	var entries []index.Entry
	for id := range uint64(40) {
		entries = append(entries, r.Entry(id+1, 3))
	}
	f.Put(entries...)
	for i := range 30 {
		f.Check(r.Query(r.Expr(i % 3)))
	}
	for _, within := range []filter.Expr{
		filter.In(filter.Under, "/faq"), filter.In(filter.Under, "/hr"), filter.Has(filter.Sensitive),
	} {
		f.Check(index.Query{Filter: within, Text: "refund 订单 absent", Limit: 50})
	}
}

func TestTextStaysSearchableWhileItsVectorsArrive(t *testing.T) {
	f, r := open(t, qdranttest.URL(t))
	entries := []index.Entry{document(r, 1, "/a", 5, "refund")}
	f.Put(entries...)
	var writer errgroup.Group
	var done atomic.Bool
	writer.Go(func() (err error) {
		defer done.Store(true)
		for i := 0; i < 30 && err == nil; i++ {
			err = f.Replace(t.Context(), entries)
		}
		return err
	})
	for !done.Load() {
		f.Check(index.Query{Filter: filter.Everything(), Text: "refund", Limit: 10})
	}
	must(t, writer.Wait())
}

func TestHoldingsFindsTornEntries(t *testing.T) {
	url := qdranttest.URL(t)
	f, r := open(t, url)
	f.Put(document(r, 1, "/a", 3, "x"), document(r, 2, "/b", 3, "x"), document(r, 3, "/c", 3, "x"),
		document(r, 4, "/d", 3, "x"))
	first := func(part int) *qc.PointsSelector {
		return qc.NewPointsSelector(qc.NewIDUUID(fmt.Sprintf("00000000-0000-%04x-0000-000000000000", part)))
	}
	set := func(part int, key string) *qc.PointsUpdateOperation {
		return qc.NewPointsUpdateSetPayload(&qc.PointsUpdateOperation_SetPayload{
			PointsSelector: first(part), Payload: qc.NewValueMap(map[string]any{key: 77}),
		})
	}
	_, err := qdranttest.Client(t, url).Points().UpdateBatch(t.Context(), &qc.UpdateBatchPoints{
		CollectionName: qdranttest.Collections(t, url)[0],
		Wait:           new(true),
		Operations: []*qc.PointsUpdateOperation{
			qc.NewPointsUpdateDeletePoints(&qc.PointsUpdateOperation_DeletePoints{Points: first(1)}),
			set(2, "write"),
			set(3, "label_stamp"),
		},
	})
	must(t, err)
	got, err := f.Holdings(t.Context())
	must(t, err)
	want := map[uint64]index.Holding{1: {Chunks: 2}, 2: {Chunks: 3}, 3: {Chunks: 3}, 4: {Stamp: f.Entries[4].Stamp, Chunks: 3}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAWipedIndexIsLostUntilOpenedAgain(t *testing.T) {
	url := qdranttest.URL(t)
	f, r := open(t, url)
	entries := []index.Entry{document(r, 1, "/a", 2, "refund")}
	f.Put(entries...)
	qdranttest.Wipe(t, url)
	_, search := f.Search(t.Context(), r.Query(filter.Everything()))
	_, holdings := f.Holdings(t.Context())
	for i, err := range []error{search, holdings, f.Replace(t.Context(), entries), f.Relabel(t.Context(), entries)} {
		if !errors.Is(err, index.ErrLost) {
			t.Errorf("call %d: got %v, want ErrLost", i, err)
		}
	}
	clear(f.Entries)
	f.Shut()
	f.Open()
	f.CheckHoldings()
	f.Put(entries...)
	f.Check(r.Query(filter.Everything()))
}

func TestAGraphIsBuiltOnlyOnceItIsToBeWalked(t *testing.T) {
	url := qdranttest.URL(t)
	if qdranttest.IsStandIn(t, url) || strings.Contains(url, "exact=") {
		t.Skip("this needs a real Qdrant, and sets exact for itself")
	}
	for _, url := range []string{url, url + "&exact=false"} {
		x, err := connect(t, url).Open(t.Context(), "t", index.Spec{Name: "s", Dimensions: 4})
		must(t, err)
		info, err := qdranttest.Client(t, url).Collections().Get(t.Context(), &qc.GetCollectionInfoRequest{CollectionName: qdrant.Collection(x)})
		must(t, err)
		if edges := info.Result.Config.HnswConfig.GetM(); (edges > 0) != strings.Contains(url, "exact=false") {
			t.Errorf("with %s, each point has %d edges", url, edges)
		}
	}
}

func TestReplicasOpenAtOnce(t *testing.T) {
	url, r := qdranttest.URL(t), indextest.NewRandom(1, dimensions)
	spec := index.Spec{Name: "a", Dimensions: dimensions, Domains: []string{"/hr"}}
	var group errgroup.Group
	for id := range uint64(4) {
		backend, entry := connect(t, url), document(r, id+1, fmt.Sprint("/hr/", id), 1, "x")
		group.Go(func() error {
			x, err := backend.Open(t.Context(), "acme", spec)
			if err != nil {
				return err
			}
			return x.Replace(t.Context(), []index.Entry{entry})
		})
	}
	must(t, group.Wait())
	x, err := connect(t, url).Open(t.Context(), "acme", spec)
	must(t, err)
	if holdings, err := x.Holdings(t.Context()); err != nil || len(holdings) != 4 {
		t.Errorf("got %v, %v; want the four replicas' entries", holdings, err)
	}
}

func TestTimesAreExactToTheMicrosecond(t *testing.T) {
	f, r := open(t, qdranttest.URL(t))
	times := []int64{-1, 0, 1_800_000_000_000_001, time.Date(9000, 1, 1, 0, 0, 0, 1000, time.UTC).UnixMicro()}
	for i, at := range times {
		for j, labels := range []*filter.Labels{{From: math.MinInt64, Until: at}, {From: at, Until: filter.Forever}} {
			entry := document(r, uint64(1+2*i+j), fmt.Sprint("/", i, j), 1, "x")
			entry.Parts[0].Labels = labels
			f.Put(entry)
		}
	}
	for _, at := range append(times, math.MinInt64+1, filter.Forever-2) {
		for _, step := range []int64{-1, 0, 1} {
			f.Check(index.Query{Filter: filter.InForce(at + step), Text: "x", Limit: 20})
		}
	}
}

func TestEmptyAndContraryFiltersMatchNothing(t *testing.T) {
	f, r := open(t, qdranttest.URL(t))
	f.Put(indextest.With(document(r, 1, "/a", 1, "x"), indextest.Restrict("a")))
	for _, e := range []filter.Expr{
		{Op: filter.OpOr},
		{Op: filter.OpIn, Field: filter.Readers},
		{Op: filter.OpIn, Field: filter.Denied},
		{Op: filter.OpAnd, Args: []filter.Expr{filter.Everything(), filter.Nothing()}},
		{Op: 99},
		filter.And(filter.In(filter.Readers, "a"), filter.Not(filter.In(filter.Readers, "a"))),
		filter.And(filter.Not(filter.Has(filter.Regions)), filter.Has(filter.Regions)),
	} {
		if got := f.Ask(index.Query{Filter: e, Text: "x", Vector: r.Vector(), Limit: 5}); got.Keyword != nil || got.Vector != nil {
			t.Errorf("%+v found %+v", e, got)
		}
	}
}

func TestAnEntryMayOutgrowAMessageAndComeTwice(t *testing.T) {
	f, r := open(t, qdranttest.URL(t))
	large := document(r, 1, "/a", 60, strings.Repeat("refund ", 15_000))
	f.Put(document(r, 2, "/b", 3, "old"), large, document(r, 3, "/c", 3, "old"), document(r, 3, "/c", 1, "new"))
	f.CheckHoldings()
	got := f.Ask(index.Query{Filter: filter.Everything(), Text: "refund", Limit: 100}).Keyword
	if len(got) != 60 || !slices.IsSortedFunc(got, func(a, b indextest.Hit) int { return a.Position - b.Position }) {
		t.Errorf("got %d chunks, want all 60 in order", len(got))
	}
}
