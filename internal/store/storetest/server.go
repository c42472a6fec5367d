package storetest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"pinpoint/internal/testenv"
)

// A Server is a PostgreSQL server of one test's own, which it may stop and start.
type Server struct {
	URL      string
	t        testing.TB
	bin, dir string
	port     int
}

// NewServer starts a server from the programs in TEST_POSTGRES_BIN.
func NewServer(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, bin: testenv.Need(t, "TEST_POSTGRES_BIN")}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s.port = free.Addr().(*net.TCPAddr).Port
	s.URL = fmt.Sprintf("postgres://postgres@127.0.0.1:%d/postgres?sslmode=disable", s.port)
	// Not in t.TempDir, which the server's user could not enter.
	if s.dir, err = os.MkdirTemp("", "pinpoint-postgres"); err == nil && os.Geteuid() == 0 {
		err = exec.Command("chown", "nobody", s.dir).Run()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = s.command("pg_ctl", "stop", "-m", "immediate").Run()
		_ = os.RemoveAll(s.dir)
	})
	s.run("initdb", "--no-sync", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale")
	_ = free.Close()
	s.Start()
	return s
}

// Start starts the server, and waits until it takes connections.
func (s *Server) Start() {
	s.t.Helper()
	s.run("pg_ctl", "start", "-l", filepath.Join(s.dir, "log"), "-o", fmt.Sprintf("-p %d -h 127.0.0.1 -k '' -F", s.port))
}

// Stop ends the server as a crash would.
func (s *Server) Stop() {
	s.t.Helper()
	s.run("pg_ctl", "stop", "-m", "immediate")
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	args = append([]string{filepath.Join(s.bin, program), "-D", filepath.Join(s.dir, "data")}, args...)
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		args = append([]string{"runuser", "-u", "nobody", "--"}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = s.dir
	return cmd
}

func (s *Server) run(program string, args ...string) {
	s.t.Helper()
	if out, err := s.command(program, args...).CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", program, err, out)
	}
}
