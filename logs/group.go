package logs

import (
	"context"
	"math"

	"pinpoint/internal/model"
	"pinpoint/internal/store"
)

const (
	// groupAmong is how many of the newest open gaps a new one is compared with.
	groupAmong = 5000
	// alike is where two questions mean the same, on a scale from unrelated (0) to equal (1).
	alike = 0.67
)

// Group merges up to limit new gaps in words into open gaps of the same meaning.
// It opens the embedder only if there are any.
func (l *Log) Group(ctx context.Context, open func() (model.Embedder, error), limit int) error {
	gaps, err := l.Ungrouped(ctx, limit)
	if len(gaps) == 0 {
		return err
	}
	embedder, err := open()
	if err != nil {
		return err
	}
	// Embedders differ in what they score for unrelated texts, so that is measured.
	texts := []string{"how do I reset my password?", "why was the invoice sent twice?", "the build is slow on large projects"}
	probes := len(texts)
	for _, g := range gaps {
		texts = append(texts, g.Label)
	}
	floats, err := embedder.Passages(ctx, texts)
	if err != nil {
		return err
	}
	vectors := make([][]byte, len(floats))
	for i, v := range floats {
		vectors[i] = quantise(v)
	}
	var unrelated float64
	for i := range probes {
		unrelated += cosine(vectors[i], vectors[(i+1)%probes]) / float64(probes)
	}
	known, err := l.Meanings(ctx, embedder.ID(), groupAmong)
	if err != nil {
		return err
	}
	for i, g := range gaps {
		vector := vectors[probes+i]
		into, best := int64(0), unrelated+alike*(1-unrelated)
		for _, m := range known {
			if c := cosine(vector, m.Vector); c >= best && m.Gap != g.ID {
				into, best = m.Gap, c
			}
		}
		if into == 0 {
			known = append(known, store.Meaning{Gap: g.ID, Vector: vector})
		}
		if err := l.Edit(ctx, func(t *store.LogTx) {
			t.SetMeaning(g, embedder.ID(), vector)
			t.Merge(g.ID, into)
		}); err != nil {
			return err
		}
	}
	return nil
}

// quantise keeps the direction of a vector in a byte for each part.
func quantise(v []float32) []byte {
	var largest float64
	for _, x := range v {
		largest = max(largest, math.Abs(float64(x)))
	}
	b := make([]byte, len(v))
	for i, x := range v {
		b[i] = byte(int8(math.Round(float64(x) * 127 / largest)))
	}
	return b
}

func cosine(a, b []byte) float64 {
	var ab, aa, bb int
	for i := range min(len(a), len(b)) {
		x, y := int(int8(a[i])), int(int8(b[i]))
		ab, aa, bb = ab+x*y, aa+x*x, bb+y*y
	}
	return float64(ab) / math.Sqrt(float64(aa)*float64(bb))
}
