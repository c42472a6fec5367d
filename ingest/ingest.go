// Package ingest brings the store in line with the sources.
//
// A sync has three stages that run side by side: files are parsed, cut and
// stored; the keyword index follows the store; and vectors fill in behind.
// Each stage commits as it goes and finds its work by looking at the store, so
// an interrupted sync is resumed by running it again.
package ingest

import (
	"context"
	"errors"
	"sync"
	"time"

	"pinpoint/internal/corpus"
	"pinpoint/internal/model"
	"pinpoint/internal/store"
)

// A Syncer syncs sources. It is safe for concurrent use, also beside other processes.
type Syncer struct {
	Store    *store.Store
	Embedder func() (model.Embedder, error)
	Stored   func(context.Context) error // brings the indexes up to the store
	Getenv   func(string) string         // gives the sources' tokens

	mu      sync.Mutex
	claimed bool // the store's vectors have been this embedder's
	failure error
	failed  time.Time
	refused sync.Map // a refusal by the hash of its passage
}

// A Report tells what a sync did.
type Report struct {
	Sources    []SourceReport `json:"sources"`
	Embedded   int            `json:"embedded"`
	Unembedded int            `json:"unembedded"`            // passages that only keywords find
	EmbedError string         `json:"embed_error,omitempty"` // why
}

// A SourceReport tells what became of each file of a source.
type SourceReport struct {
	Source    string   `json:"source"`
	Added     []string `json:"added,omitempty"`
	Changed   []string `json:"changed,omitempty"`
	Removed   []string `json:"removed,omitempty"`
	Unchanged []string `json:"unchanged,omitempty"`
	Skipped   []Skip   `json:"skipped,omitempty"`
	Error     string   `json:"error,omitempty"`
}

// A Skip is a file or URL that was not indexed.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Edits returns how many documents were added, changed or removed.
func (r SourceReport) Edits() int { return len(r.Added) + len(r.Changed) + len(r.Removed) }

// Err returns the failure of the source, if any.
func (r SourceReport) Err() error {
	if r.Error == "" {
		return nil
	}
	return errors.New(r.Error)
}

// Changed reports whether any question could now get another answer.
func (r Report) Changed() bool {
	n := r.Embedded
	for _, s := range r.Sources {
		n += s.Edits()
	}
	return n > 0
}

// Err returns the failures of the sources, if any.
func (r Report) Err() (err error) {
	for _, s := range r.Sources {
		err = errors.Join(err, s.Err())
	}
	return err
}

// Progress is the state of a running sync.
type Progress struct {
	Source   string // being read; empty once all text is stored
	Files    int    // seen in it so far
	Embedded int
	Pending  int // passages still to embed
}

// A meter passes on the progress of several goroutines, one call at a time.
type meter struct {
	mu   sync.Mutex
	now  Progress
	show func(Progress)
}

func (m *meter) update(edit func(*Progress)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if edit(&m.now); m.show != nil {
		m.show(m.now)
	}
}

// Sync syncs stored sources and embeds all that lacks a vector. The failure of
// a source or of the embedder is in the report; the error is for the store and
// the context. Progress may be nil.
func (s *Syncer) Sync(ctx context.Context, sources []corpus.Source, progress func(Progress)) (Report, error) {
	var report Report
	m := &meter{show: progress}
	embedder, embedErr := s.embedder(ctx)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	vectors := follow(0, func() error {
		if embedErr == nil || errors.Is(embedErr, errRefused) {
			embedErr = s.embed(ctx, embedder, m, &report.Embedded)
		}
		return nil
	})
	text := func(name string) error {
		m.update(func(p *Progress) { p.Source, p.Files = name, 0 })
		unlock, err := s.Store.Lock(ctx, lockOf(name))
		if err != nil {
			return err
		}
		defer unlock()
		r, err := s.text(ctx, name, &run{meter: m, stored: vectors.wake}, embedder)
		report.Sources = append(report.Sources, r)
		return err
	}
	var err error
	for _, src := range sources {
		if err = text(src.Name); err != nil {
			cancel()
			break
		}
	}
	pending, _ := s.Store.CountUnembedded(ctx) // a failure shows again below
	m.update(func(p *Progress) { p.Source, p.Pending = "", pending })
	_ = vectors.finish()
	if err == nil && report.Changed() {
		err = errors.Join(s.Store.Prune(ctx), s.Stored(ctx)) // PostgreSQL indexes new vectors only then
	}
	if err == nil {
		report.Unembedded, err = s.Store.CountUnembedded(ctx)
	}
	if embedErr != nil {
		report.EmbedError = embedErr.Error()
	}
	return report, err
}

// A follower repeats a job in the background when there may be more for it to do.
type follower struct {
	more, last chan struct{}
	done       chan error
}

// follow rests between runs for the given multiple of the time that the last one took.
func follow(rest time.Duration, job func() error) *follower {
	f := &follower{make(chan struct{}, 1), make(chan struct{}), make(chan error)}
	go func() {
		for {
			select {
			case <-f.last:
				f.done <- job()
				return
			case <-f.more:
			}
			start := time.Now()
			_ = job() // the last run meets a lasting failure again
			select {
			case <-f.last:
			case <-time.After(rest * time.Since(start)):
			}
		}
	}()
	return f
}

func (f *follower) wake() {
	select {
	case f.more <- struct{}{}:
	default:
	}
}

// finish runs the job a last time.
func (f *follower) finish() error {
	close(f.last)
	return <-f.done
}
