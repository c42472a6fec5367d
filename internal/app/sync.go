package app

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"pinpoint/ingest"
	"pinpoint/internal/corpus"
)

// Sync syncs stored sources, embeds what lacks a vector and brings the review
// queue in line. The failures of sources and of the embedder are in the report.
func (a *App) Sync(ctx context.Context, sources []corpus.Source, progress func(ingest.Progress)) (ingest.Report, error) {
	report, err := a.Syncer.Sync(ctx, sources, progress)
	if err != nil {
		return report, err
	}
	if a.attempted(ctx, report); report.Changed() {
		a.afterChange(ctx)
	}
	return report, nil
}

// Ingest adds or edits the sources at the locations and syncs them, or all
// sources if none is given. A new source that gives nothing is not kept, so that
// a mistyped one does not fail every later sync.
func (a *App) Ingest(ctx context.Context, locations []string, edit func(*corpus.Source), progress func(ingest.Progress)) (_ ingest.Report, err error) {
	var sources []corpus.Source
	if len(locations) == 0 {
		if sources, err = a.Store.Sources(ctx); err == nil && len(sources) == 0 {
			err = errors.New("there are no sources yet; give one, as in `bot ingest ./docs`")
		}
	}
	for i := 0; i < len(locations) && err == nil; i++ {
		var src corpus.Source
		var added bool
		if src, added, err = a.Syncer.Add(ctx, locations[i], edit); added && err == nil {
			defer a.dropIfEmpty(ctx, src.Name)
		}
		if !slices.ContainsFunc(sources, func(s corpus.Source) bool { return s.Name == src.Name }) {
			sources = append(sources, src)
		}
	}
	if err != nil {
		return ingest.Report{}, err
	}
	return a.Sync(ctx, sources, progress)
}

func (a *App) dropIfEmpty(ctx context.Context, name string) {
	if size, err := a.Store.SourceSize(ctx, name); err == nil && size.Documents == 0 {
		if err := a.RemoveSource(ctx, name); err != nil {
			a.Logger.Warn("cannot remove an empty source", "source", name, "error", err)
		}
	}
}

// RemoveSource forgets a source and its documents.
func (a *App) RemoveSource(ctx context.Context, name string) error {
	if err := a.Syncer.Remove(ctx, name); err != nil {
		return err
	}
	a.attempted(ctx, ingest.Report{Sources: []ingest.SourceReport{{Source: name}}}) // its failures are over
	a.afterChange(ctx)
	return nil
}

// attempted counts the failures of each source, which raise an alert when they go on.
func (a *App) attempted(ctx context.Context, report ingest.Report) {
	for _, r := range report.Sources {
		if err := a.Log.Attempt(ctx, "the sync of "+r.Source, r.Err()); err != nil && ctx.Err() == nil {
			a.Logger.Warn("cannot log a sync", "error", err)
		}
	}
}

// afterChange does not fail the sync, whose documents are stored.
func (a *App) afterChange(ctx context.Context) {
	if err := a.Replay(ctx); err != nil && ctx.Err() == nil {
		a.Logger.Warn("the review queue is not up to date", "error", err)
	}
}

// Watch keeps the sources fresh until ctx ends: folders within seconds, and the others at the given interval.
func (a *App) Watch(ctx context.Context, every time.Duration) {
	changed := make(chan struct{}, 1) // replays run aside, so that none delays the next edit
	var wg sync.WaitGroup
	defer wg.Wait()
	defer close(changed)
	wg.Go(func() {
		for range changed {
			a.afterChange(ctx)
		}
	})
	a.Syncer.Watch(ctx, every, func(report ingest.Report, err error) {
		a.attempted(ctx, report)
		a.logSync(report, err)
		if report.Changed() {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	})
}

func (a *App) logSync(report ingest.Report, err error) {
	switch {
	case err != nil:
		a.Logger.Error("cannot sync", "error", err)
	case report.EmbedError != "":
		a.Logger.Warn("cannot embed; new passages are found by keywords only", "error", report.EmbedError)
	case report.Embedded > 0:
		a.Logger.Info("embedded", "passages", report.Embedded)
	}
	for _, r := range report.Sources {
		if r.Error != "" {
			a.Logger.Warn("a sync failed", "source", r.Source, "error", r.Error)
		} else if r.Edits() > 0 {
			a.Logger.Info("synced", "source", r.Source, "added", len(r.Added), "changed", len(r.Changed), "removed", len(r.Removed), "skipped", len(r.Skipped))
		}
	}
}

// AwaitSource gives Watch some time for the first sync of a source, so that the
// first askers are not told that nothing is documented.
func (a *App) AwaitSource(ctx context.Context, src corpus.Source, patience time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for err := error(nil); err == nil && src.Tried.IsZero(); time.Sleep(20 * time.Millisecond) {
		src, err = a.Syncer.Source(ctx, src.Name)
	}
}
