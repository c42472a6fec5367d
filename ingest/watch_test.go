package ingest

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"pinpoint/internal/store"
	"pinpoint/internal/store/storetest"
)

// watch runs a replica until the test ends.
func (r *rig) watch(every time.Duration) {
	r.restart("first")
	s := r.Syncer
	ctx, cancel := context.WithCancel(r.Context())
	var wg sync.WaitGroup
	wg.Go(func() {
		s.Watch(ctx, every, func(_ Report, err error) {
			if err != nil {
				r.Error(err)
			}
		})
	})
	r.Cleanup(func() { cancel(); wg.Wait() })
}

func (r *rig) eventually(what string, ok func() bool) {
	r.Helper()
	for deadline := time.Now().Add(30 * time.Second); !ok(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("never saw %s", what)
		}
	}
}

func (r *rig) await(text string) {
	r.Helper()
	r.eventually(text, func() bool { return strings.Contains(r.text(), text) })
}

func TestReplicasKeepTextFreshWhileEmbeddingIsStuck(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		t.Parallel()
		r := rigOn(t, s, map[string]string{"a.md": "Before.", "b.md": "Other."})
		stuck, release := context.WithCancel(t.Context())
		r.server.fail(func([]string) int { <-stuck.Done(); return 0 })
		r.watch(time.Hour)
		r.watch(time.Hour)
		src := r.add(r.dir, nil)
		r.await("Before.")
		r.write(map[string]string{"a.md": "After."})
		r.await("After.")
		r.must(os.Rename(r.path("b.md"), r.path("c.md")))
		r.eventually("the removal", func() bool { return r.pages(src)["b.md"].Path == "" })
		release()
		r.eventually("all vectors", func() bool {
			n, err := s.CountUnembedded(t.Context())
			return n == 0 && err == nil
		})
		r.must(os.RemoveAll(r.dir))
		r.eventually("the failure", func() bool {
			src, _ := r.Source(t.Context(), src.Name)
			return src.Error != ""
		})
		r.holds(src, "a.md c.md")
	})
}

func TestSitesAreSyncedOnASchedule(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	s := newSite(t, map[string]string{"/": "<p>Before."})
	r.add(s.URL, nil)
	r.watch(time.Millisecond)
	r.await("Before.")
	s.set("/", "<p>After.")
	r.await("After.")
}

func TestAFolderThatIsBeingRebuiltLosesNothing(t *testing.T) {
	files := numbered(3)
	r := newRig(t, files)
	src := r.add(r.dir, nil)
	r.sync(src)
	r.must(os.RemoveAll(r.dir))
	w := &watcher{Syncer: r.Syncer, local: make(chan struct{}, 1)}
	var last sight
	for name, text := range files {
		r.write(map[string]string{name: text})
		src, err := r.Source(t.Context(), src.Name)
		r.must(err)
		report, err := w.refresh(t.Context(), src, w.state(t.Context(), src), &last)
		if r.must(err); report.Source == "" || report.Edits() > 0 {
			t.Errorf("after %s: %+v", name, report)
		}
	}
}
