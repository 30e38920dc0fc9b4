package report

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
)

func TestAnOutlineNeverUnderstates(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var pages [2]storev1.Page
		edits := r.Float64() / 3
		for range r.IntN(400) {
			word := r.IntN(1000)
			for i := range pages {
				if r.Float64() > edits {
					pages[i].Markdown += fmt.Sprint(word, " ")
				}
			}
		}
		a, b := sketchOf(&storev1.Content{Pages: []*storev1.Page{&pages[0]}}), sketchOf(&storev1.Content{Pages: []*storev1.Page{&pages[1]}})
		require.GreaterOrEqual(t, new(a.outline()).ceiling(new(b.outline())), a.similarity(b))
	}
}
