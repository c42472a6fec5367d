package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"pinpoint/ingest/source"
	"pinpoint/internal/corpus"
)

const (
	// poll is how often a folder is looked at. Unlike the system's notifications,
	// looking works on network and container mounts, and misses nothing.
	poll = time.Second
	// A docs build empties its folder and fills it again. So removals wait until
	// the folder is at rest, for maxHold at most, and unused vectors stay a while.
	maxHold    = time.Minute
	pruneAfter = 10 * time.Minute
)

// A watcher keeps the store fresh.
type watcher struct {
	*Syncer
	every time.Duration
	done  func(Report, error)
	// Syncs hold a database connection, so few run at once; folders never wait for sites.
	local, remote chan struct{}
}

// Watch keeps all sources fresh and all chunks embedded until ctx ends, also
// those that other processes add. Folders are watched; the others are synced at
// the given interval. Replicas share the work through the store. Done gets the
// outcome of each sync and of each round of embedding, from any goroutine.
func (s *Syncer) Watch(ctx context.Context, every time.Duration, done func(Report, error)) {
	w := &watcher{s, every, func(r Report, err error) {
		if ctx.Err() == nil {
			done(r, err)
		}
	}, make(chan struct{}, 2), make(chan struct{}, 2)}
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() { w.vectors(ctx) })
	var watched sync.Map
	for pause := time.Duration(0); sleep(ctx, pause) == nil; {
		sources, err := s.Store.Sources(ctx)
		if pause = poll; err != nil {
			w.done(Report{}, err)
			pause = 10 * poll
		}
		for _, src := range sources {
			if _, old := watched.LoadOrStore(src.Name, true); !old && !reserved(src.Name) {
				wg.Go(func() {
					defer watched.Delete(src.Name)
					w.source(ctx, src.Name)
				})
			}
		}
	}
}

// vectors embeds whenever the store has changed.
func (w *watcher) vectors(ctx context.Context) {
	revision := int64(-1)
	var prune, retry <-chan time.Time
	for pause := time.Duration(0); sleep(ctx, pause) == nil; {
		select {
		case <-prune:
			w.done(Report{}, w.Store.Prune(ctx))
		case <-retry:
			revision = -1
		default:
		}
		head, err := w.Store.Head(ctx)
		if pause = poll; err != nil || head.Revision == revision {
			continue
		}
		var r Report
		e, err := w.embedder(ctx)
		if err == nil {
			err = w.embed(ctx, e, &meter{}, &r.Embedded)
		}
		if errors.Is(err, errRefused) { // new passages must not wait behind it
			r.EmbedError, retry, err = err.Error(), time.After(refusedFor), nil
		}
		if err == nil && r.Embedded > 0 {
			err = w.Stored(ctx)
		}
		if err != nil {
			r.EmbedError, pause = err.Error(), retryAfter
		} else {
			revision, prune = head.Revision, time.After(pruneAfter)
		}
		w.done(r, nil)
	}
}

// A sight is what this process last saw of a source.
type sight struct {
	state  string // of its files and settings
	failed bool
	held   time.Time // since when removals have been put off
}

// source follows one source until it is removed.
func (w *watcher) source(ctx context.Context, name string) {
	var last sight
	for pause := time.Duration(0); sleep(ctx, pause) == nil; {
		src, err := w.Source(ctx, name)
		if errors.Is(err, ErrNoSource) {
			return
		}
		if pause = poll; err != nil || source.Remote(src.Location) && !w.due(src, last) {
			continue
		}
		start := time.Now()
		state := w.state(ctx, src)
		if !source.Remote(src.Location) {
			pause = max(poll, 5*time.Since(start)) // a huge folder must not take a whole core
			if state == last.state && last.held.IsZero() && !w.due(src, last) {
				continue
			}
		}
		if r, err := w.refresh(ctx, src, state, &last); err != nil {
			w.done(Report{}, err)
			pause = 10 * poll
		} else if r.Source != "" {
			w.done(Report{Sources: []SourceReport{r}}, nil)
		}
	}
}

// due goes by the store, so that replicas keep one schedule. A replica that
// failed waits longer, so that one which has the folder or token gets its turn.
func (w *watcher) due(src corpus.Source, last sight) bool {
	wait := w.every
	if src.Error != "" {
		if wait = min(wait, retryAfter); source.Remote(src.Location) {
			wait = min(w.every, 5*retryAfter)
		}
	}
	if last.failed {
		wait *= 2
	}
	return time.Since(src.Tried) >= wait
}

// state is empty if only a sync can tell whether anything changed.
func (w *watcher) state(ctx context.Context, src corpus.Source) string {
	revision := w.walker(src).Revision(ctx)
	if revision == "" {
		return ""
	}
	head, _ := w.Store.Head(ctx)
	src.Tried, src.Synced, src.Error = time.Time{}, time.Time{}, ""
	_, err := w.embedder(ctx) // what was cut without it is cut again once it is there
	return fmt.Sprint(revision, src, head.Epoch, err == nil)
}

// refresh syncs a source, unless another is doing so or just has. Then the report is empty.
func (w *watcher) refresh(ctx context.Context, src corpus.Source, state string, last *sight) (r SourceReport, _ error) {
	slots := w.local
	if source.Remote(src.Location) {
		slots = w.remote
	}
	slots <- struct{}{}
	defer func() { <-slots }()
	e, _ := w.embedder(ctx) // vectors reports the failure
	unlock, err := w.Store.TryLock(ctx, lockOf(src.Name))
	if unlock == nil {
		return r, err
	}
	defer unlock()
	if now, err := w.Source(ctx, src.Name); err != nil || !now.Tried.Equal(src.Tried) {
		return r, nil
	}
	if source.IsGit(src.Location) && state != "" && *last == (sight{state: state}) && src.Error == "" {
		return r, w.record(ctx, src.Name, "")
	}
	since := cmp.Or(last.held, time.Now())
	run := &run{meter: &meter{}, stored: func() {}, hold: slots == w.local && state != last.state && time.Since(since) < maxHold}
	if r, err = w.text(ctx, src.Name, run, e); err != nil {
		return r, err
	}
	if *last = (sight{state: state, failed: r.Error != ""}); run.held {
		last.held = since
	}
	return r, nil
}
