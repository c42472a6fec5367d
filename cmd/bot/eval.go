package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"pinpoint/internal/app"
	"pinpoint/internal/eval"
)

func evalCommand(s *settings) *cobra.Command {
	var docs string
	var asJSON, tune bool
	var floor float64
	cmd := &cobra.Command{
		Use:   "eval FILE",
		Short: "Score a set of labelled questions, by type and by retriever",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !(floor >= 0 && floor <= 1) {
				return errors.New("--fail-under is a share; give a number from 0 to 1, such as 0.9")
			}
			cases, err := eval.Read(args[0])
			if err != nil {
				return err
			}
			return s.withIndex(cmd.Context(), docs, func(a *app.App) error {
				report, err := eval.Run(cmd.Context(), a, cases)
				if err == nil && tune {
					report.Proposal, err = eval.Tune(cmd.Context(), a, cases)
				}
				switch {
				case err != nil:
				case asJSON:
					err = printJSON(report)
				default:
					showReport(report)
				}
				if err == nil && report.Right < floor {
					return fmt.Errorf("%.3f of the questions are right, which is under %g", report.Right, floor)
				}
				return err
			})
		},
	}
	cmd.Flags().StringVar(&docs, "docs", "", "use a cached index of this `source` alone")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&tune, "tune", false, "propose fusion weights, judged on a held-out third")
	cmd.Flags().Float64Var(&floor, "fail-under", 0, "fail if a smaller `share` has the right passage first or is rightly refused")
	return cmd
}

func showReport(r eval.Report) {
	fmt.Println(bold(fmt.Sprintf("%-14s%-10s%5s%8s%8s%8s%9s", "type", "retriever", "n", "first", "top 5", "MRR", "refused")))
	for _, row := range r.Rows {
		ranks, refused := fmt.Sprintf("%8.3f%8.3f%8.3f", row.First, row.Top5, row.MRR), "-"
		if row.Type == "unanswerable" {
			ranks = fmt.Sprintf("%8s%8s%8s", "-", "-", "-")
		}
		if row.Retriever == "whole" {
			refused = fmt.Sprintf("%.3f", row.Refused)
		}
		fmt.Printf("%-14s%-10s%5d%s%9s\n", brief(row.Type, 13), row.Retriever, row.N, ranks, refused)
	}
	fmt.Printf("\nRight: %.3f. Misses: %d.\n", r.Right, len(r.Misses))
	for _, m := range r.Misses {
		why := "got " + printable(m.Got)
		if m.Rank > 0 {
			why += fmt.Sprintf("; the right passage is at %d", m.Rank)
		}
		fmt.Printf("  %s  %s  %s\n", m.ID, brief(m.Question, 70), dim(why))
	}
	if p := r.Proposal; p != nil && p.After > p.Before {
		fmt.Printf("\nThese raise MRR from %.3f to %.3f on %d held-out questions:\n  BOT_WEIGHT_IDENTIFIER=%g\n  BOT_WEIGHT_NATURAL=%g\n",
			p.Before, p.After, p.HeldOut, p.Weights.Identifier, p.Weights.Natural)
	} else if p != nil {
		fmt.Printf("\nKeep the present weights: the best others give MRR %.3f against %.3f on %d held-out questions.\n", p.After, p.Before, p.HeldOut)
	}
}
