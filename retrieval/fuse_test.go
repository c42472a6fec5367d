package retrieval

import (
	"math"
	"testing"
)

func TestReciprocalRankFusion(t *testing.T) {
	keyword, vector := make([]Scored, 50), make([]Scored, 50)
	for i := range 50 {
		keyword[i].ID, vector[i].ID = int64(100+i), int64(200+i)
	}
	keyword[0].ID, vector[29].ID = 1, 1
	vector[2].ID = 2
	keyword[4].ID, vector[4].ID = 3, 3
	got := map[int64]float64{}
	for _, h := range fuse(keyword, vector, 1) {
		got[h.ID] = h.Score
	}
	for id, want := range map[int64]float64{1: 0.0275, 2: 0.0159, 3: 0.0308} {
		if math.Abs(got[id]-want) > 0.00005 {
			t.Errorf("chunk %d scores %.4f, want %.4f", id, got[id], want)
		}
	}
}
