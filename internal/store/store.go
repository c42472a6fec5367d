// Package store is the only source of truth, in SQLite or PostgreSQL.
//
// It keeps two databases. The index holds what a sync can make again:
// documents, chunks, vectors and the catalogue. The state holds what it cannot:
// sources, the inbox and the log. In SQLite they are separate files, so that an
// ingest never delays an acknowledgement. Both engines run the same SQL, with
// $1 placeholders and times as integers.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"
)

// A Store is safe for concurrent use, also by several processes.
type Store struct {
	index, state *sql.DB
	locks        *sql.DB  // for PostgreSQL
	dir          string   // empty for PostgreSQL
	prepared     sync.Map // see hot
}

// Open opens the SQLite store in a folder, creating both if need be.
func Open(ctx context.Context, dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make the data folder (%w); set BOT_DATA to a folder you may write to", err)
	}
	s := &Store{dir: dir}
	// SQLite does not wait for another process while it turns a new file to WAL.
	unlock, err := s.Lock(ctx, "open")
	if err != nil {
		return nil, err
	}
	defer unlock()
	if s.index, err = s.openFile(ctx, "index", "synchronous(NORMAL)"); err != nil {
		return nil, s.errOpen("index", err)
	}
	// A new state beside old documents would hide the loss, and lift each channel's limits.
	if info, err := os.Stat(s.file("state")); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		if head, _ := s.Head(ctx); head.Revision > 0 {
			return nil, errors.Join(s.errFile("state"), s.index.Close())
		}
	}
	if s.state, err = s.openFile(ctx, "state", "synchronous(FULL)", "secure_delete(ON)"); err != nil {
		_ = s.index.Close()
		return nil, s.errOpen("state", err)
	}
	if err := s.checkState(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Store) file(name string) string { return filepath.Join(s.dir, name+".db") }

func (s *Store) openFile(ctx context.Context, name string, pragmas ...string) (*sql.DB, error) {
	query := url.Values{"_txlock": {"immediate"}, "_pragma": append(pragmas, "busy_timeout(30000)", "cell_size_check(ON)", "journal_size_limit(33554432)")}
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(s.file(name))}).EscapedPath()+"?"+query.Encode())
	if err != nil {
		return nil, err
	}
	db.SetMaxIdleConns(8)
	// Large pages halve the time to load vectors. The size is fixed once WAL is on.
	if _, err = db.ExecContext(ctx, "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL"); err == nil {
		err = s.migrate(ctx, db, name)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// Close closes both databases.
func (s *Store) Close() error {
	if s.postgres() {
		_ = s.locks.Close()
	}
	return errors.Join(s.index.Close(), s.state.Close())
}

// Settle makes the index durable as it is now. What is derived from it and kept
// elsewhere must not outlive it in a power cut, since ids would be given out again.
func (s *Store) Settle(ctx context.Context) { s.settle(ctx, s.index) }

// settle moves commits from the journal into the file, and waits for nobody. If it fails they stay where they are.
func (s *Store) settle(ctx context.Context, db *sql.DB) {
	if !s.postgres() {
		_, _ = db.ExecContext(ctx, "PRAGMA wal_checkpoint(PASSIVE)")
	}
}

// Dir returns the data folder, or "" for PostgreSQL.
func (s *Store) Dir() string { return s.dir }

func (s *Store) postgres() bool { return s.dir == "" }

func (s *Store) fileLock(name string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(s.dir, name+".lock"))
	if ok, err := lock.TryLock(); !ok {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}
