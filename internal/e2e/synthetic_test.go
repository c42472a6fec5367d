package e2e

import (
	"context"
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
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tphakala/simd/f32"

	"pinpoint/internal/app"
	"pinpoint/internal/app/apptest"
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

// code returns a defined code or, with 1, one that is absent.
func (m *synthetic) code(absent int) string {
	return fmt.Sprint("PGX-", 1000000+2*m.IntN(*scalePassages/2)+absent)
}

func (m *synthetic) described() string {
	return m.text(m.IntN(min(scaleTopics, *scalePassages/scalePerPage)), 4, 6)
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

// models returns the real ones, or with passages' vectors that are synthetic.
func (m *synthetic) models(b *testing.B) retrieval.Models {
	models := apptest.Models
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
	return models
}

// install ingests the docs into a store.
func (m *synthetic) install(b *testing.B, engine, docs string, models retrieval.Models) *install {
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
	return in
}
