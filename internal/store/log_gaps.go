package store

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"pinpoint/internal/corpus"
)

// rank orders the queue: twice the people weigh as much as asking two weeks
// later. The order does not change as time passes, so an index can hold it.
func rank(people int, last int64) float64 {
	return math.Log2(float64(people)) + float64(last)/float64((14*24*time.Hour).Milliseconds())
}

// inWords reports whether a key is that of a question without an identifier.
func inWords(key string) bool { return strings.HasPrefix(key, "?") }

// Miss adds a stored question to the open gap of a key, which it opens if need be.
func (t *LogTx) Miss(e *corpus.Entry, m corpus.Miss) {
	var gap, last int64
	var people int
	if !t.row([]any{&gap, &people, &last}, "SELECT id, people, last FROM gaps WHERE key = $1 AND closed = 0", m.Key) {
		t.row([]any{&gap}, "INSERT INTO gaps (key, label, first, replayed, grouped) VALUES ($1, $2, $3, $3, $4) RETURNING id",
			m.Key, m.Label, millis(e.Asked), bit(!inWords(m.Key)))
	}
	people += bit(!t.row([]any{new(int)}, "SELECT 1 FROM misses WHERE gap = $1 AND asker = $2 LIMIT 1", gap, asker(e)))
	last = max(last, millis(e.Asked))
	t.exec("INSERT INTO misses VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, 0)",
		e.ID, m.Key, gap, m.Label, m.Cause, millis(e.Asked), asker(e), e.Channel, bit(e.Private), t.json(e.Question().Scope))
	t.exec(`UPDATE gaps SET cause = $1, people = $2, questions = questions + 1, last = $3, rank = $4,
		state = 'open', note = '', fix = '' WHERE id = $5`, m.Cause, people, last, rank(people, last), gap)
}

// recount works a gap out again from its misses, so that nothing stays of those it lost.
func (t *LogTx) recount(gap int64) {
	var key, label, cause string
	if !t.row([]any{&key, &label}, "SELECT key, label FROM misses WHERE gap = $1 ORDER BY question LIMIT 1", gap) {
		t.exec("DELETE FROM gaps WHERE id = $1", gap)
		t.exec("DELETE FROM meanings WHERE gap = $1", gap)
		return
	}
	if len(t.ids("UPDATE gaps SET key = $1, label = $2, grouped = $3 WHERE id = $4 AND label <> $2 RETURNING id",
		key, label, bit(!inWords(key)), gap)) > 0 {
		t.exec("DELETE FROM meanings WHERE gap = $1", gap)
	}
	var people, questions int
	var first, last int64
	t.row([]any{&cause}, "SELECT cause FROM misses WHERE gap = $1 ORDER BY question DESC LIMIT 1", gap)
	t.row([]any{&people, &questions, &first, &last},
		"SELECT COUNT(DISTINCT asker), COUNT(*), MIN(asked), MAX(asked) FROM misses WHERE gap = $1", gap)
	t.exec("UPDATE gaps SET cause = $1, people = $2, questions = $3, first = $4, last = $5, rank = $6 WHERE id = $7",
		cause, people, questions, first, last, rank(people, last), gap)
}

// Gap returns a gap, and whether it exists.
func (t *LogTx) Gap(id int64) (g corpus.Gap, ok bool) {
	ok = t.row(gapFields(&g), selectGaps+"WHERE id = $1", id)
	return g, ok
}

// SetGap stores a gap's state, closing time, note and fix. An opened gap takes in any other of its key.
func (t *LogTx) SetGap(g corpus.Gap) {
	t.exec("UPDATE gaps SET state = $1, closed = $2, note = $3, fix = $4, seen = $5 WHERE id = $6",
		g.State, millis(g.Closed), g.Note, g.Fix, int64(g.Seen), g.ID)
	if g.Closed.IsZero() {
		t.exec("UPDATE misses SET notice = 0 WHERE gap = $1 AND notice = 1", g.ID)
		for _, other := range t.ids("SELECT id FROM gaps WHERE key = $1 AND closed = 0 AND id <> $2", g.Key, g.ID) {
			t.Merge(other, g.ID)
		}
	}
}

// Merge moves all misses of one open gap to another.
func (t *LogTx) Merge(from, into int64) {
	if len(t.ids("SELECT id FROM gaps WHERE id IN ($1, $2) AND closed = 0", from, into)) == 2 {
		t.exec("UPDATE misses SET gap = $1 WHERE gap = $2", into, from)
		t.dirty[from], t.dirty[into] = true, true
	}
}

// A Class is the misses of a gap that share a cause and a scope.
type Class struct {
	Cause corpus.Cause
	Scope corpus.Scope
}

// Classes returns the classes of a gap's misses.
func (l Log) Classes(ctx context.Context, gap int64) ([]Class, error) {
	return collect(ctx, l.s.state, func(c *Class) []any { return []any{&c.Cause, fromJSON{&c.Scope}} },
		"SELECT DISTINCT cause, scope FROM misses WHERE gap = $1", gap)
}

// Split moves classes of a gap's misses to a new open gap.
func (t *LogTx) Split(gap int64, classes []Class) {
	if len(classes) == 0 {
		return
	}
	var rest int64
	t.row([]any{&rest}, "INSERT INTO gaps (key) VALUES ('') RETURNING id")
	for _, c := range classes {
		t.exec("UPDATE misses SET gap = $1 WHERE gap = $2 AND cause = $3 AND scope = $4", rest, gap, c.Cause, t.json(c.Scope))
	}
	t.dirty[gap], t.dirty[rest] = true, true
}

// Notify marks each person's latest Slack question in a gap, unless it is older than since or they were told before.
func (t *LogTx) Notify(gap int64, since time.Time) {
	t.exec(`UPDATE misses SET notice = 1 WHERE gap = $1 AND question IN (
		SELECT MAX(question) FROM misses WHERE gap = $1 AND channel <> '' AND asked >= $2 AND cause <> $3
		GROUP BY asker HAVING MAX(notice) = 0)`, gap, millis(since), corpus.Vanished)
}

// A Notice is a question whose asker is to be told that it has an answer now.
type Notice struct {
	corpus.Entry
	Identifier string // the one that got its answer; empty for a question in words
}

// Notices returns the first of the askers who wait to be told.
func (l Log) Notices(ctx context.Context) ([]Notice, error) {
	return collect(ctx, l.s.state, func(n *Notice) []any { return append(entryFields(&n.Entry), &n.Identifier) },
		`SELECT entry, id, label FROM questions JOIN (
			SELECT question, MIN(CASE WHEN key LIKE '?%' THEN '' ELSE label END) AS label
			FROM misses WHERE notice = 1 GROUP BY question ORDER BY question LIMIT 50) n ON n.question = id ORDER BY id`)
}

// Told ends the notice of a question, whether it was sent or cannot be.
func (l Log) Told(ctx context.Context, question int64) error {
	return l.Edit(ctx, func(t *LogTx) { t.exec("UPDATE misses SET notice = 2 WHERE question = $1 AND notice = 1", question) })
}

// Watch notes that a question was about a defined identifier.
func (t *LogTx) Watch(key, label string, question int64) {
	t.exec("INSERT INTO watched VALUES ($1, $2, $3) ON CONFLICT (key) DO UPDATE SET label = $2, question = $3", key, label, question)
}

// Watched returns the defined identifiers that people have asked about.
func (l Log) Watched(ctx context.Context) ([]string, error) {
	return column[string](ctx, l.s.state, "SELECT label FROM watched")
}

// Unwatch stops watching an identifier and returns its latest question, or nil.
func (t *LogTx) Unwatch(key string) *corpus.Entry {
	var question int64
	t.row([]any{&question}, "DELETE FROM watched WHERE key = $1 RETURNING question", key)
	return t.entry("id = $1", question)
}

// WatchGap watches a gap's identifier, now that it is defined.
func (t *LogTx) WatchGap(g corpus.Gap) {
	for _, question := range t.ids("SELECT question FROM misses WHERE gap = $1 ORDER BY question DESC LIMIT 1", g.ID) {
		t.Watch(g.Key, g.Label, question)
	}
}

// Replayed notes when a gap was tried against the docs.
func (t *LogTx) Replayed(gap int64, at time.Time) {
	t.exec("UPDATE gaps SET replayed = $1 WHERE id = $2", millis(at), gap)
}

// A Meaning is the vector of a gap's label.
type Meaning struct {
	Gap    int64
	Vector []byte
}

// Meanings returns the vectors that an embedder made for the newest open gaps.
func (l Log) Meanings(ctx context.Context, embedder string, limit int) ([]Meaning, error) {
	return collect(ctx, l.s.state, func(m *Meaning) []any { return []any{&m.Gap, &m.Vector} },
		`SELECT gap, vector FROM meanings WHERE embedder = $1
		AND (SELECT closed FROM gaps WHERE id = gap) = 0 ORDER BY gap DESC LIMIT $2`, embedder, limit)
}

// SetMeaning stores the vector of a gap, unless its label has changed meanwhile.
func (t *LogTx) SetMeaning(g corpus.Gap, embedder string, vector []byte) {
	if len(t.ids("UPDATE gaps SET grouped = 1 WHERE id = $1 AND label = $2 RETURNING id", g.ID, g.Label)) > 0 {
		t.exec("INSERT INTO meanings VALUES ($1, $2, $3) ON CONFLICT (gap) DO UPDATE SET embedder = $2, vector = $3", g.ID, embedder, vector)
	}
}

// keyed scans a gap's key, which also tells whether it is about an identifier.
type keyed corpus.Gap

func (g *keyed) Scan(v any) error {
	g.Key = fmt.Sprintf("%s", v)
	g.Identifier = !inWords(g.Key)
	return nil
}
