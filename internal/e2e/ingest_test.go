package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pinpoint/ingest"
	"pinpoint/internal/app/apptest"
	"pinpoint/internal/corpus"
)

// indexed returns the passages that one leg finds, as sorted "path: body" lines.
func (in *install) indexed(mode, question string) (lines []string) {
	in.Helper()
	for _, h := range runJSON[corpus.Result](in, "search", question, "--mode", mode, "--rerank=false", "--top", "50").Hits {
		lines = append(lines, h.Path+": "+h.Body())
	}
	slices.Sort(lines)
	return lines
}

func TestServeFollowsAFolderAndNothingStaleRemains(t *testing.T) {
	dir := apptest.Folder(t, "docs", map[string]string{
		"gone.md": "The pool is doomed.", "old.md": "The pool moves.", "long.md": "The pool stays.\n\n## More\n\nThe pool is clipped.",
	})
	in := newInstall(t)
	s := in.serve("--docs", dir)
	found := func() string {
		resp, err := http.Post(s.url+"/v1/search", "application/json", strings.NewReader(`{"question": "pool"}`))
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = resp.Body.Close() }()
		body, _ := io.ReadAll(resp.Body)
		return string(body)
	}
	eventually(t, "the first sync", func() bool { return strings.Contains(found(), "doomed") })
	at := func(name string) string { return filepath.Join(dir, name) }
	if err := errors.Join(os.Remove(at("gone.md")), os.Rename(at("old.md"), at("new.md")), os.WriteFile(at("long.md"), []byte("The pool stays."), 0o600)); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the edits", func() bool {
		body := found()
		return strings.Contains(body, "new.md") && !strings.Contains(body, "gone.md") && !strings.Contains(body, "old.md") && !strings.Contains(body, "clipped")
	})
	s.kill()
	in.run("ingest")
	for _, mode := range []string{"bm25", "vector"} {
		if got := in.indexed(mode, "pool"); !slices.Equal(got, []string{"long.md: The pool stays.", "new.md: The pool moves."}) {
			t.Errorf("%s finds %q", mode, got)
		}
	}
}

func TestIngestNamesWhatItCannotRead(t *testing.T) {
	const scan = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R>> endobj
4 0 obj <</Length 61>> stream
99 0 0 99 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI
endstream endobj
trailer <</Root 1 0 R>>
%%EOF`
	in := newInstall(t)
	dir := apptest.Folder(t, "docs", map[string]string{"good.md": "The pool.", "empty.md": "", "scan.pdf": scan})
	for _, summary := range []string{"1 added", "1 unchanged"} {
		out := in.run("ingest", dir)
		for _, want := range []string{summary, "2 skipped", "is empty:\n    empty.md", "OCR on it first:\n    scan.pdf"} {
			if !strings.Contains(out, want) {
				t.Errorf("no %q in:\n%s", want, out)
			}
		}
	}
}

func TestSourcesAreListedMarkedAndRemoved(t *testing.T) {
	in := newInstall(t)
	dir := apptest.Folder(t, "docs", map[string]string{"a.md": "The pool.", "b.md": "The other pool."})
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer down.Close()
	if out, errs, err := in.try("ingest", down.URL, dir); err == nil || !strings.Contains(errs, "503") || !strings.Contains(out, "docs: 2 added") {
		t.Errorf("one failing source of two: %v\n%s%s", err, out, errs)
	}
	in.run("ingest", "docs", "--base-url", "https://docs.example.com", "--exclude", "b.md")
	in.run("sources", "public", "docs")
	in.run("ingest", dir, "--exclude", "")
	got := runJSON[[]corpus.Source](in, "sources")
	if len(got) != 1 || !got[0].Public || got[0].BaseURL == "" || got[0].Exclude != nil {
		t.Errorf("got %+v", got)
	}
	if hits := runJSON[corpus.Result](in, "search", "other pool", "--rerank=false").Hits; len(hits) != 2 || hits[0].URL != "https://docs.example.com/b" {
		t.Errorf("got %+v", hits)
	}
	in.run("sources", "remove", "docs")
	if out, _, _ := in.try("search", "pool"); strings.Contains(out, "a.md") {
		t.Errorf("after removal: %s", out)
	}
}

func TestEmbeddingServersWithLimitsAndAChangeOfModel(t *testing.T) {
	var calls atomic.Int32
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			Model string
			Input []string
		}
		_ = json.NewDecoder(r.Body).Decode(&req)
		if len(req.Input) > 10 {
			http.Error(w, `{"error":{"message":"batch size is invalid, it should not be larger than 10"}}`, http.StatusBadRequest)
			return
		} else if calls.Add(1) == 2 {
			http.Error(w, `{"error":{"message":"slow down"}}`, http.StatusTooManyRequests)
			return
		}
		var data []any
		for i := range req.Input { // as wide as the model's name is long
			data = append(data, map[string]any{"index": i, "embedding": slices.Repeat([]int{1}, len(req.Model))})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	}))
	defer provider.Close()
	files := map[string]string{}
	for i := range 25 {
		files[fmt.Sprint(i, ".md")] = fmt.Sprint("The pool has ", i, " seats.")
	}
	dir, base := apptest.Folder(t, "docs", files), newInstall(t, "BOT_EMBED_URL="+provider.URL)
	for i, model := range []string{"small", "much-wider", "also-wider"} {
		in := base.with("BOT_EMBED_MODEL=" + model)
		if i > 0 {
			r := runJSON[corpus.Result](in, "search", "pool", "--rerank=false")
			if len(r.Hits) == 0 || r.Hits[0].Ranks.Vector != 0 || len(r.Faults) == 0 {
				t.Errorf("before the ingest with %s: %+v", model, r)
			}
		}
		report := runJSON[ingest.Report](in, "ingest", dir)
		if words, vectors := in.indexed("bm25", "pool"), in.indexed("vector", "pool"); report.Embedded != 25 || len(words) != 25 || len(vectors) != 25 {
			t.Errorf("%s: %d in the keyword index, %d in the vector index, %+v", model, len(words), len(vectors), report)
		}
	}
}
