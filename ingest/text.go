package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/sync/semaphore"

	"pinpoint/ingest/chunk"
	"pinpoint/ingest/format"
	"pinpoint/ingest/source"
	"pinpoint/internal/corpus"
	"pinpoint/internal/model"
	"pinpoint/internal/text"
)

// parseBudget is the bytes of files that are parsed at once. A larger file is parsed alone.
const parseBudget = 16 << 20

// maxAnchor keeps a heading of any length from being stored with each passage below it.
const maxAnchor = 1000

// text syncs the text of a source, whose lock is held, and records how that went.
func (s *Syncer) text(ctx context.Context, name string, r *run, e model.Embedder) (_ SourceReport, err error) {
	r.Syncer, r.report.Source, r.seen, r.failed = s, name, map[string]bool{}, map[string]string{}
	// It may have been changed or removed while we waited for the lock.
	if r.source, err = s.Source(ctx, name); errors.Is(err, ErrNoSource) || reserved(name) {
		return r.report, nil
	} else if err != nil {
		return r.report, err
	}
	if r.old, err = s.Store.Pages(ctx, name); err != nil {
		return r.report, err
	}
	r.recipe = newRecipe(r.source.Language, e)
	keywords := follow(2, func() error { return s.Stored(ctx) })
	err = r.sync(ctx, func() { keywords.wake(); r.stored() })
	if err := cmp.Or(err, keywords.finish()); err != nil {
		return r.report, fmt.Errorf("sync %s: %w", name, err)
	}
	return r.report, s.record(ctx, name, r.report.Error)
}

func (s *Syncer) record(ctx context.Context, name, failure string) error {
	return s.Store.EditSource(ctx, name, func(src *corpus.Source) {
		if src.Tried, src.Error = time.Now().UTC(), failure; failure == "" {
			src.Synced = src.Tried
		}
	})
}

// A run is one sync of a source's text.
type run struct {
	*Syncer
	source corpus.Source
	recipe recipe
	old    map[string]corpus.Page
	meter  *meter
	stored func() // is told of each stored batch
	hold   bool   // removals are put off, because the folder may be half written
	held   bool   // some were

	// Only the goroutine that stores pages uses these until it has ended.
	report SourceReport
	seen   map[string]bool   // paths that stay in the store
	blank  []corpus.Page     // pages that had text and now have none
	failed map[string]string // why paths could not be looked at
}

// An outcome is what reading a file came to.
type outcome struct {
	page corpus.Page
	same bool   // the stored content still holds
	skip string // it is left out
	err  error  // it could not be looked at
}

func (r *run) sync(ctx context.Context, stored func()) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Outcomes queue in the order of the walk, so that equal sources get equal ids and ties rank alike.
	queue := make(chan chan outcome, 64)
	var walkErr error
	go func() {
		defer close(queue)
		walkErr = r.walk(ctx, queue)
	}()
	if err := cmp.Or(r.store(ctx, queue, stored), ctx.Err()); err != nil {
		cancel()
		for range queue {
		}
		return err
	}
	return r.sweep(ctx, walkErr)
}

func (r *run) walk(ctx context.Context, queue chan<- chan outcome) error {
	var readers sync.WaitGroup
	defer readers.Wait()
	budget := semaphore.NewWeighted(parseBudget)
	share := parseBudget / int64(runtime.GOMAXPROCS(0)+1)
	w := r.walker(r.source)
	w.Wait, w.Known = readers.Wait, make(map[string]source.Known, len(r.old))
	for path, p := range r.old {
		w.Known[path] = source.Known{URL: p.URL, Stamp: r.recipe.open(p.Stamp)}
	}
	w.Visit = func(f source.File) {
		f.Path, f.Skip = printable(f.Path), printable(f.Skip)
		result := make(chan outcome, 1)
		page := corpus.Page{Source: r.source.Name, Path: f.Path, URL: f.URL, Updated: f.Updated, Language: r.source.Language}
		weight := min(max(f.Size, share), parseBudget)
		switch {
		case f.Skip != "" || f.Err != nil:
			result <- outcome{page: page, skip: f.Skip, err: f.Err}
		case f.Stamp != "" && f.Stamp == w.Known[f.Path].Stamp:
			page.Stamp = r.old[f.Path].Stamp
			result <- outcome{page: page, same: true}
		case budget.Acquire(ctx, weight) != nil:
			return
		default:
			readers.Go(func() {
				defer budget.Release(weight)
				result <- r.read(ctx, f, page)
			})
		}
		queue <- result
	}
	return w.Walk(ctx)
}

// printable makes a name from outside fit for the database and the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text.Decode([]byte(s)))
}

func (s *Syncer) walker(src corpus.Source) *source.Walker {
	w := &source.Walker{Source: src, Data: s.Store.Dir()}
	if src.TokenEnv != "" {
		w.Token = strings.TrimSpace(s.Getenv(src.TokenEnv))
	}
	return w
}

func (r *run) read(ctx context.Context, f source.File, page corpus.Page) (o outcome) {
	defer func() {
		if p := recover(); p != nil {
			o = outcome{page: page, err: fmt.Errorf("internal error: %v", p)}
		}
	}()
	data, err := f.Read()
	if err != nil {
		return outcome{page: page, err: err}
	}
	if source.IsKey(data) {
		return outcome{page: page, skip: source.Secret}
	}
	hash := digest(data)
	if old := r.old[f.Path]; r.recipe.open(old.Hash) == hash {
		page.Stamp = r.recipe.reseal(old.Hash, f.Stamp)
		return outcome{page: page, same: true}
	}
	page.Stamp, page.Hash = r.recipe.seal(f.Stamp), r.recipe.seal(hash)
	doc, err := format.Parse(ctx, cmp.Or(f.Name, f.Path), data)
	if ctx.Err() != nil {
		return outcome{page: page, err: ctx.Err()}
	} else if errors.Is(err, format.ErrReader) {
		return outcome{page: page, err: err}
	} else if err != nil {
		page.Skip = printable(err.Error()) // it may quote the file
		if !errors.Is(err, format.ErrPartial) {
			return outcome{page: page}
		}
	}
	cut := chunk.Cut(f.Path, doc, r.recipe.fits)
	page.Title, page.Chunks, page.Mentions = cut.Title, cut.Chunks, cut.Mentions
	for i, c := range page.Chunks {
		if len(c.Anchor) > maxAnchor {
			page.Chunks[i].Anchor = ""
		}
	}
	if len(page.Chunks) == 0 {
		page.Skip = "the file has no text"
	}
	return outcome{page: page}
}

// store commits pages in batches, by size or by time.
func (r *run) store(ctx context.Context, queue <-chan chan outcome, stored func()) error {
	var put, touch []corpus.Page
	chunks, files := 0, 0
	flush := func() (err error) {
		if len(put) > 0 {
			err = r.Store.Put(ctx, put...)
			stored()
		}
		if len(touch) > 0 && err == nil {
			err = r.Store.Touch(ctx, touch...)
		}
		put, touch, chunks = nil, nil, 0
		return err
	}
	tick := time.NewTicker(500 * time.Millisecond)
	defer tick.Stop()
	var head chan outcome // the next in order; nil while waiting for the walk
	for next := queue; ; {
		var err error
		select {
		case <-tick.C:
			err = flush()
		case head = <-next:
			if next = nil; head == nil {
				return flush()
			}
		case o := <-head:
			head, next = nil, queue
			files++
			r.meter.update(func(p *Progress) { p.Files = files })
			p, old := o.page, r.old[o.page.Path]
			switch keep := r.note(o); {
			case keep && !o.same:
				put, chunks = append(put, p), chunks+len(p.Chunks)
			case keep && (p.Stamp != old.Stamp || p.URL != old.URL):
				touch = append(touch, p)
			}
			if chunks >= 2000 {
				err = flush()
			}
		}
		if err != nil {
			return err
		}
	}
}
