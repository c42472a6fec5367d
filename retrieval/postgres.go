package retrieval

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"pinpoint/internal/ident"
	"pinpoint/internal/store"
)

type postgres struct {
	store    *store.Store
	keywords *store.Keywords
}

// Postgres returns the legs for a PostgreSQL store, which holds them both. Its
// postings come from our analyzer and get our BM25, so it ranks as Embedded does.
func Postgres(s *store.Store) Legs {
	return postgres{s, s.Keywords(strconv.Itoa(ident.Analysis), func() func(store.Text) []string {
		analyzers := map[string]*ident.Analyzer{}
		return func(t store.Text) []string {
			if analyzers[t.Language] == nil {
				analyzers[t.Language] = ident.NewAnalyzer(t.Language)
			}
			return analyzers[t.Language].Terms(t.Text)
		}
	})}
}

func (p postgres) CatchUp(ctx context.Context, head store.Head, wait bool) error {
	if err := p.keywords.CatchUp(ctx, head, wait); err != nil {
		return fmt.Errorf("update the keyword index: %w", err)
	}
	if wait { // a sync, not a question
		return p.store.LinkVectors(ctx, head)
	}
	return nil
}

// postings returns the key of each term, and how many chunks hold it.
func (p postgres) postings(ctx context.Context, terms []Term) (found store.Postings, keys []int64, counts []int, err error) {
	keys, counts = make([]int64, len(terms)), make([]int, len(terms))
	for i, t := range terms {
		keys[i] = store.TermKey(t.Language, t.Text)
	}
	if found, err = p.keywords.Postings(ctx, keys); err != nil {
		return found, nil, nil, fmt.Errorf("read postings: %w", err)
	}
	for i, key := range keys {
		found.Each(key, func(int, int32) { counts[i]++ })
	}
	return found, keys, counts, nil
}

func (p postgres) Counts(ctx context.Context, terms []Term) ([]int, int, error) {
	found, _, counts, err := p.postings(ctx, terms)
	if err != nil {
		return nil, 0, err
	}
	return counts, found.Live, nil
}

func (p postgres) Keyword(ctx context.Context, terms []Term, f Filter, n int) ([]Scored, error) {
	found, keys, counts, err := p.postings(ctx, terms)
	if err != nil {
		return nil, err
	}
	scores := make([]float32, len(found.IDs))
	for i, t := range terms {
		weight := t.Weight * idf(counts[i], found.Live)
		found.Each(keys[i], func(number int, freq int32) {
			scores[number] += float32(weight * bm25(float64(freq), float64(found.Lengths[number])/found.Mean))
		})
	}
	return best(scores, math.SmallestNonzeroFloat32, n, func(i int) int64 {
		if f.Allow(found.IDs[i]) {
			return found.IDs[i]
		}
		return 0
	}), nil
}

func (p postgres) Nearest(ctx context.Context, head store.Head, vector []float32, f Filter, n int) ([]Scored, error) {
	near, err := p.store.Nearest(ctx, head, vector, f.Scope, n)
	var top []Scored
	for _, v := range near {
		if f.Allow(v.ID) {
			top = append(top, Scored(v))
		}
	}
	slices.SortFunc(top, byScore)
	return top[:min(n, len(top))], err
}

func (postgres) Close() error { return nil }
