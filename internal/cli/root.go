// Package cli is the command line. It translates between people and the API, and holds no rules.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ambit-rag/ambit/internal/nearmiss"
	"github.com/ambit-rag/ambit/internal/terminal"
)

// app is what every command shares.
type app struct {
	// out takes results; log takes progress, hints and errors.
	out, log *terminal.Printer
	// These are the flags of a command that calls a server.
	server, key, tenant string
	json                bool
}

// Commands are listed in the order in which people need them. Cobra keeps this in a global.
func init() { cobra.EnableCommandSorting = false }

// errReported ends a command with a failure that it has already explained.
var errReported = errors.New("failed")

// Run carries out a command line, and returns the exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{out: terminal.New(stdout), log: terminal.New(stderr)}
	root := a.root()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		a.log.Printf("%s %s\n", terminal.Red.Of("ambit:"), err)
	}
	return 1
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "ambit",
		Short:         "Search for agents that returns only what this user may read and what is in force now",
		Version:       version(),
		SilenceErrors: true, SilenceUsage: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usage(cmd, err.Error()) })
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	section("Run",
		a.demoCommand(),
		a.serveCommand(),
		a.consoleCommand(),
		a.applyCommand(),
		a.evalCommand(),
		a.doctorCommand(),
		a.backupCommand(),
		a.restoreCommand(),
		a.mcpCommand(),
	)
	section("Documents",
		a.ingestCommand(),
		a.searchCommand(),
		a.statusCommand(),
		a.toolsCommand(),
		a.documentsCommand(),
		a.sourcesCommand(),
		a.freshnessCommand(),
	)
	section("People and agents",
		a.explainCommand(),
		a.auditCommand(),
		a.tenantsCommand(),
		a.usersCommand(),
		a.groupsCommand(),
		a.agentsCommand(),
		a.keysCommand(),
	)
	root.AddCommand(a.versionCommand())
	explainArguments(root)
	return root
}

func usage(cmd *cobra.Command, problem string) error {
	return errors.New(problem + "\nUsage: " + cmd.UseLine() + "\nSee `" + cmd.CommandPath() + " --help`.")
}

// explainArguments adds the usage line to errors in arguments, and makes a misspelt subcommand an error.
func explainArguments(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		explainArguments(cmd)
		if !cmd.Runnable() {
			cmd.Args, cmd.RunE = knownSubcommand, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
			cmd.FParseErrWhitelist.UnknownFlags = true
		}
		check := cmd.Args
		if check == nil {
			continue
		}
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return usage(cmd, err.Error())
			}
			return nil
		}
	}
}

func knownSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var known []string
	for _, sub := range cmd.Commands() {
		known = append(known, sub.Name())
	}
	return fmt.Errorf("unknown command %q: %s", args[0], nearmiss.Hint(args[0], known))
}

// fromEnvironment gives each named flag that the command line leaves out the value of AMBIT_<FLAG>. With no names, it
// does so for every flag.
func fromEnvironment(flags *pflag.FlagSet, names ...string) error {
	if len(names) == 0 {
		flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	}
	for _, name := range names {
		variable := "AMBIT_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !flags.Changed(name) && flags.Set(name, value) != nil {
			return errors.New(variable + " is not a valid " + flags.Lookup(name).Value.Type())
		}
	}
	return nil
}
