package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pinpoint/bot/slacktest"
)

var soakFor = flag.Duration("stress.soak", 0, "how long to soak serve, such as 10m")

// gauge reads a metric without labels.
func (s *server) gauge(t testing.TB, name string) float64 {
	t.Helper()
	_, metrics := s.request(t, "/metrics", "", "")
	m := regexp.MustCompile(`(?m)^` + name + ` (.+)$`).FindStringSubmatch(metrics)
	if m == nil {
		return 0 // not every system gives those of the process
	}
	value, _ := strconv.ParseFloat(m[1], 64)
	return value
}

// Each round asks twice over HTTP and once in Slack; every fifth rewrites a page.
func TestASoakLeavesGoroutinesAndMemoryFlat(t *testing.T) {
	if *soakFor == 0 {
		t.Skip("give -stress.soak 10m -timeout 15m")
	}
	docs := filepath.Join(t.TempDir(), "docs")
	if err := os.CopyFS(docs, os.DirFS(examples)); err != nil {
		t.Fatal(err)
	}
	slack := slacktest.New(t)
	in := newInstall(t, slack.Env()...)
	in.run("ingest", docs)
	s := in.serve()
	s.awaitReady(t, 200, `"slack":true`)
	// The least of a tenth of the run leaves out garbage and questions under way.
	leeway := map[string]float64{"go_goroutines": 3, "process_open_fds": 12, "go_memstats_heap_alloc_bytes": 8 << 20, "process_resident_memory_bytes": 32 << 20}
	samples := map[string][]float64{}
	rounds := 0
	for start := time.Now(); time.Since(start) < *soakFor; rounds++ {
		if rounds%5 == 0 {
			page := fmt.Sprintf("# Notes\n\n## NEW-%d\n\nThe relay of round %d is closed. Set `relay.round_%d`.\n", 1000+rounds, rounds, rounds)
			if err := os.WriteFile(filepath.Join(docs, fmt.Sprint("notes", rounds/5%7, ".md")), []byte(page), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		for question, want := range map[string]string{
			"what does PGX-4012 mean?": "Every connection",
			[]string{fmt.Sprintf("what is ZZQ-%d?", 1000+rounds), fmt.Sprint("why are my queries slow on day ", rounds)}[rounds%2]: `"outcome"`,
		} {
			if status, body := s.request(t, "/v1/ask", "", question); status != 200 || !strings.Contains(body, want) {
				t.Fatalf("%s: %d %s", question, status, body)
			}
		}
		slack.Mention(fmt.Sprint("C", rounds%20), fmt.Sprint("U", rounds), "what does PGX-4021 mean?")
		if rounds%300 == 299 {
			slack.Drop()
		}
		if time.Sleep(200 * time.Millisecond); rounds%5 == 0 {
			for name := range leeway {
				samples[name] = append(samples[name], s.gauge(t, name))
			}
		}
	}
	slack.WaitPosts(rounds)
	for name, all := range samples {
		var floors []int
		for part := range slices.Chunk(all, (len(all)+9)/10) {
			floors = append(floors, int(slices.Min(part)))
		}
		if t.Logf("%s: %v", name, floors); float64(floors[len(floors)-1]-floors[len(floors)/3]) > leeway[name] {
			t.Errorf("%s grows", name)
		}
	}
	if code := s.stop(); code != 0 || len(slack.Posts()) != rounds || strings.Contains(s.log(), "level=ERROR") {
		t.Errorf("exit code %d, %d posts for %d questions", code, len(slack.Posts()), rounds)
	}
	t.Logf("%d questions, %d edits", 3*rounds, rounds/5)
}
