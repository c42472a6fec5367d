package retrieval

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
)

// Legs are the two searches that are fused. Both are derived from the store.
type Legs interface {
	// CatchUp brings what is kept on disk up to head. Unless told to wait, it
	// leaves the work to whoever else is doing it.
	CatchUp(ctx context.Context, head store.Head, wait bool) error
	// Counts returns how many chunks hold each term, and how many there are.
	Counts(ctx context.Context, terms []Term) (each []int, all int, err error)
	// Keyword returns the best n chunks by BM25, of those that hold a term.
	Keyword(ctx context.Context, terms []Term, f Filter, n int) ([]Scored, error)
	// Nearest returns the best n chunks by cosine to a unit vector.
	Nearest(ctx context.Context, head store.Head, vector []float32, f Filter, n int) ([]Scored, error)
	Close() error
}

// A Term is a search term of one language's analyzer.
type Term struct {
	Language string // as stored with the pages
	Text     string
	Weight   float64
}

// A Filter is applied before the best are chosen, since filtering after the cut loses hits.
type Filter struct {
	Scope corpus.Scope
	Allow func(chunk int64) bool // it exists and is in Scope
}

// A Scored is a chunk with its score in one leg.
type Scored struct {
	ID    int64
	Score float64
}

// BM25's parameters.
const (
	k1 = 1.2
	b  = 0.75
)

// idf is Lucene's weight for a term that n of all chunks hold.
func idf(n, all int) float64 { return math.Log(1 + (float64(all-n)+0.5)/(float64(n)+0.5)) }

// bm25 is the score of a term of weight 1 that occurs freq times in a chunk, whose length is relative to the mean.
func bm25(freq, length float64) float64 { return freq / (freq + k1*(1-b+b*length)) }

func byScore(x, y Scored) int { return cmp.Or(cmp.Compare(y.Score, x.Score), cmp.Compare(x.ID, y.ID)) }

// best returns the n highest scores above floor, by the id that pick gives
// each. pick is asked only about contenders, and returns 0 to reject one.
func best(scores []float32, floor float32, n int, pick func(i int) int64) []Scored {
	top := make([]Scored, 0, n+1)
	for i, score := range scores {
		if score < floor {
			continue
		}
		s := Scored{pick(i), float64(score)}
		if s.ID == 0 {
			continue
		}
		at, _ := slices.BinarySearchFunc(top, s, byScore)
		if top = slices.Insert(top, at, s); len(top) >= n {
			top, floor = top[:n], float32(top[n-1].Score)
		}
	}
	return top
}

type embedded struct {
	*postings
	*vectors
}

// Embedded returns the legs for a SQLite store: Bluge in its folder, chromem-go in memory.
func Embedded(s *store.Store) Legs {
	return embedded{&postings{store: s, verified: map[string]time.Time{}}, &vectors{store: s}}
}

var errWidth = store.ErrWidth
