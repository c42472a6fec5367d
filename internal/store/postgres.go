package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// OpenPostgres opens the store in a PostgreSQL database.
func OpenPostgres(ctx context.Context, url string) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil { // its text may hold the password
		return nil, errors.New("BOT_DATABASE_URL is not valid; write it as postgres://user:password@host/database")
	}
	s := &Store{index: stdlib.OpenDB(*config), state: stdlib.OpenDB(*config)}
	for name, db := range map[string]*sql.DB{"index": s.index, "state": s.state} {
		db.SetMaxOpenConns(12)
		db.SetMaxIdleConns(12)
		if err := s.migrate(ctx, db, name); err != nil {
			_ = s.Close()
			return nil, fmt.Errorf("cannot open PostgreSQL (%w); check BOT_DATABASE_URL", err)
		}
	}
	return s, nil
}

// advisoryLock holds the lock in a transaction, so that it ends with the connection.
func (s *Store) advisoryLock(ctx context.Context, name string) (unlock func(), err error) {
	tx, err := s.index.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = tx.Rollback() }
	var ok bool
	err = tx.QueryRowContext(ctx, "SELECT pg_try_advisory_xact_lock(hashtext(current_schema()), hashtext($1))", name).Scan(&ok)
	if !ok {
		unlock()
		return nil, err
	}
	return unlock, nil
}
