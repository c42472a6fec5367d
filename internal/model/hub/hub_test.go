package hub

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const commit = "0123456789012345678901234567890123456789"

func serve(t *testing.T, handle func(call int32, w http.ResponseWriter, r *http.Request)) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(calls.Add(1), w, r) }))
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	t.Setenv("HF_TOKEN", "hf_test")
	t.Setenv("HF_HUB_OFFLINE", "")
}

func TestStalledDownloadIsResumed(t *testing.T) {
	content := bytes.Repeat([]byte("weights"), 1<<20)
	var resumed atomic.Bool
	serve(t, func(call int32, w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodHead:
			w.Header().Set("X-Repo-Commit", commit)
		case r.URL.Path != "/a/b/resolve/"+commit+"/w" || r.Header.Get("Authorization") != "Bearer hf_test":
			http.NotFound(w, r)
		case call == 2:
			w.Header().Set("Content-Length", fmt.Sprint(len(content)))
			_, _ = w.Write(content[:1<<20])
			<-r.Context().Done()
		default:
			resumed.Store(r.Header.Get("Range") != "")
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
		}
	})
	var progress strings.Builder
	dir, repo := t.TempDir(), Repo{Name: "a/b", Revision: "main", Progress: &progress, Patience: time.Second}
	repo.Pin(t.Context(), "w")
	if err := repo.Get(t.Context(), "w", dir); err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(filepath.Join(dir, "w")); !bytes.Equal(got, content) || !resumed.Load() {
		t.Errorf("got %d of %d bytes; resumed: %v", len(got), len(content), resumed.Load())
	}
	if !strings.HasSuffix(progress.String(), "=] 7/7 MB\n") {
		t.Errorf("progress:\n%s", &progress)
	}
}

func TestFailedDownloadLeavesNoFile(t *testing.T) {
	for want, handle := range map[string]http.HandlerFunc{
		"checksum is wrong": func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "<html>Sign in") },
		"sent nothing":      func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"HF_TOKEN":          func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"503":               func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
	} {
		serve(t, func(_ int32, w http.ResponseWriter, r *http.Request) { handle(w, r) })
		sums := map[string]string{"w": fmt.Sprintf("%x", sha256.Sum256([]byte("weights")))}
		dir, repo := t.TempDir(), Repo{Name: "a/b", Revision: commit, Sums: sums, Patience: time.Second}
		if err := repo.Get(t.Context(), "w", dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := os.Stat(filepath.Join(dir, "w")); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: the file is there", want)
		}
	}
}

func TestAReplyWithoutEndIsCutAndDeleted(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(make([]byte, limit("config.json")+1))
	}))
	defer server.Close()
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_HUB_OFFLINE", "")
	dir := t.TempDir()
	err := (&Repo{Name: "a/b", Revision: "main"}).Get(t.Context(), "config.json", dir)
	if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "over 64 MB") || len(left) > 0 {
		t.Errorf("%v, and %v is left", err, left)
	}
}
