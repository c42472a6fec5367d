package e2e

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"log/slog"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tphakala/simd/f32"

	"pinpoint/internal/app"
	"pinpoint/internal/app/apptest"
	"pinpoint/internal/corpus"
	"pinpoint/internal/model"
	"pinpoint/internal/store"
	"pinpoint/internal/store/storetest"
	"pinpoint/retrieval"
)

var (
	scalePassages  = flag.Int("passages", 10000, "the size of BenchmarkScale")
	scaleQuestions = flag.Int("questions", 200, "how many of each type BenchmarkScale asks")
	scaleReal      = flag.Bool("embed", false, "embed the passages of BenchmarkScale with the real model")
)

const (
	scaleTopics  = 500
	scalePerPage = 50
)

// A synthetic manual has passages of 100 words: a tenth from the page's topic,
// the rest as frequent as in Go's own comments. Every other one defines a code.
type synthetic struct {
	*rand.Rand
	words  []string
	topics [][]string
}

func newSynthetic(b *testing.B) *synthetic {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	m, counts := &synthetic{Rand: rand.New(rand.NewPCG(1, 2))}, map[string]int{}
	files, _ := filepath.Glob(strings.TrimSpace(string(root)) + "/src/*/*.go")
	for _, file := range files {
		data, _ := os.ReadFile(file)
		for line := range strings.Lines(string(data)) {
			_, comment, _ := strings.Cut(line, "// ")
			for _, word := range strings.Fields(comment) {
				if !strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
					m.words = append(m.words, word)
					counts[word]++
				}
			}
		}
	}
	maps.DeleteFunc(counts, func(word string, n int) bool { return n < 10 || n > 200 || len(word) < 5 })
	rare := slices.Sorted(maps.Keys(counts))
	for range scaleTopics {
		m.topics = append(m.topics, m.draw(rare, 8))
	}
	return m
}

func (m *synthetic) draw(from []string, n int) (words []string) {
	for range n {
		words = append(words, from[m.IntN(len(from))])
	}
	return words
}

func (m *synthetic) text(topic, own, common int) string {
	return strings.Join(append(m.draw(m.topics[topic], own), m.draw(m.words, common)...), " ")
}

func (m *synthetic) write(b *testing.B) string {
	files := map[string]string{}
	for page := range *scalePassages / scalePerPage {
		topic := page % scaleTopics
		text := fmt.Appendf(nil, "# Topic %d\n", topic)
		for i := range scalePerPage {
			heading := fmt.Sprint("PGX-", 1000000+page*scalePerPage+i)
			if i%2 == 1 {
				heading = "About " + m.text(topic, 2, 2)
			}
			text = fmt.Appendf(text, "\n## %s\n\n%s.\n", heading, m.text(topic, 10, 90))
		}
		files[fmt.Sprintf("%d/%d.md", topic, page)] = string(text)
	}
	return apptest.Folder(b, "synthetic", files)
}

// A clustered embedder scatters passages around the real vector of their topic, which takes no time.
type clustered struct {
	model.Embedder
	centres [][]float32
}

func (c clustered) Passages(_ context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		var topic int
		if _, err := fmt.Sscanf(text, "Topic %d", &topic); err != nil {
			return nil, fmt.Errorf("no topic in %.40q", text)
		}
		r, v := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(text))), 0)), slices.Clone(c.centres[topic])
		f32.AddScaled(v, 0.4, c.centres[r.IntN(scaleTopics)])
		for j := range v {
			v[j] += float32(r.NormFloat64()) * 0.02
		}
		f32.Scale(v, v, float32(1/math.Sqrt(float64(f32.DotProduct(v, v)))))
		vectors[i] = v
	}
	return vectors, nil
}

// BenchmarkScale ingests a synthetic manual, then asks the real binary over HTTP, with the
// real models and no LLM. The passages' vectors are synthetic too, unless -embed is given.
//
//	go test ./internal/e2e -run '^$' -bench Scale -benchtime 1x -timeout 0 -passages 100000
func BenchmarkScale(b *testing.B) {
	m := newSynthetic(b)
	docs, models := m.write(b), apptest.Models
	embedder, err := models.Embedder()
	if err != nil {
		b.Fatal(err)
	}
	if !*scaleReal {
		var texts []string
		for _, words := range m.topics {
			texts = append(texts, strings.Join(words, " "))
		}
		centres, err := embedder.Passages(b.Context(), texts)
		models.Embedder = func() (model.Embedder, error) { return clustered{embedder, centres}, err }
	}
	for _, engine := range []string{"sqlite", "postgres"} {
		b.Run(engine, func(b *testing.B) {
			in := newInstall(b, "BOT_API_RATE=1000000")
			open, where, legs := store.Open, in.data(), retrieval.Embedded
			if engine == "postgres" {
				open, where, legs = store.OpenPostgres, storetest.PostgresURL(b), retrieval.Postgres
				in = in.with("BOT_DATABASE_URL=" + where)
			}
			s, err := open(b.Context(), where)
			if err != nil {
				b.Fatal(err)
			}
			a, start := app.New(s, legs(s), models, slog.New(slog.DiscardHandler)), time.Now()
			apptest.Ingest(b, a, docs)
			if err := a.Index.CatchUp(b.Context()); err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(time.Since(start).Seconds(), "ingest-s")
			if c, err := s.Census(b.Context()); err != nil || c.Embedded != *scalePassages || a.Close() != nil {
				b.Fatalf("stored %+v (%v)", c, err)
			}
			m.Rand = rand.New(rand.NewPCG(3, 4)) // the same questions for both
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
		code := fmt.Sprint("PGX-", 1000000+2*m.IntN(*scalePassages/2))
		start = time.Now()
		a := ask("what does " + code + " mean?")
		times["identifier"] = append(times["identifier"], corpus.Since(start))
		if len(a.Citations) == 0 || a.Citations[0].Heading != code {
			b.Fatalf("%s: %+v", code, a)
		}
		start = time.Now()
		a = ask(m.text(m.IntN(min(scaleTopics, *scalePassages/scalePerPage)), 4, 6))
		times["natural"] = append(times["natural"], corpus.Since(start))
		for _, stage := range []string{"bm25", "vector"} {
			times["natural-"+stage] = append(times["natural-"+stage], a.Stages[stage])
		}
	}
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
