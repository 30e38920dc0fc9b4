package embed

import (
	"context"
	"errors"
	"fmt"
	"math"
)

const (
	// defaultDeviation is the standard deviation of the default model's cosines on the probes.
	defaultDeviation = 0.073
	// minSpread keeps a model that tells the probes barely apart from drowning keyword scores in its noise.
	minSpread = 0.1
	// sameModelCosine allows for the noise between runs, processors and quantisations of one model.
	sameModelCosine = 0.98

	// SignatureText is the text that Signature embeds.
	SignatureText = "Refunds are paid within ten working days. 退款在十个工作日内到账。"
)

// Traits describe a model. They come from fixed probe texts, so they depend on no tenant's documents.
type Traits struct {
	// Centre is the mean of the probe passages' vectors: the part that all of the model's vectors share.
	Centre []float32
	// Signature is the vector of one fixed text. Compare two with SameModel.
	Signature []float32
	// Spread is how widely the model's cosines between questions and passages vary, where the default model gives 1.
	// It is always positive. Dividing a cosine by it makes models comparable when scores are fused.
	Spread float32
}

// Profile measures a model by embedding the probes, all through Passages.
func Profile(ctx context.Context, model Embedder) (Traits, error) {
	signature, err := Signature(ctx, model)
	if err != nil {
		return Traits{}, err
	}
	vectors, err := model.Passages(ctx, append(probeQuestions[:], probePassages[:]...))
	if err != nil {
		return Traits{}, fmt.Errorf("embed the probe texts: %w", err)
	}
	for _, vector := range vectors {
		if len(vector) != len(signature) {
			return Traits{}, errors.New("the embedder gave vectors of different sizes; it must serve one model")
		}
	}
	questions, passages := vectors[:len(probeQuestions)], vectors[len(probeQuestions):]
	centre := make([]float32, len(signature))
	for _, passage := range passages {
		for i, v := range passage {
			centre[i] += v / float32(len(passages))
		}
	}
	spread := max(deviation(questions, passages)/defaultDeviation, minSpread)
	return Traits{Centre: centre, Signature: signature, Spread: float32(spread)}, nil
}

// Signature embeds one fixed text. It shows when another model answers under the same name.
func Signature(ctx context.Context, model Embedder) ([]float32, error) {
	vectors, err := model.Passages(ctx, []string{SignatureText})
	if err != nil {
		return nil, fmt.Errorf("embed the probe text: %w", err)
	}
	return vectors[0], nil
}

// SameModel reports whether two signatures come from one model. Signatures are not equal bit for bit across runs.
func SameModel(a, b []float32) bool {
	return len(a) == len(b) && dot(a, b) >= sameModelCosine
}

// deviation is the mean, over the questions, of the standard deviation of a question's cosines with the passages.
func deviation(questions, passages [][]float32) float64 {
	var total float64
	n := float64(len(passages))
	for _, question := range questions {
		var sum, squares float64
		for _, passage := range passages {
			cosine := dot(question, passage)
			sum += cosine
			squares += cosine * cosine
		}
		total += math.Sqrt(max(squares/n-sum*sum/(n*n), 0))
	}
	return total / float64(len(questions))
}
