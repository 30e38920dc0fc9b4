package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"

	qc "github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/ambit-rag/ambit/bench/process"
	"github.com/ambit-rag/ambit/bench/workload"
	"github.com/ambit-rag/ambit/retrieval/analyze"
)

// ownStatistics is the variant in which hidden documents do not count in a caller's word statistics.
const ownStatistics = "own statistics"

// qdrant is asked directly, with nothing in front of it: the client brings the terms and the whole filter. It gets int8
// vectors and payloads in memory, payload indexes with their graph edges, and one segment.
type qdrant struct {
	corpus
	points      qc.PointsClient
	collections qc.CollectionsClient
	collection  string
	pid         int
}

func openQdrant(address string, pid int, c corpus) (*qdrant, error) {
	if pid == 0 {
		return nil, errors.New("give -qdrant-pid, so that its CPU time can be read")
	}
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	return &qdrant{c, qc.NewPointsClient(conn), qc.NewCollectionsClient(conn), fmt.Sprint("bench-", c.chunks()), pid}, err
}

func (q *qdrant) name() string       { return "Qdrant" }
func (q *qdrant) cpu() time.Duration { return process.CPU(q.pid) }

func (q *qdrant) settings() (settings, variants []string) {
	// The scans come first: they reach the recall, so that what is far dearer is soon given up.
	settings = []string{"int8 scan", "exact"}
	for _, ef := range []int{64, 128, 256, 512, 1024, 2048, 4096, 8192} {
		settings = append(settings, fmt.Sprint("ef ", ef), fmt.Sprint("ACORN, ef ", ef))
	}
	return settings, []string{ownStatistics}
}

func (q *qdrant) load(ctx context.Context) (took time.Duration, err error) {
	exists, err := q.collections.CollectionExists(ctx, &qc.CollectionExistsRequest{CollectionName: q.collection})
	if err == nil && !exists.Result.Exists {
		took, err = q.fill(ctx)
	}
	if err != nil {
		return 0, err
	}
	// Building the graph and merging the segments is left out of the time, as the chunks can be searched without.
	if _, err := q.collections.Update(ctx, &qc.UpdateCollection{CollectionName: q.collection, OptimizersConfig: &qc.OptimizersConfigDiff{
		IndexingThreshold: new(uint64(1000)), DefaultSegmentNumber: new(uint64(1)), MaxSegmentSize: new(uint64(1 << 30)),
	}}); err != nil {
		return 0, err
	}
	for calm := 0; calm < 3; time.Sleep(time.Second) {
		response, err := q.collections.Get(ctx, &qc.GetCollectionInfoRequest{CollectionName: q.collection})
		if err != nil {
			return 0, err
		}
		info := response.Result
		if int(info.GetPointsCount()) < q.chunks() && took == 0 {
			return 0, fmt.Errorf("an earlier load was cut short: delete the collection %s", q.collection)
		}
		if calm++; info.Status != qc.CollectionStatus_Green {
			calm = 0
		} else if calm == 1 {
			log.Printf("Qdrant has %d segments and %d indexed vectors", info.SegmentsCount, info.GetIndexedVectorsCount())
		}
	}
	return took, nil
}

func (q *qdrant) fill(ctx context.Context) (time.Duration, error) {
	size := uint64(len(q.Centre))
	_, err := q.collections.Create(ctx, &qc.CreateCollection{
		CollectionName: q.collection, OnDiskPayload: new(false),
		VectorsConfig: qc.NewVectorsConfigMap(map[string]*qc.VectorParams{
			"graph": {Size: size, Distance: qc.Distance_Dot},
			// An exact search ignores the int8 codes. A copy with no graph lets Qdrant scan them.
			"flat": {Size: size, Distance: qc.Distance_Dot, HnswConfig: &qc.HnswConfigDiff{M: new(uint64(0)), PayloadM: new(uint64(0))}},
		}),
		SparseVectorsConfig: qc.NewSparseVectorsConfig(map[string]*qc.SparseVectorParams{"words": {Modifier: qc.Modifier_Idf.Enum()}}),
		QuantizationConfig:  qc.NewQuantizationScalar(&qc.ScalarQuantization{Type: qc.QuantizationType_Int8, AlwaysRam: new(true)}),
		// It loads fastest into small segments, with no graph being built meanwhile.
		OptimizersConfig: &qc.OptimizersConfigDiff{IndexingThreshold: new(uint64(0)), MaxSegmentSize: new(uint64(50_000))},
	})
	for field, kind := range map[string]qc.FieldType{
		"groups": qc.FieldType_FieldTypeKeyword, "region": qc.FieldType_FieldTypeKeyword, "in_force": qc.FieldType_FieldTypeBool,
	} {
		if err == nil {
			_, err = q.points.CreateFieldIndex(ctx, &qc.CreateFieldIndexCollection{
				CollectionName: q.collection, FieldName: field, FieldType: &kind, Wait: new(true),
			})
		}
	}
	if err != nil {
		return 0, err
	}
	took, err := q.inBatches(func(first, end int) error {
		request := &qc.UpsertPoints{CollectionName: q.collection, Wait: new(true)}
		for n := first; n < end; n++ {
			request.Points = append(request.Points, q.pointsOf(n)...)
		}
		_, err := q.points.Upsert(ctx, request)
		return err
	})
	if err != nil {
		return 0, err
	}
	// The copy only widens the choice of settings, so it is not timed.
	_, err = q.inBatches(func(first, end int) error {
		request := &qc.UpdatePointVectors{CollectionName: q.collection, Wait: new(true)}
		for n := first; n < end; n++ {
			for position, chunk := range q.Chunks(n) {
				request.Points = append(request.Points, &qc.PointVectors{
					Id:      qc.NewIDNum(uint64(n*workload.ChunksPerDocument + position)),
					Vectors: qc.NewVectorsMap(map[string]*qc.Vector{"flat": qc.NewVectorDense(chunk.Vector)}),
				})
			}
		}
		_, err := q.points.UpdateVectors(ctx, request)
		return err
	})
	return took, err
}

func (q *qdrant) pointsOf(n int) (points []*qc.PointStruct) {
	d := q.Document(n)
	var groups []any
	for _, group := range d.Groups {
		groups = append(groups, group)
	}
	for position, chunk := range q.Chunks(n) {
		counts, length := analyze.Chunk(nil, "", chunk.Text)
		terms, weights := make([]uint32, len(counts)), make([]float32, len(counts))
		for i, c := range counts {
			terms[i], weights[i] = c.Term, float32(analyze.Saturation(int(c.Count), length, analyze.AverageLength(0, 0)))
		}
		points = append(points, &qc.PointStruct{
			Id: qc.NewIDNum(uint64(n*workload.ChunksPerDocument + position)),
			Vectors: qc.NewVectorsMap(map[string]*qc.Vector{
				"graph": qc.NewVectorDense(chunk.Vector), "words": qc.NewVectorSparse(terms, weights),
			}),
			Payload: qc.NewValueMap(map[string]any{
				"groups": groups, "region": d.Region, "in_force": d.InForce, "path": d.Path, "text": chunk.Text,
			}),
		})
	}
	return points
}

func (q *qdrant) search(ctx context.Context, asked query) (ids []int, err error) {
	filter := &qc.Filter{Must: []*qc.Condition{
		qc.NewMatchKeywords("groups", asked.user.Groups...), qc.NewMatchBool("in_force", true),
		qc.NewMatchKeywords("region", append([]string{workload.National}, asked.user.Regions...)...),
	}}
	if setting, found := strings.CutSuffix(asked.setting, noLookup); found {
		asked.setting = setting
		filter = &qc.Filter{MustNot: []*qc.Condition{qc.NewFilterAsCondition(&qc.Filter{
			MustNot: []*qc.Condition{qc.NewFilterAsCondition(filter)},
		})}}
	}
	dense := &qc.PrefetchQuery{
		Query: qc.NewQueryDense(asked.Vector), Using: new("graph"), Filter: filter, Limit: new(uint64(candidates)),
		// Without rescoring, int8 stays below the recall at any setting.
		Params: &qc.SearchParams{Exact: new(asked.setting == "exact"), Quantization: &qc.QuantizationSearchParams{Rescore: new(true)}},
	}
	if _, size, walks := strings.Cut(asked.setting, "ef "); walks {
		dense.Params.HnswEf, dense.Params.Acorn = new(uint64), &qc.AcornSearchParams{
			Enable: new(strings.HasPrefix(asked.setting, "ACORN")), MaxSelectivity: new(1.0),
		}
		_, _ = fmt.Sscan(size, dense.Params.HnswEf)
	} else {
		dense.Using = new("flat")
	}
	request := &qc.QueryPoints{
		CollectionName: q.collection, Query: dense.Query, Using: dense.Using, Filter: filter, Params: dense.Params, Limit: dense.Limit,
	}
	if !asked.vectorOnly {
		terms := analyze.Query(asked.Text)
		sparse := &qc.PrefetchQuery{
			Query: qc.NewQuerySparse(terms, slices.Repeat([]float32{1}, len(terms))), Using: new("words"), Filter: filter, Limit: dense.Limit,
		}
		if asked.variant == ownStatistics {
			sparse.Params = &qc.SearchParams{Idf: &qc.IdfParams{Corpus: filter}}
		}
		request = &qc.QueryPoints{
			CollectionName: q.collection, Prefetch: []*qc.PrefetchQuery{dense, sparse}, Query: qc.NewQueryFusion(qc.Fusion_RRF),
			Limit: new(uint64(topK)), WithPayload: qc.NewWithPayloadInclude("path", "text"),
		}
	}
	response, err := q.points.Query(ctx, request)
	for _, point := range response.GetResult() {
		ids = append(ids, int(point.Id.GetNum()))
	}
	return ids, err
}
