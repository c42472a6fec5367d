package main

import (
	"os"

	"github.com/spf13/cobra"

	"pinpoint/internal/app"
	"pinpoint/internal/corpus"
	"pinpoint/logs/audit"
)

func auditCommand(s *settings) *cobra.Command {
	var docs, column string
	var asJSON bool
	var top int
	cmd := &cobra.Command{
		Use:   "audit FILE",
		Short: "Tell how many old questions bear identifiers, and which of them the docs lack",
		Long:  "Tell how many old questions bear identifiers, and which of them the docs lack.\nFILE holds text lines, JSON Lines or CSV, or is a Slack export, zipped or not.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			questions, err := audit.Read(args[0], column)
			if err != nil {
				return err
			}
			run := func(a *app.App) error {
				head, err := a.Store.Head(ctx)
				if err != nil {
					return err
				}
				resolve := func(q string) ([]corpus.Identifier, error) { return a.Index.Resolve(ctx, q, corpus.Everything) }
				if head.Revision == 0 {
					resolve = nil
				}
				report, err := audit.Run(questions, resolve)
				switch {
				case err != nil:
					return err
				case asJSON:
					return printJSON(report)
				}
				return report.Write(os.Stdout, top)
			}
			if docs != "" {
				return s.withIndex(ctx, docs, run)
			}
			return s.with(ctx, run)
		},
	}
	cmd.Flags().StringVar(&docs, "docs", "", "compare with a cached index of this `source` alone")
	cmd.Flags().StringVar(&column, "column", "", "the `name` of the column or field that holds the questions")
	cmd.Flags().IntVar(&top, "top", 20, "list this `many` identifiers")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
