package proof

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/internal/server"
)

type rerankFunc func(passages []string) ([]float32, error)

func (f rerankFunc) Rerank(_ context.Context, _ string, passages []string) ([]float32, error) {
	return f(passages)
}

func TestTheRerankerReordersOnlyWhatHasPassedTheGate(t *testing.T) {
	seen := make(chan []string, 1)
	failures := make(chan error, 1)
	c := startCompany(t, server.Options{Reranker: rerankFunc(func(passages []string) ([]float32, error) {
		seen <- passages
		scores := make([]float32, len(passages))
		for i, passage := range passages {
			if strings.Contains(passage, "underdog") {
				scores[i] = 1
			}
		}
		return scores, <-failures
	})})
	c.push(public("/first.md", "falcon", "") + "," + public("/second.md", "falcon underdog", "") +
		`, {"upsert": {"path": "/hidden.md", "text": "falcon secret", "access": {"access_groups": ["finance"]}}}`)
	const call, question = "POST /v1/tenants/t/search", `{"user": "sales", "query": "falcon", "mode": "keyword", "rerank": true}`

	failures <- nil
	answer := c.Must(call, question)
	require.Equal(t, []string{"falcon", "falcon underdog"}, <-seen)
	require.Equal(t, `["/second.md","/first.md"]`, answer.Get("hits.#.path").Raw)
	require.False(t, answer.Get("degraded").Bool())
	for _, score := range answer.Get("hits.#.score").Array() {
		require.InDelta(t, 0.5, score.Float(), 0.5)
	}

	failures <- errors.New("down")
	answer = c.Must(call, question)
	require.Equal(t, `["/first.md","/second.md"]`, answer.Get("hits.#.path").Raw)
	require.True(t, answer.Get("degraded").Bool())
}
