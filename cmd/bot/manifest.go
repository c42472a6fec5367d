package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"pinpoint/bot"
)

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
