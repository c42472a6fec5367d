package retrieval

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/blugelabs/bluge/index"

	"pinpoint/internal/store"
)

// Bluge holds the postings, and we compute BM25 over them a term at a time. Its
// own score is not BM25: the IDF has a misplaced bracket, which cancels the
// weight of rare terms, and merges corrupt the count and mean length of chunks.

// A snapshot is an open state of the Bluge index.
type snapshot struct {
	reader *index.Snapshot
	mark   mark
	chunks int
	mean   float64        // terms in a chunk
	ids    []atomic.Int64 // by Bluge's document number, read when first needed
	scores sync.Pool
}

// each calls f for every chunk with a term, after telling count how many there are.
func (s *snapshot) each(field, term string, count func(int) bool, f func(number uint64, freq, length int)) (err error) {
	defer func() {
		if p := recover(); p != nil { // as Bluge does on a damaged segment
			err = fmt.Errorf("read postings: %v", p)
		}
	}()
	it, err := s.reader.PostingsIterator([]byte(term), field, true, true, false)
	if err != nil {
		return err
	}
	defer func() { _ = it.Close() }()
	if count != nil && !count(int(it.Count())) {
		return nil
	}
	for {
		p, err := it.Next()
		if p == nil || err != nil {
			return err
		}
		f(p.Number(), p.Frequency(), int(math.Float32bits(float32(p.Norm()))))
	}
}

func (s *snapshot) id(number int) int64 {
	id := s.ids[number].Load()
	if id == 0 {
		_ = s.reader.VisitStoredFields(uint64(number), func(_ string, value []byte) bool {
			id, _ = strconv.ParseInt(string(value), 10, 64)
			return false
		})
		s.ids[number].Store(id)
	}
	return id
}

// postings is the keyword leg.
type postings struct {
	store *store.Store
	turn  sync.Mutex   // held while catching up
	mu    sync.RWMutex // held while searching, since a closed reader crashes the process
	snap  *snapshot

	verified map[string]time.Time // files whose checksum was right, with their times
}

func (p *postings) Counts(_ context.Context, terms []Term) ([]int, int, error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	counts := make([]int, len(terms))
	if p.snap == nil {
		return counts, 0, nil
	}
	for i, t := range terms {
		if err := p.snap.each(field(t.Language), t.Text, func(n int) bool { counts[i] = n; return false }, nil); err != nil {
			return nil, 0, err
		}
	}
	return counts, p.snap.chunks, nil
}

func (p *postings) Keyword(_ context.Context, terms []Term, f Filter, n int) ([]Scored, error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	s := p.snap
	if s == nil {
		return nil, nil
	}
	buffer, _ := s.scores.Get().(*[]float32)
	if buffer == nil {
		buffer = new(make([]float32, len(s.ids)))
	}
	defer s.scores.Put(buffer)
	scores := *buffer
	clear(scores)
	for _, t := range terms {
		var weight float64
		err := s.each(field(t.Language), t.Text,
			func(n int) bool { weight = t.Weight * idf(n, s.chunks); return n > 0 },
			func(number uint64, freq, length int) {
				scores[number] += float32(weight * bm25(float64(freq), float64(length)/s.mean))
			})
		if err != nil {
			return nil, err
		}
	}
	return best(scores, math.SmallestNonzeroFloat32, n, func(i int) int64 {
		if id := s.id(i); f.Allow(id) {
			return id
		}
		return 0
	}), nil
}

func (p *postings) use(s *snapshot) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	old := p.snap
	if p.snap = s; old == nil {
		return nil
	}
	return old.reader.Close()
}

func (p *postings) Close() error {
	p.turn.Lock()
	defer p.turn.Unlock()
	return p.use(nil)
}
