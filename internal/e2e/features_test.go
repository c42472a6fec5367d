package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pinpoint/bot/slacktest"
	"pinpoint/internal/corpus"
)

// BenchmarkFeatures prints the median ms of each feature through each interface, on a synthetic manual.
//
//	go test ./internal/e2e -run '^$' -bench Features -benchtime 1x -timeout 0 -passages 100000
func BenchmarkFeatures(b *testing.B) {
	m, slack := newSynthetic(b), slacktest.New(b)
	docs := m.write(b)
	in := m.install(b, "sqlite", docs, m.models(b))
	timed := func(name string, rounds int, f func(round int)) {
		var ms []float64
		for round := range rounds {
			start := time.Now()
			f(round)
			ms = append(ms, corpus.Since(start))
		}
		fmt.Printf("%-40s %9.1f ms\n", name, slices.Sorted(slices.Values(ms))[rounds/2])
	}
	questions := []struct {
		name string
		text func() string
	}{
		{"identifier", func() string { return "what does " + m.code(0) + " mean?" }},
		{"unknown identifier", func() string { return "what does " + m.code(1) + " mean?" }},
		{"described", m.described},
		{"pasted log of 35 KB", func() string {
			var log []byte
			for i := 0; len(log) < 35_000; i++ {
				log = fmt.Appendf(log, "2027-01-02 10:00:%02d INFO worker_%d req=%x %s\n", i%60, i%9, m.Uint64(), m.text(0, 1, 8))
			}
			return string(log) + "ERROR " + m.code(0) + " request failed"
		}},
	}
	through := func(name string, rounds int, ask func(question string)) {
		for _, q := range questions {
			timed(name+": "+q.name, rounds, func(int) { ask(q.text()) })
		}
	}
	through("CLI", 5, func(q string) { in.run("ask", q) })

	s := in.with(slack.Env()...).serve()
	s.awaitReady(b, http.StatusOK, `"slack":true`)
	request := func(path, question string) {
		if status, body := s.request(b, path, "", question); status != http.StatusOK {
			b.Fatal(path, body)
		}
	}
	through("HTTP", 21, func(q string) { request("/v1/ask", q) })

	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(b.Context(), &mcp.StreamableClientTransport{Endpoint: s.url + "/mcp"}, nil)
	if err != nil {
		b.Fatal(err)
	}
	through("MCP", 21, func(q string) {
		if r, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: "ask", Arguments: map[string]any{"question": q}}); err != nil || r.IsError {
			b.Fatal(r, err)
		}
	})

	posted := make(chan struct{}, 100)
	slack.SetFault(func(method string) slacktest.Fault {
		if method == "chat.postMessage" {
			posted <- struct{}{}
		}
		return slacktest.Fault{}
	})
	var last slacktest.Message
	through("Slack", 21, func(q string) { last = slack.Mention("C1", "U1", q); <-posted })
	timed("Slack: follow-up", 21, func(int) { slack.Reply(last, "U1", "and "+m.code(0)+"?"); <-posted })
	log := strings.Repeat(questions[3].text()+"\n", 280)
	timed("Slack: attached log of 10 MB", 5, func(int) {
		slack.Say(slacktest.Message{Channel: "C1", User: "U1", Text: slacktest.At + "why?", Files: []slacktest.Object{slack.File("app.log", "text/plain", log)}})
		<-posted
	})
	for _, path := range []string{"/", "/misses/1", "/answered", "/answers", "/sources", "/metrics", "/readyz"} {
		timed("HTTP: "+path, 21, func(int) { request(path, "") })
	}
	timed("serve: an edit, until it is answered from", 3, func(round int) {
		code := fmt.Sprint("NEW-10", round)
		if err := os.WriteFile(filepath.Join(docs, "0", "0.md"), []byte("# "+code+"\n\nIt is brand new.\n"), 0o600); err != nil {
			b.Fatal(err)
		}
		eventually(b, "the edit", func() bool {
			_, body := s.request(b, "/v1/search", "", code)
			return strings.Contains(body, "brand new")
		})
	})
	s.stop()

	var set, old []byte
	for i := range 10_000 {
		if old = fmt.Appendf(old, "what does %s mean?\n", m.code(i%2)); i < 20 {
			set = fmt.Appendf(set, `{"question": "what is PGX-%d?", "type": "identifier", "relevant": ["1/1.md"]}`+"\n", 1000050+2*i)
		}
	}
	in.put("set.jsonl", string(set))
	in.put("old.txt", string(old))
	for _, command := range []string{
		"ingest", "sources", "misses", "misses export", "answers add PGX-#0 Restart. --author Support", "eval set.jsonl", "audit old.txt",
		"forget U1", "doctor", "backup #.backup", "--data # restore #.backup",
	} {
		timed("CLI: "+command, 3, func(round int) { in.run(strings.Fields(strings.ReplaceAll(command, "#", fmt.Sprint("10", round)))...) })
	}
	b.ReportMetric(0, "ns/op")
}
