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
	cmd.AddCommand(
		ingestCommand(s),
		sourcesCommand(s),
		askCommand(s),
		searchCommand(s),
		serveCommand(s),
		manifestCommand(),
		channelsCommand(s),
		evalCommand(s),
		missesCommand(s),
		answersCommand(s),
		auditCommand(s),
		forgetCommand(s),
		mcpCommand(s),
		doctorCommand(s),
		backupCommand(s),
		restoreCommand(s),
		modelsCommand(s),
		versionCommand(),
	)
	return cmd
}
