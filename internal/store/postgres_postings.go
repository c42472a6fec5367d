package store

import (
	"context"
	"database/sql"
)

// Chunks are those of one state of the keyword index, by a number that is valid in that state alone.
type Chunks struct {
	IDs     []int64
	Lengths []int32 // terms, plus one; 0 if it was removed
	Live    int
	Mean    float64 // of the lengths

	version int64
	spans   map[int64][2]int // the numbers of each segment
}

// Postings are the chunks that hold some terms.
type Postings struct {
	*Chunks
	rows map[int64][]postingsRow
}

type postingsRow struct {
	segment int64
	data    []byte
}

// Each calls f for each live chunk that holds the term with a TermKey.
func (p Postings) Each(key int64, f func(number int, freq int32)) {
	for _, row := range p.rows[key] {
		span := p.spans[row.segment]
		for place, freq := range pairs(row.data).all {
			if number := span[0] + int(place); number < span[1] && p.Lengths[number] > 0 {
				f(number, freq)
			}
		}
	}
}

// Postings reads the postings of terms: in one statement, unless the segments have changed.
func (k *Keywords) Postings(ctx context.Context, keys []int64) (p Postings, err error) {
	var version int64
	fetch := func(q querier) error {
		p.rows = make(map[int64][]postingsRow, len(keys))
		return each(ctx, q, func(rows *sql.Rows) error {
			var key int64
			var row postingsRow
			err := rows.Scan(&key, &row.segment, &row.data)
			if row.segment == 0 {
				version = key
			} else {
				p.rows[key] = append(p.rows[key], row)
			}
			return err
		}, `SELECT term, segment, postings FROM search_postings WHERE term = ANY($1)
			UNION ALL SELECT version, 0, NULL FROM search_marks WHERE leg = 'keywords'`, keys)
	}
	if p.Chunks = k.chunks.Load(); p.Chunks != nil {
		if err := fetch(k.store.index); err != nil || version == p.version {
			return p, err
		}
	}
	err = read(ctx, k.store.index, func(tx *sql.Tx) error {
		if err := fetch(tx); err != nil {
			return err
		}
		all, err := segments(ctx, tx)
		if err == nil {
			p.Chunks = number(all, version)
			k.chunks.Store(p.Chunks)
		}
		return err
	})
	return p, err
}

func number(all []segment, version int64) *Chunks {
	c := &Chunks{version: version, spans: map[int64][2]int{}}
	for _, g := range all {
		c.spans[g.ids[0]] = [2]int{len(c.IDs), len(c.IDs) + len(g.ids)}
		c.IDs, c.Lengths, c.Live = append(c.IDs, g.ids...), append(c.Lengths, g.lengths...), c.Live+g.live
	}
	for _, length := range c.Lengths {
		c.Mean += float64(length)
	}
	c.Mean /= float64(max(c.Live, 1))
	return c
}
