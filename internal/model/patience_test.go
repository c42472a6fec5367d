package model

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestOneQuestionAMinuteWaitsForAHungServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p patience
		for i, c := range []struct {
			after, waits time.Duration
			hung, works  bool
		}{
			{0, questionTimeout, true, false},
			{0, 0, true, false},
			{restAfterHang, questionTimeout, true, false},
			{0, 0, false, false},
			{restAfterHang, 0, false, true},
			{0, 0, false, true},
		} {
			time.Sleep(c.after)
			start := time.Now()
			_, err := p.ask(t.Context(), func(ctx context.Context) ([]float32, error) {
				if c.hung {
					<-ctx.Done()
				}
				return nil, ctx.Err()
			})
			if time.Since(start) != c.waits || (err == nil) != c.works {
				t.Errorf("question %d: %v after %v", i, err, time.Since(start))
			}
		}
	})
}
