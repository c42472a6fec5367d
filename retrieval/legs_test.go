package retrieval

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
	"pinpoint/internal/store"
	"pinpoint/internal/store/storetest"
)

// A rig is a store with random pages, and its legs.
type rig struct {
	*testing.T
	*rand.Rand
	store  *store.Store
	legs   Legs
	source map[int64]string // of each chunk, as of the last catchUp
}

func eachRig(t *testing.T, test func(*rig)) {
	storetest.Each(t, func(t *testing.T, s *store.Store) { test(newRig(t, s)) })
}

func newRig(t *testing.T, s *store.Store) *rig {
	r := &rig{T: t, Rand: rand.New(rand.NewPCG(1, 2)), store: s, legs: Postgres(s)}
	if s.Dir() != "" {
		r.legs = Embedded(s)
	}
	t.Cleanup(func() { _ = r.legs.Close() })
	return r
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) words(n int) string {
	words := make([]string, n)
	for i := range words {
		words[i] = fmt.Sprintf([]string{"PGX-%d", "pool.key_%d", "w%dx"}[r.IntN(3)], 4000+int(r.ExpFloat64()*20))
	}
	return strings.Join(words, " ")
}

func (r *rig) put(source string, page, chunks int) {
	p := corpus.Page{Source: source, Path: fmt.Sprint(page), Language: []string{"", "de"}[page%2]}
	for range chunks {
		p.Chunks = append(p.Chunks, corpus.Chunk{Text: r.words(3 + r.IntN(8))})
	}
	r.ok(r.store.Put(r.Context(), p))
}

func (r *rig) unit(width int) []float32 {
	v, sum := make([]float32, width), 0.0
	for i := range v {
		v[i] = float32(r.NormFloat64())
		sum += float64(v[i] * v[i])
	}
	for i := range v {
		v[i] /= float32(math.Sqrt(sum))
	}
	return v
}

func (r *rig) embed(embedder string, width int) {
	r.ok(r.store.UseEmbedder(r.Context(), embedder))
	texts, err := r.store.Unembedded(r.Context(), 0, 1<<20)
	r.ok(err)
	vectors := make([][]float32, len(texts))
	for i := range vectors {
		vectors[i] = r.unit(width)
	}
	r.ok(r.store.PutVectors(r.Context(), embedder, texts, vectors))
}

func (r *rig) catchUp(wait bool) store.Head {
	head, entries, _, err := r.store.Catalog(r.Context(), store.Head{})
	r.ok(err)
	r.source = map[int64]string{}
	for _, e := range entries {
		for i := range e.Chunks {
			r.source[e.ID+1+i] = e.Source
		}
	}
	r.ok(r.legs.CatchUp(r.Context(), head, wait))
	return head
}

func (r *rig) filter(scope corpus.Scope) Filter {
	return Filter{scope, func(id int64) bool { return r.source[id] != "" && scope.Has(r.source[id]) }}
}

var legScopes = []corpus.Scope{corpus.Everything, {Sources: []string{"big"}}, {Sources: []string{"small", "absent"}}, {}}

// same checks that got are the n best in scope, allowing for ties and rounding, and for a share of misses.
func (r *rig) same(got []Scored, want map[int64]float64, scope corpus.Scope, n int, rounding, misses float64) {
	r.Helper()
	want = maps.Clone(want)
	maps.DeleteFunc(want, func(id int64, _ float64) bool { return !scope.Has(r.source[id]) })
	scores := slices.Sorted(maps.Values(want))
	if n = min(n, len(want)); len(got) != n || !slices.IsSortedFunc(got, byScore) {
		r.Fatalf("scope %v: got %d chunks, want %d in order: %v", scope, len(got), n, got)
	}
	missed := 0.0
	for _, s := range got {
		if score, ok := want[s.ID]; !ok || math.Abs(score-s.Score) > rounding {
			r.Fatalf("scope %v: chunk %d scored %v, want %v (wanted at all: %v)", scope, s.ID, s.Score, score, ok)
		}
		if delete(want, s.ID); s.Score < scores[len(scores)-n]-2*rounding {
			missed++
		}
	}
	if missed > misses*float64(n) {
		r.Fatalf("scope %v: %v of the best %d are missing", scope, missed, n)
	}
}

// checkBM25 compares with the textbook formula over the stored texts.
func (r *rig) checkBM25() {
	r.Helper()
	head := r.catchUp(true)
	texts, err := r.store.Texts(r.Context(), 0, head.Revision, 1<<20)
	r.ok(err)
	analyzers := map[string]*ident.Analyzer{"": ident.NewAnalyzer(""), "de": ident.NewAnalyzer("de")}
	terms := []Term{{"", "nowhere", 1}}
	for _, language := range []string{"", "de"} {
		for _, text := range analyzers[language].Terms(r.words(3)) {
			terms = append(terms, Term{language, text, 0.5 + r.Float64()})
		}
	}
	freqs, lengths, counts, total := map[int64][]float64{}, map[int64]float64{}, make([]int, len(terms)), 0.0
	for _, t := range texts {
		all := analyzers[t.Language].Terms(t.Text)
		freqs[t.ID], lengths[t.ID] = make([]float64, len(terms)), float64(len(all)+1)
		total += lengths[t.ID]
		for i, term := range terms {
			for _, text := range all {
				if term.Text == text && term.Language == t.Language {
					freqs[t.ID][i]++
				}
			}
			counts[i] += int(min(freqs[t.ID][i], 1))
		}
	}
	want, all := map[int64]float64{}, float64(len(texts))
	for id, each := range freqs {
		for i, f := range each {
			if n := float64(counts[i]); f > 0 {
				want[id] += terms[i].Weight * math.Log(1+(all-n+0.5)/(n+0.5)) * f / (f + 1.2*(0.25+0.75*lengths[id]*all/total))
			}
		}
	}
	each, n, err := r.legs.Counts(r.Context(), terms)
	if r.ok(err); n != len(texts) || !slices.Equal(each, counts) {
		r.Fatalf("counted %v of %d, want %v of %d", each, n, counts, len(texts))
	}
	for _, scope := range legScopes {
		got, err := r.legs.Keyword(r.Context(), terms, r.filter(scope), 20)
		r.ok(err)
		r.same(got, want, scope, 20, 1e-4, 0)
	}
}

func (r *rig) checkNearest(wait bool, width int, misses float64) {
	r.Helper()
	head, question, want := r.catchUp(wait), r.unit(width), map[int64]float64{}
	r.ok(r.store.Vectors(r.Context(), 0, head.Revision, func(id int64, v []float32) error {
		for i, x := range v {
			want[id] += float64(x * question[i])
		}
		return nil
	}))
	for _, scope := range legScopes {
		got, err := r.legs.Nearest(r.Context(), head, question, r.filter(scope), 50)
		r.ok(err)
		r.same(got, want, scope, 50, 1e-3, misses)
	}
}

func TestLegsFollowEdits(t *testing.T) {
	eachRig(t, func(r *rig) {
		r.checkBM25()
		r.checkNearest(true, 16, 0)
		for round := range 30 { // enough for merges
			for range 3 {
				r.put([]string{"big", "big", "small"}[r.IntN(3)], r.IntN(20), r.IntN(12))
			}
			r.ok(r.store.Remove(r.Context(), "big", fmt.Sprint(r.IntN(20))))
			r.checkBM25()
			r.embed("a", 16)
			r.checkNearest(round%2 == 0, 16, 0)
		}
		r.ok(r.store.RemoveSource(r.Context(), "big"))
		r.checkBM25()
		r.ok(r.store.RemoveSource(r.Context(), "small"))
		r.checkBM25()
		r.checkNearest(true, 16, 0)
	})
}

// Past a few thousand chunks there are several segments, and an HNSW graph.
func TestLegsFilterBeforeTheCut(t *testing.T) {
	eachRig(t, func(r *rig) {
		grow := func(from, to int) {
			for page := from; page < to; page++ {
				r.put("big", page, 100)
			}
			r.embed("a", 8)
		}
		r.put("small", 0, 60)
		grow(0, 55)
		r.checkBM25()
		r.checkNearest(true, 8, 0.04)
		grow(50, 57)
		r.checkNearest(false, 8, 0.04) // new rows beside the graph
		r.checkNearest(true, 8, 0.04)  // linked one by one
		grow(0, 25)
		r.checkNearest(true, 8, 0.04) // built anew
		r.checkBM25()
		r.ok(r.store.RemoveSource(r.Context(), "big"))
		r.checkNearest(true, 8, 0) // a graph of dead rows
		r.checkBM25()
	})
}

func TestLegsFollowAChangeOfEmbedder(t *testing.T) {
	eachRig(t, func(r *rig) {
		r.put("big", 0, 80)
		for i, width := range []int{16, 24, 24, 4096} {
			r.embed(fmt.Sprint(i), width)
			r.checkNearest(i%2 == 0, width, 0)
			if _, err := r.legs.Nearest(r.Context(), r.catchUp(false), r.unit(5), r.filter(corpus.Everything), 5); err != errWidth {
				r.Fatalf("a question of another width gave %v", err)
			}
		}
	})
}

func TestLegsSearchDuringWrites(t *testing.T) {
	eachRig(t, func(r *rig) {
		r.ok(r.store.Put(r.Context(), corpus.Page{Source: "small", Path: "fixed", Chunks: []corpus.Chunk{{Text: "zebra"}}}))
		r.embed("a", 16)
		question, done := r.unit(16), make(chan struct{})
		only := Filter{corpus.Scope{Sources: []string{"small"}}, func(id int64) bool { return id == 2 }}
		var wg sync.WaitGroup
		defer wg.Wait()
		defer close(done)
		for _, legs := range []Legs{r.legs, r.legs, newRig(r.T, r.store).legs} { // the last as another process
			wg.Go(func() {
				for {
					head, err := r.store.Head(r.Context())
					behind := legs.CatchUp(r.Context(), head, false)
					words, failed := legs.Keyword(r.Context(), []Term{{"", "zebra", 1}}, only, 5)
					near, lost := legs.Nearest(r.Context(), head, question, only, 5)
					if len(words) != 1 || len(near) != 1 || err != nil || behind != nil {
						r.Error(words, near, err, behind, failed, lost)
						return
					}
					select {
					case <-done:
						return
					default:
					}
				}
			})
		}
		for range 25 {
			r.put("big", r.IntN(5), 10)
			r.embed("a", 16)
			r.catchUp(true)
		}
		r.checkBM25()
	})
}

func TestDamagedBlugeIsRebuilt(t *testing.T) {
	damages := map[string]func([]byte) []byte{
		"zeroed":    func(data []byte) []byte { clear(data[len(data)/3 : len(data)/2+1]); data[0] ^= 1; return data },
		"truncated": func(data []byte) []byte { return data[:len(data)/2] },
		"emptied":   func([]byte) []byte { return []byte{} },
		"deleted":   func([]byte) []byte { return nil },
	}
	for name, damage := range damages {
		for _, pattern := range []string{"*.seg", "*.snp"} {
			t.Run(name+pattern, func(t *testing.T) {
				for i := 0; ; i++ {
					r := newRig(t, storetest.SQLite(t))
					for page := range 3 {
						r.put("big", page, 30)
						r.catchUp(true)
					}
					r.ok(r.legs.Close())
					files, _ := filepath.Glob(filepath.Join(r.store.Dir(), "keywords", pattern))
					data, err := os.ReadFile(files[min(i, len(files)-1)])
					r.ok(err)
					r.ok(os.Remove(files[min(i, len(files)-1)]))
					if data = damage(data); data != nil {
						r.ok(os.WriteFile(files[min(i, len(files)-1)], data, 0o600))
					}
					if newRig(t, r.store).checkBM25(); i >= len(files)-1 {
						return
					}
				}
			})
		}
	}
}
