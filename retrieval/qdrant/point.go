package qdrant

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"time"
	"unicode"

	qc "github.com/qdrant/go-client/qdrant"

	"github.com/ambit-rag/ambit/retrieval/analyze"
	"github.com/ambit-rag/ambit/retrieval/index"
)

// normalLength is near the mean number of words and Han characters in the chunker's prose. Change it only together
// with analyze.Version or chunk.Version, which have the index rebuilt.
const normalLength = 160

// AverageLength is what BM25 takes as normal for a chunk of so many terms. It goes by the chunk alone, because term
// weights are stored with it and must not depend on other documents. A Han character yields two terms, so Chinese
// chunks are expected to have twice as many.
func AverageLength(chunk *index.Chunk, length int) float64 {
	han := 0
	for _, r := range chunk.Context + chunk.Text {
		if unicode.Is(unicode.Han, r) {
			han++
		}
	}
	return normalLength * min(2, float64(max(length, 1))/float64(max(length-han, 1)))
}

// The keys of a point's payload. Unsigned numbers are stored as the signed ones with the same bits.
const (
	// Written once.
	entryKey     = "entry"
	partKey      = "part"
	textKey      = "text"
	locatorKey   = "locator"
	writeKey     = "write"  // random, and the same for all chunks that were written together
	chunksKey    = "chunks" // how many those were
	textStampKey = "text_stamp"
	completeKey  = "complete"

	// Changed by Relabel.
	labelsKey     = "labels"
	fromKey       = "from"
	untilKey      = "until"
	pathKey       = "path"
	updatedKey    = "updated"
	labelStampKey = "label_stamp"
)

type payload = map[string]*qc.Value

// pointID packs a part's key and a chunk's position into a UUID, so that no two chunks can share one.
func pointID(part uint64, position int) *qc.PointId {
	return qc.NewIDUUID(fmt.Sprintf("%08x-%04x-%04x-0000-%012x", part>>32, part>>16&0xffff, part&0xffff, position))
}

func parseID(id *qc.PointId) (part uint64, position int, err error) {
	raw, err := hex.DecodeString(strings.ReplaceAll(id.GetUuid(), "-", ""))
	if err != nil || len(raw) != 16 {
		return 0, 0, fmt.Errorf("qdrant: the point %v was not written by Ambit", id)
	}
	return binary.BigEndian.Uint64(raw), int(binary.BigEndian.Uint64(raw[8:])), nil
}

// Times are stored as dates, because Qdrant's numeric ranges are doubles, which miss microseconds after the year 2255.
// Dates run from the year 1 to 9999, and a time outside them counts as the nearest.
var (
	firstTime = time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	lastTime  = time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro() - 1
)

func date(micros int64) time.Time { return time.UnixMicro(min(max(micros, firstTime), lastTime)).UTC() }

func dateValue(micros int64) *qc.Value {
	return qc.NewValueString(date(micros).Format(time.RFC3339Nano))
}

func number(n uint64) *qc.Value { return qc.NewValueInt(int64(n)) }

// partPayload is what Relabel changes. The labels share one key, so that setting it also removes the old ones.
func partPayload(part *index.Part, stamp index.Stamp) payload {
	return payload{
		labelsKey:     labelsValue(part.Labels),
		fromKey:       dateValue(part.Labels.From),
		untilKey:      dateValue(part.Labels.Until),
		pathKey:       qc.NewValueString(part.Path),
		updatedKey:    qc.NewValueInt(part.UpdatedAt),
		labelStampKey: number(stamp.Labels),
	}
}

// vectors leaves out the inverse document frequency, which Qdrant applies to each query.
func vectors(chunk *index.Chunk) *qc.Vectors {
	counts, length := analyze.Chunk(nil, chunk.Context, chunk.Text)
	average := AverageLength(chunk, length)
	terms, weights := make([]uint32, len(counts)), make([]float32, len(counts))
	for i, c := range counts {
		terms[i], weights[i] = c.Term, float32(analyze.Saturation(int(c.Count), length, average))
	}
	return namedVectors(terms, weights, chunk.Vector)
}

func namedVectors(terms []uint32, weights, dense []float32) *qc.Vectors {
	named := map[string]*qc.Vector{sparseName: qc.NewVectorSparse(terms, weights)}
	if len(dense) > 0 {
		named[denseName] = qc.NewVectorDense(dense)
	}
	return qc.NewVectorsMap(named)
}
