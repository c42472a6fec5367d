package retrieval

import (
	"cmp"
	"slices"

	"pinpoint/internal/corpus"
)

const (
	pool = 50 // candidates from each leg
	rrfK = 60
)

// Weights are BM25's votes in the fusion by type of question; the vectors have one.
type Weights struct {
	Identifier float64 `json:"identifier"` // also for a long post, which quotes its errors
	Natural    float64 `json:"natural"`
}

// DefaultWeights favour vectors for questions in people's own words.
var DefaultWeights = Weights{Identifier: 0.5, Natural: 0.2}

// rrf is the vote of a rank, counted from 1; 0 means absent.
func rrf(rank int) float64 {
	if rank == 0 {
		return 0
	}
	return 1 / float64(rrfK+rank)
}

// fuse merges the legs by Reciprocal Rank Fusion.
func fuse(keyword, vector []Scored, weight float64) []*corpus.Hit {
	block := make([]corpus.Hit, 0, len(keyword)+len(vector))
	hits := make([]*corpus.Hit, 0, cap(block))
	byID := make(map[int64]*corpus.Hit, cap(block))
	hit := func(id int64) *corpus.Hit {
		if byID[id] == nil {
			block = append(block, corpus.Hit{Passage: corpus.Passage{ID: id}})
			hits = append(hits, &block[len(block)-1])
			byID[id] = hits[len(hits)-1]
		}
		return byID[id]
	}
	for i, s := range keyword {
		h := hit(s.ID)
		h.Ranks.BM25, h.Scores.BM25, h.Score = i+1, s.Score, weight*rrf(i+1)
	}
	for i, s := range vector {
		h := hit(s.ID)
		h.Ranks.Vector, h.Scores.Vector, h.Score = i+1, s.Score, h.Score+rrf(i+1)
	}
	sortHits(hits)
	for i, h := range hits {
		h.Ranks.Fused = i + 1
	}
	return hits
}

func sortHits(hits []*corpus.Hit) {
	slices.SortStableFunc(hits, func(a, b *corpus.Hit) int { return cmp.Compare(b.Score, a.Score) })
}
