package retrieval

import (
	"context"
	"fmt"

	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
)

// Check brings both legs up to date, and compares them with a census of the store.
// Counts are compared only if nothing was written since.
func (ix *Index) Check(ctx context.Context, c store.Census) error {
	if err := ix.CatchUp(ctx); err != nil {
		return err
	}
	_, chunks, err := ix.legs.Counts(ctx, nil)
	if err != nil {
		return err
	}
	// A sample of the stored vectors must each find itself, or its equal.
	const samples = 20
	var probes [][]float32
	seen := 0
	err = ix.store.Vectors(ctx, 0, c.Revision, func(_ int64, vector []float32) error {
		if seen++; seen%(c.Embedded/samples+1) == 0 {
			probes = append(probes, append([]float32(nil), vector...))
		}
		return nil
	})
	lost := 0
	for i := 0; i < len(probes) && err == nil; i++ {
		var near []Scored
		near, err = ix.legs.Nearest(ctx, c.Head, probes[i], Filter{corpus.Everything, func(int64) bool { return true }}, 1)
		if len(near) == 0 || near[0].Score < 0.99 {
			lost++
		}
	}
	if err != nil {
		return err
	}
	switch head, err := ix.store.Head(ctx); {
	case err != nil || head != c.Head:
		return err
	case chunks != c.Passages:
		return fmt.Errorf("the keyword index holds %d passages, and the store %d", chunks, c.Passages)
	case lost > len(probes)/10: // HNSW may miss one
		return fmt.Errorf("the vector index lacks %d of %d sampled passages", lost, len(probes))
	}
	return nil
}
