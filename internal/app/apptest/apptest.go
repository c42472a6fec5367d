// Package apptest builds a real App for tests.
package apptest

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"pinpoint/internal/app"
	"pinpoint/internal/corpus"
	"pinpoint/internal/model"
	"pinpoint/internal/store/storetest"
	"pinpoint/retrieval"
)

// Models are the default models, opened once for all tests of a package.
var Models = retrieval.Models{
	Embedder: sync.OnceValues(func() (model.Embedder, error) { return model.OpenEmbedder(context.Background(), model.Spec{}) }),
	Reranker: sync.OnceValues(func() (model.Reranker, error) { return model.OpenReranker(context.Background(), model.Spec{}) }),
}

// NoModels fail to open, which leaves keyword search.
var NoModels = retrieval.Models{
	Embedder: func() (model.Embedder, error) { return nil, errors.New("no embedder") },
	Reranker: func() (model.Reranker, error) { return nil, errors.New("no reranker") },
}

// New returns an App on SQLite with the default models and each folder ingested.
func New(t testing.TB, folders ...string) *app.App { return With(t, Models, folders...) }

// With is New with other models.
func With(t testing.TB, models retrieval.Models, folders ...string) *app.App {
	t.Helper()
	s := storetest.SQLite(t)
	a := app.New(s, retrieval.Embedded(s), models, slog.New(slog.NewTextHandler(t.Output(), nil)))
	t.Cleanup(func() { _ = a.Index.Close() })
	for _, folder := range folders {
		Ingest(t, a, folder)
	}
	return a
}

// Ingest adds or re-syncs a folder. The source is named after it.
func Ingest(t testing.TB, a *app.App, folder string) {
	t.Helper()
	source, _, err := a.Syncer.Add(t.Context(), folder, nil)
	if err != nil {
		t.Fatal(err)
	}
	report, err := a.Syncer.Sync(t.Context(), []corpus.Source{source}, nil)
	if err != nil || report.Err() != nil {
		t.Fatal(err, report.Err())
	}
}

// Folder writes files to a new folder of the given name.
func Folder(t testing.TB, name string, files map[string]string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), name)
	for path, text := range files {
		path = filepath.Join(dir, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Examples returns the folder of the example manual.
func Examples() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "../../../../examples/docs")
}
