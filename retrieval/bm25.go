package retrieval

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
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
	shares sync.Map // []share by field and term, since decoding costs ten times what scoring does
}

// A share is what a term of weight 1 adds to the score of a chunk.
type share struct {
	number uint32
	score  float32
}

// sharesOf returns a share for each chunk with a term.
func (s *snapshot) sharesOf(t Term) (shares []share, err error) {
	key := [2]string{t.Language, t.Text}
	if known, ok := s.shares.Load(key); ok {
		return known.([]share), nil
	}
	var rarity float64
	err = s.each(field(t.Language), t.Text,
		func(n int) { rarity, shares = idf(n, s.chunks), make([]share, 0, n) },
		func(number uint64, freq, length int) {
			shares = append(shares, share{uint32(number), float32(rarity * bm25(float64(freq), float64(length)/s.mean))})
		})
	if err == nil && len(shares) > 0 { // so the index bounds the cache, and askers do not
		s.shares.Store([2]string{t.Language, strings.Clone(t.Text)}, shares)
	}
	return shares, err
}

// each calls f for every chunk with a term, after telling count how many there are.
func (s *snapshot) each(field, term string, count func(int), f func(number uint64, freq, length int)) (err error) {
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
	if count != nil {
		count(int(it.Count()))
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
		shares, err := p.snap.sharesOf(t)
		if err != nil {
			return nil, 0, err
		}
		counts[i] = len(shares)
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
		shares, err := s.sharesOf(t)
		if err != nil {
			return nil, err
		}
		for _, share := range shares {
			scores[share.number] += float32(t.Weight) * share.score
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
