package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ambit-rag/ambit/ingest/source"
	"github.com/ambit-rag/ambit/internal/protoyaml"
	"github.com/ambit-rag/ambit/internal/terminal"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

func (a *app) sourcesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "sources", Aliases: []string{"source"}, Short: "Follow folders, buckets, repositories, sites and queries"}
	cmd.AddCommand(a.putSourceCommand(), a.approveCommand(),
		a.inTenant(&cobra.Command{Use: "list", Short: "List the sources", Args: cobra.NoArgs}, a.listSources),
		a.inTenant(&cobra.Command{Use: "sync ID", Short: "Scan a source now, and wait until it is searchable", Args: cobra.ExactArgs(1)}, a.syncSource),
		a.deleteSource())
	return cmd
}

func (a *app) deleteSource() *cobra.Command {
	cmd := &cobra.Command{Use: "delete ID", Short: "Erase a source with its documents", Args: cobra.ExactArgs(1)}
	confirm := a.confirmation(cmd)
	return a.inTenant(cmd, func(ctx context.Context, s *session, args []string) error {
		// A script needs no --yes, as the documents are still at their source.
		if atTerminal(cmd) {
			if err := confirm("source " + args[0] + " and its documents, with all history"); err != nil {
				return err
			}
		}
		answer, err := s.DeleteSource(ctx, &ambitv1.DeleteSourceRequest{Tenant: s.tenant, Id: args[0]})
		if err != nil {
			return err
		}
		return a.say(answer, "Deleted source %s and its documents.", args[0])
	})
}

func (a *app) listSources(ctx context.Context, s *session, _ []string) error {
	answer, err := s.ListSources(ctx, &ambitv1.ListSourcesRequest{Tenant: s.tenant})
	if err != nil {
		return err
	}
	return a.show(answer, func() {
		table(a, answer.Sources, "No sources. Add one with `ambit sources put ID FOLDER`.", "ID\tKIND\tMOUNT\tSCHEDULE\tFROM", func(s *ambitv1.Source) []string {
			from := cmp.Or(s.GetFolder().GetRoot(), s.GetS3().GetBucket(), s.GetGit().GetUrl(), s.GetWeb().GetSitemap(),
				commas(s.GetWeb().GetUrls()), s.GetSql().GetUrl())
			return []string{s.Id, source.Kind(s), s.Mount, cmp.Or(s.Schedule, "default"), from}
		})
	})
}

func (a *app) putSourceCommand() *cobra.Command {
	var file string
	config := &ambitv1.Source{}
	cmd := &cobra.Command{
		Use: "put ID [FOLDER]", Aliases: []string{"add"}, Short: "Make or replace a source, and scan it", Args: cobra.RangeArgs(1, 2),
		Example: "  ambit sources put wiki /srv/wiki --public\n  ambit sources put contracts --file bucket.yaml",
	}
	flags := cmd.Flags()
	flags.StringVar(&file, "file", "", "a YAML or JSON `file` with the whole record, for a source of any kind")
	flags.StringVar(&config.Mount, "mount", "", "the `folder` under which its documents appear (default /ID)")
	flags.StringVar(&config.Schedule, "schedule", "", `five cron fields, "@every 10m" or "manual"`)
	list := accessFlags(cmd)
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "file" {
			cmd.MarkFlagsMutuallyExclusive("file", flag.Name)
		}
	})
	// --groups is another name for --access-groups.
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(when(name == "groups", "access-groups"), name))
	})
	return a.inTenant(cmd, func(ctx context.Context, s *session, args []string) (err error) {
		switch {
		case (file == "") == (len(args) == 1):
			return usage(cmd, "give either a folder or --file")
		case file != "":
			err = readSource(file, config)
		default:
			folder := &ambitv1.FolderSource{}
			config.Kind = &ambitv1.Source_Folder{Folder: folder}
			if config.Access, err = list(); err == nil {
				folder.Root, err = filepath.Abs(args[1])
			}
		}
		if err == nil {
			_, err = s.PutSource(ctx, &ambitv1.PutSourceRequest{Tenant: s.tenant, Id: args[0], Source: config})
		}
		if err != nil {
			return err
		}
		return a.syncSource(ctx, s, args)
	})
}

func readSource(file string, config *ambitv1.Source) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	node, err := protoyaml.Parse(data)
	if err == nil {
		err = protoyaml.Decode(node, config, nil)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

func (a *app) syncSource(ctx context.Context, s *session, args []string) error {
	scan, err := s.SyncSource(ctx, &ambitv1.SyncSourceRequest{Tenant: s.tenant, Id: args[0], Wait: true})
	if err != nil {
		return err
	}
	return a.showScan(args[0], scan)
}

func (a *app) approveCommand() *cobra.Command {
	var held int32
	cmd := &cobra.Command{Use: "approve ID --held N", Short: "Carry out the deletions that a scan held", Args: cobra.ExactArgs(1)}
	cmd.Flags().Int32Var(&held, "held", 0, "the `number` of held deletions that you were shown; no more are deleted")
	return a.inTenant(cmd, func(ctx context.Context, s *session, args []string) error {
		if held == 0 {
			return errors.New("see what is held with `ambit sources sync " + args[0] + "`, then give its number as --held")
		}
		scan, err := s.ApproveDeletions(ctx, &ambitv1.ApproveDeletionsRequest{Tenant: s.tenant, Id: args[0], Held: &held})
		if err != nil {
			return err
		}
		return a.showScan(args[0], scan)
	})
}

// showScan fails unless all of the source is served as it should be.
func (a *app) showScan(id string, scan *ambitv1.Scan) error {
	err := a.show(scan, func() {
		if scan.Error != "" {
			a.out.Printf("%s %s\n", terminal.Red.Of("The scan failed:"), scan.Error)
			return
		}
		var parts []string
		for i, n := range []int32{scan.Added, scan.Updated, scan.Moved, scan.Deleted, scan.Unchanged, scan.Skipped} {
			if n > 0 {
				parts = append(parts, fmt.Sprint(n, " ", strings.Fields("added updated moved deleted unchanged skipped")[i]))
			}
		}
		a.out.Printf("%s: %s.%s%s\n", id, cmp.Or(commas(parts), "no files"),
			when(scan.Degraded, " Some are found by keyword only, as the embedder is failing."), when(scan.Pending, " Some are not searchable yet."))
		a.showFailures(scan.Failures)
		for _, path := range scan.HeldPaths {
			a.out.Printf("held %s\n", terminal.Line(path))
		}
		if scan.Held > 0 {
			a.out.Printf("The source no longer lists %s. If that is right: ambit sources approve %s --held %d\n", count(scan.Held, "document"), id, scan.Held)
		}
	})
	if err == nil && (scan.Outcome != "ok" || scan.Failed > 0) {
		return errReported
	}
	return err
}

func (a *app) showFailures(failures []*ambitv1.Failure) {
	for _, failure := range failures {
		a.out.Printf("%s %s: %s\n", terminal.Red.Of("failing"), terminal.Line(failure.Path), failure.Error)
	}
}
