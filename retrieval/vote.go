package retrieval

import (
	"context"
	"math"
	"slices"

	"pinpoint/internal/corpus"
)

// Fusion by rank picks the finalists; their scores then order them, since a
// rank hides whether a lead is wide or narrow. The cross-encoder has one vote:
// as the last word it does worse, above all on symptoms and long posts.
const (
	finalists  = 20   // more do no better
	perPage    = 3    // finalists from one page
	pageVote   = 0.25 // for each e-fold of candidates on the same page
	repeatCost = 0.6  // for each better finalist from the same page, unless it defines something of its own
)

// region names the page of a chunk. A reference that is one long page counts as many.
func (s *search) region(chunk int64) int64 {
	const long, part = 100, 8 // chunks
	p := s.pageOf(chunk)
	if p.Chunks <= long {
		return p.ID
	}
	return chunk - (chunk-p.ID)%part
}

// spread moves a page's hits past its first few to the back, so that other pages
// reach the final. BM25's best reach it too: outvoted in the fusion, they get a hearing.
func (s *search) spread(hits []*corpus.Hit) []*corpus.Hit {
	var front, back []*corpus.Hit
	seen := map[int64]int{}
	for _, h := range hits {
		p := s.region(h.ID)
		if seen[p]++; seen[p] <= perPage {
			front = append(front, h)
		} else {
			back = append(back, h)
		}
	}
	hits = append(front, back...)
	for i := finalists; i < len(hits); i++ {
		if rank := hits[i].Ranks.BM25; rank > 0 && rank <= 2 {
			hits = slices.Insert(slices.Delete(slices.Clone(hits), i, i+1), finalists-2, hits[i])
		}
	}
	return hits
}

// rerank has the cross-encoder score the hits, whose texts are loaded.
func (s *search) rerank(ctx context.Context, hits []*corpus.Hit) error {
	reranker, err := s.models.Reranker()
	if err != nil {
		return err
	}
	texts := make([]string, len(hits))
	for i, h := range hits {
		texts[i] = h.Text
	}
	logits, err := reranker.Rerank(ctx, s.query, texts)
	if err != nil {
		return err
	}
	for i, h := range hits {
		h.Scores.Rerank, h.Ranks.Rerank = float64(logits[i]), 1
		for j, other := range logits {
			if other > logits[i] || other == logits[i] && j < i {
				h.Ranks.Rerank++
			}
		}
	}
	return nil
}

// vote orders the finalists at the head of hits.
func (s *search) vote(hits []*corpus.Hit, keyword, vector []Scored, weight float64) {
	final := hits[:min(len(hits), finalists)]
	votes, total := make([]float64, len(final)), 0.0
	cast := func(weight float64, score func(*corpus.Hit) float64) {
		values := make([]float64, len(final))
		for i, h := range final {
			values[i] = score(h)
		}
		if mean, deviation := moments(values); deviation > 0 {
			total += weight
			for i, v := range values {
				votes[i] += weight * (v - mean) / deviation
			}
		}
	}
	// A hit that a leg did not return scored no more than that leg's last.
	floor := func(leg []Scored) float64 {
		if len(leg) < pool {
			return 0
		}
		return leg[len(leg)-1].Score
	}
	cast(1, func(h *corpus.Hit) float64 { return max(h.Scores.Vector, floor(vector)) })
	cast(weight, func(h *corpus.Hit) float64 { return max(h.Scores.BM25, floor(keyword)) })
	trust := 0.25 // when it rejects them all, its order means little
	if slices.ContainsFunc(final, func(h *corpus.Hit) bool { return h.Scores.Rerank > -3 }) {
		trust = 0.6
	}
	cast(trust, func(h *corpus.Hit) float64 { return h.Scores.Rerank })

	// In a small index every passage is a candidate, which says nothing for its page.
	support := map[int64]float64{}
	for _, h := range hits[:min(len(hits), pool, s.chunks/10)] {
		support[s.region(h.ID)]++
	}
	for i, h := range final {
		h.Score = votes[i]/max(total, 1e-9) + pageVote*math.Log(max(support[s.region(h.ID)], 1))
	}
	sortHits(final)
	better := map[int64]float64{}
	for _, h := range final {
		p := s.region(h.ID)
		if slices.ContainsFunc(s.pageOf(h.ID).defsOf(h.ID), func(d definition) bool { return d.Place == corpus.InTerm || d.Place == corpus.InHeading }) {
			p = -h.ID
		}
		h.Score = 0.1 + 0.8/(1+math.Exp(repeatCost*better[p]-h.Score)) // between the other hits and a definition
		better[p]++
	}
	sortHits(final)
}

func moments(values []float64) (mean, deviation float64) {
	for _, v := range values {
		mean += v / float64(len(values))
	}
	for _, v := range values {
		deviation += (v - mean) * (v - mean) / float64(len(values))
	}
	return mean, math.Sqrt(deviation)
}

// favourProse reorders a leg by what each chunk has to say. A stub or a listing
// matches easily, being short or full of names, and seldom answers.
func (s *search) favourProse(leg []Scored, adjust func(score, lack float64) float64) {
	for i, c := range leg {
		p := s.pageOf(c.ID)
		leg[i].Score = adjust(c.Score, math.Log(650/float64(min(p.Prose(c.ID), 600)+50)))
	}
	slices.SortFunc(leg, byScore)
}
