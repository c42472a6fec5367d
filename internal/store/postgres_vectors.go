package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"pinpoint/internal/corpus"
)

// The vector leg in PostgreSQL is the table search_vectors. Linking a row into
// an HNSW graph costs far more than writing it, and least when the graph is
// built in bulk. So new rows stay outside the graph, a partial index, and are
// scanned exactly until a sync links them. No question waits for the graph.
const (
	exactRows  = 5000  // so few are scanned about as fast as the graph is searched
	vectorStep = 10000 // revisions in a transaction
	maxLinked  = 4000  // dimensions: pgvector's limit for HNSW
)

// ErrWidth means that a question's vector does not fit the stored ones.
var ErrWidth = errors.New("the stored vectors are of another embedder; run `bot ingest` to make them again")

// copyVectors brings search_vectors up to head.
func (s *Store) copyVectors(ctx context.Context, head Head, wait bool) (mark, error) {
	usable := func(m *mark, head Head) bool { return m.epoch == head.Epoch && m.recipe == head.Embedder }
	m, err := s.mark(ctx, "vectors")
	if err != nil || usable(&m, head) && m.revision >= head.Revision {
		return m, err
	}
	err = s.derive(ctx, "vectors", wait || !usable(&m, head), func(tx *sql.Tx, m *mark, now Head) (bool, error) {
		if !usable(m, now) {
			*m = mark{epoch: now.Epoch, recipe: now.Embedder}
			if _, err := tx.ExecContext(ctx, "DROP TABLE IF EXISTS search_vectors"); err != nil {
				return false, err
			}
		}
		err := copyStep(ctx, tx, m, min(m.revision+vectorStep, now.Revision))
		return m.revision < min(head.Revision, now.Revision), err
	})
	if err != nil {
		return m, fmt.Errorf("update the vector index: %w", err)
	}
	return s.mark(ctx, "vectors")
}

func copyStep(ctx context.Context, tx *sql.Tx, m *mark, until int64) error {
	gone, err := removed(ctx, tx, m.revision, until)
	if err != nil {
		return err
	}
	var ids []int64
	var flat []float32
	made := m.width > 0
	err = vectors(ctx, tx, m.revision, until, func(id int64, vector []float32) error {
		if m.width == 0 {
			m.width = int64(len(vector))
		}
		if len(vector) != int(m.width) {
			return errors.New("a stored vector is damaged; run `bot doctor --repair`")
		}
		ids, flat = append(ids, id), append(flat, vector...)
		return nil
	})
	if m.revision = until; err != nil || m.width == 0 {
		return err
	}
	stale := ids[:len(ids):len(ids)] // there already, if the embedder was changed and changed back
	for _, span := range gone {
		for id := span.ID + 1; id <= span.ID+span.Chunks; id++ {
			stale = append(stale, id)
		}
	}
	if made {
		_, err = tx.ExecContext(ctx, "DELETE FROM search_vectors WHERE chunk = ANY($1)", stale)
	} else {
		_, err = tx.ExecContext(ctx, fmt.Sprintf(`CREATE TABLE search_vectors (chunk BIGINT PRIMARY KEY, added BIGINT NOT NULL,
			source TEXT NOT NULL, embedding halfvec(%d) NOT NULL) WITH (toast_tuple_target = 8160);
			CREATE INDEX ON search_vectors (added); CREATE INDEX ON search_vectors (source)`, m.width))
	}
	if err == nil && ids != nil {
		_, err = tx.ExecContext(ctx, `INSERT INTO search_vectors
			SELECT c.id, $3, d.source, ($2::real[])[(n-1)*$4::int+1 : n*$4::int]::halfvec
			FROM unnest($1::bigint[]) WITH ORDINALITY AS u (id, n) JOIN chunks c USING (id) JOIN documents d ON d.id = c.document`,
			ids, flat, until, m.width)
	}
	return err
}

// LinkVectors brings the vector leg up to head, and its new rows into the graph.
func (s *Store) LinkVectors(ctx context.Context, head Head) error {
	if _, err := s.copyVectors(ctx, head, true); err != nil {
		return err
	}
	return s.derive(ctx, "vectors", true, func(tx *sql.Tx, m *mark, _ Head) (bool, error) {
		if m.width == 0 || m.width > maxLinked {
			return false, nil
		}
		var fresh, all int
		err := tx.QueryRowContext(ctx, "SELECT count(*) FROM search_vectors WHERE added > $1", m.linked).Scan(&fresh)
		if err != nil || fresh == 0 || m.linked == 0 && fresh <= exactRows {
			return false, err
		}
		var coming bool // a sync is under way, and one build at its end is cheaper than many
		err = tx.QueryRowContext(ctx, "SELECT count(*) > 0 "+unembedded).Scan(&coming)
		if err == nil && !coming && fresh > exactRows/5 {
			err = tx.QueryRowContext(ctx, "SELECT count(*) FROM search_vectors").Scan(&all)
		}
		if err != nil || coming {
			return false, err
		}
		if all == 0 || fresh < all/4 {
			_, err = tx.ExecContext(ctx, `UPDATE search_vectors SET added = 0
				WHERE chunk = ANY(ARRAY(SELECT chunk FROM search_vectors WHERE added > $1 LIMIT 500))`, m.linked)
			return fresh > 500, err
		}
		// The build is slow once the graph outgrows its memory. Workers would take
		// that from /dev/shm, of which a container has little. Searches use the old graph meanwhile.
		m.linked = m.revision
		_, err = tx.ExecContext(ctx, fmt.Sprintf(`SET LOCAL max_parallel_maintenance_workers = 0; SET LOCAL statement_timeout = 0;
			SELECT set_config('maintenance_work_mem', greatest(pg_size_bytes('256MB'), pg_size_bytes(current_setting('shared_buffers')),
				pg_size_bytes(current_setting('maintenance_work_mem'))) / 1024 || 'kB', true);
			CREATE INDEX search_graph_next ON search_vectors USING hnsw (embedding halfvec_ip_ops) WHERE added <= %d;
			ANALYZE search_vectors (added, source);
			DROP INDEX IF EXISTS search_graph; ALTER INDEX search_graph_next RENAME TO search_graph`, m.linked))
		return false, err
	})
}

// A Neighbour is a chunk and its cosine to a question.
type Neighbour struct {
	ID    int64
	Score float64
}

// Nearest returns the n chunks in scope that are nearest to a unit vector, and maybe some more, in no order.
func (s *Store) Nearest(ctx context.Context, head Head, vector []float32, scope corpus.Scope, n int) (near []Neighbour, err error) {
	m, err := s.copyVectors(ctx, head, false)
	if err != nil || m.width == 0 || vector == nil {
		return nil, err
	}
	if len(vector) != int(m.width) || m.recipe != head.Embedder {
		return nil, ErrWidth
	}
	const distance = "embedding <#> (SELECT $1::real[]::halfvec)"
	in, args := "true", []any{vector}
	if !scope.All {
		in, args = "source = ANY($2)", append(args, scope.Sources)
	}
	scan := func(q querier, where, order string) error {
		found, err := collect(ctx, q, func(v *Neighbour) []any { return []any{&v.ID, &v.Score} }, fmt.Sprintf(
			"SELECT chunk, -(%s) AS score FROM search_vectors WHERE %s AND %s ORDER BY %s LIMIT %d", distance, where, in, order, n), args...)
		near = append(near, found...)
		return err
	}
	const exactly = "score DESC, chunk" // the graph serves only the bare distance
	graph := m.linked > 0
	if graph && !scope.All { // it would starve on a small share of the rows
		err = s.index.QueryRowContext(ctx, "SELECT coalesce(sum(chunks), 0) > $2 FROM documents WHERE source = ANY($1)",
			scope.Sources, exactRows).Scan(&graph)
	}
	if graph && err == nil {
		err = read(ctx, s.index, func(tx *sql.Tx) error {
			// An HNSW scan yields ef_search rows before any filter, unless it is iterative.
			_, err := tx.ExecContext(ctx, fmt.Sprintf(`SET LOCAL hnsw.ef_search = %d; SET LOCAL hnsw.iterative_scan = relaxed_order;
				SET LOCAL enable_sort = off; SET LOCAL enable_seqscan = off; SET LOCAL jit = off`, min(max(8*n, 400), 1000)))
			if err == nil {
				err = scan(tx, fmt.Sprint("added <= ", m.linked), distance)
			}
			if graph = len(near) == n; err != nil || !graph {
				return err
			}
			return scan(tx, fmt.Sprint("added > ", m.linked), exactly)
		})
	}
	if !graph && err == nil {
		near = nil
		err = scan(s.index, "true", exactly)
	}
	return near, err
}
