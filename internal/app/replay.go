package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pinpoint/answer"
	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
	"pinpoint/internal/store"
	"pinpoint/logs"
	"pinpoint/retrieval"
)

// replayFor bounds one replay, since a sync waits for it. Tend goes on from there.
const replayFor = 2 * time.Second

// progress is how far the replay of one state of the index has come.
type progress struct {
	State string    // of the index, and of which sources guests may see
	Since time.Time // when that state was first seen
	Done  bool
}

// Replay brings the review queue in line with the docs. It closes the misses
// whose identifier has a definition now, queues definitions that vanished and
// curated answers that went stale, and asks the other misses again, without the LLM.
func (a *App) Replay(ctx context.Context) error {
	unlock, err := a.Store.Lock(ctx, "replay")
	if err != nil {
		return err
	}
	defer unlock()
	if err = a.mirror(ctx); err == nil {
		err = a.replay(ctx)
	}
	if err != nil {
		return fmt.Errorf("replay the misses: %w", err)
	}
	return nil
}

// replay does as many steps as it has time for. None is lost by stopping, since each is found again from the store.
func (a *App) replay(ctx context.Context) error {
	var p progress
	head, err := a.Store.Head(ctx)
	state := fmt.Sprint(head, a.today(ctx, corpus.Scope{Sources: []string{corpus.CuratedPublic}}))
	if err = errors.Join(err, a.Log.Mark(ctx, "replay", &p)); err != nil || p.State == state && p.Done {
		return err
	}
	if p.State != state {
		p = progress{State: state, Since: a.Log.Now()}
	}
	steps, more, err := a.steps(ctx, p.Since)
	for start := time.Now(); len(steps) > 0 && err == nil && time.Since(start) < replayFor; steps = steps[1:] {
		err = steps[0]()
	}
	p.Done = len(steps) == 0 && !more && err == nil
	return errors.Join(err, a.Log.SetMark(ctx, "replay", p))
}

// steps lists the work, the cheapest and surest first, and reports whether there is more.
func (a *App) steps(ctx context.Context, since time.Time) (steps []func() error, more bool, err error) {
	const batch = 200
	undefined, err1 := a.Log.Undefined(ctx)
	watched, err2 := a.Log.Watched(ctx)
	curations, err3 := a.Log.Curations(ctx)
	gaps, err4 := a.Log.Unreplayed(ctx, since, batch)
	if err := errors.Join(err1, err2, err3, err4); err != nil || len(undefined)+len(watched)+len(curations)+len(gaps) == 0 {
		return nil, false, err
	}
	catalog, err := a.Index.Catalog(ctx)
	if err != nil {
		return nil, false, err
	}
	defined := func(key string) bool {
		path, _ := catalog.Definitions(key, corpus.Everything)
		return path != ""
	}
	for _, key := range undefined {
		if defined(key) {
			steps = append(steps, func() error { return a.closeDefined(ctx, catalog, key) })
		}
	}
	if len(catalog.Docs().Sources) == 0 { // the index is being rebuilt, and nothing has really vanished
		watched, curations = nil, nil
	}
	for _, name := range watched {
		if !defined(ident.Key(name)) {
			steps = append(steps, func() error { return a.Log.Vanish(ctx, name) })
		}
	}
	for _, identifier := range []bool{true, false} {
		for _, c := range curations {
			if c.Identifier == identifier && !c.Pending && c.Checked.Before(since) {
				steps = append(steps, func() error { return a.checkCuration(ctx, catalog, c) })
			}
		}
	}
	for _, g := range gaps {
		steps = append(steps, func() error { return a.retry(ctx, g) })
	}
	return steps, len(gaps) == batch, nil
}

func (a *App) closeDefined(ctx context.Context, catalog retrieval.Catalog, key string) error {
	gaps, err := a.Log.GapByKey(ctx, key)
	if len(gaps) == 0 {
		return err
	}
	return a.Log.Defined(ctx, gaps[0], func(scope corpus.Scope) string {
		path, _ := catalog.Definitions(key, a.today(ctx, scope))
		return path
	})
}

// today adds to a logged scope what has been published since, if it is that of a channel open to guests.
func (a *App) today(ctx context.Context, scope corpus.Scope) corpus.Scope {
	if scope.Has(corpus.Curated) || !scope.Has(corpus.CuratedPublic) {
		return scope
	}
	sources, _ := a.Store.Sources(ctx) // without them the scope is only narrower
	scope.Sources = slices.Clone(scope.Sources)
	for _, s := range sources {
		if s.Public {
			scope.Sources = append(scope.Sources, s.Name)
		}
	}
	return scope
}

// checkCuration makes an answer stale when the docs differ from its basis, and fresh if they return to it.
func (a *App) checkCuration(ctx context.Context, catalog retrieval.Catalog, old corpus.Curation) error {
	basis, err := a.basis(ctx, catalog, old)
	if err != nil {
		return err
	}
	c := old
	c.Checked = a.Log.Now()
	if was, is := strings.HasSuffix(c.Basis, degraded), strings.HasSuffix(basis, degraded); was == is {
		c.Stale = basis != c.Basis
	} else if was && !c.Stale {
		c.Basis = basis
	}
	if err := a.Log.Keep(ctx, old, &c); err != nil || c.Stale == old.Stale {
		return err
	}
	return a.mirror(ctx)
}

// retry asks a gap's latest question again. It is probably fixed if the answer
// now comes from a passage that the asker's search did not have.
func (a *App) retry(ctx context.Context, g corpus.Gap) error {
	entries, err := a.Log.Missed(ctx, g.ID, store.Filter{Limit: 1})
	if len(entries) == 0 {
		return err
	}
	e := entries[0]
	var fix corpus.Passage
	if e.Cause != corpus.StaleAnswer && e.Cause != corpus.Vanished {
		reply, err := a.quote(ctx, corpus.Question{Text: logs.Standalone(e), Scope: a.today(ctx, e.Question().Scope)}, e.Rewrite)
		if err != nil {
			return err
		}
		if reply.Outcome == corpus.Quoted && len(reply.Citations) > 0 {
			fix = reply.Citations[0].Passage
		}
		if slices.ContainsFunc(e.Hits, func(h corpus.Excerpt) bool { return h.Sum == logs.Sum(fix) }) {
			fix = corpus.Passage{}
		}
	}
	return a.Log.Tried(ctx, g.ID, fix)
}

// quote answers without the LLM. A rewrite that it once made is used again, so that only the docs differ.
func (a *App) quote(ctx context.Context, q corpus.Question, rewrite string) (corpus.Answer, error) {
	o := retrieval.Options{Weights: a.Weights}
	if rewrite != "" {
		o.Rewrite = func(context.Context) (string, error) { return rewrite, nil }
	}
	r, err := a.Index.Search(ctx, q, o)
	if err != nil {
		return corpus.Answer{}, err
	}
	return answer.Answerer{}.Answer(ctx, q, r), nil
}

// Tend looks after the log until ctx ends: it finishes replays, groups new
// misses by meaning and, with a retention above zero, removes older questions.
func (a *App) Tend(ctx context.Context, retention time.Duration) {
	var pruned time.Time
	var failure string
	for {
		unlock, err := a.Store.TryLock(ctx, "tend")
		if unlock != nil {
			err = errors.Join(a.Replay(ctx), a.Log.Group(ctx, a.Embedder, 64))
			if retention > 0 && time.Since(pruned) > time.Hour {
				_, failed := a.Log.Prune(ctx, a.Log.Now().Add(-retention))
				pruned, err = time.Now(), errors.Join(err, failed)
			}
			unlock()
		}
		if err != nil && ctx.Err() == nil && err.Error() != failure {
			a.Logger.Warn("the review queue is not up to date", "error", err)
		}
		failure = fmt.Sprint(err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(10 * time.Second):
		}
	}
}
