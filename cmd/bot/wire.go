package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"pinpoint/internal/app"
	"pinpoint/internal/model"
	"pinpoint/internal/store"
	"pinpoint/retrieval"
)

var errNoDocs = errors.New("no docs are indexed yet; run `bot ingest FOLDER`, or add `--docs FOLDER`")

// open wires the App. Models are opened when first needed.
func (s *settings) open(ctx context.Context) (*app.App, error) {
	st, legs, err := s.backEnd(ctx)
	if err != nil {
		return nil, err
	}
	embedder := lazy(func() (model.Embedder, error) { return model.OpenEmbedder(ctx, s.embedder) })
	reranker := lazy(func() (model.Reranker, error) { return model.OpenReranker(ctx, s.reranker) })
	a := app.New(st, legs, retrieval.Models{Embedder: within(s.modelWait, embedder), Reranker: within(s.modelWait, reranker)}, s.logger)
	a.Embedder, a.Syncer.Embedder = embedder, embedder // only questions are in a hurry
	a.Weights, a.Syncer.Getenv = s.weights, os.Getenv
	if s.llm.Model != "" { // a key alone must not send private docs out
		a.Answerer.LLM, a.Answerer.Timeout = model.NewLLM(s.llm), s.llmTimeout
	}
	return a, nil
}

func (s *settings) backEnd(ctx context.Context) (*store.Store, retrieval.Legs, error) {
	if s.database != "" {
		st, err := store.OpenPostgres(ctx, s.database)
		return st, retrieval.Postgres(st), err
	}
	st, err := store.Open(ctx, s.data)
	return st, retrieval.Embedded(st), err
}

// with runs f on the App, and closes it.
func (s *settings) with(ctx context.Context, f func(*app.App) error) error {
	a, err := s.open(ctx)
	if err != nil {
		return err
	}
	return errors.Join(f(a), a.Close())
}

// withIndex is with for commands that search. Given docs, it uses a cached index
// of that source alone, so that a trial never reaches Slack.
func (s *settings) withIndex(ctx context.Context, docs string, f func(*app.App) error) error {
	if docs != "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("--docs has nowhere to keep its index (%w); set HOME", err)
		}
		key := docs
		if _, err := os.Stat(docs); err == nil {
			key, _ = filepath.Abs(docs)
		}
		s.data, s.database = filepath.Join(cache, "pinpoint", "trials", fmt.Sprintf("%.8x", sha256.Sum256([]byte(key)))), ""
	} else if _, err := os.Stat(s.data); s.database == "" && errors.Is(err, fs.ErrNotExist) {
		return errNoDocs // and no data folder is left wherever someone asked
	}
	return s.with(ctx, func(a *app.App) error {
		if docs != "" {
			if err := syncDocs(ctx, a, docs, s.syncEvery); err != nil {
				return err
			}
		}
		if head, err := a.Store.Head(ctx); err == nil && head.Revision == 0 {
			return errNoDocs
		}
		var warm sync.WaitGroup
		defer warm.Wait()
		ctx, cancel := context.WithCancel(ctx) // a definition is found without vectors
		defer cancel()
		warm.Go(func() { a.Index.Warm(ctx) })
		return f(a)
	})
}

// lazy opens a model once. After a failure it tries again a minute later, and
// meanwhile no question waits for it.
func lazy[T any](open func() (T, error)) func() (T, error) {
	var mu sync.Mutex
	var value T
	var err error
	var tried time.Time
	return func() (T, error) {
		mu.Lock()
		defer mu.Unlock()
		if tried.IsZero() {
			value, err = open()
			tried = time.Now()
		} else if err != nil && time.Since(tried) > time.Minute {
			tried = time.Now().Add(time.Hour)
			go func() {
				v, failed := open()
				mu.Lock()
				defer mu.Unlock()
				value, err, tried = v, failed, time.Now()
			}()
		}
		return value, err
	}
}

// within stops waiting for a lazy model some time after the first call, and lets it load behind. With 0 it waits.
func within[T any](patience time.Duration, open func() (T, error)) func() (T, error) {
	if patience == 0 {
		return open
	}
	loading := sync.OnceValue(func() context.Context {
		ctx, cancel := context.WithCancel(context.Background())
		go func() { _, _ = open(); cancel() }()
		return ctx
	})
	deadline := sync.OnceValue(func() time.Time { return time.Now().Add(patience) })
	return func() (none T, _ error) {
		if loading().Err() == nil {
			select {
			case <-loading().Done():
			case <-time.After(time.Until(deadline())):
				return none, errors.New("it is still loading")
			}
		}
		return open()
	}
}
