package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pinpoint/internal/app"
	"pinpoint/internal/corpus"
	"pinpoint/internal/eval"
	"pinpoint/retrieval"
)

// asking is what ask and search share.
type asking struct {
	docs, file string
	json       bool
}

func (f *asking) flags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.docs, "docs", "", "use a cached index of this `source` alone, and log nothing")
	cmd.Flags().StringVar(&f.file, "questions", "", "ask each question in this `file` of JSON Lines, and print a JSON line for each")
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON")
	cmd.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`, or to ask about a flag put -- first, as in `%[2]s -- --max-retries`", err, c.CommandPath())
	})
}

// A reply is a result with its trace, and how to show it to a person.
type reply struct {
	value any
	trace corpus.Trace
	show  func(io.Writer)
}

func (f *asking) run(cmd *cobra.Command, s *settings, args []string, ask func(context.Context, *app.App, corpus.Question) (reply, error)) error {
	ctx, cases := cmd.Context(), []eval.Case{{Asked: corpus.Asked{Question: strings.Join(args, " ")}}}
	if (f.file == "") == (len(args) == 0) {
		return fmt.Errorf(`give either a question or --questions, as in: bot %s "what does PGX-4012 mean?"`, cmd.Name())
	}
	if f.file != "" {
		var err error
		if cases, err = eval.Read(f.file); err != nil {
			return err
		}
	}
	return s.withIndex(ctx, f.docs, func(a *app.App) error {
		var told []corpus.Fault
		for _, c := range cases {
			r, err := ask(ctx, a, c.Via("cli"))
			if err != nil && f.file != "" {
				return fmt.Errorf("question %s: %w", c.ID, err)
			} else if err != nil {
				return err
			}
			for _, fault := range r.trace.Faults {
				if !slices.Contains(told, fault) {
					told = append(told, fault)
					fmt.Fprintln(os.Stderr, "warning:", printable(fault.Detail))
				}
			}
			if !f.json && f.file == "" {
				r.show(os.Stdout)
			} else if err := printJSON(r.value); err != nil {
				return err
			}
		}
		return nil
	})
}

func askCommand(s *settings) *cobra.Command {
	var f asking
	cmd := &cobra.Command{
		Use:   "ask QUESTION",
		Short: "Answer a question, with citations",
		RunE: func(cmd *cobra.Command, args []string) error {
			return f.run(cmd, s, args, func(ctx context.Context, a *app.App, q corpus.Question) (reply, error) {
				ask := a.Ask
				if f.docs != "" {
					ask = a.Answer
				}
				answer, err := ask(ctx, q)
				return reply{answer, answer.Trace, func(w io.Writer) { showAnswer(w, answer) }}, err
			})
		},
	}
	f.flags(cmd)
	return cmd
}

func searchCommand(s *settings) *cobra.Command {
	var f asking
	var o retrieval.Options
	var rerank bool
	cmd := &cobra.Command{
		Use:   "search QUESTION",
		Short: "Show the ranked passages for a question, and why",
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.NoRerank = !rerank; o.Top < 1 {
				return errors.New("--top is below 1; give the number of passages to show")
			}
			if !slices.Contains([]retrieval.Mode{retrieval.Hybrid, retrieval.BM25, retrieval.Vector}, o.Mode) {
				return fmt.Errorf("there is no --mode %q; choose hybrid, bm25 or vector", o.Mode)
			}
			return f.run(cmd, s, args, func(ctx context.Context, a *app.App, q corpus.Question) (reply, error) {
				result, err := a.Search(ctx, q, o)
				return reply{result, result.Trace, func(w io.Writer) { showResult(w, result) }}, err
			})
		},
	}
	f.flags(cmd)
	cmd.Flags().IntVar(&o.Top, "top", retrieval.Best, "how many passages to show")
	cmd.Flags().StringVar((*string)(&o.Mode), "mode", string(retrieval.Hybrid), "hybrid, bm25 or vector")
	cmd.Flags().BoolVar(&rerank, "rerank", true, "let the cross-encoder vote")
	return cmd
}
