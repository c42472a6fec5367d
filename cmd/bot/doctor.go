package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pinpoint/bot"
	"pinpoint/internal/doctor"
	"pinpoint/internal/model"
	"pinpoint/internal/store"
	"pinpoint/internal/web"
)

func doctorCommand(s *settings) *cobra.Command {
	var asJSON, repair bool
	cmd := &cobra.Command{
		Use:               "doctor",
		Short:             "Check every setting and connection, and say how to mend what fails",
		Args:              cobra.NoArgs,
		PersistentPreRunE: func(*cobra.Command, []string) error { return nil }, // a bad setting is a finding
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			d := &doctor.Doctor{Show: func(f doctor.Finding) {
				if !asJSON {
					fmt.Printf("%s %s %s\n", bold(fmt.Sprintf("%-6s", f.Status)), dim(fmt.Sprintf("%-8s", f.Check)), strings.ReplaceAll(printable(f.Detail), "\n", "\n"+strings.Repeat(" ", 16)))
				}
			}}
			err := s.load()
			if d.Report("settings", "all are valid", err); err == nil {
				d.Report("http", s.listen, web.CheckListen(s.listen, s.adminToken, s.slack.ByHTTP()))
				var head store.Head
				embedder := func() (model.Embedder, error) { return model.OpenEmbedder(ctx, s.embedder) }
				if a, err := s.open(ctx); err != nil {
					d.Report("store", "", err)
				} else {
					defer func() { _ = a.Close() }()
					d.Store(ctx, a, repair)
					head, _ = a.Store.Head(ctx)
					embedder = a.Embedder
				}
				d.Embedder(ctx, embedder, head.Embedder)
				d.Reranker(ctx, func() (model.Reranker, error) { return model.OpenReranker(ctx, s.reranker) })
				d.LLM(ctx, s.llm)
				d.Try(ctx, "slack", func(ctx context.Context) (string, error) {
					if !s.slack.Enabled() {
						return "", doctor.Notef("SLACK_BOT_TOKEN is not set; `bot manifest` starts the set-up")
					}
					workspace, err := bot.Check(ctx, s.slack)
					return "the tokens and scopes work in " + workspace, err
				})
			}
			if asJSON {
				return errors.Join(printJSON(d.Findings), d.Err())
			}
			return d.Err()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&repair, "repair", false, "drop what is damaged in the index, sync, and build both searches anew")
	return cmd
}
