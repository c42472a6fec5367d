package store_test

import (
	"maps"
	"slices"
	"testing"

	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
	"pinpoint/internal/store/storetest"
)

func TestChangesIncludeRemovalsAndVectorsAreReused(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		ok := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		name := corpus.Name{Text: "PGX-4012", Place: corpus.InHeading}
		page := corpus.Page{Source: "docs", Path: "a.md", URL: "https://example.com/a", Chunks: []corpus.Chunk{
			{Text: "A\nintro"}, {Text: "A > PGX-4012\npool", Anchor: "page=2", Defines: []corpus.Name{name}}}}
		ok(s.Put(ctx, page))
		ok(s.UseEmbedder(ctx, "m"))
		texts, err := s.Unembedded(ctx, 0, 10)
		ok(err)
		ok(s.PutVectors(ctx, "m", texts, [][]float32{{1, 0}, {0, 1}}))
		before, _, _, err := s.Catalog(ctx, store.Head{})
		ok(err)

		page.Path = "b.md"
		ok(s.Remove(ctx, "docs", "a.md"))
		ok(s.Put(ctx, page))
		ok(s.Prune(ctx))
		head, added, gone, err := s.Catalog(ctx, before)
		ok(err)
		if len(added) != 1 || added[0].Path != "b.md" || !slices.Equal(gone, []store.Span{{ID: 1, Chunks: 2}}) {
			t.Fatalf("added %v, gone %v", added, gone)
		}
		id := added[0].ID + 2
		if got := maps.Collect(added[0].Defines); len(got) != 1 || got[id] != name {
			t.Errorf("defines %v", got)
		}
		vectors := map[int64][]float32{}
		ok(s.Vectors(ctx, before.Revision, head.Revision, func(id int64, v []float32) error {
			vectors[id] = slices.Clone(v)
			return nil
		}))
		if len(vectors) != 2 || !slices.Equal(vectors[id], []float32{0, 1}) {
			t.Errorf("vectors of the renamed page: %v", vectors)
		}
		passages, err := s.Passages(ctx, []int64{2, id})
		ok(err)
		if len(passages) != 1 || passages[id].Page != 2 || passages[id].URL != "https://example.com/a#page=2" {
			t.Errorf("passages %v", passages)
		}

		ok(s.UseEmbedder(ctx, "other"))
		if n, err := s.CountUnembedded(ctx); n != 2 || s.PutVectors(ctx, "m", nil, nil) == nil {
			t.Errorf("after a change of embedder: %d to embed, %v", n, err)
		}
	})
}

func TestLockHasOneHolder(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		unlock, err := s.Lock(t.Context(), "sync")
		if err != nil {
			t.Fatal(err)
		}
		if second, err := s.TryLock(t.Context(), "sync"); second != nil || err != nil {
			t.Fatalf("taken twice: %v", err)
		}
		unlock()
		if unlock, err = s.TryLock(t.Context(), "sync"); unlock == nil {
			t.Fatalf("not released: %v", err)
		}
		unlock()
	})
}
