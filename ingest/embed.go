package ingest

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"pinpoint/internal/model"
	"pinpoint/internal/store"
)

const (
	embedBatch = 128         // about half a second of work, which is all that an interruption loses
	retryAfter = time.Minute // for a failed embedder or source
)

// embedder returns the embedder once the store's vectors are its own.
func (s *Syncer) embedder(ctx context.Context) (model.Embedder, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil && time.Since(s.failed) < retryAfter {
		return nil, s.failure
	}
	e, err := s.Embedder()
	if err == nil {
		err = s.claim(ctx, e)
	}
	if s.failure, s.failed = err, time.Now(); err != nil {
		return nil, err
	}
	s.claimed = true
	return e, nil
}

func (s *Syncer) claim(ctx context.Context, e model.Embedder) error {
	head, err := s.Store.Head(ctx)
	switch {
	case err != nil || head.Embedder == e.ID():
		return err
	case head.Embedder == "":
	case s.claimed: // two processes must not keep undoing each other's work
		return errors.New("another process changed the embedder; give all the same BOT_EMBED_MODEL")
	default: // a mistyped model must not cost the vectors of the one that works
		if _, err := e.Query(ctx, "ready?"); err != nil {
			return err
		}
	}
	return s.Store.UseEmbedder(ctx, e.ID())
}

// embed returns when every chunk has a vector, be it from this process or another.
// It adds those that it made to total.
func (s *Syncer) embed(ctx context.Context, e model.Embedder, m *meter, total *int) error {
	for {
		pending, err := s.Store.CountUnembedded(ctx)
		if err != nil {
			return err
		}
		if m.update(func(p *Progress) { p.Pending = pending }); pending == 0 {
			return nil
		}
		unlock, err := s.Store.TryLock(ctx, "embed")
		if err != nil {
			return err
		}
		if unlock == nil {
			err = sleep(ctx, 250*time.Millisecond)
		} else {
			err = s.embedAll(ctx, e, func(n int) {
				m.update(func(p *Progress) {
					*total += n
					p.Embedded, p.Pending = *total, max(p.Pending-n, 0)
				})
			})
			unlock()
		}
		if err != nil {
			return err
		}
	}
}

// embedAll keeps two batches going, so that the cores stay busy while one is stored.
func (s *Syncer) embedAll(ctx context.Context, e model.Embedder, done func(int)) error {
	g, failed := errgroup.WithContext(ctx)
	g.SetLimit(2)
	taken := map[int64]bool{}
	for after := int64(0); ; {
		batch, err := s.Store.Unembedded(failed, after, embedBatch)
		if err != nil || len(batch) == 0 {
			if first := g.Wait(); first != nil {
				return first
			}
			return err
		}
		after = batch[len(batch)-1].ID
		var texts []string
		batch = slices.DeleteFunc(batch, func(t store.Text) bool {
			again := taken[t.Hash]
			if taken[t.Hash] = true; !again {
				texts = append(texts, t.Text)
			}
			return again
		})
		g.Go(func() error {
			if len(batch) == 0 || failed.Err() != nil {
				return nil
			}
			vectors, err := e.Passages(ctx, texts)
			if err == nil {
				err = s.Store.PutVectors(context.WithoutCancel(ctx), e.ID(), batch, vectors)
			}
			if err == nil {
				done(len(batch))
			}
			return err
		})
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
