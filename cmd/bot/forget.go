package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pinpoint/internal/app"
)

func forgetCommand(s *settings) *cobra.Command {
	return onApp(s, "forget USER", "Remove one person's questions, votes and offered replies, by Slack member ID", cobra.ExactArgs(1), func(ctx context.Context, a *app.App, args []string) error {
		user := strings.Trim(args[0], "<@> ")
		if user == "" {
			return errors.New("name the person by their Slack member ID, such as U024BE7LH")
		}
		n, err := a.Log.Forget(ctx, user)
		if err == nil && n == 0 {
			fmt.Printf("The log has no question of %s. It knows people by Slack member ID, such as U024BE7LH.\n", user)
		} else if err == nil {
			fmt.Printf("Questions of %s removed: %d\n", user, n)
		}
		return err
	})
}
