package store

import (
	"context"
	"database/sql"
	"errors"
)

// A mark says how far a leg in PostgreSQL has come: see search_marks.
type mark struct {
	epoch, recipe                    string
	revision, version, width, linked int64
}

const selectMark = "SELECT epoch, recipe, revision, version, width, linked FROM search_marks WHERE leg = $1"

func (m *mark) fields() []any {
	return []any{&m.epoch, &m.recipe, &m.revision, &m.version, &m.width, &m.linked}
}

func (s *Store) mark(ctx context.Context, leg string) (m mark, err error) {
	err = s.index.QueryRowContext(ctx, selectMark, leg).Scan(m.fields()...)
	return m, err
}

// derive calls step until it has no more to do. Each step is a transaction that
// holds the leg's mark and moves it, so a crash or a restart of the server
// repeats at most one. Unless told to wait, it leaves the work to whoever is at it.
func (s *Store) derive(ctx context.Context, leg string, wait bool, step func(*sql.Tx, *mark, Head) (more bool, err error)) (err error) {
	lock := " FOR UPDATE"
	if !wait {
		lock += " SKIP LOCKED"
	}
	for more := true; more && err == nil; {
		more = false
		err = write(ctx, s.index, func(tx *sql.Tx) error {
			var m mark
			var head Head
			err := tx.QueryRowContext(ctx, selectMark+lock, leg).Scan(m.fields()...)
			if errors.Is(err, sql.ErrNoRows) {
				return nil
			}
			if err == nil {
				err = tx.QueryRowContext(ctx, selectHead).Scan(head.fields()...)
			}
			if err == nil {
				more, err = step(tx, &m, head)
			}
			if err == nil {
				_, err = tx.ExecContext(ctx, `UPDATE search_marks SET epoch = $2, recipe = $3, revision = $4, version = $5, width = $6, linked = $7
					WHERE leg = $1`, leg, m.epoch, m.recipe, m.revision, m.version, m.width, m.linked)
			}
			return err
		})
	}
	return err
}
