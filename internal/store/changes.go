package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"pinpoint/internal/corpus"
)

// A Head is the state of the index, for what is derived from it to compare with.
type Head struct {
	Epoch    string
	Revision int64
	Embedder string
}

func (h *Head) fields() []any { return []any{&h.Epoch, &h.Revision, &h.Embedder} }

const selectHead = "SELECT epoch, revision, embedder FROM head"

// Head returns the current state of the index.
func (s *Store) Head(ctx context.Context) (h Head, err error) {
	err = each(ctx, hot{s}, func(rows *sql.Rows) error { return rows.Scan(h.fields()...) }, selectHead)
	if err == nil && h.Epoch == "" {
		err = ErrDamaged
	}
	return h, err
}

// A Span is a document and its chunks, whose ids are ID+1 to ID+Chunks.
type Span struct{ ID, Chunks int64 }

// Removed returns the documents that existed at revision after and are gone by until.
func (s *Store) Removed(ctx context.Context, after, until int64) ([]Span, error) {
	return removed(ctx, s.index, after, until)
}

func removed(ctx context.Context, q querier, after, until int64) ([]Span, error) {
	return collect(ctx, q, func(s *Span) []any { return []any{&s.ID, &s.Chunks} },
		"SELECT document, chunks FROM removals WHERE id > $1 AND id <= $2 AND +document <= $1", after, until)
}

// Texts returns the first chunks of the revisions (after, until].
func (s *Store) Texts(ctx context.Context, after, until int64, limit int) ([]Text, error) {
	return texts(ctx, s.index, after, until, limit)
}

func texts(ctx context.Context, q querier, after, until int64, limit int) ([]Text, error) {
	return collect(ctx, q, func(t *Text) []any { return []any{&t.ID, &t.Language, &t.Text} },
		`SELECT c.id, d.language, c.text FROM chunks c JOIN documents d ON d.id = c.document
		WHERE c.id > $1 AND c.id <= $2 ORDER BY c.id LIMIT $3`, after, until, limit)
}

// An Entry is a document's part of the catalogue.
type Entry struct {
	Span
	Source, Path, Language string
	Mentions               string // one to a line
	defines                string
	prose                  []byte
}

// Prose returns about how many bytes of a chunk are prose.
func (e *Entry) Prose(chunk int64) int {
	if i := chunk - e.ID - 1; i < int64(len(e.prose)) {
		return 8 * int(e.prose[i])
	}
	return 0
}

// Defines yields the document's definitions, each with the id of its chunk.
func (e *Entry) Defines(yield func(int64, corpus.Name) bool) {
	for line := range strings.Lines(e.defines) {
		chunk, rest, _ := strings.Cut(line, " ")
		place, text, _ := strings.Cut(rest, " ")
		n, _ := strconv.ParseInt(chunk, 10, 64)
		p, _ := strconv.Atoi(place)
		if !yield(e.ID+n, corpus.Name{Text: strings.TrimSuffix(text, "\n"), Place: corpus.Place(p)}) {
			return
		}
	}
}

// Catalog returns, from one snapshot, the head and the documents added and
// removed since an earlier head. For a head of another epoch, all are added.
func (s *Store) Catalog(ctx context.Context, since Head) (head Head, added []Entry, gone []Span, err error) {
	err = read(ctx, s.index, func(tx *sql.Tx) error {
		if err := tx.QueryRowContext(ctx, selectHead).Scan(head.fields()...); err != nil {
			return err
		}
		if since.Epoch != head.Epoch {
			since.Revision = 0
		}
		if gone, err = removed(ctx, tx, since.Revision, head.Revision); err != nil {
			return err
		}
		added, err = collect(ctx, tx, func(e *Entry) []any {
			return []any{&e.ID, &e.Chunks, &e.Source, &e.Path, &e.Language, &e.defines, &e.Mentions, &e.prose}
		}, `SELECT id, chunks, source, path, language, defines, mentions, prose
			FROM documents JOIN names ON document = id WHERE id > $1 ORDER BY id`, since.Revision)
		all := len(added)
		if err == nil && since.Revision == 0 {
			err = tx.QueryRowContext(ctx, "SELECT count(*) FROM documents").Scan(&all)
		}
		// A document that went missing here would be "not in the docs".
		if err == nil && (all != len(added) || slices.ContainsFunc(added, func(e Entry) bool { return zeroed(e.Path, e.defines, e.Mentions) })) {
			return ErrDamaged
		}
		return err
	})
	return head, slices.DeleteFunc(added, func(e Entry) bool { return e.Chunks == 0 }), gone, err
}

// Passages returns those of the chunks that still exist.
func (s *Store) Passages(ctx context.Context, ids []int64) (map[int64]corpus.Passage, error) {
	passages := make(map[int64]corpus.Passage, len(ids))
	list, _ := json.Marshal(append([]int64{}, ids...))
	wanted, arg := "IN (SELECT value FROM json_each($1))", any(string(list))
	if s.postgres() {
		wanted, arg = "= ANY($1)", ids
	}
	err := each(ctx, hot{s}, func(rows *sql.Rows) error {
		var p corpus.Passage
		var anchor string
		err := rows.Scan(&p.ID, &p.Source, &p.Path, &p.Title, &p.Heading, &p.URL, &anchor, &p.Text, (*moment)(&p.Updated))
		if err == nil && zeroed(p.Path, p.Text) {
			return ErrDamaged
		}
		if page, ok := strings.CutPrefix(anchor, "page="); ok {
			p.Page, _ = strconv.Atoi(page)
		}
		if p.URL != "" && anchor != "" {
			p.URL += (&url.URL{Fragment: anchor}).String()
		}
		passages[p.ID] = p
		return err
	}, `SELECT c.id, source, path, title, heading, url, anchor, text, updated
		FROM chunks c JOIN documents d ON d.id = c.document WHERE c.id `+wanted, arg)
	for _, id := range ids {
		if _, ok := passages[id]; !ok && err == nil { // it must have gone with its document
			var ends []int64
			if ends, err = column[int64](ctx, s.index, "SELECT id + chunks FROM documents WHERE id < $1 ORDER BY id DESC LIMIT 1", id); ends != nil && ends[0] >= id {
				err = ErrDamaged
			}
		}
	}
	return passages, err
}
