package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"slices"

	"pinpoint/internal/corpus"
)

// Sources returns the known sources by name.
func (s *Store) Sources(ctx context.Context) ([]corpus.Source, error) {
	specs, err := column[[]byte](ctx, s.state, "SELECT spec FROM sources ORDER BY name")
	sources := make([]corpus.Source, len(specs))
	for i := 0; i < len(specs) && err == nil; i++ {
		err = json.Unmarshal(specs[i], &sources[i])
	}
	return sources, err
}

// EditSource changes a source, or adds it, without undoing another's edit.
func (s *Store) EditSource(ctx context.Context, name string, edit func(*corpus.Source)) error {
	defer s.settle(ctx, s.state)
	return write(ctx, s.state, func(tx *sql.Tx) error {
		var spec []byte
		err := tx.QueryRowContext(ctx, `INSERT INTO sources VALUES ($1, '{}')
			ON CONFLICT (name) DO UPDATE SET name = $1 RETURNING spec`, name).Scan(&spec)
		if err != nil {
			return err
		}
		var source corpus.Source
		if err := json.Unmarshal(spec, &source); err != nil {
			return err
		}
		edit(&source)
		source.Name = name
		if spec, err = json.Marshal(source); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, "UPDATE sources SET spec = $1 WHERE name = $2", string(spec), name)
		return err
	})
}

// RemoveSource forgets a source. Its pages go first, so that none is ever left without one.
func (s *Store) RemoveSource(ctx context.Context, name string) error {
	pages, err := s.Pages(ctx, name)
	if err != nil {
		return err
	}
	if err := s.Remove(ctx, name, slices.Collect(maps.Keys(pages))...); err != nil {
		return err
	}
	_, err = s.state.ExecContext(ctx, "DELETE FROM sources WHERE name = $1", name)
	return err
}

// A Size is how much of a source is indexed.
type Size struct {
	Documents int `json:"documents"`
	Passages  int `json:"passages"`
}

// SourceSize counts the readable pages of a source and their chunks.
func (s *Store) SourceSize(ctx context.Context, name string) (n Size, err error) {
	err = s.index.QueryRowContext(ctx, "SELECT count(*), coalesce(sum(chunks), 0) FROM documents WHERE source = $1 AND chunks > 0", name).
		Scan(&n.Documents, &n.Passages)
	return n, err
}
