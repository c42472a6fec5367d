package retrieval

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/tphakala/simd/f32"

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
	size := len(scores)/(8*n+1) + 16
	peaks := make([]float32, 0, len(scores)/size+1)
	for block := range slices.Chunk(scores, size) {
		peaks = append(peaks, f32.Max(block))
	}
	above := func(floor float32) []Scored {
		top := make([]Scored, 0, n+1)
		for block, peak := range peaks {
			for i := block * size; peak >= floor && i < min(block*size+size, len(scores)); i++ {
				if scores[i] < floor {
					continue
				}
				if s := (Scored{pick(i), float64(scores[i])}); s.ID != 0 {
					at, _ := slices.BinarySearchFunc(top, s, byScore)
					if top = slices.Insert(top, at, s); len(top) >= n {
						top, floor = top[:n], float32(top[n-1].Score)
					}
				}
			}
		}
		return top
	}
	// At least n scores reach the nth highest peak, so unless pick rejects some, no lower one contends.
	if len(peaks) > n {
		if high := slices.Sorted(slices.Values(peaks))[len(peaks)-n]; high > floor {
			if top := above(high); len(top) == n {
				return top
			}
		}
	}
	return above(floor)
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
