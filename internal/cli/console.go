package cli

import (
	"context"

	"github.com/spf13/cobra"

	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

func (a *app) consoleCommand() *cobra.Command {
	var user string
	cmd := &cobra.Command{Use: "console", Short: "Print a link that signs in to the web console, once", Args: cobra.NoArgs}
	cmd.Flags().StringVar(&user, "user", "", "who signs in, with their roles (default: an administrator who is shown no passage)")
	return a.inTenant(cmd, func(ctx context.Context, s *session, _ []string) error {
		link, err := s.CreateConsoleLink(ctx, &ambitv1.CreateConsoleLinkRequest{Tenant: s.tenant, User: user})
		if err != nil {
			return err
		}
		return a.show(link, func() {
			a.out.Printf("%s%s\n", s.url, link.Path)
			a.log.Printf("It works once, until %s.\n", link.ExpiresAt)
		})
	})
}
