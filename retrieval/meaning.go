package retrieval

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/tphakala/simd/f32"

	"pinpoint/internal/model"
	"pinpoint/internal/store"
)

// A background is a sample of the stored vectors: what a passage of these docs is usually like.
type background struct {
	sync.Mutex
	head   store.Head
	sample [][]float32
	mean   []float32
	topics [][]float32 // of elsewhere
}

func (b *background) at(ctx context.Context, s *store.Store, head store.Head) (sample [][]float32, mean []float32, err error) {
	b.Lock()
	defer b.Unlock()
	if b.head != head {
		if sample, err = s.SampleVectors(ctx, 256); err != nil || sample == nil {
			return nil, nil, err
		}
		mean = make([]float32, len(sample[0]))
		for _, v := range sample {
			f32.AddScaled(mean, 1/float32(len(sample)), v)
		}
		b.head, b.sample, b.mean = head, sample, mean
	}
	return b.sample, b.mean, nil
}

// embed returns the weighted mean of the wordings' vectors, at unit length.
func (s *search) embed(ctx context.Context, embedder model.Embedder) ([]float32, error) {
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
	normalise(sum)
	return sum, nil
}

func normalise(v []float32) (length float64) {
	length = math.Sqrt(float64(f32.DotProduct(v, v)))
	f32.Scale(v, v, float32(1/length))
	return length
}

// nearest is the vector leg. Half the mean vector is taken from the question's,
// or the passages that are near to everything would win.
func (s *search) nearest(ctx context.Context, plain bool) ([]Scored, error) {
	embedder, err := s.models.Embedder()
	if err != nil {
		return nil, err
	}
	if embedder.ID() != s.head.Embedder {
		return nil, errWidth
	}
	vector, err := s.embed(ctx, embedder)
	if err != nil {
		return nil, err
	}
	sample, mean, err := s.background.at(ctx, s.store, s.head)
	if err != nil || sample == nil {
		return nil, err
	}
	if len(mean) != len(vector) {
		return nil, errWidth
	}
	if embedder.ID() == model.DefaultEmbedderID && !plain {
		if s.fit.Stray, err = s.background.stray(ctx, embedder, vector); err != nil {
			return nil, err
		}
	}
	if !plain {
		f32.AddScaled(vector, -0.5, mean)
	}
	length := normalise(vector)
	top, err := s.legs.Nearest(ctx, s.head, vector, s.filter, pool)
	if top = slices.DeleteFunc(top, func(c Scored) bool { return !s.filter.Allow(c.ID) }); len(top) == 0 || plain {
		return top, err
	}
	nearest := top[:min(len(top), 10, s.chunks/100+1)]
	for _, c := range nearest {
		s.fit.Near += (c.Score*length + 0.5*float64(f32.DotProduct(mean, mean))) / float64(len(nearest))
	}
	usual := make([]float64, len(sample))
	for i, v := range sample {
		usual[i] = float64(f32.DotProduct(vector, v))
	}
	_, deviation := moments(usual) // embedders differ in scale
	s.favourProse(top, func(score, lack float64) float64 { return score - 0.6*deviation*lack })
	return top, err
}
