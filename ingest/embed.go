package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tphakala/simd/f32"
	"golang.org/x/sync/errgroup"

	"pinpoint/internal/model"
	"pinpoint/internal/store"
)

const (
	embedBatch = 128         // about half a second of work, which is all that an interruption loses
	retryAfter = time.Minute // for a failed embedder or source
	refusedFor = 10 * time.Minute
)

// errRefused marks passages that a working embedder will not take. The others are embedded.
var errRefused = errors.New("the embedder refuses a passage")

// A refusal spares the embedder the same passage for a while.
type refusal struct {
	err error
	at  time.Time
}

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
	case err != nil:
		return err
	case head.Embedder == e.ID():
		if _, local := e.(model.TokenCounter); local || s.claimed {
			return nil
		}
		return s.recognise(ctx, e)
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

// recognise drops the vectors if a server now has another model under the same
// name, which shows when it embeds a stored passage again.
func (s *Syncer) recognise(ctx context.Context, e model.Embedder) error {
	text, stored, err := s.Store.Specimen(ctx)
	if err != nil || stored == nil {
		return err
	}
	asking, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	now, err := e.Passages(asking, []string{text})
	if err != nil || len(now[0]) == len(stored) && f32.DotProduct(now[0], stored) > 0.9 {
		return err
	}
	return s.Store.DropVectors(ctx)
}

// embed returns when every chunk has a vector, be it from this process or another.
// It adds those that it made to total.
func (s *Syncer) embed(ctx context.Context, e model.Embedder, m *meter, total *int) error {
	for idle := 0; idle < 100; { // only in a damaged file are passages counted that cannot be read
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
			idle++
			err = s.embedAll(ctx, e, func(n int) {
				m.update(func(p *Progress) {
					*total, idle = *total+n, 0
					p.Embedded, p.Pending = *total, max(p.Pending-n, 0)
				})
			})
			unlock()
		}
		if err != nil {
			return err
		}
	}
	return store.ErrDamaged
}

// embedAll keeps two batches going, so that the cores stay busy while one is stored.
func (s *Syncer) embedAll(ctx context.Context, e model.Embedder, done func(int)) error {
	g, failed := errgroup.WithContext(ctx)
	g.SetLimit(2)
	taken := map[int64]bool{}
	for after := int64(0); ; {
		batch, err := s.Store.Unembedded(failed, after, embedBatch)
		if err != nil || len(batch) == 0 {
			return cmp.Or(g.Wait(), err, s.refusalAmong(taken))
		}
		after = batch[len(batch)-1].ID
		batch = slices.DeleteFunc(batch, func(t store.Text) bool {
			again := taken[t.Hash]
			taken[t.Hash] = true
			r, refused := s.refused.Load(t.Hash)
			return again || refused && time.Since(r.(refusal).at) < refusedFor
		})
		g.Go(func() error {
			if len(batch) == 0 || failed.Err() != nil {
				return nil
			}
			return s.embedSome(ctx, e, batch, done)
		})
	}
}

// embedSome halves a batch that fails while the embedder works, down to the passages at fault.
func (s *Syncer) embedSome(ctx context.Context, e model.Embedder, batch []store.Text, done func(int)) error {
	var texts []string
	for _, t := range batch {
		texts = append(texts, t.Text)
		s.refused.Delete(t.Hash)
	}
	vectors, err := e.Passages(ctx, texts)
	if err == nil {
		if err = s.Store.PutVectors(context.WithoutCancel(ctx), e.ID(), batch, vectors); err == nil {
			done(len(batch))
		}
		return err
	}
	if _, down := e.Passages(ctx, []string{"ready?"}); down != nil || ctx.Err() != nil {
		return err
	}
	if len(batch) == 1 {
		heading, _, _ := strings.Cut(texts[0], "\n")
		s.refused.Store(batch[0].Hash, refusal{fmt.Errorf("%w, under %.80q: %w", errRefused, heading, err), time.Now()})
		return nil
	}
	if err := s.embedSome(ctx, e, batch[:len(batch)/2], done); err != nil {
		return err
	}
	return s.embedSome(ctx, e, batch[len(batch)/2:], done)
}

func (s *Syncer) refusalAmong(hashes map[int64]bool) error {
	for hash := range hashes {
		if r, ok := s.refused.Load(hash); ok {
			return r.(refusal).err
		}
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
