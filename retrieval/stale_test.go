package retrieval

import (
	"errors"
	"testing"

	"pinpoint/internal/corpus"
	"pinpoint/internal/store/storetest"
)

func TestADefinitionNewerThanTheSearchStartsItOver(t *testing.T) {
	ctx, st := t.Context(), storetest.SQLite(t)
	ix := New(st, Embedded(st), Models{})
	defer func() { _ = ix.Close() }()
	sync := func(text string) {
		chunk := corpus.Chunk{Text: "PGX-4012 " + text, Defines: []corpus.Name{{Text: "PGX-4012", Place: corpus.InTitle}}}
		if err := errors.Join(st.Put(ctx, corpus.Page{Source: "docs", Path: "a.md", Chunks: []corpus.Chunk{chunk}}), ix.CatchUp(ctx)); err != nil {
			t.Fatal(err)
		}
	}
	sync("old")
	s, err := ix.begin(ctx, "PGX-4012", corpus.Everything)
	if err != nil {
		t.Fatal(err)
	}
	sync("new")
	if _, err = ix.current(ctx); err == nil { // as another question does, between this one's view and its look-up
		s.found, err = s.resolve(ctx, s.wordings[0])
	}
	if err == nil {
		_, err = s.run(ctx, Options{Mode: BM25})
	}
	if !errors.Is(err, errStale) {
		t.Errorf("got %v", err)
	}
}
