package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit-rag/ambit/internal/server"
	"github.com/ambit-rag/ambit/internal/server/servertest"
	"github.com/ambit-rag/ambit/internal/state"
	storev1 "github.com/ambit-rag/ambit/proto/ambit/store/v1"
)

func TestASectionIsNotServedAsMainTextInAHugeDocument(t *testing.T) {
	const internal = "# Internal\nsecret\n# Open\nx\n"
	page := &storev1.Page{Markdown: internal + strings.Repeat("# a\nb\n", 100_000) + internal}
	version := &storev1.Version{Sections: []*storev1.Section{{Heading: "Internal"}}}
	// An earlier release may have stored it.
	for _, c := range (&state.Part{Version: version}).Chunks(&storev1.Content{Pages: []*storev1.Page{page}}) {
		require.NotContains(t, c.Text, "secret")
	}
	require.ErrorContains(t, state.CheckSections(version.Sections, page), "100000 chunks")
}

func TestABatchThatExpandsTooFarIsRefusedWhole(t *testing.T) {
	s := servertest.Start(t, server.Options{})
	acme := s.NewTenant("acme")
	var events []string
	for i := range 20 { // each gives 15 MiB
		events = append(events, fmt.Sprintf(`{"upsert": {"path": "/%d.yaml", "access": {"public": true}, "text": "[&a %s%s]"}}`,
			i, strings.Repeat("a", 1<<20), strings.Repeat(", *a", 14)))
	}
	code, answer := s.Call(servertest.AdminKey, "POST /v1/tenants/acme/events", `{"events": [`+strings.Join(events, ",")+`]}`)
	require.Equal(t, 400, code)
	require.Contains(t, answer.Raw, "256 MiB")
	require.Zero(t, acme.Status().Documents)
}
