package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// OpenPostgres opens the store in a PostgreSQL database.
func OpenPostgres(ctx context.Context, url string) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil { // its text may hold the password
		return nil, errors.New("BOT_DATABASE_URL is not valid; write it as postgres://user:password@host/database")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	pool := func(limit int) *sql.DB {
		// No restart is this quick, so a connection that one has cut is never handed out.
		db := stdlib.OpenDB(*config, stdlib.OptionShouldPing(func(_ context.Context, p stdlib.ShouldPingParams) bool {
			return p.IdleDuration > 100*time.Millisecond
		}))
		db.SetMaxOpenConns(limit)
		db.SetMaxIdleConns(max(limit, 2))
		db.SetConnMaxIdleTime(5 * time.Minute)
		return db
	}
	// Locks have their own pool, lest their holders wait for each other's connections.
	s := &Store{index: pool(12), state: pool(8), locks: pool(0)}
	if err = s.index.PingContext(ctx); err != nil {
		err = fmt.Errorf("cannot reach PostgreSQL (%w); check BOT_DATABASE_URL, and that the server runs", innermost(err))
	} else if err = s.needVector(ctx); err == nil {
		for _, part := range []string{"index", "state", "search"} {
			if err = s.migrate(ctx, s.index, part); err != nil {
				err = fmt.Errorf("cannot set up the tables in PostgreSQL (%w); the user in BOT_DATABASE_URL should own the database", err)
				break
			}
		}
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// innermost picks one cause out of the lines that pgx writes for each address it tried.
func innermost(err error) error {
	var many interface{ Unwrap() []error }
	for errors.As(err, &many) {
		all := many.Unwrap()
		err = all[len(all)-1]
	}
	return err
}

// needVector makes sure of pgvector 0.8, the first that can filter an HNSW scan.
func (s *Store) needVector(ctx context.Context) error {
	const recent = "SELECT string_to_array(extversion, '.')::int[] >= '{0,8}' FROM pg_extension WHERE extname = 'vector'"
	found, err := column[bool](ctx, s.index, recent)
	if err == nil && found == nil {
		_, err = s.index.ExecContext(ctx,
			"SELECT pg_advisory_xact_lock(hashtext('pinpoint migrations')); CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
		if err == nil {
			found, err = column[bool](ctx, s.index, recent)
		}
	}
	if err != nil {
		return fmt.Errorf("this PostgreSQL database lacks pgvector (%w); install pgvector 0.8 or later on the server, "+
			"and run `CREATE EXTENSION vector` in the database as a superuser", err)
	}
	if !found[0] {
		return errors.New("pgvector is older than 0.8; upgrade it on the server, and run `ALTER EXTENSION vector UPDATE`")
	}
	if _, err := s.index.ExecContext(ctx, "SELECT NULL::halfvec"); err != nil {
		return fmt.Errorf("pgvector is out of reach (%w); add its schema to search_path in BOT_DATABASE_URL", err)
	}
	return nil
}
