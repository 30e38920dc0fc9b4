package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

func (a *app) statusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Count documents and pending work, and list what keeps failing", Args: cobra.NoArgs}
	return a.inTenant(cmd, func(ctx context.Context, s *session, _ []string) error {
		status, err := s.GetStatus(ctx, &ambitv1.GetStatusRequest{Tenant: s.tenant})
		if err != nil {
			return err
		}
		return a.show(status, func() {
			a.fields(
				"Tenant", s.tenant,
				"Documents", fmt.Sprintf("%d, in %s", status.Documents, count(status.Chunks, "chunk")),
				"Embedder", status.Embedder+when(status.EmbedderError != "", ", failing, so search is by keyword: "+status.EmbedderError),
				"Index", indexState(status),
				"Held", when(status.HeldDeletions > 0, count(status.HeldDeletions, "deletion")+" to approve"),
			)
			a.showFailures(status.Failures)
		})
	})
}

func indexState(status *ambitv1.Status) string {
	state := "up to date"
	if status.Pending+status.AwaitingVectors > 0 {
		state = fmt.Sprintf("%d waiting to be indexed, %d for vectors", status.Pending, status.AwaitingVectors)
	}
	return state + when(status.Rebuilding, " (rebuilding)")
}
