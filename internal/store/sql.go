package store

import (
	"context"
	"database/sql"
	"time"
)

// A querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// hot runs the few queries of the index that every question needs. Each takes SQLite
// less time to run than to parse, or than to watch for a cancellation.
type hot struct{ *Store }

func (s hot) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if s.postgres() { // pgx keeps its own
		return s.index.QueryContext(ctx, query, args...)
	}
	stmt, ok := s.prepared.Load(query)
	if !ok {
		fresh, err := s.index.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		stmt, _ = s.prepared.LoadOrStore(query, fresh) // it is closed with the database
	}
	return stmt.(*sql.Stmt).QueryContext(context.WithoutCancel(ctx), args...)
}

// write runs f in a transaction.
func write(ctx context.Context, db *sql.DB, f func(*sql.Tx) error) error {
	return transact(ctx, db, nil, f)
}

// read runs f on one snapshot of the database.
func read(ctx context.Context, db *sql.DB, f func(*sql.Tx) error) error {
	return transact(ctx, db, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}, f)
}

func transact(ctx context.Context, db *sql.DB, opts *sql.TxOptions, f func(*sql.Tx) error) (err error) {
	defer func() { err = Explain(err) }()
	tx, err := db.BeginTx(ctx, opts)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := f(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// each calls f on every row of a query.
func each(ctx context.Context, q querier, f func(*sql.Rows) error, query string, args ...any) (err error) {
	defer func() { err = Explain(err) }()
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := f(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// collect returns every row of a query, scanned into the fields that it is given.
func collect[T any](ctx context.Context, q querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	var all []T
	err := each(ctx, q, func(rows *sql.Rows) error {
		all = append(all, *new(T))
		return rows.Scan(fields(&all[len(all)-1])...)
	}, query, args...)
	return all, err
}

// column returns the only column of a query.
func column[T any](ctx context.Context, q querier, query string, args ...any) ([]T, error) {
	return collect(ctx, q, func(v *T) []any { return []any{v} }, query, args...)
}

// millis is how a time is stored; the zero time is 0.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

// A moment scans what millis wrote: rows.Scan((*moment)(&t)).
type moment time.Time

func (m *moment) Scan(v any) error {
	if ms, _ := v.(int64); ms != 0 {
		*m = moment(time.UnixMilli(ms).UTC())
	}
	return nil
}
