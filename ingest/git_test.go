package ingest

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"pinpoint/internal/corpus"
	"pinpoint/internal/testenv"
)

func TestRepositories(t *testing.T) {
	program, err := exec.LookPath("git")
	if err != nil {
		testenv.Missing(t, "git, to serve a repository")
	}
	r := newRig(t, map[string]string{"README.md": "Top.", "docs/a b.md": "A.", "docs/b.md": "B.", "docs/.hidden.md": "Hidden."})
	git := func(args ...string) {
		t.Helper()
		cmd := exec.Command(program, append([]string{"-C", r.dir, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	commit := func() { git("add", "-A"); git("commit", "-m", "Edit") }
	git("init", "-b", "trunk")
	commit()
	git("tag", "-a", "v1", "-m", "One")
	git("branch", "release/1")

	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Root: "/acme/pool.git", Env: []string{"GIT_PROJECT_ROOT=" + r.dir, "GIT_HTTP_EXPORT_ALL=1"}}
	var leaked atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		leaked.CompareAndSwap(false, req.Header.Get("Authorization") != "")
		backend.ServeHTTP(w, req)
	}))
	defer other.Close()
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if _, token, _ := req.BasicAuth(); token != "hunter2" {
			http.Error(w, "bad token "+token, http.StatusUnauthorized)
		} else if rest, ok := strings.CutPrefix(req.URL.RequestURI(), "/moved.git"); ok {
			http.Redirect(w, req, strings.Replace(other.URL, "127.0.0.1", "localhost", 1)+"/acme/pool.git"+rest, http.StatusFound)
		} else {
			backend.ServeHTTP(w, req)
		}
	}))
	defer s.Close()

	r.env["TOKEN"] = "hunter2"
	add := func(path string) corpus.Source {
		return r.add(s.URL+path, func(s *corpus.Source) { s.TokenEnv = "TOKEN" })
	}
	src := add("/acme/pool.git#:docs")
	r.expect(src, "+a b.md +b.md")
	if got := r.pages(src)["a b.md"].URL; got != s.URL+"/acme/pool/blob/trunk/docs/a%20b.md" {
		t.Errorf("cited as %s", got)
	}
	r.must(os.Remove(r.path("docs/b.md")))
	r.write(map[string]string{"docs/c.md": "C."})
	commit()
	r.expect(src, "+c.md -b.md")
	r.expect(add("/acme/pool.git#v1"), "+README.md +docs/a b.md +docs/b.md")
	r.expect(add("/acme/pool.git#release:1/docs/b.md"), "+b.md")
	r.expect(add("/acme/pool.git#none"), "!")
	r.expect(add("/acme/pool.git#:none"), "!")
	if r.sync(add("/moved.git")); leaked.Load() {
		t.Error("the token followed a redirect to another host")
	}
	for _, token := range []string{"hunter3", ""} {
		r.env["TOKEN"] = token
		r.expect(src, "!")
		r.holds(src, "a b.md c.md")
		if all, _ := r.Store.Sources(t.Context()); strings.Contains(fmt.Sprint(all), "hunter") {
			t.Errorf("a token is stored: %v", all)
		}
	}
}
