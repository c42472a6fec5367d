package retrieval

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

// curatedFirst puts a reviewer's answer ahead when its question is the one asked,
// and a stale one behind the docs. Otherwise it keeps the place that it earned.
func (s *search) curatedFirst(ctx context.Context, hits []*corpus.Hit) ([]*corpus.Hit, error) {
	var curated []*corpus.Hit
	for _, h := range hits {
		if corpus.IsCurated(s.pageOf(h.ID).Source) {
			curated = append(curated, h)
		}
	}
	if err := s.load(ctx, curated); err != nil {
		return nil, err
	}
	for _, h := range slices.Backward(curated) {
		at := slices.Index(hits, h)
		subject, _, _ := strings.Cut(h.Text, "\n")
		docs := slices.IndexFunc(hits, func(h *corpus.Hit) bool {
			return !slices.Contains(curated, h) && (h.Defines != "" || hits[at].Defines == "")
		})
		switch stale := h.Heading == corpus.StaleHeading; {
		case stale && at < docs:
			h.Score = hits[docs].Score
			hits = slices.Insert(slices.Delete(hits, at, at+1), docs, h)
		case !stale && h.Defines == "" && s.asks(subject):
			h.Score = max(1, hits[0].Score)
			hits = slices.Insert(slices.Delete(hits, at, at+1), 0, h)
		}
	}
	return hits, nil
}

// asks reports whether the question has every word of another that has content, and
// little else. One word less may turn the meaning, and one identifier more does.
func (s *search) asks(other string) bool {
	want, got := Gist(other), Gist(s.wordings[0].text)
	for _, f := range s.found {
		if f.Subject && !strings.Contains(ident.Key(other), ident.Key(f.asked)) {
			return false
		}
	}
	return len(want) > 0 && 3*len(got) <= 4*len(want) && !slices.ContainsFunc(want, func(term string) bool { return !slices.Contains(got, term) })
}

// Gist returns the identifiers' keys and the words' stems that say what a question is about, each once.
func Gist(question string) []string {
	var terms []string
	analyzer := ident.NewAnalyzer("")
	for t := range ident.Scan(ident.Fold(question)) {
		if !ident.Chatter(strings.ToLower(t.Text)) {
			if all := analyzer.Append(nil, t.Text); len(all) > 0 && !slices.Contains(terms, all[0]) {
				terms = append(terms, all[0])
			}
		}
	}
	return terms
}

// A Catalog tells what the docs define, without searching.
type Catalog struct {
	ix *Index
	view
}

// Catalog returns the catalogue, up to date with the store.
func (ix *Index) Catalog(ctx context.Context) (Catalog, error) {
	v, err := ix.current(ctx)
	return Catalog{ix, v}, err
}

// Docs returns the scope of the sources that have pages, curated answers aside.
func (c Catalog) Docs() (scope corpus.Scope) {
	for _, p := range c.pages {
		if !corpus.IsCurated(p.Source) && !scope.Has(p.Source) {
			scope.Sources = append(scope.Sources, p.Source)
		}
	}
	return scope
}

// Definitions returns the path of the surest page that defines a key, or "", and all the chunks that do.
func (c Catalog) Definitions(key string, scope corpus.Scope) (path string, chunks []int64) {
	defs := c.ix.catalog.lookup(key, false, scope)
	if defs == nil {
		defs = c.ix.catalog.lookup(key, true, scope)
	}
	slices.SortStableFunc(defs, func(a, b *definition) int { return cmp.Compare(b.Place, a.Place) })
	for _, d := range defs {
		path, chunks = cmp.Or(path, d.page.Path), append(chunks, d.chunk)
	}
	return path, chunks
}
