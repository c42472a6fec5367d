// Package e2e tests Pinpoint through its real binary.
package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"pinpoint/internal/app/apptest"
)

var (
	binary   string
	examples = apptest.Examples()
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "pinpoint-e2e")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "bot.exe")
	build := exec.Command("go", "build", "-o", binary, "pinpoint/cmd/bot")
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, out))
	}
	code := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// An install is a working folder with its own data and settings.
type install struct {
	testing.TB
	dir string
	env []string
}

func newInstall(t testing.TB, env ...string) *install {
	return &install{t, t.TempDir(), append([]string{"BOT_LISTEN=127.0.0.1:0"}, env...)}
}

// with returns the same install under further settings.
func (in *install) with(env ...string) *install {
	return &install{in.TB, in.dir, slices.Concat(in.env, env)}
}

func (in *install) data() string { return filepath.Join(in.dir, "pinpoint-data") }

func (in *install) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir = in.dir
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "BOT_") || strings.HasPrefix(v, "SLACK_") || strings.HasPrefix(v, "OPENAI_")
	}), in.env...)
	return cmd
}

// try runs a command that may fail.
func (in *install) try(args ...string) (stdout, stderr string, err error) {
	var out, errs bytes.Buffer
	cmd := in.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	err = cmd.Run()
	return out.String(), errs.String(), err
}

// run returns the output of a command that must succeed.
func (in *install) run(args ...string) string {
	in.Helper()
	stdout, stderr, err := in.try(args...)
	if err != nil {
		in.Fatalf("bot %q: %v\n%s%s", args, err, stdout, stderr)
	}
	return stdout
}

// runJSON runs a command with --json.
func runJSON[T any](in *install, args ...string) (v T) {
	in.Helper()
	out := in.run(append(args, "--json")...)
	if err := json.Unmarshal([]byte(out), &v); err != nil {
		in.Fatalf("bot %q: %v in %s", args, err, out)
	}
	return v
}

// A server is a running `bot serve`.
type server struct {
	url    string
	cmd    *exec.Cmd
	exited chan struct{}
	mu     sync.Mutex
	output bytes.Buffer
}

func (s *server) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.output.Write(p)
}

func (s *server) log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.output.String()
}

var listening = regexp.MustCompile(`listening.*(http://[\d.]+:\d+)`)

// serve starts `bot serve` and waits until it listens.
func (in *install) serve(args ...string) *server {
	in.Helper()
	s := &server{cmd: in.command(append([]string{"serve"}, args...)...), exited: make(chan struct{})}
	s.cmd.Stdout, s.cmd.Stderr = s, s
	if err := s.cmd.Start(); err != nil {
		in.Fatal(err)
	}
	go func() { _ = s.cmd.Wait(); close(s.exited) }()
	in.Cleanup(func() {
		if s.kill(); in.Failed() {
			in.Log(s.log())
		}
	})
	eventually(in, "serve to listen", func() bool {
		select {
		case <-s.exited:
			in.Fatalf("serve ended: %s", s.log())
		default:
		}
		return listening.MatchString(s.log())
	})
	s.url = listening.FindStringSubmatch(s.log())[1]
	return s
}

// kill is kill -9.
func (s *server) kill() { _ = s.cmd.Process.Kill(); <-s.exited }

// stop sends SIGTERM and returns the exit code.
func (s *server) stop() int {
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	<-s.exited
	return s.cmd.ProcessState.ExitCode()
}

// eventually waits for a condition. Its deadline only ends a test that hangs.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
