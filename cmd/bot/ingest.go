package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"pinpoint/ingest/source"
	"pinpoint/internal/app"
	"pinpoint/internal/corpus"
)

func ingestCommand(s *settings) *cobra.Command {
	var given corpus.Source
	var branch, subfolder string
	var verbose, asJSON bool
	cmd := &cobra.Command{
		Use:   "ingest [SOURCE...]",
		Short: "Index or re-sync folders, files, zip archives, sites and git repositories",
		Long: "Index or re-sync folders, files, zip archives, sites and git repositories.\n" +
			"A SOURCE is a path, a URL or the name of a known source; with none, all are re-synced.\n" +
			"A source keeps its flags until they are given again.",
		Example: `  bot ingest ./docs --base-url https://docs.example.com
  bot ingest https://docs.example.com/manual/
  bot ingest https://github.com/acme/pool --subfolder docs --token-env GITHUB_TOKEN`,
	}
	flags := cmd.Flags()
	flags.StringVar(&given.Name, "name", "", "call the source by this `name` (default: its folder's or host's)")
	flags.StringVar(&given.BaseURL, "base-url", "", "cite the docs as published at this `URL`, which may hold {path} or {page}")
	flags.StringVar(&given.Language, "language", "", "the `code` of the docs' language, for stemming and stop words (default en)")
	flags.BoolVar(&given.Public, "public", false, "guests may see it, in channels opened to them")
	flags.StringArrayVar(&given.Include, "include", nil, "read only the paths that match this `pattern`; may be repeated")
	flags.StringArrayVar(&given.Exclude, "exclude", nil, "leave out the paths that match this `pattern`; may be repeated")
	flags.BoolVar(&given.Hidden, "hidden", false, "also read hidden and git-ignored files")
	flags.StringVar(&given.TokenEnv, "token-env", "", "the `name` of the variable that holds the repository's or site's token")
	flags.StringVar(&branch, "branch", "", "the repository's `branch` or tag (default: its own default)")
	flags.StringVar(&subfolder, "subfolder", "", "read only this `folder` of the repository")
	flags.BoolVarP(&verbose, "verbose", "v", false, "list what became of every file and URL")
	flags.BoolVar(&asJSON, "json", false, "print the report as JSON")

	patterns := func(p []string) []string {
		return slices.DeleteFunc(slices.Clone(p), func(s string) bool { return s == "" })
	}
	edits := map[string]func(*corpus.Source){
		"name":      func(s *corpus.Source) { s.Name = given.Name },
		"base-url":  func(s *corpus.Source) { s.BaseURL = given.BaseURL },
		"language":  func(s *corpus.Source) { s.Language = strings.ToLower(given.Language) },
		"public":    func(s *corpus.Source) { s.Public = given.Public },
		"include":   func(s *corpus.Source) { s.Include = patterns(given.Include) },
		"exclude":   func(s *corpus.Source) { s.Exclude = patterns(given.Exclude) },
		"hidden":    func(s *corpus.Source) { s.Hidden = given.Hidden },
		"token-env": func(s *corpus.Source) { s.TokenEnv = given.TokenEnv },
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		for name := range edits {
			if !flags.Changed(name) {
				delete(edits, name)
			}
		}
		if len(args) == 0 && (len(edits) > 0 || branch+subfolder != "") {
			return errors.New("these flags belong to one source; give its path, URL or name too")
		}
		for i := 0; i < len(args) && branch+subfolder != ""; i++ {
			if args[i], err = source.Pin(args[i], branch, subfolder); err != nil {
				return err
			}
		}
		return s.with(cmd.Context(), func(a *app.App) error {
			bar := newBar()
			report, err := a.Ingest(cmd.Context(), args, func(s *corpus.Source) {
				for _, edit := range edits {
					edit(s)
				}
			}, bar.show)
			if bar.clear(); err != nil {
				return interrupted(cmd.Context(), err)
			}
			if asJSON {
				err = printJSON(report)
			} else {
				fmt.Print(describeSync(report, verbose, time.Since(bar.start)))
			}
			if report.EmbedError != "" {
				fmt.Fprintf(os.Stderr, "warning: cannot embed, so keywords alone find %s until `bot ingest` succeeds: %s\n",
					english.Plural(report.Unembedded, "passage", ""), printable(report.EmbedError))
			}
			return errors.Join(report.Err(), err)
		})
	}
	return cmd
}

func interrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errors.New("interrupted; run it again to go on from here")
	}
	return err
}

// syncDocs readies the index of --docs, and is quiet unless something changed.
// A site or repository is not fetched anew for every question.
func syncDocs(ctx context.Context, a *app.App, docs string, every time.Duration) error {
	src, _, err := a.Syncer.Add(ctx, docs, nil)
	if err != nil {
		return err
	}
	sources := []corpus.Source{src}
	if source.Remote(src.Location) && time.Since(src.Synced) < every {
		sources = nil
	}
	bar := newBar()
	report, err := a.Syncer.Sync(ctx, sources, bar.show)
	if bar.clear(); err != nil {
		return interrupted(ctx, err)
	}
	if report.Changed() || report.Err() != nil {
		fmt.Fprintln(os.Stderr, describeSync(report, false, time.Since(bar.start)))
	}
	return report.Err()
}

// watch starts the part of serve that keeps the sources fresh, after adding docs if given.
func watch(ctx context.Context, parts *errgroup.Group, a *app.App, docs string, every time.Duration) (err error) {
	var src corpus.Source
	if docs != "" {
		if src, _, err = a.Syncer.Add(ctx, docs, nil); err != nil {
			return err
		}
	}
	if parts.Go(func() error { a.Watch(ctx, every); return nil }); docs != "" {
		a.AwaitSource(ctx, src, 10*time.Second)
	}
	return nil
}
