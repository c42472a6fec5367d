package main

import (
	"github.com/spf13/cobra"

	"pinpoint/internal/app"
	"pinpoint/internal/mcp"
)

func mcpCommand(s *settings) *cobra.Command {
	var docs string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer search, ask and identifier look-up to a coding assistant, over standard input and output",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return s.withIndex(cmd.Context(), docs, func(a *app.App) error { return mcp.Serve(cmd.Context(), a, version(), docs == "") })
		},
	}
	cmd.Flags().StringVar(&docs, "docs", "", "use a cached index of this `source` alone, and log nothing")
	return cmd
}
