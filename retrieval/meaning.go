package retrieval

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/tphakala/simd/f32"

	"pinpoint/internal/model"
	"pinpoint/internal/store"
)

// A background is a sample of the stored vectors: what a passage of these docs is usually like.
type background struct {
	sync.Mutex
	head   store.Head
	sample [][]float32
}

func (b *background) at(ctx context.Context, s *store.Store, head store.Head) ([][]float32, error) {
	b.Lock()
	defer b.Unlock()
	if b.head != head {
		sample, err := s.SampleVectors(ctx, 256)
		if err != nil {
			return nil, err
		}
		b.head, b.sample = head, sample
	}
	return b.sample, nil
}

// embed returns the weighted mean of the wordings' vectors, at unit length.
func (s *search) embed(ctx context.Context) ([]float32, error) {
	embedder, err := s.models.Embedder()
	if err != nil {
		return nil, err
	}
	if embedder.ID() != s.head.Embedder {
		return nil, errWidth
	}
	var sum []float32
	for _, w := range s.wordings {
		if w.weight == 0 {
			continue
		}
		v, err := embedder.Query(ctx, cmp.Or(strings.TrimSpace(w.text), "?"))
		if err != nil {
			return nil, err
		}
		if sum == nil {
			sum = make([]float32, len(v))
		}
		f32.AddScaled(sum, float32(w.weight), v)
	}
	f32.Scale(sum, sum, float32(1/math.Sqrt(float64(f32.DotProduct(sum, sum)))))
	return sum, nil
}

// foreign reports whether the question or the docs are in a language that the default models do not know.
func (s *search) foreign() bool {
	other := 0
	for _, t := range s.wordings[0].tokens {
		if first, _ := utf8.DecodeRuneInString(t.Text); unicode.IsLetter(first) && !unicode.Is(unicode.Latin, first) {
			other++
		}
	}
	english := slices.ContainsFunc(s.languages, func(l string) bool { return l == "" || l == "en" || l == "none" })
	return s.head.Embedder == model.DefaultEmbedderID && s.trace.Rewrite == "" && (!english || 2*other > len(s.wordings[0].tokens))
}

// nearest is the vector leg.
func (s *search) nearest(ctx context.Context, vector []float32, plain bool) ([]Scored, error) {
	top, err := s.legs.Nearest(ctx, s.head, vector, s.filter, pool)
	if top = slices.DeleteFunc(top, func(c Scored) bool { return !s.filter.Allow(c.ID) }); len(top) == 0 || plain || err != nil {
		return top, err
	}
	nearest := top[:min(len(top), 10, s.chunks/100+1)]
	for _, c := range nearest {
		s.fit.Near += c.Score / float64(len(nearest))
	}
	if s.head.Embedder == model.DefaultEmbedderID {
		s.fit.Stray = stray(vector)
	}
	sample, err := s.background.at(ctx, s.store, s.head)
	usual := make([]float64, len(sample))
	for i, v := range sample {
		usual[i] = float64(f32.DotProduct(vector, v))
	}
	_, deviation := moments(usual) // embedders differ in scale
	s.favourProse(top, func(score, lack float64) float64 { return score - 0.6*deviation*lack })
	return top, err
}
