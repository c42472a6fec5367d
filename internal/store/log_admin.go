package store

import (
	"context"
	"time"

	"pinpoint/internal/corpus"
)

// Attempt counts a failure of something, or ends its streak of failures.
func (t *LogTx) Attempt(name string, failed bool, at time.Time) {
	if failed {
		t.exec("INSERT INTO streaks VALUES ($1, 1, $2, 0) ON CONFLICT (name) DO UPDATE SET failures = streaks.failures + 1", name, millis(at))
	} else {
		t.exec("DELETE FROM streaks WHERE name = $1", name)
	}
}

// An Alert is something that keeps failing.
type Alert struct {
	Name     string // such as "the LLM"
	Failures int
	Since    time.Time
}

// Alerts returns what has failed three times running and has not been reported.
func (l Log) Alerts(ctx context.Context) ([]Alert, error) {
	return collect(ctx, l.s.state, func(a *Alert) []any { return []any{&a.Name, &a.Failures, (*moment)(&a.Since)} },
		"SELECT name, failures, since FROM streaks WHERE failures >= 3 AND alerted = 0 ORDER BY name")
}

// Alerted silences an alert until the thing has worked again.
func (l Log) Alerted(ctx context.Context, name string) error {
	return l.Edit(ctx, func(t *LogTx) { t.exec("UPDATE streaks SET alerted = 1 WHERE name = $1", name) })
}

// Mark reads what SetMark stored into v, which stays as it is if nothing was.
func (l Log) Mark(ctx context.Context, name string, v any) error {
	_, err := collect(ctx, l.s.state, func(*struct{}) []any { return []any{fromJSON{v}} }, "SELECT value FROM marks WHERE name = $1", name)
	return err
}

// SetMark stores a small value under a name.
func (l Log) SetMark(ctx context.Context, name string, v any) error {
	return l.Edit(ctx, func(t *LogTx) {
		t.exec("INSERT INTO marks VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2", name, t.json(v))
	})
}

// Curations returns the curated answers, the newest first.
func (l Log) Curations(ctx context.Context) ([]corpus.Curation, error) {
	return collect(ctx, l.s.state, func(c *corpus.Curation) []any {
		return []any{fromJSON{c}, &c.ID, &c.Origin.User, &c.Origin.Channel, &c.Origin.Message}
	}, "SELECT spec, id, author, channel, message FROM curations ORDER BY id DESC")
}

// PutCuration stores a curated answer. One without an ID gets one: that of an
// earlier offer of the same Slack message, if there is one.
func (t *LogTx) PutCuration(c *corpus.Curation) {
	o := c.Origin
	if c.ID == 0 && !t.row([]any{&c.ID}, "SELECT id FROM curations WHERE channel = $1 AND message = $2 AND message <> ''", o.Channel, o.Message) {
		t.row([]any{&c.ID}, "INSERT INTO curations (author, channel, message, spec) VALUES ('', '', '', '') RETURNING id")
	}
	t.exec("UPDATE curations SET author = $1, channel = $2, message = $3, spec = $4 WHERE id = $5", o.User, o.Channel, o.Message, t.json(c), c.ID)
}

// DeleteCuration removes a curated answer.
func (t *LogTx) DeleteCuration(id int64) { t.exec("DELETE FROM curations WHERE id = $1", id) }

// Withdraw removes the entries behind a miss that nobody asked for.
func (t *LogTx) Withdraw(m corpus.Miss) {
	for _, question := range t.ids("SELECT question FROM misses WHERE cause = $1 AND key = $2", m.Cause, m.Key) {
		t.drop(question)
	}
}
