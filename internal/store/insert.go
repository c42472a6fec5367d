package store

import (
	"fmt"
	"slices"
)

// insert adds rows to a table. PostgreSQL takes many to a statement, since each
// is a round trip; SQLite is quicker with one.
func (s *Store) insert(e *edit, table string, rows [][]any, conflict string) {
	size := 1
	if s.postgres() {
		size = 200
	}
	var query string
	var held int // rows in query
	for part := range slices.Chunk(rows, size) {
		if held != len(part) {
			held, query = len(part), "INSERT INTO "+table+" VALUES "+placeholders(len(part), len(part[0]))+" "+conflict
		}
		e.exec(query, slices.Concat(part...)...)
	}
}

// placeholders returns ($1,$2),($3,$4) for two rows of two columns.
func placeholders(rows, columns int) string {
	text := []byte("($1")
	for i := 1; i < rows*columns; i++ {
		between := ","
		if i%columns == 0 {
			between = "),("
		}
		text = fmt.Appendf(text, "%s$%d", between, i+1)
	}
	return string(text) + ")"
}
