package model

import (
	"context"
	"errors"
)

var errUnbuilt = errors.New("local models are not built yet")

func openLocalEmbedder(context.Context, Spec) (Embedder, error) { return nil, errUnbuilt }
func openLocalReranker(context.Context, Spec) (Reranker, error) { return nil, errUnbuilt }

// Fetch copies a model's files into dir, which can then be given as a Spec's Name.
func Fetch(ctx context.Context, spec Spec, dir string) error { return errUnbuilt }
