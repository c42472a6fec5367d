package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pinpoint/bot"
	"pinpoint/internal/app"
	"pinpoint/internal/store"
)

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
					if err != nil {
						return err
					}
					return printChannels(append(channels, store.Channel{ID: "any other"}))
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
				return printChannels([]store.Channel{c})
			})
		},
	}
	cmd.Flags().BoolVar(&set.Guests, "guests", false, "answer guests and outsiders too, from the sources marked public")
	cmd.Flags().StringSliceVar(&set.Sources, "sources", nil, "answer from these `names` alone, where curated is the reviewers' answers; \"\" for all")
	cmd.Flags().StringVar(&set.Humans, "humans", "", "the `ID` of the user group that \"Ask a human\" calls")
	return cmd
}

func printChannels(channels []store.Channel) error {
	table := "CHANNEL\tGUESTS GET\tSOURCES\tHUMANS\n"
	for _, c := range channels {
		guests := "nothing"
		if c.Guests {
			guests = "public sources"
		}
		table += fmt.Sprintf("%s\t%s\t%s\t%s\n", c.ID, guests, cmp.Or(strings.Join(c.Sources, ","), "all"), cmp.Or(c.Humans, "default"))
	}
	return printTable(table)
}
