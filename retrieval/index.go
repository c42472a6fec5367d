// Package retrieval finds the passages that answer a question.
//
// A search resolves the question's identifiers in the catalogue (weight.go,
// match.go, resolve.go) and finds the neighbours of those it lacks (absent.go, suggest.go).
// It runs BM25 and the vector search side by side (wording.go, meaning.go), fuses them
// (fuse.go) and lets the cross-encoder vote (vote.go), then puts the definitions of the
// asked identifiers first and drops those of their twins (define.go).
//
// Everything here is derived from the store, and catches up with it before each
// question, so that several processes can share one store.
package retrieval

import (
	"context"
	"fmt"
	"sync/atomic"

	"pinpoint/internal/model"
	"pinpoint/internal/store"
)

// Models open the models when first needed. If either fails, searches go on without it.
type Models struct {
	Embedder func() (model.Embedder, error)
	Reranker func() (model.Reranker, error)
}

// An Index searches a store. It is safe for concurrent use.
type Index struct {
	store   *store.Store
	legs    Legs
	models  Models
	catalog catalog

	background background
	reranked   atomic.Bool // the reranker has been asked for
}

// New returns an index over a store. It reads nothing until it is used.
func New(s *store.Store, legs Legs, models Models) *Index {
	return &Index{store: s, legs: legs, models: models}
}

// Close releases the legs.
func (ix *Index) Close() error { return ix.legs.Close() }

// CatchUp brings the keyword index up to the store, so that no question has to.
func (ix *Index) CatchUp(ctx context.Context) error {
	head, err := ix.store.Head(ctx)
	if err != nil {
		return err
	}
	return ix.legs.CatchUp(ctx, head, true)
}

// Warm loads what the first question would otherwise wait for. That question reports any failure.
func (ix *Index) Warm(ctx context.Context) {
	if head, err := ix.store.Head(ctx); err == nil {
		_, _ = ix.legs.Nearest(ctx, head, nil, Filter{}, 0)
	}
}

// current returns the pages as they are now, with the keyword leg as near to that as it can be without waiting.
func (ix *Index) current(ctx context.Context) (view, error) {
	head, err := ix.store.Head(ctx)
	if err != nil {
		return view{}, fmt.Errorf("read the index: %w", err)
	}
	v, err := ix.catalog.catchUp(ctx, ix.store, head)
	if err != nil {
		return view{}, fmt.Errorf("read the catalogue: %w", err)
	}
	return v, ix.legs.CatchUp(ctx, v.head, false)
}
