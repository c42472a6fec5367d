package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"maps"
	"os"
	"slices"
)

// Ping reports whether both databases answer.
func (s *Store) Ping(ctx context.Context) error {
	if _, err := s.Head(ctx); err != nil {
		return err
	}
	return s.state.QueryRowContext(ctx, "SELECT count(*) FROM migrations").Scan(new(int))
}

// CheckFiles has SQLite check its pages. PostgreSQL looks after its own.
func (s *Store) CheckFiles(ctx context.Context) error {
	if s.postgres() {
		return nil
	}
	if err := s.checkFile(ctx, s.state, "state", "1"); err != nil {
		return err
	}
	return s.checkFile(ctx, s.index, "index", "1")
}

// checkState is quick enough for each start. Rows of a lost sector vanish with
// no error, so in a large file it still checks the tables that say who sees what.
func (s *Store) checkState(ctx context.Context) error {
	if info, err := os.Stat(s.file("state")); err == nil && info.Size() < 2<<20 {
		return s.checkFile(ctx, s.state, "state", "1")
	}
	return cmp.Or(s.checkFile(ctx, s.state, "state", "sources"), s.checkFile(ctx, s.state, "state", "slack_channels"))
}

// checkFile checks one table, or given "1" all of them up to the first fault.
func (s *Store) checkFile(ctx context.Context, db *sql.DB, name, what string) error {
	var verdict string
	if err := db.QueryRowContext(ctx, "PRAGMA integrity_check("+what+")").Scan(&verdict); err != nil {
		return s.errOpen(name, err)
	} else if verdict != "ok" {
		return s.errFile(name)
	}
	return nil
}

// A Census is the size of the index at one revision, and what is wrong in it.
type Census struct {
	Head
	Size
	Embedded int     // passages with a vector
	Broken   []int64 // the documents that lack chunks or their part of the catalogue
	Vectors  []int64 // the chunks whose vector is not of unit length and the common width
}

// Census reads the whole index.
func (s *Store) Census(ctx context.Context) (c Census, err error) {
	err = read(ctx, s.index, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `SELECT epoch, revision, embedder, (SELECT count(*) FROM documents WHERE chunks > 0),
			(SELECT count(*) FROM chunks) FROM head`).Scan(append(c.fields(), &c.Documents, &c.Passages)...)
		if err != nil {
			return err
		}
		c.Broken, err = column[int64](ctx, tx, `SELECT id FROM documents d WHERE NOT EXISTS (SELECT 1 FROM names WHERE document = d.id)
			OR chunks <> (SELECT count(*) FROM chunks c WHERE c.id > d.id AND c.id <= d.id + d.chunks)`)
		if err != nil {
			return err
		}
		byWidth := map[int][]int64{}
		err = vectors(ctx, tx, 0, c.Revision, func(id int64, vector []float32) error {
			var norm float32
			for _, x := range vector {
				norm += x * x
			}
			if c.Embedded++; norm > 0.9 && norm < 1.1 {
				byWidth[len(vector)] = append(byWidth[len(vector)], id)
			} else {
				c.Vectors = append(c.Vectors, id)
			}
			return nil
		})
		groups := slices.SortedFunc(maps.Values(byWidth), func(x, y []int64) int { return len(y) - len(x) })
		c.Vectors = append(c.Vectors, slices.Concat(groups[min(1, len(groups)):]...)...)
		return err
	})
	return c, err
}

// Repair drops what a census found wrong, for the next sync to make again, and voids all that is derived.
func (s *Store) Repair(ctx context.Context, c Census) error {
	return s.edit(ctx, func(e *edit) {
		for _, id := range c.Vectors {
			e.exec("DELETE FROM vectors WHERE hash = (SELECT hash FROM chunks WHERE id = $1)", id)
		}
		for _, id := range c.Broken {
			var source, path string
			if e.tx.QueryRowContext(ctx, "SELECT source, path FROM documents WHERE id = $1", id).Scan(&source, &path) == nil {
				e.remove(source, path)
			}
		}
		e.exec("DELETE FROM chunks WHERE NOT EXISTS (SELECT 1 FROM documents d WHERE d.id = chunks.document)")
		e.exec("UPDATE head SET epoch = $1", rand.Text())
	})
}
