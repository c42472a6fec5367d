package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"
)

// The keyword leg in PostgreSQL is an inverted index with a row for each term
// and segment, a segment being up to segmentSize consecutive chunks. A search
// reads a few packed rows where a tsvector would have it unpack every chunk that
// matches, since ts_rank has no IDF. A removed chunk is struck from its segment's
// list, and leaves the postings when the segment is next written.
const (
	segmentSize = 4000
	thinRun     = 8 // this many thin segments in a row are merged
)

// Keywords is the keyword index of a PostgreSQL store. It is safe for concurrent use.
type Keywords struct {
	store  *Store
	recipe string
	terms  func() func(Text) []string
	seen   atomic.Pointer[mark]
	chunks atomic.Pointer[Chunks]
}

// Keywords returns the index for the analyzer named by recipe, of which terms makes one for each goroutine.
func (s *Store) Keywords(recipe string, terms func() func(Text) []string) *Keywords {
	return &Keywords{store: s, recipe: recipe, terms: terms}
}

// TermKey is what a term is stored under.
func TermKey(language, term string) int64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(language + " " + term))
	return int64(h.Sum64())
}

// CatchUp brings the index up to head. It waits for another writer if told to, or if the index is void.
func (k *Keywords) CatchUp(ctx context.Context, head Head, wait bool) error {
	usable := func(m *mark, head Head) bool { return m != nil && m.epoch == head.Epoch && m.recipe == k.recipe }
	if m := k.seen.Load(); usable(m, head) && m.revision == head.Revision {
		return nil
	}
	m, err := k.store.mark(ctx, "keywords")
	if err != nil {
		return err
	}
	if k.seen.Store(&m); usable(&m, head) && m.revision >= head.Revision {
		return nil
	}
	terms := k.terms()
	return k.store.derive(ctx, "keywords", wait || !usable(&m, head), func(tx *sql.Tx, m *mark, now Head) (bool, error) {
		w := segmentWriter{ctx, tx, m, terms}
		if !usable(m, now) {
			*m = mark{epoch: now.Epoch, recipe: k.recipe}
			if err := w.drop(0, 1<<62); err != nil {
				return false, err
			}
		}
		after := m.revision
		var err error
		if m.revision, err = w.add(after, now.Revision); err != nil {
			return false, err
		}
		more := m.revision < min(head.Revision, now.Revision)
		gone, err := removed(ctx, tx, after, m.revision)
		if err == nil && (gone != nil || !more) {
			err = w.tidy(gone)
		}
		return more, err
	})
}

// A segment lists its chunks. A length of 0 marks one that was removed.
type segment struct {
	ids     []int64
	lengths []int32
	live    int
}

func (g *segment) encode() (data []byte) {
	var last int64
	for i, id := range g.ids {
		data, last = appendPair(data, id-last, int64(g.lengths[i])), id
	}
	return data
}

func (g *segment) Scan(v any) error {
	data, _ := v.([]byte)
	for id, length := range pairs(data).all {
		g.ids, g.lengths, g.live = append(g.ids, id), append(g.lengths, length), g.live+int(min(length, 1))
	}
	if g.ids == nil {
		return errors.New("the keyword index is damaged; run `bot doctor --repair`")
	}
	return nil
}

func segments(ctx context.Context, q querier) ([]segment, error) {
	return column[segment](ctx, q, "SELECT chunks FROM search_segments ORDER BY id")
}

// pairs are varints, two by two: the step from the last key, and a value.
type pairs []byte

func appendPair(data []byte, step, value int64) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(data, uint64(step)), uint64(value))
}

func (p pairs) all(yield func(key int64, value int32) bool) {
	for key := int64(0); ; {
		step, n := binary.Uvarint(p)
		if n <= 0 {
			return
		}
		value, m := binary.Uvarint(p[n:])
		if key += int64(step); m <= 0 || !yield(key, int32(value)) {
			return
		}
		p = p[n+m:]
	}
}

type segmentWriter struct {
	ctx   context.Context
	tx    *sql.Tx
	mark  *mark
	terms func(Text) []string
}

func (w segmentWriter) exec(query string, args ...any) error {
	w.mark.version = rand.Int64()
	_, err := w.tx.ExecContext(w.ctx, query, args...)
	return err
}

func (w segmentWriter) drop(first, last int64) error {
	return w.exec(`WITH p AS (DELETE FROM search_postings WHERE segment BETWEEN $1 AND $2)
		DELETE FROM search_segments WHERE id BETWEEN $1 AND $2`, first, last)
}

// add writes the first chunks of the revisions (after, until] as a segment, and returns the revision reached.
func (w segmentWriter) add(after, until int64) (int64, error) {
	chunks, err := texts(w.ctx, w.tx, after, until, segmentSize)
	if chunks == nil || err != nil {
		return until, err
	}
	type list struct {
		data []byte
		last int
	}
	var g segment
	lists, freqs := map[int64]*list{}, map[int64]int64{}
	for place, t := range chunks {
		terms := w.terms(t)
		g.ids, g.lengths = append(g.ids, t.ID), append(g.lengths, int32(len(terms)+1))
		clear(freqs)
		for _, term := range terms {
			freqs[TermKey(t.Language, term)]++
		}
		for key, freq := range freqs {
			l := lists[key]
			if l == nil {
				l = new(list)
				lists[key] = l
			}
			l.data, l.last = appendPair(l.data, int64(place-l.last), freq), place
		}
	}
	keys, data := slices.Sorted(maps.Keys(lists)), make([][]byte, len(lists))
	for i, key := range keys {
		data[i] = lists[key].data
	}
	if len(chunks) == segmentSize {
		until = g.ids[segmentSize-1]
	}
	return until, w.exec(`WITH s AS (INSERT INTO search_segments VALUES ($1, $2))
		INSERT INTO search_postings SELECT unnest($3::bigint[]), $1, unnest($4::bytea[])`, g.ids[0], g.encode(), keys, data)
}

// tidy strikes out removed chunks, and writes anew each run of thin segments that is long or mostly dead.
func (w segmentWriter) tidy(gone []Span) error {
	all, err := segments(w.ctx, w.tx)
	if err != nil {
		return err
	}
	slices.SortFunc(gone, func(x, y Span) int { return cmp.Compare(x.ID, y.ID) })
	for i := range all {
		g, live := &all[i], all[i].live
		for j, id := range g.ids {
			for len(gone) > 0 && gone[0].ID+gone[0].Chunks < id {
				gone = gone[1:]
			}
			if len(gone) > 0 && gone[0].ID < id && g.lengths[j] > 0 {
				g.lengths[j], g.live = 0, g.live-1
			}
		}
		if g.live < live {
			if err := w.exec("UPDATE search_segments SET chunks = $2 WHERE id = $1", g.ids[0], g.encode()); err != nil {
				return err
			}
		}
	}
	for len(all) > 0 && err == nil {
		var n, live, listed int
		for ; n < len(all) && all[n].live < segmentSize/2; n++ {
			live, listed = live+all[n].live, listed+len(all[n].ids)
		}
		if n >= thinRun || 2*live < listed {
			after, until := all[0].ids[0]-1, slices.Max(all[n-1].ids)
			for err = w.drop(after+1, until); after < until && err == nil; {
				after, err = w.add(after, until)
			}
		}
		all = all[max(n, 1):]
	}
	return err
}
