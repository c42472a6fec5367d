package store_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
	"pinpoint/internal/store/storetest"
)

func TestPostgresServer(t *testing.T) {
	server, ctx := storetest.NewServer(t), t.Context()
	refused := func(t *testing.T, url, want string) {
		_, err := store.OpenPostgres(ctx, url)
		if err == nil || !strings.Contains(err.Error(), want) || strings.ContainsAny(err.Error(), "\n") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %q, want one line with %q and no password", err, want)
		}
	}

	t.Run("faults are named", func(t *testing.T) {
		conn, err := pgx.Connect(ctx, server.URL)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = conn.Close(ctx) }()
		if _, err := conn.Exec(ctx, "CREATE USER plain"); err != nil {
			t.Fatal(err)
		}
		refused(t, strings.Replace(server.URL, "postgres@", "plain:hunter2@", 1), "CREATE EXTENSION vector")
		refused(t, strings.Replace(server.URL, "/postgres?", "/absent?", 1), `"absent" does not exist`)
		refused(t, "postgres://me:hunter2@127.0.0.1:port/db", "BOT_DATABASE_URL is not valid")
	})

	replicas := make([]*store.Store, 4)
	var wg sync.WaitGroup
	for i := range replicas { // they start together, on an empty database
		wg.Go(func() {
			var err error
			if replicas[i], err = store.OpenPostgres(ctx, server.URL); err != nil {
				t.Error(err)
			} else {
				t.Cleanup(func() { _ = replicas[i].Close() })
			}
		})
	}
	if wg.Wait(); t.Failed() {
		return
	}

	t.Run("a restart is survived, with the locks", func(t *testing.T) {
		holder, other := replicas[0], replicas[1]
		unlock, err := holder.Lock(ctx, "sync")
		if err != nil {
			t.Fatal(err)
		}
		if err := holder.Put(ctx, corpus.Page{Source: "docs", Path: "a"}); err != nil {
			t.Fatal(err)
		}
		server.Stop()
		refused(t, strings.Replace(strings.TrimSuffix(server.URL, "?sslmode=disable"), "@", ":hunter2@", 1), "cannot reach PostgreSQL")
		server.Start()
		if pages, err := other.Pages(ctx, "docs"); err != nil || len(pages) != 1 {
			t.Fatalf("the first query after the restart gave %v, %v", pages, err)
		}
		for open := false; !open; time.Sleep(20 * time.Millisecond) {
			free, err := other.TryLock(ctx, "another")
			if open = free != nil; open {
				free()
			}
			if stolen, failed := other.TryLock(ctx, "sync"); stolen != nil || failed != nil || err != nil {
				t.Fatalf("the lock was lost (%v, %v)", failed, err)
			}
		}
		unlock()
		if unlock, err = other.TryLock(ctx, "sync"); unlock == nil {
			t.Fatalf("the lock was not released (%v)", err)
		}
		unlock()
	})
}

func TestKeywordsFollowTheAnalyzer(t *testing.T) {
	s, ctx := storetest.Postgres(t), t.Context()
	if err := s.Put(ctx, numbered(1, 3)); err != nil {
		t.Fatal(err)
	}
	head, _ := s.Head(ctx)
	recipes := []string{"old", "new"}
	for _, recipe := range recipes { // each has its own name as the only term
		k := s.Keywords(recipe, func() func(store.Text) []string { return func(store.Text) []string { return []string{recipe} } })
		if err := k.CatchUp(ctx, head, false); err != nil {
			t.Fatal(err)
		}
		for _, term := range recipes {
			n, key := 0, store.TermKey("", term)
			found, err := k.Postings(ctx, []int64{key})
			if found.Each(key, func(int, int32) { n++ }); err != nil || (n == 3) != (term == recipe) {
				t.Errorf("after the analyzer %q, %d chunks hold %q (%v)", recipe, n, term, err)
			}
		}
	}
}
