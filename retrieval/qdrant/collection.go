package qdrant

import (
	"context"
	"errors"
	"fmt"

	qc "github.com/qdrant/go-client/qdrant"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/ambit-rag/ambit/retrieval/index"
)

const (
	denseName  = "dense"
	sparseName = "sparse"

	// Qdrant samples each segment to estimate how many points pass the filter. It scans them exactly if they are fewer
	// than scanBelow, and otherwise walks the graph. A walk loses its way when under about a tenth of the points pass,
	// so segments are kept to segmentSize. That also keeps sparse writes quick.
	scanBelow   = 25_000
	segmentSize = 200_000
	// edges is Qdrant's usual number for each point of a graph.
	edges = 16
)

// layout describes a new collection, apart from its name.
func (c *config) layout(spec index.Spec) *qc.CreateCollection {
	request := &qc.CreateCollection{
		ShardNumber:       c.shards,
		ReplicationFactor: c.replicas,
		SparseVectorsConfig: qc.NewSparseVectorsConfig(map[string]*qc.SparseVectorParams{
			sparseName: {Modifier: qc.Modifier_Idf.Enum()},
		}),
	}
	if c.replicas != nil {
		request.WriteConsistencyFactor = new(*c.replicas/2 + 1)
	}
	if spec.Dimensions == 0 {
		return request
	}
	kilobytes := func(vectors int) *uint64 { return new(uint64(vectors * spec.Dimensions * 4 / 1024)) }
	request.VectorsConfig = qc.NewVectorsConfigMap(map[string]*qc.VectorParams{
		denseName: {Size: uint64(spec.Dimensions), Distance: qc.Distance_Dot},
	})
	// Extra edges for each payload value would slow down indexing, and serve only filters that are scanned anyway.
	request.HnswConfig = &qc.HnswConfigDiff{FullScanThreshold: kilobytes(scanBelow), PayloadM: new(uint64(0))}
	if c.exact {
		request.HnswConfig.M = new(uint64(0)) // no graph
	}
	request.OptimizersConfig = &qc.OptimizersConfigDiff{MaxSegmentSize: kilobytes(segmentSize)}
	return request
}

// payloadIndexes lists every key that a filter may name.
func payloadIndexes() []*qc.CreateFieldIndexCollection {
	var all []*qc.CreateFieldIndexCollection
	for _, key := range []string{entryKey, partKey} {
		all = append(all, &qc.CreateFieldIndexCollection{
			FieldName: key, FieldType: qc.FieldType_FieldTypeInteger.Enum(),
			FieldIndexParams: qc.NewPayloadIndexParamsInt(&qc.IntegerIndexParams{Lookup: new(true), Range: new(false)}),
		})
	}
	for _, key := range []string{fromKey, untilKey} {
		all = append(all, &qc.CreateFieldIndexCollection{FieldName: key, FieldType: qc.FieldType_FieldTypeDatetime.Enum()})
	}
	for _, key := range labelPaths() {
		all = append(all, &qc.CreateFieldIndexCollection{FieldName: key, FieldType: qc.FieldType_FieldTypeKeyword.Enum()})
	}
	return all
}

func (b *backend) describe(ctx context.Context, name string) (*qc.CollectionInfo, error) {
	response, err := b.client.Collections().Get(ctx, &qc.GetCollectionInfoRequest{CollectionName: name})
	return response.GetResult(), b.explain(err)
}

// ensure makes whatever is missing of a collection, its graph and its payload indexes. Another replica may be doing the
// same, or may have died half-way.
func (b *backend) ensure(ctx context.Context, name string, create func() (*qc.CreateCollection, error)) error {
	info, err := b.describe(ctx, name)
	if errors.Is(err, index.ErrLost) {
		var request *qc.CreateCollection
		if request, err = create(); err != nil {
			return err
		}
		request.CollectionName = name
		if _, err = b.client.Collections().Create(ctx, request); status.Code(err) == codes.AlreadyExists {
			err = nil
		}
		err = b.explain(err)
	} else if graph := info.GetConfig().GetHnswConfig(); !b.exact && graph != nil && graph.GetM() == 0 {
		_, err = b.client.Collections().Update(ctx, &qc.UpdateCollection{
			CollectionName: name, HnswConfig: &qc.HnswConfigDiff{M: new(uint64(edges))},
		})
		err = b.explain(err)
	}
	if err != nil {
		return err
	}
	for _, request := range payloadIndexes() {
		if info.GetPayloadSchema()[request.FieldName] != nil {
			continue
		}
		request.CollectionName, request.Wait = name, new(true)
		response, err := b.client.Points().CreateFieldIndex(ctx, request)
		if err != nil {
			return b.explain(err)
		}
		if err := completed(response.Result); err != nil {
			return err
		}
	}
	return nil
}

// completed fails unless a write is searchable. Qdrant reports a wait that timed out as a success with another status.
func completed(result *qc.UpdateResult) error {
	if result.GetStatus() != qc.UpdateStatus_Completed {
		return fmt.Errorf("qdrant: a write ended as %s, not Completed", result.GetStatus())
	}
	return nil
}
