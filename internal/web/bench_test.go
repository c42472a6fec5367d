package web

import (
	"database/sql"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"pinpoint/internal/app"
	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
	"pinpoint/internal/store/storetest"
	"pinpoint/logs"
)

// fill logs a year of questions from 5,000 people in 200 channels. A fifth are misses:
// 20,000 in the gap 1, and the others in 100,000 gaps, nearly all of them open.
const fill = `
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
INSERT INTO questions SELECT i, %d - (1000000 - i) * 31536, 'U' || (i * 7 %% 4999), 'C' || (i %% 199), i, i %% 2, i %% 5 = 0, 0,
	json_object('question', 'what does PGX-' || i || ' mean?', 'via', 'slack', 'answer', printf('%%.300c', 'a')) FROM n;
INSERT INTO misses SELECT id, 'pgx' || gap, gap, 'PGX-' || gap,
	CASE WHEN id %% 10007 = 0 THEN 'voted_down' WHEN id %% 3 = 0 THEN 'nothing_relevant' ELSE 'not_in_docs' END, asked, asker, channel, 0, '{}', 0
	FROM (SELECT *, CASE WHEN id %% 50 = 0 THEN 1 ELSE 2 + id / 10 END AS gap FROM questions WHERE missed);
INSERT INTO gaps (id, key, label, cause, people, questions, first, last, rank, grouped)
	SELECT gap, key, label, cause, COUNT(DISTINCT asker), COUNT(*), MIN(asked), MAX(asked), log2(COUNT(DISTINCT asker)) + MAX(asked) / 1209600e3, 1
	FROM misses GROUP BY gap;
UPDATE gaps SET state = 'fixed', closed = last WHERE id %% 20 = 0;
INSERT INTO weeks SELECT asked - (asked - 345600000) %% 604800000, kind, COUNT(*), SUM(missed) FROM questions GROUP BY 1, 2;
PRAGMA wal_checkpoint(TRUNCATE)`

// BenchmarkMillion measures the queue and the pages over 1,000,000 logged questions in SQLite.
func BenchmarkMillion(b *testing.B) {
	s := storetest.SQLite(b)
	db, err := sql.Open("sqlite", filepath.Join(s.Dir(), "state.db")+"?_pragma=synchronous(OFF)&_pragma=cache_size(-200000)")
	if err == nil {
		_, err = db.Exec(fmt.Sprintf(fill, time.Now().UnixMilli()))
	}
	if err != nil || db.Close() != nil {
		b.Fatal(err)
	}
	a := &app.App{Store: s, Log: logs.New(s), Logger: slog.New(slog.DiscardHandler)}
	b.Run("queue", func(b *testing.B) {
		for b.Loop() {
			if gaps, err := a.Log.Gaps(b.Context(), store.Filter{Limit: 50}); len(gaps) != 50 || gaps[0].Questions != 20000 {
				b.Fatal(gaps, err)
			}
		}
	})
	site := New(a)
	day := time.Now().AddDate(0, -11, 0).Format(time.DateOnly)
	for _, page := range [][2]string{
		{"page", "/"},
		{"common cause", "/?cause=nothing_relevant"},
		{"rare cause", "/?cause=voted_down"},
		{"channel", "/?channel=C7"},
		{"channel and cause", "/?channel=C7&cause=nothing_relevant"},
		{"old day", "/?since=" + day + "&until=" + day},
		{"fixed", "/?state=fixed"},
		{"largest gap", "/misses/1"},
		{"answered", "/answered"},
		{"answered in no channel", "/answered?channel=none"},
		{"answered on an old day", "/answered?since=" + day + "&until=" + day},
	} {
		b.Run(page[0], func(b *testing.B) {
			for b.Loop() {
				w := httptest.NewRecorder()
				if site.ServeHTTP(w, httptest.NewRequest(http.MethodGet, page[1], nil)); w.Code != http.StatusOK {
					b.Fatal(w.Body)
				}
			}
		})
	}
	b.Run("record a miss", func(b *testing.B) {
		answer := corpus.Answer{Outcome: corpus.UnknownIdentifier}
		answer.Identifiers = []corpus.Identifier{{Text: "PGX-1", Status: corpus.Unknown, Subject: true}}
		for b.Loop() {
			if err := a.Log.Record(b.Context(), corpus.Question{Text: "PGX-1?"}, answer); err != nil {
				b.Fatal(err)
			}
		}
	})
}
