package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"pinpoint/internal/app"
	"pinpoint/internal/store"
)

func backupCommand(s *settings) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write everything to one file, or to - for standard output, also while serving",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.with(cmd.Context(), func(a *app.App) error {
				if args[0] != "-" {
					return tell("Backed up")(a.BackupFile(cmd.Context(), args[0], force))
				}
				if term.IsTerminal(int(os.Stdout.Fd())) {
					return errors.New("a backup is not text; send standard output to a file or a pipe")
				}
				return tell("Backed up")(a.Backup(cmd.Context(), os.Stdout))
			})
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace the file if it exists")
	return cmd
}

func restoreCommand(s *settings) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill the store from a backup of either store, or from - for standard input",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			f := os.Stdin
			if args[0] != "-" {
				if f, err = os.Open(args[0]); err != nil {
					return fmt.Errorf("cannot read the backup (%w); check its name", err)
				}
				defer func() { _ = f.Close() }()
			}
			return s.with(cmd.Context(), func(a *app.App) error { return tell("Restored")(a.Restore(cmd.Context(), f, force)) })
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace all that the store holds")
	return cmd
}

func tell(done string) func(store.RowCounts, error) error {
	return func(t store.RowCounts, err error) error {
		if err == nil {
			fmt.Fprintf(os.Stderr, "%s: sources %d, documents %d, passages %d, logged questions %d.\n", done, t["sources"], t["documents"], t["chunks"], t["questions"])
		}
		return err
	}
}
