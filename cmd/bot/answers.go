package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pinpoint/internal/app"
	"pinpoint/internal/corpus"
	"pinpoint/internal/text"
)

func answersCommand(s *settings) *cobra.Command {
	var asJSON bool
	cmd := onApp(s, "answers", "List the curated answers, or add, edit, approve or remove one", cobra.NoArgs, func(ctx context.Context, a *app.App, _ []string) error {
		all, err := a.Log.Curations(ctx)
		if err == nil && asJSON {
			return printJSON(append([]corpus.Curation{}, all...))
		}
		if err == nil && len(all) == 0 {
			fmt.Println("No curated answers. Write one with `bot answers add SUBJECT TEXT`.")
		}
		for _, c := range all {
			showCuration(c)
		}
		return err
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	add := saveCommand(s, "add SUBJECT TEXT", `Answer an identifier or a question; a TEXT of "-" is read from standard input`, cobra.ExactArgs(2),
		func(_ context.Context, _ *app.App, subject string) (corpus.Curation, error) {
			c := corpus.Curation{Subject: subject}
			if me, err := user.Current(); err == nil {
				c.Author = me.Username
			}
			return c, nil
		})
	add.Example = "  bot answers add PGX-4013 \"The standby fell behind. Restart it.\"\n  bot answers add --public -- --max-retries - < answer.md"
	var subject string
	edit := saveCommand(s, "edit NUMBER [TEXT]", "Change an answer; this also approves an offer, and renews a stale answer", cobra.RangeArgs(1, 2),
		func(ctx context.Context, a *app.App, number string) (corpus.Curation, error) {
			c, err := findCuration(ctx, a, number)
			c.Subject = cmp.Or(subject, c.Subject)
			return c, err
		})
	edit.Flags().StringVar(&subject, "subject", "", "the identifier or question that it answers")
	edit.Aliases = []string{"approve"}
	cmd.AddCommand(add, edit, onApp(s, "remove NUMBER", "Delete an answer, or reject an offer", cobra.ExactArgs(1), func(ctx context.Context, a *app.App, args []string) error {
		c, err := findCuration(ctx, a, args[0])
		if err != nil {
			return err
		}
		return a.Uncurate(ctx, c.ID)
	}))
	return cmd
}

// saveCommand saves the answer that start returns for the first argument, with what the others and the flags change.
func saveCommand(s *settings, use, short string, args cobra.PositionalArgs, start func(context.Context, *app.App, string) (corpus.Curation, error)) (cmd *cobra.Command) {
	var given corpus.Curation
	cmd = onApp(s, use, short, args, func(ctx context.Context, a *app.App, args []string) error {
		c, err := start(ctx, a, args[0])
		if err != nil {
			return err
		}
		c.Author = cmp.Or(given.Author, c.Author)
		if cmd.Flags().Changed("public") {
			c.Public = given.Public
		}
		if len(args) > 1 {
			if c.Text = args[1]; c.Text == "-" {
				data, err := io.ReadAll(io.LimitReader(os.Stdin, 1<<20))
				if err != nil {
					return err
				}
				c.Text = text.Decode(data)
			}
		}
		if c, err = a.Curate(ctx, c); err == nil {
			showCuration(c)
		}
		return err
	})
	cmd.Flags().StringVar(&given.Author, "author", "", "the `name` that it is cited with (a new answer's default: your login)")
	cmd.Flags().BoolVar(&given.Public, "public", false, "let guests see it")
	return cmd
}

func findCuration(ctx context.Context, a *app.App, number string) (corpus.Curation, error) {
	id, _ := strconv.ParseInt(strings.TrimPrefix(number, "#"), 10, 64)
	all, err := a.Log.Curations(ctx)
	i := slices.IndexFunc(all, func(c corpus.Curation) bool { return c.ID == id })
	if i < 0 {
		return corpus.Curation{}, cmp.Or(err, fmt.Errorf("there is no answer %q; `bot answers` lists their numbers", number))
	}
	return all[i], nil
}

func showCuration(c corpus.Curation) {
	state := map[bool]string{true: "public", false: "internal"}[c.Public]
	if c.Pending {
		state = "waits for approval"
	} else if c.Stale {
		state += ", stale"
	}
	fmt.Printf("%s  %s\n  %s\n", bold(fmt.Sprintf("#%d %s", c.ID, printable(c.Subject))),
		dim(fmt.Sprintf("%s, %s, %s", printable(c.Author), c.Updated.Format(time.DateOnly), state)), strings.ReplaceAll(printable(c.Text), "\n", "\n  "))
}
