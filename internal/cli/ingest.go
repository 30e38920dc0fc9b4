package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit-rag/ambit/acl"
	"github.com/ambit-rag/ambit/internal/terminal"
	ambitv1 "github.com/ambit-rag/ambit/proto/ambit/v1"
)

// maxListed bounds the problems that are printed for people. JSON has them all.
const maxListed = 20

func (a *app) ingestCommand() *cobra.Command {
	var to string
	var prune, approve bool
	cmd := &cobra.Command{
		Use: "ingest DIR", Short: "Push the files in a folder that are new or have changed", Args: cobra.ExactArgs(1),
		Long: "Push the files in a folder that are new or have changed.\n\n" +
			"The access flags give the whole folder its readers. An ambit-access.yaml in a folder, an ambit-metadata.csv or\n" +
			".xlsx, and a file's front matter can each say otherwise for what they cover.",
		Example: "  ambit ingest ./handbook --public\n  ambit ingest ./legal --to /contracts --access-groups legal --delete",
	}
	cmd.Flags().StringVar(&to, "to", "", "the `folder` in the tenant (default: / and the name of DIR)")
	cmd.Flags().BoolVar(&prune, "delete", false, "erase the documents in that folder that DIR does not have")
	cmd.Flags().BoolVar(&approve, "approve", false, "carry out the deletions that an earlier --delete held back")
	list := accessFlags(cmd)
	return a.inTenant(cmd, func(ctx context.Context, s *session, args []string) error {
		access, err := list()
		if err != nil {
			return err
		}
		u, err := newUpload(s, args[0], to, access)
		if err != nil {
			return err
		}
		if len(u.local.paths) == 0 && !prune && !approve {
			return fmt.Errorf("%s has no file in a format that Ambit reads, such as .md, .pdf or .docx", args[0])
		}
		if prune || approve {
			if err := u.prune(ctx, approve); err != nil {
				return err
			}
		}
		if err := u.push(ctx, a.log); err != nil {
			return err
		}
		if err := a.show(u, func() { a.reportUpload(u) }); err != nil || len(u.Failed)+len(u.Held) > 0 {
			return cmp.Or(err, errReported)
		}
		return nil
	})
}

func newUpload(s *session, dir, to string, access *ambitv1.Access) (*upload, error) {
	named, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(named); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, errors.Unwrap(err))
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file: name the folder that holds it", dir)
	}
	u := &upload{session: s, Deleted: []string{}, Held: []string{}}
	if u.Folder, err = acl.CleanPath("/" + strings.TrimPrefix(cmp.Or(to, filepath.Base(named)), "/")); err != nil {
		return nil, fmt.Errorf("--to: %w", err)
	}
	if named, err = filepath.EvalSymlinks(named); err != nil {
		return nil, err
	}
	if u.local, err = readFolder(named, u.Folder); err != nil {
		return nil, fmt.Errorf("%w\nNothing was pushed", err)
	}
	if access != nil && u.local.access[u.Folder] != nil {
		return nil, fmt.Errorf("%s has an access file: change that, and leave out the access flags", dir)
	} else if access != nil {
		u.local.access[u.Folder] = access
	}
	u.Skipped, u.Failed = append([]string{}, u.local.skipped...), append([]problem{}, u.local.problems...)
	return u, nil
}

func (a *app) reportUpload(u *upload) {
	unowned := 0
	failed := slices.DeleteFunc(slices.Clone(u.Failed), func(p problem) bool {
		lacks := strings.HasPrefix(p.Error, "say who may read it")
		if lacks {
			unowned++
		}
		return lacks
	})
	for _, p := range failed[:min(len(failed), maxListed)] {
		a.log.Printf("%s %s: %s\n", terminal.Red.Of("failed:"), terminal.Line(p.Path), p.Error)
	}
	if len(failed) > maxListed {
		a.log.Printf("… and %d more, which --json lists\n", len(failed)-maxListed)
	}
	if unowned > 0 {
		a.log.Printf("%s nothing says who may read %s: add --public, or --access-groups GROUP\n", terminal.Red.Of("failed:"), count(unowned, "file"))
	}
	a.out.Printf("%s: %d added, %d updated, %d unchanged", u.Folder, u.Added, u.Updated, u.Unchanged)
	a.out.Printf("%s%s.\n", when(len(u.Deleted) > 0, fmt.Sprintf(", %d deleted", len(u.Deleted))),
		when(len(u.Failed) > 0, fmt.Sprintf(", %d failed", len(u.Failed))))
	if len(u.Skipped) > 0 {
		a.out.Printf("Passed over as links, or in formats that are not read: %s.\n", some(u.Skipped))
	}
	if u.Extra > 0 {
		a.out.Printf("%s there with no file here can still be found: --delete erases them.\n", count(u.Extra, "document"))
	}
	if len(u.Held) > 0 {
		a.warn("so many files are gone that their documents were kept: %s. If that is right, run this again with --approve", some(u.Held))
	}
	if u.Degraded || u.Pending {
		a.warn("all is stored, but not yet fully searchable: see `ambit status`")
	}
}

// some names the first few of a list.
func some(list []string) string {
	const few = 3
	return terminal.Line(commas(list[:min(len(list), few)])) + when(len(list) > few, fmt.Sprintf(" and %d more", len(list)-few))
}
