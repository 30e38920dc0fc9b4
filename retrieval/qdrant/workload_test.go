package qdrant_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	qc "github.com/qdrant/go-client/qdrant"

	"github.com/ambit-rag/ambit/bench/process"
	"github.com/ambit-rag/ambit/bench/workload"
	"github.com/ambit-rag/ambit/retrieval/index"
	"github.com/ambit-rag/ambit/retrieval/qdrant"
	"github.com/ambit-rag/ambit/retrieval/qdrant/qdranttest"
)

// BenchmarkWorkload reports the time of each side of a search, and the vector recall@10, at each visible share. It loads
// 100,000 chunks, or AMBIT_BENCH_CHUNKS, into a collection that stays for a later run. With AMBIT_BENCH_QDRANT_PID it
// also reports the server's CPU time. Give it a count, such as -benchtime 200x. With exact=false in the URL, it measures
// the graph.
func BenchmarkWorkload(b *testing.B) {
	if qdranttest.IsStandIn(b, qdranttest.URL(b)) {
		b.Skip("this needs a real Qdrant")
	}
	w, err := workload.Open(b.Context(), workload.FromEnvironment())
	must(b, err)
	chunks, _ := strconv.Atoi(os.Getenv("AMBIT_BENCH_CHUNKS"))
	pid, _ := strconv.Atoi(os.Getenv("AMBIT_BENCH_QDRANT_PID"))
	documents := cmp.Or(chunks, 100_000) / workload.ChunksPerDocument
	x := load(b, w, documents)

	// The graph is at its worst for those who see just too much for a scan.
	for _, groups := range slices.Sorted(slices.Values(append([]int{150, 300}, workload.Cells...))) {
		for _, side := range []string{"keyword", "vector"} {
			b.Run(fmt.Sprintf("groups=%d/%s", groups, side), func(b *testing.B) {
				var users []workload.User
				var found [][]index.Candidate
				start := process.CPU(pid)
				for b.Loop() {
					user, question := workload.NewUser(groups, len(users)), w.Questions[len(users)]
					query := index.Query{Filter: user.Filter(), Text: question.Text, Limit: 50}
					if side == "vector" {
						query.Text, query.Vector = "", question.Vector
					}
					result, err := x.Search(b.Context(), query)
					must(b, err)
					users, found = append(users, user), append(found, result.Vector[:min(len(result.Vector), 10)])
					result.Release()
				}
				if pid != 0 {
					b.ReportMetric((process.CPU(pid)-start).Seconds()*1000/float64(b.N), "qdrant-cpu-ms")
				}
				if side == "vector" {
					b.ReportMetric(recall(found, w.Nearest(documents, users, w.Questions, 10)), "recall")
				}
			})
		}
	}
}

// load returns once Qdrant has finished optimizing. To save time, it fills small segments with no index, and only then
// lets Qdrant merge them as Ambit's layout says.
func load(b *testing.B, w *workload.Workload, documents int) index.Index {
	url, tenant := os.Getenv("AMBIT_TEST_QDRANT_URL"), fmt.Sprint("bench-", documents*workload.ChunksPerDocument)
	x, err := connect(b, url).Open(b.Context(), tenant, w.Spec())
	must(b, err)
	client, name := qdranttest.Client(b, url).Collections(), qdrant.Collection(x)
	describe := func() *qc.CollectionInfo {
		response, err := client.Get(b.Context(), &qc.GetCollectionInfoRequest{CollectionName: name})
		must(b, err)
		return response.Result
	}
	configure := func(config *qc.OptimizersConfigDiff) {
		_, err := client.Update(b.Context(), &qc.UpdateCollection{CollectionName: name, OptimizersConfig: config})
		must(b, err)
	}
	info := describe()
	layout := info.Config.OptimizerConfig
	if info.GetPointsCount() == 0 {
		configure(&qc.OptimizersConfigDiff{IndexingThreshold: new(uint64(0)), MaxSegmentSize: new(uint64(30_000))})
		var entries []index.Entry
		for n := range documents {
			if entries = append(entries, w.Entry(n)); len(entries) == 100 || n == documents-1 {
				must(b, x.Replace(b.Context(), entries))
				entries = nil
			}
		}
	} else if layout.GetIndexingThreshold() == 0 {
		b.Fatalf("an earlier load was cut short: delete the collection %s", name)
	}
	configure(layout)
	for calm := 0; calm < 3; time.Sleep(time.Second) { // there is no event to wait for
		if calm, info = calm+1, describe(); info.Status != qc.CollectionStatus_Green {
			calm = 0
		}
	}
	b.Logf("%s has %d segments", name, info.SegmentsCount)
	return x
}

func recall(found [][]index.Candidate, nearest [][]workload.Neighbour) float64 {
	hits, wanted := 0, 0
	for i, list := range nearest {
		for _, n := range list {
			wanted++
			if slices.ContainsFunc(found[i], func(c index.Candidate) bool {
				return c.Part == uint64(n.Document+1) && c.Position == n.Position
			}) {
				hits++
			}
		}
	}
	return float64(hits) / float64(wanted)
}
