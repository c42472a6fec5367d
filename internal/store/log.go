package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"pinpoint/internal/corpus"
)

// A Log is the part of the store that holds questions, gaps and curated answers.
type Log struct{ s *Store }

// Log returns the question log.
func (s *Store) Log() Log { return Log{s} }

// A LogTx is a transaction on the log. They take turns, which keeps the totals
// exact. After a failure its methods do nothing, and Edit returns the error.
type LogTx struct {
	ctx   context.Context
	tx    *sql.Tx
	err   error
	dirty map[int64]bool // gaps to count again before the commit
}

// Edit runs f in a transaction.
func (l Log) Edit(ctx context.Context, f func(*LogTx)) error {
	err := write(ctx, l.s.state, func(tx *sql.Tx) error {
		t := &LogTx{ctx: context.WithoutCancel(ctx), tx: tx, dirty: map[int64]bool{}}
		if l.s.postgres() {
			t.exec("SELECT pg_advisory_xact_lock(hashtext(current_schema()), hashtext('edit the log'))")
		}
		f(t)
		for gap := range t.dirty {
			t.recount(gap)
		}
		return t.err
	})
	if err != nil {
		return fmt.Errorf("write the log: %w", err)
	}
	return nil
}

func (t *LogTx) exec(query string, args ...any) {
	if t.err == nil {
		_, t.err = t.tx.ExecContext(t.ctx, query, args...)
	}
}

// row scans the first row of a query and reports whether there was one.
func (t *LogTx) row(into []any, query string, args ...any) bool {
	if t.err != nil {
		return false
	}
	err := t.tx.QueryRowContext(t.ctx, query, args...).Scan(into...)
	if !errors.Is(err, sql.ErrNoRows) {
		t.err = err
	}
	return err == nil
}

func (t *LogTx) ids(query string, args ...any) (ids []int64) {
	if t.err == nil {
		ids, t.err = column[int64](t.ctx, t.tx, query, args...)
	}
	return ids
}

func (t *LogTx) json(v any) string {
	data, err := json.Marshal(v)
	t.err = cmp.Or(t.err, err)
	return string(data)
}

// fromJSON scans a column of JSON into a value.
type fromJSON struct{ into any }

func (j fromJSON) Scan(v any) error { return json.Unmarshal(fmt.Appendf(nil, "%s", v), j.into) }

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// asker counts all who come by the CLI, or by the API, as one person.
func asker(e *corpus.Entry) string { return cmp.Or(e.User, e.Via) }

func kind(e *corpus.Entry) int {
	if e.Cause == corpus.StaleAnswer {
		return -1
	}
	return bit(slices.ContainsFunc(e.Identifiers, func(id corpus.Identifier) bool { return id.Subject })) +
		bit(slices.ContainsFunc(e.Identifiers, func(id corpus.Identifier) bool { return id.Subject && id.Asked != "" }))
}

// WeekOf returns the start of a time's week: Monday in UTC.
func WeekOf(t time.Time) time.Time { return t.UTC().Truncate(7 * 24 * time.Hour) }

// tally adds a question to its week's totals, or with n = -1 takes it out.
func (t *LogTx) tally(e *corpus.Entry, n int) {
	if kind(e) >= 0 {
		t.exec(`INSERT INTO weeks VALUES ($1, $2, $3, $4) ON CONFLICT (start, identifier)
			DO UPDATE SET questions = weeks.questions + $3, misses = weeks.misses + $4`,
			millis(WeekOf(e.Asked)), min(kind(e), 1), n, n*bit(e.Cause != ""))
	}
}

// Add stores a question and gives it its ID.
func (t *LogTx) Add(e *corpus.Entry) {
	t.row([]any{&e.ID}, `INSERT INTO questions (asked, asker, channel, message, kind, missed, liked, entry)
		VALUES ($1, $2, $3, $4, $5, $6, 0, $7) RETURNING id`,
		millis(e.Asked), asker(e), e.Channel, e.Message, kind(e), bit(e.Cause != ""), t.json(e))
	t.tally(e, 1)
}

// Find returns the question of a Slack message, or nil.
func (t *LogTx) Find(channel, message string) *corpus.Entry {
	if message == "" {
		return nil
	}
	return t.entry("channel = $1 AND message = $2", channel, message)
}

func (t *LogTx) entry(where string, args ...any) *corpus.Entry {
	var e corpus.Entry
	if !t.row(entryFields(&e), "SELECT entry, id FROM questions WHERE "+where, args...) {
		return nil
	}
	return &e
}

func entryFields(e *corpus.Entry) []any { return []any{fromJSON{e}, &e.ID} }

// Vote stores a vote in place of that person's earlier one, and counts the question's votes.
func (t *LogTx) Vote(question int64, v corpus.Vote) (up, down int) {
	if v.User != "" {
		t.exec(`INSERT INTO votes VALUES ($1, $2, $3, $4) ON CONFLICT (question, voter) DO UPDATE SET helpful = $3,
			comment = CASE WHEN $4 = '' AND votes.helpful = $3 THEN votes.comment ELSE $4 END`,
			question, v.User, bit(v.Helpful), v.Comment)
	}
	t.row([]any{&up, &down}, `SELECT COUNT(*) FILTER (WHERE helpful = 1), COUNT(*) FILTER (WHERE helpful = 0)
		FROM votes WHERE question = $1`, question)
	return up, down
}

// Judge stores an entry under a new cause, and takes back the misses of its old one.
func (t *LogTx) Judge(e *corpus.Entry, cause corpus.Cause, liked bool) {
	if cause != e.Cause {
		t.unmiss("question = $1 AND cause = $2", e.ID, e.Cause)
		t.tally(e, -1)
		e.Cause = cause
		t.tally(e, 1)
	}
	t.exec("UPDATE questions SET missed = $1, liked = $2, entry = $3 WHERE id = $4", bit(cause != ""), bit(liked), t.json(e), e.ID)
}

func (t *LogTx) unmiss(where string, args ...any) {
	for _, gap := range t.ids("DELETE FROM misses WHERE "+where+" RETURNING gap", args...) {
		t.dirty[gap] = true
	}
}

// Delete removes a question as if it had never been asked. It may be nil.
func (t *LogTx) Delete(e *corpus.Entry) {
	if e != nil {
		t.tally(e, -1)
		t.drop(e.ID)
	}
}

func (t *LogTx) drop(question int64) {
	t.unmiss("question = $1", question)
	t.exec("DELETE FROM votes WHERE question = $1", question)
	t.exec("DELETE FROM watched WHERE question = $1", question)
	t.exec("DELETE FROM questions WHERE id = $1", question)
}

// Erase removes what came from a Slack message: a question, or an offer that still waits.
func (l Log) Erase(ctx context.Context, channel, message string) error {
	var found bool
	err := l.Edit(ctx, func(t *LogTx) {
		// The suggestions clicked under its answer are logged as message-key.
		ids := t.ids("SELECT id FROM questions WHERE channel = $1 AND message >= $2 AND message < $3 AND $2 <> '' AND (message = $2 OR message LIKE $4)",
			channel, message, message+"z", message+"-%")
		for _, id := range ids {
			t.Delete(t.entry("id = $1", id))
		}
		offers := t.ids("DELETE FROM curations WHERE channel = $1 AND message = $2 AND message <> '' RETURNING id", channel, message)
		found = len(ids)+len(offers) > 0
	})
	if err != nil || !found {
		return err
	}
	return l.scrub(ctx)
}

// Forget removes one person's questions, votes and waiting offers, and counts the questions.
func (l Log) Forget(ctx context.Context, user string) (int, error) {
	return l.purge(ctx, func(t *LogTx, ids []int64) {
		for _, id := range ids {
			t.Delete(t.entry("id = $1", id))
		}
		t.exec("DELETE FROM votes WHERE voter = $1", user)
		t.exec("DELETE FROM curations WHERE author = $1 AND author <> ''", user)
		if ids == nil { // the last round. A waiting question is dropped; the rows stay, so that late events are known.
			t.exec("UPDATE inbox SET author = '', digest = '', payload = '' WHERE author = $1 AND author <> ''", user)
		}
	}, "asker = $1", user)
}

// Prune removes and counts the questions asked before a time. The weekly totals stay.
func (l Log) Prune(ctx context.Context, before time.Time) (int, error) {
	return l.purge(ctx, func(t *LogTx, ids []int64) {
		for _, id := range ids {
			t.drop(id)
		}
	}, "asked < $1", millis(before))
}

// purge works in small transactions, since the inbox waits for the same file.
func (l Log) purge(ctx context.Context, remove func(*LogTx, []int64), where string, arg any) (total int, err error) {
	for {
		var ids []int64
		if err := l.Edit(ctx, func(t *LogTx) {
			ids = t.ids("SELECT id FROM questions WHERE "+where+" LIMIT 200", arg)
			remove(t, ids)
		}); err != nil {
			return total, err
		}
		if len(ids) == 0 {
			return total, l.scrub(ctx)
		}
		total += len(ids)
		time.Sleep(50 * time.Millisecond) // SQLite's waiting writers only poll
	}
}

// scrub empties SQLite's write-ahead log, which still holds deleted text.
func (l Log) scrub(ctx context.Context) (err error) {
	if !l.s.postgres() {
		_, err = l.s.state.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
	}
	return err
}
