package store

import (
	"context"
	"database/sql"
	"encoding/json"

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
