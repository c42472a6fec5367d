package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"pinpoint/bot"
	"pinpoint/internal/app"
	"pinpoint/internal/store"
)

func (e *env) slack() bot.Config {
	return bot.Config{
		BotToken: e.text("SLACK_BOT_TOKEN"), AppToken: e.text("SLACK_APP_TOKEN"), SigningSecret: e.text("SLACK_SIGNING_SECRET"),
		APIURL: e.url("SLACK_API_URL"), AdminChannel: e.text("BOT_SLACK_ADMIN_CHANNEL"), Humans: e.text("BOT_SLACK_HUMANS"),
		Workers: int(e.number("BOT_SLACK_WORKERS", 0)),
	}
}

// startSlack runs the Slack bot as a part of serve. It returns nil if Slack is not set up.
func startSlack(ctx context.Context, parts *errgroup.Group, mux *http.ServeMux, a *app.App, c bot.Config) (*bot.Bot, error) {
	if !c.Enabled() {
		a.Logger.Info("SLACK_BOT_TOKEN is not set, so serving HTTP alone; `bot manifest` starts the Slack set-up")
		return nil, nil
	}
	b, err := bot.New(a, c)
	if err != nil {
		return nil, err
	}
	mux.Handle("POST "+bot.EventsPath, b.Handler())
	parts.Go(func() error { return b.Run(ctx) })
	return b, nil
}

func manifestCommand() *cobra.Command {
	var name, url string
	cmd := &cobra.Command{
		Use:   "manifest",
		Short: "Print the manifest that creates the Slack app",
		Long:  "Print the manifest to paste at https://api.slack.com/apps, under Create New App, From a manifest.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			manifest, err := bot.Manifest(name, url)
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", manifest)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&name, "name", "Pinpoint", "the bot's `name` in Slack")
	cmd.Flags().StringVar(&url, "url", "", "this server's public `address`, to get events by HTTP and not by Socket Mode")
	return cmd
}

func channelsCommand(s *settings) *cobra.Command {
	var set store.Channel
	cmd := &cobra.Command{
		Use:   "channels [ID]",
		Short: "Open a Slack channel to guests, or limit it to some sources",
		Example: `  bot channels                                  list the channels that have rules
  bot channels C0123ABCD --guests               answer everyone there, from public sources
  bot channels C0123ABCD --sources manual,faq   answer there from these alone
  bot channels C0123ABCD --guests=false --sources ""`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, given := cmd.Context(), cmd.Flags().Changed
			edits := given("guests") || given("sources") || given("humans")
			if edits && len(args) == 0 {
				return errors.New("name the channel to change, as in `bot channels C0123ABCD --guests`")
			}
			return s.with(ctx, func(a *app.App) error {
				if len(args) == 0 {
					channels, err := a.Store.Channels(ctx)
					return cmp.Or(err, printChannels(cmd, append(channels, store.Channel{ID: "any other"})))
				}
				c, err := a.Store.Channel(ctx, args[0])
				if err != nil {
					return err
				}
				if given("guests") {
					c.Guests = set.Guests
				}
				if given("sources") {
					c.Sources = set.Sources
				}
				if given("humans") {
					c.Humans = set.Humans
				}
				if err := bot.SetChannel(ctx, a.Store, c, set.Sources); err != nil {
					return err
				}
				return printChannels(cmd, []store.Channel{c})
			})
		},
	}
	cmd.Flags().BoolVar(&set.Guests, "guests", false, "answer guests and outsiders too, from the sources marked public")
	cmd.Flags().StringSliceVar(&set.Sources, "sources", nil, "answer from these `names` alone; \"\" for all")
	cmd.Flags().StringVar(&set.Humans, "humans", "", "the `ID` of the user group that \"Ask a human\" calls")
	return cmd
}

func printChannels(cmd *cobra.Command, channels []store.Channel) error {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "CHANNEL\tGUESTS GET\tSOURCES\tHUMANS")
	for _, c := range channels {
		guests := "nothing"
		if c.Guests {
			guests = "public sources"
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", c.ID, guests, cmp.Or(strings.Join(c.Sources, ","), "all"), cmp.Or(c.Humans, "default"))
	}
	return table.Flush()
}
