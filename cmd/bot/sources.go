package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"pinpoint/internal/app"
	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
)

func sourcesCommand(s *settings) *cobra.Command {
	var asJSON bool
	cmd := onApp(s, "sources", "List the sources, mark one public or internal, or remove one", cobra.NoArgs,
		func(ctx context.Context, a *app.App, _ []string) error { return listSources(ctx, a, asJSON) })
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	change := func(verb, short, done string, do func(context.Context, *app.App, string) error) {
		cmd.AddCommand(onApp(s, verb+" NAME", short, cobra.ExactArgs(1), func(ctx context.Context, a *app.App, args []string) error {
			err := do(ctx, a, args[0])
			if err == nil {
				fmt.Println(args[0], done)
			}
			return err
		}))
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
	return printTable(table + failures)
}
