package embed_test

import (
	"errors"
	"math"
	"reflect"
	"testing"

	"github.com/ambit-rag/ambit/internal/embed"
	"github.com/ambit-rag/ambit/internal/embed/embedtest"
)

func TestTraitsTellModelsApart(t *testing.T) {
	profile := func(name string, dimensions int) embed.Traits {
		traits, err := embed.Profile(t.Context(), embedtest.New(name, dimensions))
		if err != nil || len(traits.Signature) != dimensions || len(traits.Centre) != dimensions || traits.Spread <= 0 {
			t.Fatalf("got %+v, %v", traits, err)
		}
		return traits
	}
	first := profile("a", 64)
	if again := profile("a", 64); !reflect.DeepEqual(first, again) || !embed.SameModel(first.Signature, again.Signature) {
		t.Error("one model has two profiles")
	}
	if embed.SameModel(first.Signature, profile("b", 64).Signature) || embed.SameModel(first.Signature, profile("a", 32).Signature) {
		t.Error("two models pass as one")
	}
	broken, outage := embedtest.New("a", 64), errors.New("outage")
	broken.Fail(outage)
	if _, err := embed.Profile(t.Context(), broken); !errors.Is(err, outage) {
		t.Errorf("got %v", err)
	}
}

func TestNormalize(t *testing.T) {
	if v := []float32{3 << 100, -4 << 100}; !embed.Normalize(v) || v[0] != 0.6 || v[1] != -0.8 {
		t.Errorf("got %v", v)
	}
	for _, v := range [][]float32{nil, {0, 0}, {1, float32(math.NaN())}, {1, float32(math.Inf(1))}} {
		if embed.Normalize(v) {
			t.Errorf("%v was accepted", v)
		}
	}
}
