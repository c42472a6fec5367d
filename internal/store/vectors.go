package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"unsafe"
)

// A Text is the text of a chunk, for an index to take in.
type Text struct {
	ID       int64
	Hash     int64
	Language string
	Text     string
}

// UseEmbedder names the model behind the vectors, and drops those of any other.
func (s *Store) UseEmbedder(ctx context.Context, id string) error {
	if head, err := s.Head(ctx); err != nil || head.Embedder == id {
		return err
	}
	return s.edit(ctx, func(e *edit) {
		e.exec("DELETE FROM vectors")
		e.head.Embedder = id
		e.next()
	})
}

// DropVectors deletes all vectors, and voids what is derived from them.
func (s *Store) DropVectors(ctx context.Context) error {
	return s.edit(ctx, func(e *edit) {
		e.exec("DELETE FROM vectors")
		e.exec("UPDATE head SET epoch = $1", rand.Text())
		e.next()
	})
}

// Specimen returns the oldest chunk that has a vector. The vector is nil if there is none.
func (s *Store) Specimen(ctx context.Context) (text string, vector []float32, err error) {
	err = each(ctx, s.index, func(rows *sql.Rows) error {
		var blob sql.RawBytes
		err := rows.Scan(&text, &blob)
		vector = make([]float32, len(blob)/4)
		copy(bytesOf(vector), blob)
		return err
	}, "SELECT c.text, v.vector FROM chunks c JOIN vectors v ON v.hash = c.hash ORDER BY c.id LIMIT 1")
	return text, vector, err
}

const unembedded = "FROM chunks c WHERE NOT EXISTS (SELECT 1 FROM vectors v WHERE v.hash = c.hash)"

// Unembedded returns the next chunks after an id that have no vector. Two may share a hash.
func (s *Store) Unembedded(ctx context.Context, after int64, limit int) ([]Text, error) {
	return collect(ctx, s.index, func(t *Text) []any { return []any{&t.ID, &t.Hash, &t.Text} },
		"SELECT id, hash, text "+unembedded+" AND id > $1 ORDER BY id LIMIT $2", after, limit)
}

// CountUnembedded returns how many chunks have no vector.
func (s *Store) CountUnembedded(ctx context.Context) (n int, err error) {
	err = s.index.QueryRowContext(ctx, "SELECT count(*) "+unembedded).Scan(&n)
	return n, Explain(err)
}

// PutVectors stores a vector for each text.
func (s *Store) PutVectors(ctx context.Context, embedder string, texts []Text, vectors [][]float32) error {
	return s.edit(ctx, func(e *edit) {
		if e.head.Embedder != embedder {
			e.err = errors.New("another process changed the embedder; give all the same BOT_EMBED_MODEL")
		}
		rows := make([][]any, len(texts))
		for i, t := range texts {
			rows[i] = []any{e.next(), t.Hash, bytesOf(vectors[i])}
		}
		s.insert(e, "vectors", rows, "ON CONFLICT (hash) DO NOTHING")
	})
}

// Prune deletes the vectors that no chunk uses.
func (s *Store) Prune(ctx context.Context) error {
	return s.edit(ctx, func(e *edit) {
		e.exec("DELETE FROM vectors WHERE id IN (SELECT id FROM vectors v WHERE NOT EXISTS (SELECT 1 FROM chunks c WHERE c.hash = v.hash))")
	})
}

// Vectors calls f for each chunk that came to have a vector in the revisions
// (after, until]. The vector is valid during the call.
func (s *Store) Vectors(ctx context.Context, after, until int64, f func(chunk int64, vector []float32) error) error {
	return vectors(ctx, s.index, after, until, f)
}

func vectors(ctx context.Context, q querier, after, until int64, f func(chunk int64, vector []float32) error) error {
	// CROSS JOIN fixes SQLite's order of tables, so that each half is one range scan.
	query := `SELECT c.id, v.vector FROM vectors v CROSS JOIN chunks c
		WHERE c.hash = v.hash AND v.id > $1 AND v.id <= $2 AND +c.id <= $2`
	if after > 0 {
		query += ` UNION ALL SELECT c.id, v.vector FROM chunks c CROSS JOIN vectors v
			WHERE c.hash = v.hash AND c.id > $1 AND c.id <= $2 AND +v.id <= $1`
	}
	var vector []float32
	return each(ctx, q, func(rows *sql.Rows) error {
		var chunk int64
		var blob sql.RawBytes
		if err := rows.Scan(&chunk, &blob); err != nil {
			return err
		}
		if len(vector) != len(blob)/4 {
			vector = make([]float32, len(blob)/4)
		}
		copy(bytesOf(vector), blob)
		return f(chunk, vector)
	}, query, after, until)
}

// SampleVectors returns up to n vectors, chosen by their hashes: at random, yet alike in every store.
func (s *Store) SampleVectors(ctx context.Context, n int) ([][]float32, error) {
	blobs, err := column[[]byte](ctx, s.index, "SELECT vector FROM vectors ORDER BY hash LIMIT $1", n)
	var sample [][]float32
	for _, blob := range blobs {
		sample = append(sample, make([]float32, len(blobs[0])/4))
		copy(bytesOf(sample[len(sample)-1]), blob)
	}
	return sample, err
}

// bytesOf views a vector as it is stored: little-endian, like every processor we build for.
func bytesOf(v []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(v))), 4*len(v))
}
