package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pinpoint/internal/corpus"
)

// BenchmarkScale ingests a synthetic manual, then asks the real binary over HTTP, with the
// real models and no LLM. The passages' vectors are synthetic too, unless -embed is given.
//
//	go test ./internal/e2e -run '^$' -bench Scale -benchtime 1x -timeout 0 -passages 100000
func BenchmarkScale(b *testing.B) {
	m := newSynthetic(b)
	docs, models := m.write(b), m.models(b)
	for _, engine := range []string{"sqlite", "postgres"} {
		b.Run(engine, func(b *testing.B) {
			in := m.install(b, engine, docs, models)
			m.measure(b, in)
			b.ReportMetric(0, "ns/op")
		})
	}
}

func (m *synthetic) measure(b *testing.B, in *install) {
	start := time.Now()
	s := in.serve()
	ask := func(question string) (a corpus.Answer) {
		_, body := s.request(b, "/v1/ask", "", question)
		if err := json.Unmarshal([]byte(body), &a); err != nil || a.Outcome == "" || a.Faults != nil {
			b.Fatalf("%s: %s", question, body)
		}
		return a
	}
	ask(m.text(0, 4, 6))
	b.ReportMetric(corpus.Since(start), "start-to-answer-ms")
	times := map[string][]float64{}
	for range *scaleQuestions {
		code := m.code(0)
		start = time.Now()
		a := ask("what does " + code + " mean?")
		times["identifier"] = append(times["identifier"], corpus.Since(start))
		if len(a.Citations) == 0 || a.Citations[0].Heading != code {
			b.Fatalf("%s: %+v", code, a)
		}
		start = time.Now()
		a = ask(m.described())
		times["natural"] = append(times["natural"], corpus.Since(start))
		for _, stage := range []string{"bm25", "vector"} {
			times["natural-"+stage] = append(times["natural-"+stage], a.Stages[stage])
		}
	}
	var lines []byte
	for range *scaleQuestions {
		lines = fmt.Appendf(lines, "{\"question\": %q}\n", m.described())
	}
	in.put("set.jsonl", string(lines))
	times["no-rerank"] = searchTimes(b, in.run("search", "--rerank=false", "--questions", "set.jsonl"))
	for name, ms := range times {
		slices.Sort(ms)
		b.ReportMetric(ms[len(ms)/2], name+"-p50-ms")
		b.ReportMetric(ms[len(ms)*95/100], name+"-p95-ms")
	}
	_, metrics := s.request(b, "/metrics", "", "")
	if found := regexp.MustCompile(`(?m)^process_resident_memory_bytes (.+)$`).FindStringSubmatch(metrics); found != nil {
		bytes, _ := strconv.ParseFloat(found[1], 64)
		b.ReportMetric(bytes/1e6, "resident-MB")
	}
}

// searchTimes returns the ms of each line that `bot search --questions` printed.
func searchTimes(b *testing.B, out string) (ms []float64) {
	for line := range strings.Lines(out) {
		var r corpus.Result
		if err := json.Unmarshal([]byte(line), &r); err != nil || r.Faults != nil {
			b.Fatal(err, r.Faults)
		}
		ms = append(ms, r.MS)
	}
	return ms
}
