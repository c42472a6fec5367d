// Package doctor tries every part of an installation, and gives the remedy for each fault.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pinpoint/internal/app"
	"pinpoint/internal/model"
	"pinpoint/internal/secret"
)

// A Status is the verdict of a check.
type Status string

// The verdicts. Only Failed means that something does not work.
const (
	OK     Status = "ok"
	Note   Status = "note"
	Failed Status = "failed"
)

// A Finding is the result of one check. The detail of a fault ends with its remedy.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
}

// A Doctor collects findings.
type Doctor struct {
	Show     func(Finding) // is called with each as it is made
	Findings []Finding
}

// A note is an error that is no fault.
type note string

func (n note) Error() string { return string(n) }

// Notef returns an error that Report shows as a Note.
func Notef(format string, args ...any) error { return note(fmt.Sprintf(format, args...)) }

// Report records a check: its error if there is one, or else the detail.
func (d *Doctor) Report(check, detail string, err error) {
	f := Finding{check, OK, detail}
	if errors.As(err, new(note)) {
		f.Status, f.Detail = Note, err.Error()
	} else if err != nil {
		f.Status, f.Detail = Failed, secret.Mask(err.Error())
	}
	d.Findings = append(d.Findings, f)
	d.Show(f)
}

// Err says how many checks failed, if any did.
func (d *Doctor) Err() error {
	failed := 0
	for _, f := range d.Findings {
		if f.Status == Failed {
			failed++
		}
	}
	if failed == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d checks failed", failed, len(d.Findings))
}

// Try runs a check that calls out, with a limit on its time.
func (d *Doctor) Try(ctx context.Context, check string, f func(context.Context) (string, error)) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	detail, err := f(ctx)
	d.Report(check, detail, err)
}

// Embedder embeds a question, and compares the model with the one behind the stored vectors, if known.
func (d *Doctor) Embedder(ctx context.Context, open func() (model.Embedder, error), stored string) {
	e, err := open()
	d.Try(ctx, "embedder", func(ctx context.Context) (string, error) {
		if err != nil {
			return "", err
		}
		vector, err := e.Query(ctx, "what does PGX-4012 mean?")
		if err != nil {
			return "", fmt.Errorf("%w; check BOT_EMBED_MODEL, BOT_EMBED_URL and BOT_EMBED_KEY", err)
		}
		if stored != "" && stored != e.ID() {
			return "", errors.New("the stored vectors are of another embedder; run `bot ingest` to make them again, or set BOT_EMBED_MODEL back")
		}
		return fmt.Sprintf("gives vectors of %d dimensions", len(vector)), nil
	})
}

// Reranker has the reranker choose between two passages.
func (d *Doctor) Reranker(ctx context.Context, open func() (model.Reranker, error)) {
	r, err := open()
	d.Try(ctx, "reranker", func(ctx context.Context) (string, error) {
		if err != nil {
			return "", err
		}
		scores, err := r.Rerank(ctx, "why did the connection time out?", []string{"The connection times out when the server is slow.", "Bananas are yellow."})
		if err == nil && scores[0] <= scores[1] {
			err = errors.New("it prefers an unrelated passage")
		}
		if err != nil {
			return "", fmt.Errorf("%w; check BOT_RERANK_MODEL, BOT_RERANK_URL and BOT_RERANK_KEY", err)
		}
		return "ranks as it should", nil
	})
}

// LLM asks for one word.
func (d *Doctor) LLM(ctx context.Context, config model.LLMConfig) {
	d.Try(ctx, "llm", func(ctx context.Context) (string, error) {
		if config.Model == "" {
			return "", Notef("none is set, so answers quote the docs; set BOT_LLM_MODEL for written ones")
		}
		start := time.Now()
		if _, err := model.NewLLM(config).Chat(ctx, "Reply with one word.", "Are you ready?", 0); err != nil {
			return "", fmt.Errorf("%w; check BOT_LLM_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY", err)
		}
		return fmt.Sprintf("%s answered in %.1f s", config.Model, time.Since(start).Seconds()), nil
	})
}

// Store checks the files, the index and the sources. Told to repair, it first
// drops what is damaged, syncs, and builds both legs anew.
func (d *Doctor) Store(ctx context.Context, a *app.App, repair bool) {
	where := a.Store.Dir()
	if where == "" {
		where = "PostgreSQL with pgvector"
	}
	err := a.Store.CheckFiles(ctx)
	if d.Report("store", where, err); err != nil {
		return
	}
	if repair {
		d.Report("repair", "the indexes were built anew", mend(ctx, a))
	}
	detail, err := index(ctx, a)
	d.Report("index", detail, err)

	sources, err := a.Store.Sources(ctx)
	if err != nil {
		d.Report("sources", "", err)
	}
	for _, s := range sources {
		err = nil
		if s.Error != "" {
			err = fmt.Errorf("%s: its last sync failed (%s); mend that and run `bot ingest`", s.Name, s.Error)
		} else if s.Synced.IsZero() {
			err = Notef("%s was never synced; run `bot ingest`", s.Name)
		}
		d.Report("source", fmt.Sprintf("%s, synced %s ago", s.Name, time.Since(s.Synced).Round(time.Second)), err)
	}
}

func index(ctx context.Context, a *app.App) (string, error) {
	c, err := a.Store.Census(ctx)
	if err == nil && len(c.Broken)+len(c.Vectors) > 0 {
		err = fmt.Errorf("%d documents and %d vectors are damaged", len(c.Broken), len(c.Vectors))
	}
	if err == nil {
		err = a.Index.Check(ctx, c)
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("%w; run `bot doctor --repair`", err)
	case c.Passages == 0:
		return "", Notef("no docs are indexed yet; run `bot ingest FOLDER`")
	case c.Embedded < c.Passages:
		return "", Notef("%d of %d passages have no vector yet and are found by keywords only; run `bot ingest`", c.Passages-c.Embedded, c.Passages)
	}
	return fmt.Sprintf("%d documents, %d passages; both searches agree with the store", c.Documents, c.Passages), nil
}

func mend(ctx context.Context, a *app.App) error {
	c, err := a.Store.Census(ctx)
	if err != nil {
		return err
	}
	if err := a.Store.Repair(ctx, c); err != nil {
		return err
	}
	sources, err := a.Store.Sources(ctx)
	if err == nil {
		_, err = a.Sync(ctx, sources, nil)
	}
	return errors.Join(err, a.Index.CatchUp(ctx))
}
