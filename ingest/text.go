package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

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

// text syncs the text of a source under its lock, and records how that went.
func (s *Syncer) text(ctx context.Context, name string, e model.Embedder, m *meter, stored func()) (SourceReport, error) {
	r := &run{Syncer: s, report: SourceReport{Source: name}, meter: m, seen: map[string]bool{}}
	m.update(func(p *Progress) { p.Source, p.Files = name, 0 })
	unlock, err := s.lock(ctx, name)
	if err != nil {
		return r.report, err
	}
	defer unlock()
	// It may have been changed or removed during the wait.
	if r.source, err = s.Source(ctx, name); errors.Is(err, ErrNoSource) || name == corpus.Curated {
		return r.report, nil
	} else if err != nil {
		return r.report, err
	}
	if r.old, err = s.Store.Pages(ctx, name); err != nil {
		return r.report, err
	}
	r.recipe = newRecipe(r.source.Language, e)
	keywords := follow(2, func() error { return s.Stored(ctx) })
	err = r.sync(ctx, func() { keywords.wake(); stored() })
	if err := cmp.Or(err, keywords.finish()); err != nil {
		return r.report, fmt.Errorf("sync %s: %w", name, err)
	}
	return r.report, s.Store.EditSource(ctx, name, func(src *corpus.Source) {
		if src.Tried, src.Error = time.Now().UTC(), r.report.Error; src.Error == "" {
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

	// Only the goroutine that stores pages uses these until it has ended.
	report SourceReport
	seen   map[string]bool // paths that stay in the store
	blank  []corpus.Page   // pages that had text and now have none
	failed []Skip          // what could not be looked at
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
		if !utf8.ValidString(f.Path) {
			f.Path = text.Decode([]byte(f.Path))
		}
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

func (s *Syncer) walker(src corpus.Source) *source.Walker {
	w := &source.Walker{Source: src}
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
	} else if err != nil {
		page.Skip = strings.ToValidUTF8(strings.ReplaceAll(err.Error(), "\x00", ""), "?") // it may quote the file
		return outcome{page: page}
	}
	cut := chunk.Cut(f.Path, doc, r.recipe.fits)
	page.Title, page.Chunks, page.Mentions = cut.Title, cut.Chunks, cut.Mentions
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

// note adds an outcome to the report, and reports whether its page is to be stored now.
func (r *run) note(o outcome) bool {
	path, report := o.page.Path, &r.report
	skip := func(reason string) { report.Skipped = append(report.Skipped, Skip{path, reason}) }
	switch {
	case o.err != nil:
		r.failed = append(r.failed, Skip{path, o.err.Error()})
		skip("it cannot be read (" + o.err.Error() + ")")
		return false
	case o.skip != "":
		skip(o.skip)
		return false
	case r.seen[path]:
		skip("another file has the same path")
		return false
	}
	r.seen[path] = true
	switch had := r.hadText(path); {
	case o.same && had:
		report.Unchanged = append(report.Unchanged, path)
	case o.same:
		skip(r.old[path].Skip)
	case o.page.Skip != "":
		if skip(o.page.Skip); had {
			r.blank = append(r.blank, o.page)
			return false
		}
	case had:
		report.Changed = append(report.Changed, path)
	default:
		report.Added = append(report.Added, path)
	}
	return true
}

func (r *run) hadText(path string) bool {
	old, ok := r.old[path]
	return ok && old.Skip == ""
}

// sweep removes what is gone, but only on the word of a source that was listed
// to its end and still has something to read.
func (r *run) sweep(ctx context.Context, walkErr error) error {
	report := &r.report
	failed := map[string]string{}
	for _, f := range r.failed {
		failed[f.Path] = f.Reason
	}
	var gone, lost, kept []string
	for path := range r.old {
		switch blocked := under(failed, path); {
		case r.seen[path]:
		case blocked == "":
			if gone = append(gone, path); r.hadText(path) {
				lost = append(lost, path)
			}
		case r.hadText(path):
			kept = append(kept, blocked)
		}
	}
	for _, p := range r.blank {
		lost = append(lost, p.Path)
	}
	empty := len(report.Added)+len(report.Changed)+len(report.Unchanged) == 0
	switch {
	case walkErr != nil:
		report.Error = walkErr.Error()
	case len(kept) > 0:
		first := slices.Min(kept)
		report.Error = fmt.Sprintf("cannot read %s (%s); what could not be read stays as it was (documents: %d), so restore access and sync again", first, failed[first], len(kept))
	case empty && len(lost) > 0:
		report.Error = fmt.Sprintf("%s has nothing to read any more, so its documents were kept; restore it, or run `bot sources remove %s`", r.source.Location, r.source.Name)
	case empty:
		report.Error = fmt.Sprintf("%s has no readable documents; check the location, the patterns and the reasons for skipped files", r.source.Location)
	}
	if walkErr != nil || empty || len(gone)+len(r.blank) == 0 {
		return nil
	}
	slices.Sort(lost)
	report.Removed = lost
	return errors.Join(r.Store.Put(ctx, r.blank...), r.Store.Remove(ctx, r.source.Name, gone...))
}

// under returns the path, or the folder above it, that is among the failed; or "".
func under(failed map[string]string, path string) string {
	for ; path != ""; path = path[:strings.LastIndex(strings.TrimSuffix(path, "/"), "/")+1] {
		if _, ok := failed[path]; ok {
			break
		}
	}
	return path
}
