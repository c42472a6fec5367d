package ingest

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pinpoint/internal/corpus"
	"pinpoint/internal/model"
	"pinpoint/internal/store"
	"pinpoint/internal/store/storetest"
)

// An embedServer is an embedding provider with faults to order.
type embedServer struct {
	url   string
	mu    sync.Mutex
	texts map[string]int // how often each was embedded
	fault func(inputs []string) (status int)
}

func newEmbedServer(t testing.TB) *embedServer {
	s := &embedServer{texts: map[string]int{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var req struct{ Input []string }
		_ = json.NewDecoder(r.Body).Decode(&req)
		s.mu.Lock()
		fault := s.fault
		s.mu.Unlock()
		if fault != nil {
			if status := fault(req.Input); status != 0 {
				http.Error(w, `{"error":{"message":"refused"}}`, status)
				return
			}
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		var data []map[string]any
		for i, text := range req.Input {
			s.texts[text]++
			data = append(data, map[string]any{"index": i, "embedding": []int{1, len(text)}})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *embedServer) fail(fault func([]string) int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

// A rig is a store, a folder and an embedding server.
type rig struct {
	testing.TB
	*Syncer
	dir    string
	server *embedServer
	env    map[string]string
}

func newRig(t *testing.T, files map[string]string) *rig { return rigOn(t, storetest.SQLite(t), files) }

func rigOn(t testing.TB, s *store.Store, files map[string]string) *rig {
	r := &rig{TB: t, Syncer: &Syncer{Store: s}, dir: filepath.Join(t.TempDir(), "docs"), server: newEmbedServer(t), env: map[string]string{}}
	r.restart("first")
	r.write(files)
	return r
}

// restart stands for a new process, with the embedder of the given name.
func (r *rig) restart(embedder string) {
	r.Syncer = &Syncer{
		Store:  r.Store,
		Stored: func(context.Context) error { return nil },
		Getenv: func(name string) string { return r.env[name] },
		Embedder: sync.OnceValues(func() (model.Embedder, error) {
			return model.OpenEmbedder(r.Context(), model.Spec{Name: embedder, URL: r.server.url})
		}),
	}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) write(files map[string]string) {
	r.Helper()
	for name, content := range files {
		r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
		r.must(os.WriteFile(r.path(name), []byte(content), 0o644))
	}
}

func (r *rig) add(location string, edit func(*corpus.Source)) corpus.Source {
	r.Helper()
	src, _, err := r.Add(r.Context(), location, edit)
	r.must(err)
	return src
}

func (r *rig) sync(src corpus.Source) Report {
	r.Helper()
	report, err := r.Sync(r.Context(), []corpus.Source{src}, nil)
	r.must(err)
	return report
}

// expect syncs and compares with a summary like "+added ~changed -removed", which ends in "!" after a failure.
func (r *rig) expect(src corpus.Source, want string) SourceReport {
	r.Helper()
	report := r.sync(src).Sources[0]
	var got []string
	for sign, paths := range map[string][]string{"+": report.Added, "~": report.Changed, "-": report.Removed} {
		for _, path := range paths {
			got = append(got, sign+path)
		}
	}
	if slices.Sort(got); report.Error != "" {
		got = append(got, "!")
	}
	if strings.Join(got, " ") != want {
		r.Fatalf("got %q, want %q\n%+v", got, want, report)
	}
	stored, err := r.Source(r.Context(), src.Name)
	if r.must(err); stored.Error != report.Error {
		r.Errorf("the source has the error %q, the report %q", stored.Error, report.Error)
	}
	return report
}

// skipped checks the reasons for skipping paths.
func (r *rig) skipped(report SourceReport, want map[string]string) {
	r.Helper()
	for path, reason := range want {
		if !slices.ContainsFunc(report.Skipped, func(s Skip) bool { return s.Path == path && strings.Contains(s.Reason, reason) }) {
			r.Errorf("%s is not skipped with %q: %+v", path, reason, report.Skipped)
		}
	}
}

// text returns all that is indexed.
func (r *rig) text() string {
	r.Helper()
	texts, err := r.Store.Texts(r.Context(), 0, 1<<40, 1<<20)
	r.must(err)
	return fmt.Sprint(texts)
}

func (r *rig) pages(src corpus.Source) map[string]corpus.Page {
	r.Helper()
	pages, err := r.Store.Pages(r.Context(), src.Name)
	r.must(err)
	return pages
}

func (r *rig) holds(src corpus.Source, want string) {
	r.Helper()
	if got := strings.Join(slices.Sorted(maps.Keys(r.pages(src))), " "); got != want {
		r.Errorf("the store holds %q, want %q", got, want)
	}
}

func numbered(n int) map[string]string {
	files := map[string]string{}
	for i := range n {
		files[fmt.Sprintf("p%04d.md", i)] = fmt.Sprintf("# Page %d\n\nText number %[1]d.", i)
	}
	return files
}
