package store

import (
	"compress/gzip"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
)

// Restore replaces everything with a backup, under a new epoch. Nothing is
// committed until the whole backup has been read and its checksum is right.
func (s *Store) Restore(ctx context.Context, r io.Reader) (RowCounts, error) {
	unzipped, err := gzip.NewReader(r)
	if err != nil || unzipped.Comment != backupMagic {
		return nil, errors.New("this is no Pinpoint backup; give a file that `bot backup` wrote")
	}
	verify := func(failure error) error { // damage explains any other failure
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if _, err := io.Copy(io.Discard, unzipped); err != nil {
			return fmt.Errorf("the backup is damaged or incomplete (%w), so nothing was changed; use another", err)
		}
		return failure
	}
	sc, err := readSchema(ctx)
	if err != nil {
		return nil, err
	}
	var theirs schema
	in, counts := gob.NewDecoder(unzipped), RowCounts{}
	if err := in.Decode(&theirs); err != nil || !reflect.DeepEqual(sc, theirs) {
		return nil, verify(errors.New("another release wrote this backup; restore it with that release, then upgrade"))
	}
	return counts, s.both(ctx, write, func(txs map[string]*sql.Tx) (err error) {
		for _, t := range sc.Tables {
			if err := s.load(ctx, txs[t.Part], t, in, counts); err != nil {
				return verify(fmt.Errorf("cannot restore the table %s (%w), so nothing was changed", t.Name, err))
			}
		}
		_, err = txs["index"].ExecContext(ctx, "UPDATE head SET epoch = $1", rand.Text())
		return verify(err)
	})
}

func (s *Store) load(ctx context.Context, tx *sql.Tx, t table, in *gob.Decoder, counts RowCounts) error {
	empty := "DELETE FROM " + t.Name
	if s.postgres() {
		empty = "LOCK " + t.Name + " IN EXCLUSIVE MODE; " + empty
	}
	e := &edit{ctx: ctx, tx: tx, stmts: map[string]*sql.Stmt{}}
	_, e.err = tx.ExecContext(ctx, empty)
	for e.err == nil {
		var b batch
		e.err = in.Decode(&b)
		s.insert(e, t.Name+" ("+strings.Join(t.Columns, ",")+")", b.Rows, "")
		if counts[t.Name] += len(b.Rows); b.Rows != nil {
			continue
		}
		switch {
		case s.postgres() && t.Counted: // never backwards, since a rollback would not undo that
			e.exec(`SELECT setval(q, $2) FROM pg_get_serial_sequence($1, 'id') q
				WHERE $2 > coalesce(pg_sequence_last_value(q), 0)`, t.Name, b.Counter)
		case t.Counted:
			e.exec("DELETE FROM sqlite_sequence WHERE name = $1", t.Name)
			e.exec("INSERT INTO sqlite_sequence VALUES ($1, $2)", t.Name, b.Counter)
		}
		if s.postgres() {
			e.exec("ANALYZE " + t.Name)
		}
		break
	}
	return e.err
}
