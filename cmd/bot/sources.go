package main

import (
	"context"
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"pinpoint/internal/app"
	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
)

func sourcesCommand(s *settings) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "sources",
		Short: "List the sources, mark one public or internal, or remove one",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return s.with(cmd.Context(), func(a *app.App) error { return listSources(cmd.Context(), a, asJSON) })
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	change := func(verb, short, done string, do func(context.Context, *app.App, string) error) {
		cmd.AddCommand(&cobra.Command{
			Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				return s.with(cmd.Context(), func(a *app.App) error {
					err := do(cmd.Context(), a, args[0])
					if err == nil {
						fmt.Println(args[0], done)
					}
					return err
				})
			},
		})
	}
	change("public", "Let guests see a source, in channels opened to them", "is public.",
		func(ctx context.Context, a *app.App, name string) error { return a.Syncer.SetPublic(ctx, name, true) })
	change("internal", "Keep a source from guests", "is internal.",
		func(ctx context.Context, a *app.App, name string) error { return a.Syncer.SetPublic(ctx, name, false) })
	change("remove", "Forget a source and its documents", "is removed.",
		func(ctx context.Context, a *app.App, name string) error { return a.RemoveSource(ctx, name) })
	return cmd
}

func listSources(ctx context.Context, a *app.App, asJSON bool) error {
	sources, err := a.Store.Sources(ctx)
	rows := make([]struct {
		corpus.Source
		store.Size
	}, len(sources))
	for i := 0; i < len(sources) && err == nil; i++ {
		rows[i].Source = sources[i]
		rows[i].Size, err = a.Store.SourceSize(ctx, sources[i].Name)
	}
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(rows)
	case len(rows) == 0:
		fmt.Println("There are no sources yet; add one with `bot ingest`.")
		return nil
	}
	table, failures := "NAME\tACCESS\tDOCUMENTS\tPASSAGES\tSYNCED\tLOCATION\n", ""
	for _, r := range rows {
		access, synced := "internal", "never"
		if r.Public {
			access = "public"
		}
		if !r.Synced.IsZero() {
			synced = r.Synced.Local().Format("2006-01-02 15:04")
		}
		if r.Error != "" {
			failures += fmt.Sprintf("\nThe last sync of %s failed: %s\n", r.Name, r.Error)
		}
		table += fmt.Sprintf("%s\t%s\t%d\t%d\t%s\t%s\n", r.Name, access, r.Documents, r.Passages, synced, r.Location)
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = w.Write([]byte(printable(table + failures))) // Flush has the error
	return w.Flush()
}
