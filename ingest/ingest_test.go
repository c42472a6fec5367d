package ingest

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pinpoint/internal/corpus"
	"pinpoint/internal/model"
	"pinpoint/internal/store"
	"pinpoint/internal/store/storetest"
)

func TestDeletedRenamedAndShortenedFilesLeaveNothingBehind(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		r := rigOn(t, s, map[string]string{
			"a.md": "# A\n\nDoomed.", "b.md": "# B\n\nMoves.", "c.md": "# C\n\nStays.\n\n## More\n\nClipped.", "d.md": "# D\n\nSame.",
		})
		src := r.add(r.dir, nil)
		r.expect(src, "+a.md +b.md +c.md +d.md")
		r.expect(src, "")
		r.must(os.Remove(r.path("a.md")))
		r.must(os.Rename(r.path("b.md"), r.path("e.md")))
		r.write(map[string]string{"c.md": "# C\n\nStays.", "d.md": "# D\n\nSame."})
		r.expect(src, "+e.md -a.md -b.md ~c.md")
		if text := r.text(); strings.Contains(text, "Doomed") || strings.Contains(text, "Clipped") || strings.Count(text, "Moves") != 1 {
			t.Errorf("stale text: %s", text)
		}
		for text, n := range r.server.texts {
			if n > 1 {
				t.Errorf("%q was embedded %d times", text, n)
			}
		}
		r.must(r.Remove(t.Context(), src.Name))
		r.holds(src, "")
		r.sync(src) // one that was under way must not bring it back
		if _, err := r.Source(t.Context(), src.Name); !errors.Is(err, ErrNoSource) {
			t.Errorf("after removal: %v", err)
		}
	})
}

func TestEditsThatKeepSizeAndTimeAreSeen(t *testing.T) {
	r := newRig(t, nil)
	for i, code := range []string{"PGX-4012", "PGX-4021", "PGX-4102", "PGX-4201"} {
		r.write(map[string]string{"a.md": "Error " + code})
		r.must(os.Chtimes(r.path("a.md"), time.Unix(1, 0), time.Unix(1, 0)))
		time.Sleep(time.Duration(i/2) * 80 * time.Millisecond) // within the clock's tick, then after it
		if r.sync(r.add(r.dir, nil)); !strings.Contains(r.text(), code) {
			t.Errorf("%s was missed", code)
		}
	}
}

func TestSkipsHaveReasonsOnEveryRun(t *testing.T) {
	r := newRig(t, map[string]string{
		"good.MD": "Fine.", "empty.md": "", "binary.txt": "\x00\x01\x02\x03", "old.doc": "x", "blank.md": "Text.",
		"key.txt": "-----BEGIN OPENSSH PRIVATE KEY-----\nabc", "prod.env.txt": "A=b",
	})
	want := map[string]string{"empty.md": "empty", "binary.txt": "binary", "old.doc": ".doc", "key.txt": "keys", "prod.env.txt": ".env"}
	src := r.add(r.dir, nil)
	r.skipped(r.expect(src, "+blank.md +good.MD"), want)
	r.write(map[string]string{"blank.md": "", "empty.md": "Filled."})
	delete(want, "empty.md")
	want["blank.md"] = "empty"
	r.skipped(r.expect(src, "+empty.md -blank.md"), want)
	r.skipped(r.expect(src, ""), want)
}

func TestWhatStaysOutOfAFolder(t *testing.T) {
	r := newRig(t, map[string]string{
		"../.git/HEAD": "", "../.gitignore": "private-*\r\n", "../outside.md": "Secret.",
		".gitignore": "build/\n*.txt\n!keep.txt", "sub/.gitignore": "/draft.md", ".env": "Secret.", ".notes/a.md": "Secret.",
		"a.md": "A.", "keep.txt": "Kept.", "drop.txt": "Secret.", "build/b.md": "Secret.", "private-c.md": "Secret.",
		"sub/draft.md": "Secret.", "sub/deep/draft.md": "Deep.", "node_modules/x/README.md": "Secret.",
	})
	for link, target := range map[string]string{"out.md": "../outside.md", "up": "..", "env.md": ".env", "d.md": "sub/draft.md", "loop": ".", "same.md": "a.md"} {
		if err := os.Symlink(target, r.path(link)); err != nil {
			t.Skip(err)
		}
	}
	src := r.add(r.dir, nil)
	r.skipped(r.expect(src, "+a.md +keep.txt +same.md +sub/deep/draft.md"), map[string]string{"out.md": "outside", "up": "outside", "env.md": "left out"})
	if strings.Contains(r.text(), "Secret") {
		t.Errorf("leaked: %s", r.text())
	}
	r.add(r.dir, func(s *corpus.Source) { s.Include, s.Exclude = []string{"*.md"}, []string{"sub/"} })
	r.expect(src, "-keep.txt -sub/deep/draft.md")
	r.add(r.dir, func(s *corpus.Source) { s.Hidden, s.Include = true, []string{".notes", "env.md"} })
	r.expect(src, "+.notes/a.md -a.md -same.md")
	r.expect(r.add(r.path("build"), nil), "+b.md")
	r.expect(r.add(r.path("drop.txt"), nil), "+drop.txt")
}

func TestAFolderThatFailsKeepsItsDocuments(t *testing.T) {
	r := newRig(t, map[string]string{"a.md": "A.", "sub/b.md": "B."})
	src := r.add(r.dir, nil)
	r.expect(src, "+a.md +sub/b.md")

	r.must(os.Mkdir(r.path("sub/.gitignore"), 0o755)) // unreadable even for root
	r.skipped(r.expect(src, "!"), map[string]string{"sub/": "cannot be read"})
	r.must(os.Remove(r.path("sub/.gitignore")))

	r.must(os.Rename(r.dir, r.dir+".away"))
	r.expect(src, "!")
	r.must(os.Mkdir(r.dir, 0o755)) // a bare mount point
	r.expect(src, "!")
	r.write(map[string]string{"a.md": ""})
	r.expect(src, "!")
	if text := r.text(); !strings.Contains(text, "A.") || !strings.Contains(text, "B.") {
		t.Errorf("lost documents: %s", text)
	}
	r.must(os.RemoveAll(r.dir))
	r.must(os.Rename(r.dir+".away", r.dir))
	r.expect(src, "")
}

func TestAnInterruptedIngestEmbedsNothingTwice(t *testing.T) {
	files := numbered(500)
	files["copy/p0001.md"] = files["p0001.md"]
	r := newRig(t, files)
	src := r.add(r.dir, nil)
	var calls atomic.Int32
	ctx, cancel := context.WithCancel(t.Context())
	r.server.fail(func([]string) int {
		if calls.Add(1) > 4 { // two batches of two requests
			<-ctx.Done()
			return http.StatusUnauthorized
		}
		return 0
	})
	if _, err := r.Sync(ctx, []corpus.Source{src}, func(p Progress) {
		if p.Embedded > 0 {
			cancel()
		}
	}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	stored := 0
	r.must(r.Store.Vectors(t.Context(), 0, 1<<40, func(int64, []float32) error { stored++; return nil }))
	r.server = newEmbedServer(t)
	r.restart("first")
	report := r.sync(src)
	if stored == 0 || report.Unembedded != 0 || report.Embedded > 501-stored || report.Embedded+1 != len(r.server.texts) { // one more tells that the model is the same
		t.Errorf("%d were stored, then %d embedded and %d left", stored, report.Embedded, report.Unembedded)
	}
}

func TestAFailingEmbedderLosesNothing(t *testing.T) {
	r := newRig(t, numbered(3))
	src := r.add(r.dir, nil)
	check := func(embedded, unembedded int, failed bool, embedder string) {
		t.Helper()
		report := r.sync(src)
		head, _ := r.Store.Head(t.Context())
		if report.Embedded != embedded || report.Unembedded != unembedded || (report.EmbedError != "") != failed || report.Err() != nil || head.Embedder != embedder {
			t.Fatalf("got %+v with %q", report, head.Embedder)
		}
	}
	none := func() (model.Embedder, error) { return nil, errors.New("offline") }
	r.Embedder = none
	check(0, 3, true, "")
	r.restart("first")
	check(3, 0, false, "server:first")
	r.restart("first")
	r.Embedder = none
	r.expect(src, "")

	r.server.fail(func([]string) int { return http.StatusNotFound })
	r.restart("mistyped")
	check(0, 0, true, "server:first")
	r.server.fail(nil)
	r.restart("first")
	r.expect(src, "")
	first := r.Syncer
	r.restart("second")
	check(3, 0, false, "server:second")
	r.Syncer = first // still running
	check(0, 0, true, "server:second")
}

func TestConcurrentSyncsTakeTurns(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		r := rigOn(t, s, numbered(50))
		var added, embedded atomic.Int64
		var wg sync.WaitGroup
		for range 3 {
			r.restart("first")
			syncer := r.Syncer
			wg.Go(func() {
				src, _, err := syncer.Add(t.Context(), r.dir, nil)
				report, err2 := syncer.Sync(t.Context(), []corpus.Source{src}, nil)
				if err := errors.Join(err, err2); err != nil || report.Unembedded > 0 {
					t.Errorf("%+v, %v", report, err)
					return
				}
				added.Add(int64(len(report.Sources[0].Added)))
				embedded.Add(int64(report.Embedded))
			})
		}
		if wg.Wait(); added.Load() != 50 || embedded.Load() != 50 {
			t.Errorf("added %d and embedded %d of 50", added.Load(), embedded.Load())
		}
	})
}

func TestSettingsApplyToUnchangedFiles(t *testing.T) {
	r := newRig(t, map[string]string{"a b.md": "A."})
	src := r.add(r.dir, nil)
	r.expect(src, "+a b.md")
	r.add(src.Name, func(s *corpus.Source) { s.BaseURL = "https://docs.example/v1" })
	r.expect(src, "")
	r.add(r.dir+"/", func(s *corpus.Source) { s.Language = "de" })
	r.expect(src, "~a b.md")
	if p := r.pages(src)["a b.md"]; p.URL != "https://docs.example/v1/a%20b" || p.Language != "de" {
		t.Errorf("got %+v", p)
	}
}

func TestSourceNames(t *testing.T) {
	r := newRig(t, map[string]string{"x/docs/a": "", "y/x/docs/a": "", "Curated/a": "", "My Notes.md": "", "z/a": ""})
	for _, c := range [][2]string{
		{r.dir, "docs"}, {r.path("x/docs"), "x-docs"}, {r.path("y/x/docs"), "docs-2"}, {r.path("x/../x/docs"), "x-docs"},
		{r.path("Curated"), "docs-curated"}, {r.path("My Notes.md"), "my-notes"},
		{"https://www.example.com/help", "example.com"}, {"https://www.example.com/help/", "example.com"}, {"https://github.com/acme/Pool", "pool"},
	} {
		if got := r.add(c[0], nil).Name; got != c[1] {
			t.Errorf("%s is named %q, want %q", c[0], got, c[1])
		}
	}
	for want, edit := range map[string]func(*corpus.Source){
		"reserved":    func(s *corpus.Source) { s.Name = corpus.CuratedPublic },
		"another":     func(s *corpus.Source) { s.Name = "docs" },
		"cannot name": func(s *corpus.Source) { s.Name = "../x" },
		"language":    func(s *corpus.Source) { s.Language = "klingon" },
		"pattern":     func(s *corpus.Source) { s.Exclude = []string{"["} },
		"--base-url":  func(s *corpus.Source) { s.BaseURL = "javascript:alert(1)" },
		"--token-env": func(s *corpus.Source) { s.TokenEnv = "hunter2" },
		"credentials": func(s *corpus.Source) { s.BaseURL = "https://me:hunter2@example.com" },
	} {
		if _, _, err := r.Add(t.Context(), r.path("z"), edit); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if _, _, err := r.Add(t.Context(), filepath.Join(r.dir, "missing"), nil); err == nil {
		t.Error("a missing folder was added")
	}
}

func BenchmarkSyncWithNothingChanged(b *testing.B) {
	r := rigOn(b, storetest.SQLite(b), numbered(1200))
	src := r.add(r.dir, nil)
	r.sync(src)
	for b.Loop() {
		r.expect(src, "")
	}
}
