package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pinpoint/internal/app"
	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
	"pinpoint/logs"
)

func missesCommand(s *settings) *cobra.Command {
	var query logs.Query
	var all, asJSON, asCSV bool
	var top uint16
	cmd := onApp(s, "misses", "List the questions that failed, grouped, each with its cause", cobra.NoArgs, func(ctx context.Context, a *app.App, _ []string) error {
		filter, err := a.Log.Filter(query)
		if err != nil {
			return err
		}
		if filter.Limit = int(top); top == 0 && !asCSV {
			filter.Limit = 50
		}
		if err := a.Log.Group(ctx, a.Embedder, 256); err != nil {
			fmt.Fprintln(os.Stderr, "Questions in words are not grouped by meaning:", err)
		}
		queue, err := a.Log.Queue(ctx, filter, all)
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(queue)
		case asCSV:
			return queue.WriteCSV(os.Stdout)
		}
		return showQueue(queue)
	})
	flags := cmd.Flags()
	flags.StringVar(&query.Cause, "cause", "", "only groups with a miss of this `cause`, such as not_in_docs")
	flags.StringVar(&query.Channel, "channel", "", "only what was asked in the channel with this `ID`")
	flags.StringVar(&query.Since, "since", "", "only what was asked from this `day` on: 2027-01-31, or 7d")
	flags.StringVar(&query.Until, "until", "", "only what was asked up to this `day`")
	flags.StringVar(&query.State, "state", "", "only groups in this `state`: open, probably_fixed, fixed or dismissed")
	flags.Uint16Var(&top, "top", 0, "list this `many` (default: 50, and all in CSV)")
	flags.BoolVar(&all, "all", false, "add answered identifier questions, those with an assumed spelling first")
	flags.BoolVar(&asCSV, "csv", false, "print CSV for a spreadsheet")
	cmd.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("json", "csv")
	cmd.AddCommand(append(reviewCommands(s, &asJSON), exportCommand(s))...)
	return cmd
}

// reviewCommands act on one group, named by its number or its identifier.
func reviewCommands(s *settings, asJSON *bool) []*cobra.Command {
	var page, note string
	var top uint16
	onGap := func(name, short string, act func(context.Context, *logs.Log, int64) error) *cobra.Command {
		return onApp(s, name+" NUMBER|IDENTIFIER", short, cobra.ExactArgs(1), func(ctx context.Context, a *app.App, args []string) error {
			g, err := a.Log.Lookup(ctx, args[0])
			if err == nil && act != nil {
				if err = act(ctx, a.Log, g.ID); err == nil {
					g, err = a.Log.Lookup(ctx, fmt.Sprint("#", g.ID))
				}
			}
			var entries []corpus.Entry
			if err == nil && act == nil {
				entries, err = a.Log.Missed(ctx, g.ID, store.Filter{Limit: int(top)})
			}
			switch {
			case err != nil:
			case *asJSON:
				err = printJSON(struct {
					corpus.Gap
					Asked []corpus.Entry `json:"asked,omitempty"`
				}{g, entries})
			default:
				showGap(g, entries)
			}
			return err
		})
	}
	show := onGap("show", "Show a group with its questions, answers and ranked passages", nil)
	show.Flags().Uint16Var(&top, "top", 10, "show this `many` of the latest questions")
	resolve := onGap("resolve", "Close a group as fixed; if it was probably fixed, its askers are told",
		func(ctx context.Context, l *logs.Log, id int64) error { return l.Resolve(ctx, id, page, note) })
	resolve.Flags().StringVar(&page, "page", "", "the `path` of the page that answers it, for the export")
	dismiss := onGap("dismiss", "Close a group that needs no fix",
		func(ctx context.Context, l *logs.Log, id int64) error { return l.Dismiss(ctx, id, note) })
	for _, cmd := range []*cobra.Command{resolve, dismiss} {
		cmd.Flags().StringVar(&note, "note", "", "say why")
	}
	return []*cobra.Command{show, resolve, dismiss, onGap("reopen", "Put a group back in the queue",
		func(ctx context.Context, l *logs.Log, id int64) error { return l.Reopen(ctx, id) })}
}

func exportCommand(s *settings) *cobra.Command {
	return onApp(s, "export", "Print fixed misses and upvoted answers as a question set for `bot eval`", cobra.NoArgs, func(ctx context.Context, a *app.App, _ []string) error {
		written, pageless, err := a.Log.Export(ctx, os.Stdout)
		if err == nil {
			fmt.Fprintln(os.Stderr, "Questions exported:", written)
		}
		if pageless > 0 {
			fmt.Fprintf(os.Stderr, "Fixed groups left out for naming no page: %d. Name one with `bot misses resolve NUMBER --page PATH`.\n", pageless)
		}
		return err
	})
}

func showQueue(q logs.Queue) error {
	text := "No misses.\n"
	if len(q.Groups) > 0 {
		text = "GROUP\tSUBJECT\tCAUSE\tPEOPLE\tASKED\tLAST\tLATEST QUESTION\n"
	}
	for _, g := range q.Groups {
		cause := logs.Explain(g.Cause).Name
		if g.State != corpus.Open {
			cause += " (" + strings.ReplaceAll(string(g.State), "_", " ") + ")"
		}
		text += fmt.Sprintf("#%d\t%s\t%s\t%d\t%d\t%s\t%s\n", g.ID, brief(g.Label, 40), cause, g.People, g.Questions, g.Last.Format(time.DateOnly), brief(g.Latest, 60))
	}
	if len(q.Answered) > 0 {
		text += "\nANSWERED\tQUESTION\tCITED\tSPELLING\n"
	}
	for _, e := range q.Answered {
		text += fmt.Sprintf("%s\t%s\t%s\t%s\n", e.Asked.Format(time.DateOnly), brief(e.Text, 60), brief(logs.Cited(e).Path, 50), brief(logs.Assumed(e), 80))
	}
	if q.More {
		text += "\nThere are more; raise --top to see them.\n"
	}
	return printTable(text)
}

func showGap(g corpus.Gap, entries []corpus.Entry) {
	why := logs.Explain(g.Cause)
	fmt.Printf("%s  %s; %s; people %d, questions %d\n", bold(fmt.Sprintf("#%d %s", g.ID, printable(g.Label))),
		why.Name, strings.ReplaceAll(string(g.State), "_", " "), g.People, g.Questions)
	if g.State == corpus.Open {
		fmt.Println(why.Remedy)
	} else if g.Fix+g.Note != "" {
		fmt.Println(printable(strings.TrimSpace(g.Note + " " + g.Fix)))
	}
	for _, e := range entries {
		fmt.Printf("\n%s\n%s\n", dim(brief(strings.Join([]string{e.Asked.Format(time.DateTime), e.Via, e.User, e.Channel, string(e.Cause)}, " "), 200)), bold(printable(e.Text)))
		fmt.Println("> " + strings.ReplaceAll(printable(e.Answer), "\n", "\n> "))
		for _, f := range e.Faults {
			fmt.Printf("Fault (%s): %s\n", f.Kind, brief(f.Detail, 300))
		}
		for _, v := range e.Votes {
			fmt.Printf("%s voted %s. %s\n", printable(v.User), map[bool]string{true: "up", false: "down"}[v.Helpful], brief(v.Comment, 1000))
		}
		r := corpus.Result{Trace: e.Trace}
		for _, h := range e.Hits {
			r.Hits = append(r.Hits, h.Hit)
		}
		showResult(os.Stdout, r)
	}
}
