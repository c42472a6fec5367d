package source

import (
	"errors"
	"math/rand/v2"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/go-git/go-git/v5"

	"pinpoint/internal/testenv"
)

func TestACloneStopsAtItsLimit(t *testing.T) {
	program, err := exec.LookPath("git")
	if err != nil {
		testenv.Missing(t, "git, to serve a repository")
	}
	dir, noise := t.TempDir(), make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	if err := os.WriteFile(filepath.Join(dir, "noise"), noise, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"init"}, {"add", "-A"}, {"-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Add"}} {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	s := httptest.NewServer(&cgi.Handler{Path: program, Args: []string{"http-backend"}, Root: "/a.git", Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}})
	defer s.Close()
	for size, want := range map[int64]error{1100 << 10: nil, 500 << 10: errCloneSize, 1: errCloneSize} {
		if _, err := clone(t.Context(), t.TempDir(), size, &git.CloneOptions{URL: s.URL + "/a.git", Depth: 1}); !errors.Is(err, want) {
			t.Errorf("with room for %d bytes: %v", size, err)
		}
	}
}
