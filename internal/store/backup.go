package store

import (
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A backup is a gzip stream of gobs: the schema, then for each of its tables
// some batches of rows and an end. Values are those that both engines share, so
// either can read what the other wrote, and gzip's checksum covers every byte.
const backupMagic = "pinpoint backup"

type schema struct {
	Migrations []string
	Tables     []table
}

type table struct {
	Part, Name string
	Columns    []string
	Counted    bool // the engine draws its ids
}

type batch struct {
	Rows    [][]any // none at the end of a table
	Counter int64   // there, the last id drawn
}

// RowCounts are by table.
type RowCounts map[string]int

// readSchema runs the migrations in memory, so that no list of tables has to be kept.
func readSchema(ctx context.Context) (sc schema, err error) {
	for _, part := range []string{"index", "state"} {
		db, err := sql.Open("sqlite", ":memory:")
		if err != nil {
			return sc, err
		}
		defer func() { _ = db.Close() }()
		db.SetMaxOpenConns(1)
		if err := (&Store{dir: ":memory:"}).migrate(ctx, db, part); err != nil {
			return sc, err
		}
		names, err := column[string](ctx, db, "SELECT name FROM migrations ORDER BY name")
		sc.Migrations = append(sc.Migrations, names...)
		err = errors.Join(err, each(ctx, db, func(rows *sql.Rows) error {
			t, columns := table{Part: part}, ""
			err := rows.Scan(&t.Name, &t.Counted, &columns)
			t.Columns = strings.Split(columns, ",")
			sc.Tables = append(sc.Tables, t)
			return err
		}, `SELECT name, sql LIKE '%AUTOINCREMENT%', (SELECT group_concat('"' || name || '"') FROM pragma_table_info(t.name))
			FROM sqlite_schema t WHERE type = 'table' AND name NOT IN ('migrations', 'sqlite_sequence') ORDER BY rowid`))
		if err != nil {
			return sc, err
		}
	}
	return sc, nil
}

// both runs f with a transaction on each part.
func (s *Store) both(ctx context.Context, in func(context.Context, *sql.DB, func(*sql.Tx) error) error, f func(map[string]*sql.Tx) error) error {
	return in(ctx, s.index, func(index *sql.Tx) error {
		if s.postgres() {
			return f(map[string]*sql.Tx{"index": index, "state": index})
		}
		return in(ctx, s.state, func(state *sql.Tx) error { return f(map[string]*sql.Tx{"index": index, "state": state}) })
	})
}

// Empty reports whether nothing was ever stored.
func (s *Store) Empty(ctx context.Context) (bool, error) {
	sc, err := readSchema(ctx)
	for _, t := range sc.Tables {
		if t.Name == "head" {
			continue
		}
		db := map[string]*sql.DB{"index": s.index, "state": s.state}[t.Part]
		if found, err := column[int](ctx, db, "SELECT 1 FROM "+t.Name+" LIMIT 1"); found != nil || err != nil {
			return false, err
		}
	}
	return err == nil, err
}

// Backup writes a snapshot of everything but what is derived. It holds up no writer.
func (s *Store) Backup(ctx context.Context, w io.Writer) (RowCounts, error) {
	if err := s.CheckFiles(ctx); err != nil { // or a backup that lacks rows could replace a whole one
		return nil, err
	}
	sc, err := readSchema(ctx)
	if err != nil {
		return nil, err
	}
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	zipped.Comment = backupMagic
	out, counts := gob.NewEncoder(zipped), RowCounts{}
	err = s.both(ctx, read, func(txs map[string]*sql.Tx) error {
		err := out.Encode(sc)
		for _, tx := range txs { // a snapshot begins with its first read
			err = errors.Join(err, tx.QueryRowContext(ctx, "SELECT count(*) FROM migrations").Scan(new(int)))
		}
		for i := 0; i < len(sc.Tables) && err == nil; i++ {
			err = s.dump(ctx, txs[sc.Tables[i].Part], sc.Tables[i], out, counts)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return counts, zipped.Close()
}

func (s *Store) dump(ctx context.Context, tx *sql.Tx, t table, out *gob.Encoder, counts RowCounts) error {
	const batchRows = 200
	var b, end batch
	err := each(ctx, tx, func(rows *sql.Rows) (err error) {
		row, fields := make([]any, len(t.Columns)), make([]any, len(t.Columns))
		for i := range row {
			fields[i] = &row[i]
		}
		if len(b.Rows) == batchRows {
			err, b.Rows = out.Encode(b), b.Rows[:0]
		}
		b.Rows = append(b.Rows, row)
		counts[t.Name]++
		return errors.Join(err, rows.Scan(fields...))
	}, "SELECT "+strings.Join(t.Columns, ",")+" FROM "+t.Name)
	if err == nil && b.Rows != nil {
		err = out.Encode(b)
	}
	if err == nil && t.Counted {
		query := "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = $1"
		if s.postgres() {
			query = "SELECT coalesce(pg_sequence_last_value(pg_get_serial_sequence($1, 'id')), 0)"
		}
		err = tx.QueryRowContext(ctx, query, t.Name).Scan(&end.Counter)
	}
	if err != nil {
		return fmt.Errorf("table %s: %w", t.Name, err)
	}
	return out.Encode(end)
}
