// Package storetest opens real, empty stores for tests.
package storetest

import (
	"context"
	"crypto/rand"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"pinpoint/internal/store"
	"pinpoint/internal/testenv"
)

// Each runs a test on SQLite and on PostgreSQL.
func Each(t *testing.T, test func(*testing.T, *store.Store)) {
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// SQLite returns a store in a temporary folder.
func SQLite(t testing.TB) *store.Store { return open(t, store.Open, t.TempDir()) }

// Postgres returns a store at PostgresURL.
func Postgres(t testing.TB) *store.Store { return open(t, store.OpenPostgres, PostgresURL(t)) }

func open(t testing.TB, f func(context.Context, string) (*store.Store, error), where string) *store.Store {
	t.Helper()
	s, err := f(t.Context(), where)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// PostgresURL returns the URL of a new schema on the server at TEST_DATABASE_URL.
func PostgresURL(t testing.TB) string {
	t.Helper()
	server := testenv.Need(t, "TEST_DATABASE_URL")
	exec := func(query string) {
		conn, err := pgx.Connect(context.Background(), server)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = conn.Close(context.Background()) }()
		if _, err := conn.Exec(context.Background(), query); err != nil {
			t.Fatal(err)
		}
	}
	schema := "test_" + strings.ToLower(rand.Text())
	exec("CREATE SCHEMA " + schema)
	t.Cleanup(func() { exec("DROP SCHEMA " + schema + " CASCADE") })
	u, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	query := u.Query()
	query.Set("search_path", schema+",public")
	u.RawQuery = query.Encode()
	return u.String()
}
