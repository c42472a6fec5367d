// Package app holds the use cases that every front end calls.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"pinpoint/answer"
	"pinpoint/ingest"
	"pinpoint/internal/corpus"
	"pinpoint/internal/model"
	"pinpoint/internal/secret"
	"pinpoint/internal/store"
	"pinpoint/logs"
	"pinpoint/retrieval"
)

// ErrQuestion marks a question that cannot be asked. Its text may be shown to the asker.
var ErrQuestion = errors.New("cannot take this question")

// An App is the product, without a front end. It is safe for concurrent use.
type App struct {
	Store    *store.Store
	Index    *retrieval.Index
	Syncer   *ingest.Syncer
	Answerer answer.Answerer
	Embedder func() (model.Embedder, error)
	Weights  retrieval.Weights
	Log      *logs.Log
	Logger   *slog.Logger
	Observe  func(corpus.Question, corpus.Answer, error) // if set, sees each question that is logged
}

// New returns an App that quotes; set Answerer for an LLM.
func New(s *store.Store, legs retrieval.Legs, models retrieval.Models, logger *slog.Logger) *App {
	index := retrieval.New(s, legs, models)
	return &App{
		Store: s, Index: index, Embedder: models.Embedder, Log: logs.New(s), Logger: logger,
		Syncer: &ingest.Syncer{Store: s, Embedder: models.Embedder, Stored: index.CatchUp},
	}
}

// Close closes the index and the store.
func (a *App) Close() error { return errors.Join(a.Index.Close(), a.Store.Close()) }

// admit checks a question, and masks the secrets in it before anything else sees them.
func admit(q corpus.Question) (corpus.Question, error) {
	if len(q.Text) > corpus.MaxQuestion {
		return q, fmt.Errorf("%w: it is longer than %d KB; send the lines that matter", ErrQuestion, corpus.MaxQuestion>>10)
	}
	clean := func(text string) string {
		text = text[:min(len(text), corpus.MaxQuestion)]
		return secret.Mask(strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")))
	}
	if q.Text = clean(q.Text); q.Text == "" {
		return q, fmt.Errorf("%w: it is empty; ask something like \"what does PGX-4012 mean?\"", ErrQuestion)
	}
	const maxTurns = 16
	history := q.History[max(len(q.History)-maxTurns, 0)&^1:]
	q.History = make([]string, len(history))
	for i, turn := range history {
		q.History[i] = clean(turn)
	}
	return q, nil
}

// Search returns the ranked passages for a question.
func (a *App) Search(ctx context.Context, q corpus.Question, o retrieval.Options) (corpus.Result, error) {
	start := time.Now()
	q, err := admit(q)
	if err != nil {
		return corpus.Result{}, err
	}
	r, err := a.search(ctx, q, o)
	r.MS = corpus.Since(start)
	return r, err
}

func (a *App) search(ctx context.Context, q corpus.Question, o retrieval.Options) (corpus.Result, error) {
	if a.Answerer.LLM != nil {
		o.Rewrite = func(ctx context.Context) (string, error) { return a.Answerer.Rewrite(ctx, q) }
	}
	if o.Weights == (retrieval.Weights{}) {
		o.Weights = a.Weights
	}
	return a.Index.Search(ctx, q, o)
}

// Answer answers a question without logging it.
func (a *App) Answer(ctx context.Context, q corpus.Question) (corpus.Answer, error) {
	return a.answer(ctx, q, false)
}

// Ask answers a question and logs it. A log that fails does not cost the asker the answer.
func (a *App) Ask(ctx context.Context, q corpus.Question) (corpus.Answer, error) {
	return a.answer(ctx, q, true)
}

func (a *App) answer(ctx context.Context, q corpus.Question, logged bool) (reply corpus.Answer, err error) {
	start := time.Now()
	if q, err = admit(q); err != nil {
		return reply, err
	}
	r, err := a.search(ctx, q, retrieval.Options{})
	if err == nil {
		reply = a.Answerer.Answer(ctx, q, r)
	}
	if ctx.Err() != nil { // the asker left, or we are stopping: it was not the LLM that failed
		return reply, ctx.Err()
	}
	if reply.MS = corpus.Since(start); logged {
		a.record(ctx, q, reply, err)
	}
	reply.MS = corpus.Since(start)
	return reply, err
}

func (a *App) record(ctx context.Context, q corpus.Question, reply corpus.Answer, failure error) {
	if a.Observe != nil {
		a.Observe(q, reply, failure)
	}
	var err error
	if failure != nil {
		err = a.Log.Fail(ctx, q, failure)
	} else {
		err = a.Log.Record(ctx, q, reply)
	}
	if err != nil {
		a.Logger.Error("cannot log a question", "error", err)
	}
}
