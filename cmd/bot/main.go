// Bot is Pinpoint: a Slack support bot that answers from your docs, and never
// explains PGX-4021 when asked about PGX-4012.
//
// This package reads settings, picks the back ends (wire.go) and prints. The
// use cases are in internal/app; docs/architecture.md follows a question through.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"pinpoint/internal/app"
)

func main() {
	log.SetOutput(io.Discard) // libraries chatter there about what they also return as errors
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := root().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "bot:", err)
		os.Exit(1)
	}
}

func root() *cobra.Command {
	s := new(settings)
	cmd := &cobra.Command{
		Use:     "bot",
		Version: version(),
		Short:   "Pinpoint answers questions about error codes, config keys and flags from your docs",
		Example: `  bot ask --docs examples/docs "what does PGX-4012 mean?"
  bot ingest ./docs && bot serve`,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return s.load() },
	}
	cmd.PersistentFlags().StringVar(&s.data, "data", "", "the data `folder` (default: BOT_DATA, or "+defaultData+")")
	cmd.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, c.CommandPath())
	})
	cmd.SetVersionTemplate(versionLine())
	group := func(title string, commands ...*cobra.Command) {
		cmd.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, c := range commands {
			c.GroupID = title
			explainArgs(c)
			cmd.AddCommand(c)
		}
	}
	group("Docs and questions", ingestCommand(s), sourcesCommand(s), askCommand(s), searchCommand(s), evalCommand(s))
	group("Serving", serveCommand(s), manifestCommand(), channelsCommand(s), mcpCommand(s))
	group("Review", missesCommand(s), answersCommand(s), auditCommand(s), forgetCommand(s))
	group("Operations", doctorCommand(s), backupCommand(s), restoreCommand(s), modelsCommand(s))
	cmd.AddCommand(versionCommand())
	return cmd
}

// explainArgs has a command and those below it say which arguments they take, where cobra only counts them.
func explainArgs(cmd *cobra.Command) {
	if check := cmd.Args; check != nil {
		cmd.Args = func(c *cobra.Command, args []string) error {
			switch err := check(c, args); {
			case err == nil:
				return nil
			case c.Use == c.Name(): // it takes none
				return fmt.Errorf("%w; see `%s --help`", err, c.CommandPath())
			}
			return fmt.Errorf("wrong number of arguments; write `%s %s`, with quotes around any that has spaces", c.Parent().CommandPath(), c.Use)
		}
	}
	for _, c := range cmd.Commands() {
		explainArgs(c)
	}
}

// onApp returns a command that runs on the App.
func onApp(s *settings, use, short string, args cobra.PositionalArgs, run func(context.Context, *app.App, []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		return s.with(cmd.Context(), func(a *app.App) error { return run(cmd.Context(), a, args) })
	}}
}
