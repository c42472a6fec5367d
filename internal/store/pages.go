package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"pinpoint/internal/corpus"
)

// An edit is a transaction on the index. Edits take turns, so ids appear in order.
type edit struct {
	ctx   context.Context
	tx    *sql.Tx
	head  Head
	stmts map[string]*sql.Stmt
	err   error // the first failure; later calls do nothing
}

func (s *Store) edit(ctx context.Context, f func(*edit)) error {
	return write(ctx, s.index, func(tx *sql.Tx) error {
		e := &edit{ctx: ctx, tx: tx, stmts: map[string]*sql.Stmt{}}
		e.err = tx.QueryRowContext(ctx, "UPDATE head SET revision = revision RETURNING epoch, revision, embedder").
			Scan(e.head.fields()...)
		if e.err == nil {
			f(e)
		}
		e.exec("UPDATE head SET revision = $1, embedder = $2", e.head.Revision, e.head.Embedder)
		return e.err
	})
}

func (e *edit) next() int64 {
	e.head.Revision++
	return e.head.Revision
}

func (e *edit) exec(query string, args ...any) {
	if e.err == nil && e.stmts[query] == nil {
		e.stmts[query], e.err = e.tx.PrepareContext(e.ctx, query)
	}
	if e.err == nil {
		// The driver starts a goroutine for each call that can be cancelled; the transaction still can.
		_, e.err = e.stmts[query].ExecContext(context.WithoutCancel(e.ctx), args...)
	}
}

func (e *edit) remove(source, path string) {
	if e.err != nil {
		return
	}
	var id, chunks int64
	err := e.tx.QueryRowContext(e.ctx, "DELETE FROM documents WHERE source = $1 AND path = $2 RETURNING id, chunks",
		source, path).Scan(&id, &chunks)
	if errors.Is(err, sql.ErrNoRows) {
		return
	}
	e.err = err
	e.exec("DELETE FROM chunks WHERE id > $1 AND id <= $2", id, id+chunks)
	e.exec("DELETE FROM names WHERE document = $1", id)
	e.exec("INSERT INTO removals VALUES ($1, $2, $3)", e.next(), id, chunks)
}

// Put adds or replaces pages, all or none.
func (s *Store) Put(ctx context.Context, pages ...corpus.Page) error {
	return s.edit(ctx, func(e *edit) {
		for _, p := range pages {
			e.remove(p.Source, p.Path)
			id := e.next()
			e.exec("INSERT INTO documents VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
				id, p.Source, p.Path, noNUL(p.Title), p.URL, p.Language, millis(p.Updated), p.Stamp, p.Hash, p.Skip, len(p.Chunks))
			defines, prose := []byte{}, []byte{}
			var rows [][]any
			for i, c := range p.Chunks {
				sum := sha256.Sum256([]byte(c.Text))
				rows = append(rows, []any{e.next(), id, int64(binary.LittleEndian.Uint64(sum[:])), noNUL(c.Heading), noNUL(c.Anchor), noNUL(c.Text)})
				prose = append(prose, byte(min(c.Prose()/8, 255)))
				for _, name := range c.Defines {
					defines = fmt.Appendf(defines, "%d %d %s\n", i+1, name.Place, name.Text)
				}
			}
			s.insert(e, "chunks", rows, "")
			e.exec("INSERT INTO names VALUES ($1, $2, $3, $4)", id, noNUL(string(defines)), noNUL(strings.Join(p.Mentions, "\n")), prose)
		}
	})
}

// noNUL drops what PostgreSQL refuses in a text, and what here means damage. An escape in JSON can write one.
func noNUL(s string) string { return strings.ReplaceAll(s, "\x00", "") }

// Touch stores the URL, time and stamp of pages whose content is unchanged.
func (s *Store) Touch(ctx context.Context, pages ...corpus.Page) error {
	return s.edit(ctx, func(e *edit) {
		for _, p := range pages {
			e.exec("UPDATE documents SET url = $1, updated = $2, stamp = $3 WHERE source = $4 AND path = $5",
				p.URL, millis(p.Updated), p.Stamp, p.Source, p.Path)
		}
	})
}

// Remove deletes pages of a source. Their vectors stay until Prune, for a renamed page to use.
func (s *Store) Remove(ctx context.Context, source string, paths ...string) error {
	return s.edit(ctx, func(e *edit) {
		for _, path := range paths {
			e.remove(source, path)
		}
	})
}

// Pages returns the pages of a source by path, without chunks or mentions.
func (s *Store) Pages(ctx context.Context, source string) (map[string]corpus.Page, error) {
	pages := map[string]corpus.Page{}
	return pages, each(ctx, s.index, func(rows *sql.Rows) error {
		p := corpus.Page{Source: source}
		err := rows.Scan(&p.Path, &p.Title, &p.URL, &p.Language, (*moment)(&p.Updated), &p.Stamp, &p.Hash, &p.Skip)
		pages[p.Path] = p
		return err
	}, "SELECT path, title, url, language, updated, stamp, hash, skip FROM documents WHERE source = $1", source)
}
