package store

import (
	"context"
	"database/sql"
	"time"
)

// A lock is held by an open transaction, so that it ends with its holder's
// connection, or 30 s after a holder that is cut off last spoke. A restart of
// the server ends it too: holders then take theirs back, and for lockGrace
// nobody else is given one.
const (
	lockBeat  = 500 * time.Millisecond
	lockGrace = 3 * time.Second
)

func (s *Store) advisoryLock(ctx context.Context, name string) (unlock func(), err error) {
	held, release := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, release)
	tx, err := s.takeLock(held, name, lockGrace)
	if stop(); tx == nil {
		release()
		return nil, err
	}
	quit, cancel := context.WithCancel(held)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case <-quit.Done():
				if tx != nil {
					_ = tx.Rollback()
				}
				return
			case <-time.After(lockBeat):
			}
			if tx == nil {
				tx, _ = s.takeLock(held, name, 0)
			} else if _, err := tx.ExecContext(held, "SELECT"); err != nil {
				_ = tx.Rollback()
				tx = nil
			}
		}
	}()
	return func() {
		defer release()
		cancel()
		select {
		case <-done:
		case <-time.After(5 * time.Second): // the server is out of reach
		}
	}, nil
}

// takeLock returns nil if another has the lock, or the server is younger than grace.
func (s *Store) takeLock(ctx context.Context, name string, grace time.Duration) (*sql.Tx, error) {
	tx, err := s.locks.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	var ok bool
	err = tx.QueryRowContext(ctx, `SELECT CASE WHEN abs(extract(epoch FROM now() - pg_postmaster_start_time())) < $2 THEN false
		ELSE pg_try_advisory_xact_lock(hashtext(current_schema()), hashtext($1)) END,
		set_config('idle_in_transaction_session_timeout', '30s', true)`, name, grace.Seconds()).Scan(&ok, new(string))
	if !ok {
		_ = tx.Rollback()
		return nil, err
	}
	return tx, nil
}
