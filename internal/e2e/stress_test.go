package e2e

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pinpoint/internal/corpus"
)

var fullStress = flag.Bool("stress.full", false, "kill ingest 100 times, damage every page, and fill the disk at many sizes")

// sized returns the size of a trial in its short or its full form.
func sized[T any](short, full T) T {
	if *fullStress {
		return full
	}
	return short
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A manual is a folder whose pages each define one code, and which knows what a search should find.
type manual struct {
	testing.TB
	dir    string
	random *rand.Rand
	pages  map[string]string // the body, by path
	edits  int
}

func newManual(t testing.TB) *manual {
	m := &manual{TB: t, dir: t.TempDir(), random: rand.New(rand.NewPCG(*stormSeed, 3)), pages: map[string]string{}}
	m.edit(40)
	return m
}

// edit writes or deletes some of 40 pages.
func (m *manual) edit(n int) {
	for range n {
		code := fmt.Sprint("RLY-", 4000+m.random.IntN(40))
		name := code + ".md"
		if m.edits++; m.pages[name] != "" && m.random.IntN(4) == 0 {
			delete(m.pages, name)
			must(m, os.Remove(filepath.Join(m.dir, name)))
			continue
		}
		m.pages[name] = fmt.Sprint("The relay stopped in check ", m.edits, ".", strings.Repeat(" Start it again.", 1+m.edits%9))
		must(m, os.WriteFile(filepath.Join(m.dir, name), []byte("# "+code+"\n\n"+m.pages[name]), 0o600))
	}
}

// expectIn checks that both legs hold these pages and nothing else.
func (m *manual) expectIn(in *install) {
	m.Helper()
	var want []string
	for path, body := range m.pages {
		want = append(want, path+": "+body)
	}
	slices.Sort(want)
	for _, mode := range []string{"bm25", "vector"} {
		if got := in.indexed(mode, "relay"); !slices.Equal(got, want) {
			m.Fatalf("%s finds %q, want %q", mode, got, want)
		}
	}
	mustHold(m, in.run("doctor"), "both searches agree")
}

func TestIngestKilledAtRandomLosesNothing(t *testing.T) {
	t.Parallel()
	m, in := newManual(t), newInstall(t)
	start := time.Now()
	in.run("ingest", m.dir)
	span := time.Since(start)
	for kills := 0; kills < sized(6, 100); {
		if kills%10 == 0 { // also while the databases are made
			must(t, os.RemoveAll(in.data()))
		}
		m.edit(20)
		cmd := in.command("ingest", m.dir)
		must(t, cmd.Start())
		timer := time.AfterFunc(time.Duration(m.random.Float64()*m.random.Float64()*float64(span)), func() { _ = cmd.Process.Kill() })
		if err := cmd.Wait(); timer.Stop() || err == nil {
			must(t, err)
			span = span * 9 / 10
			continue
		}
		out, errs, err := in.try("search", "RLY-4012", "--json", "--rerank=false")
		if err != nil && !strings.Contains(errs, "no docs are indexed yet") || regexp.MustCompile(`"defines": ?"RLY-40([^1].|1[^2])"`).MatchString(out) {
			t.Fatalf("after kill %d: %v\n%s%s", kills, err, out, errs)
		}
		if kills++; kills%10 == 6 {
			in.run("ingest", m.dir)
			m.expectIn(in)
		}
	}
}

// remedy matches a last line that says what to do.
var remedy = regexp.MustCompile("(^|\n)bot: .*`bot .*\n$")

func TestADamagedDataFolderGivesRightAnswersOrARemedy(t *testing.T) {
	t.Parallel()
	sound := newInstall(t)
	sound.run("ingest", examples)
	sound.run("ask", "PGX-4013")
	sound.run("channels", "C0123ABCD", "--sources", "docs")
	const page = 4 << 10 // of the disk, not of SQLite
	must(t, fs.WalkDir(os.DirFS(sound.data()), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, ".lock") && !*fullStress {
			return err
		}
		data, err := os.ReadFile(filepath.Join(sound.data(), name))
		damages := map[string][]byte{"deleted": nil, "halved": data[:len(data)/2]}
		if *fullStress || name == "state.db" {
			damages["emptied"] = []byte{}
		}
		for at := sized(len(data)/page/16*4*page, 0); at < len(data); at += sized(len(data), page) {
			zeroed := slices.Clone(data)
			if clear(zeroed[at:min(at+page, len(data))]); !slices.Equal(zeroed, data) {
				damages[fmt.Sprint("page ", at/page, " zeroed")] = zeroed
			}
		}
		for damage, data := range damages {
			t.Run(name+" "+damage, func(t *testing.T) {
				in := newInstall(t)
				must(t, os.CopyFS(in.data(), os.DirFS(sound.data())))
				path := filepath.Join(in.data(), name)
				if must(t, os.Remove(path)); data != nil {
					must(t, os.WriteFile(path, data, 0o600))
				}
				failed := false
				for _, step := range [][2]string{{"ask PGX-4012", "Every connection"}, {"misses", "PGX-4013"}, {"channels", "C0123ABCD"}, {"ingest", "docs: "}} {
					out, errs, err := in.try(strings.Fields(step[0])...)
					if failed = failed || err != nil; err != nil && !remedy.MatchString(errs) || err == nil && !strings.Contains(out, step[1]) {
						t.Errorf("%s: bot %s: %v\n%s%s", t.Name(), step[0], err, out, errs)
					}
				}
				if failed && name == "index.db" {
					must(t, os.Remove(path))
					mustHold(t, in.run("ingest")+in.run("ask", "PGX-4012")+in.run("misses"), "Every connection", "PGX-4013")
				} else if failed && name != "state.db" {
					t.Error("what is derived should be made again")
				}
			})
		}
		return err
	}))
}

// A limit on the size of files stands in for a full disk, since it needs no privileges.
func TestIngestOnAFullDiskSaysSoAndGoesOnLater(t *testing.T) {
	t.Parallel()
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("no shell to set the limit")
	}
	m, in := newManual(t), newInstall(t)
	in.run("ingest", m.dir)
	for _, blocks := range sized([]int{128}, []int{1, 16, 64, 96, 128, 256, 384, 512, 768}) {
		m.edit(30)
		cmd := in.command("ingest")
		cmd.Path, cmd.Args = shell, append([]string{"sh", "-c", fmt.Sprint("ulimit -f ", blocks, `; exec "$@"`), "sh"}, cmd.Args...)
		out, err := cmd.CombinedOutput()
		if _, exited := errors.AsType[*exec.ExitError](err); err != nil && (!exited || !strings.Contains(string(out), "free some")) || err == nil && blocks <= 128 {
			t.Errorf("with %d blocks: %v\n%s", blocks, err, out)
		}
		in.run("ingest")
		m.expectIn(in)
	}
	if hits := runJSON[corpus.Result](in, "search", "relay").Hits; len(hits) == 0 {
		t.Error("nothing is found")
	}
}

// A power cut can take the end of SQLite's write-ahead log, and leave the keyword index whole.
func TestALostJournalLeavesNoStaleKeywordsAndNoOpenChannel(t *testing.T) {
	t.Parallel()
	m, in := newManual(t), newInstall(t)
	in.run("ingest", m.dir, "--name", "relay", "--public")
	s := in.serve() // it keeps the journals from being merged
	m.edit(10)
	in.run("ingest")
	in.run("sources", "internal", "relay")
	in.run("channels", "C0123ABCD", "--sources", "relay")
	s.kill()
	for _, name := range []string{"index.db-wal", "state.db-wal"} {
		must(t, os.Remove(filepath.Join(in.data(), name)))
	}
	mustHold(t, in.run("channels")+in.run("sources"), "C0123ABCD", "internal")
	m.edit(40)
	in.run("ingest")
	m.expectIn(in)
}
