package main

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"pinpoint/internal/model"
)

func modelsCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "models FOLDER",
		Short: "Fetch the embedder and the reranker into a folder, for a machine without internet",
		Long:  "Fetch the embedder and the reranker into a folder, and print the settings that use them.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, m := range []struct {
				spec                  model.Spec
				name, folder, setting string
			}{
				{s.embedder, model.DefaultEmbedder, "embedder", "BOT_EMBED_MODEL"},
				{s.reranker, model.DefaultReranker, "reranker", "BOT_RERANK_MODEL"},
			} {
				if m.spec.URL != "" {
					fmt.Printf("# The %s is on a server.\n", m.folder)
					continue
				}
				m.spec.Name = cmp.Or(m.spec.Name, m.name)
				dir, err := filepath.Abs(filepath.Join(args[0], m.folder))
				if err == nil {
					err = model.Fetch(cmd.Context(), m.spec, dir)
				}
				if err != nil {
					return err
				}
				fmt.Printf("%s=%s\n", m.setting, dir)
			}
			return nil
		},
	}
}
