package office_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/ingest/extract/extracttest"
	"github.com/ambit-rag/ambit/internal/office"
)

func TestSurveyCountsEachMarkOnceAndChargesNothing(t *testing.T) {
	var part strings.Builder
	for i := range 10_000 {
		part.WriteString("<c><v>" + strconv.Itoa(i) + strings.Repeat(" ", i%200) + "</v></c>")
	}
	p, err := office.Open(t.Context(), []byte(extracttest.Office("a.xml", part.String())))
	require.NoError(t, err)
	parts := strings.Fields(strings.Repeat("a.xml ", 120)) // over half of the limit
	for range 2 {
		counts, err := p.Survey(parts, "</v></c>", "<c>")
		require.NoError(t, err)
		require.Equal(t, []int{1_200_000, 1_200_000}, counts)
	}
	_, err = p.Survey(append(parts, parts...))
	require.ErrorContains(t, err, "256 MiB")
}
