package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"pinpoint/internal/corpus"
)

const selectGaps = "SELECT id, key, label, cause, state, people, questions, first, last, closed, note, fix, seen FROM gaps "

func gapFields(g *corpus.Gap) []any {
	return []any{&g.ID, (*keyed)(g), &g.Label, &g.Cause, &g.State, &g.People, &g.Questions,
		(*moment)(&g.First), (*moment)(&g.Last), (*moment)(&g.Closed), &g.Note, &g.Fix, &g.Seen}
}

func (l Log) gaps(ctx context.Context, rest string, args ...any) ([]corpus.Gap, error) {
	return collect(ctx, l.s.state, gapFields, selectGaps+rest, args...)
}

// A Filter picks gaps or questions. Its zero value picks the whole queue.
type Filter struct {
	State         corpus.GapState
	Cause         corpus.Cause
	Channel       string
	Since, Until  time.Time
	Limit, Offset int
}

// params numbers the arguments of a query as it is built.
type params []any

func (p *params) add(v any) string {
	*p = append(*p, v)
	return "$" + strconv.Itoa(len(*p))
}

func (f Filter) page(p *params) string {
	return " LIMIT " + p.add(cmp.Or(f.Limit, math.MaxInt32)) + " OFFSET " + p.add(f.Offset)
}

func (f Filter) until() int64 { return cmp.Or(millis(f.Until), math.MaxInt64) }

// Gaps returns gaps in the order of the queue, or closed ones with the latest first.
func (l Log) Gaps(ctx context.Context, f Filter) ([]corpus.Gap, error) {
	var p params
	where := "closed = 0"
	if f.State != "" {
		where = "state = " + p.add(f.State)
	}
	where += " AND last >= " + p.add(millis(f.Since)) + " AND first < " + p.add(f.until())
	from, tests := "gaps", ""
	for _, facet := range [][2]string{{"channel", f.Channel}, {"cause", string(f.Cause)}} {
		if facet[1] == "" {
			continue
		}
		// Walking the queue soon finds a page of what is common. For what is rare, start from its misses.
		const rare = 3000
		n, err := column[int](ctx, l.s.state, "SELECT COUNT(*) FROM (SELECT 1 FROM misses WHERE "+facet[0]+" = $1 LIMIT $2) m", facet[1], rare)
		if err != nil {
			return nil, err
		}
		test := facet[0] + " = " + p.add(facet[1])
		if n[0] < rare && from == "gaps" {
			from = "(SELECT DISTINCT gap AS picked FROM misses WHERE " + test + ") m CROSS JOIN gaps"
			where += " AND id = picked"
		} else {
			tests += " AND (SELECT 1 FROM misses WHERE misses." + test + " AND gap = gaps.id LIMIT 1) = 1"
		}
	}
	if !f.Since.IsZero() && !f.Until.IsZero() {
		tests += " AND (SELECT 1 FROM misses WHERE gap = gaps.id AND asked >= " + p.add(millis(f.Since)) + " AND asked < " + p.add(f.until()) + " LIMIT 1) = 1"
	}
	const order = " ORDER BY closed DESC, rank DESC"
	query := "WHERE id IN (SELECT id FROM " + from + " WHERE " + where + tests + order + f.page(&p) + ")" + order
	return l.gaps(ctx, query, p...)
}

// GapByID returns a gap, if it exists.
func (l Log) GapByID(ctx context.Context, id int64) ([]corpus.Gap, error) {
	return l.gaps(ctx, "WHERE id = $1", id)
}

// GapByKey returns the open gap of a key, or else the one closed last, if any.
func (l Log) GapByKey(ctx context.Context, key string) ([]corpus.Gap, error) {
	return l.gaps(ctx, "WHERE key = $1 ORDER BY closed > 0, closed DESC LIMIT 1", key)
}

// Undefined returns the keys of the open gaps that wait for a definition.
func (l Log) Undefined(ctx context.Context) ([]string, error) {
	return column[string](ctx, l.s.state, `SELECT key FROM gaps WHERE closed = 0 AND key NOT LIKE '?%'
		AND (cause IN ($1, $2, $3) OR EXISTS (SELECT 1 FROM misses WHERE cause IN ($1, $2, $3) AND gap = id))`,
		corpus.NotInDocs, corpus.OnlyMentioned, corpus.Vanished)
}

// Unreplayed returns the head of the queue among gaps not tried since a time.
func (l Log) Unreplayed(ctx context.Context, since time.Time, limit int) ([]corpus.Gap, error) {
	return l.gaps(ctx, "WHERE closed = 0 AND replayed < $1 ORDER BY rank DESC LIMIT $2", millis(since), limit)
}

// Ungrouped returns the oldest open gaps in words that have no vector yet.
func (l Log) Ungrouped(ctx context.Context, limit int) ([]corpus.Gap, error) {
	return l.gaps(ctx, "WHERE grouped = 0 AND closed = 0 ORDER BY id LIMIT $1", limit)
}

// Counts returns the number of gaps in each state.
func (l Log) Counts(ctx context.Context) (map[corpus.GapState]int, error) {
	counts := map[corpus.GapState]int{}
	return counts, each(ctx, l.s.state, func(rows *sql.Rows) error {
		var state corpus.GapState
		var n int
		err := rows.Scan(&state, &n)
		counts[state] = n
		return err
	}, "SELECT state, COUNT(*) FROM gaps GROUP BY state")
}

// PublicLabel returns a gap's label from a question that was not private, or "".
func (l Log) PublicLabel(ctx context.Context, gap int64) (string, error) {
	labels, err := column[string](ctx, l.s.state, "SELECT label FROM misses WHERE gap = $1 AND private = 0 ORDER BY question LIMIT 1", gap)
	return cmp.Or(labels...), err
}

// Missed returns a gap's questions, the latest first, each with the cause it has in this gap.
func (l Log) Missed(ctx context.Context, gap int64, f Filter) ([]corpus.Entry, error) {
	p := params{gap}
	query := "SELECT entry, id, cause FROM misses JOIN questions ON id = question WHERE gap = $1 ORDER BY question DESC" + f.page(&p)
	entries, err := collect(ctx, l.s.state, func(e *corpus.Entry) []any { return append(entryFields(e), &e.Cause) }, query, p...)
	for i := 0; i < len(entries) && err == nil; i++ {
		entries[i].Votes, err = collect(ctx, l.s.state, func(v *corpus.Vote) []any { return []any{&v.User, &v.Helpful, &v.Comment} },
			"SELECT voter, helpful, comment FROM votes WHERE question = $1 ORDER BY voter", entries[i].ID)
	}
	return entries, err
}

// Answered returns identifier questions that were not missed: those with an assumed spelling first, then the latest.
func (l Log) Answered(ctx context.Context, f Filter) ([]corpus.Entry, error) {
	p := params{millis(f.Since), f.until()}
	query := "SELECT entry, id FROM questions WHERE missed = 0 AND kind > 0 AND asked >= $1 AND asked < $2"
	if f.Until.Sub(f.Since) > 31*24*time.Hour || f.Until.IsZero() {
		query = strings.ReplaceAll(query, "asked", "asked + 0") // too many to sort: walk the index that has the order
	}
	if f.Channel != "" {
		query += " AND channel = " + p.add(f.Channel)
	}
	query += " ORDER BY kind DESC, id DESC" + f.page(&p)
	return collect(ctx, l.s.state, entryFields, query, p...)
}

// Liked calls f on each question whose answer was voted up and not down.
func (l Log) Liked(ctx context.Context, f func(corpus.Entry) error) error {
	return each(ctx, l.s.state, func(rows *sql.Rows) error {
		var e corpus.Entry
		if err := rows.Scan(entryFields(&e)...); err != nil {
			return err
		}
		return f(e)
	}, "SELECT entry, id FROM questions WHERE liked = 1 ORDER BY id")
}

// A Tally counts questions and the misses among them.
type Tally struct{ Questions, Misses int }

// A Week holds the totals of seven days.
type Week struct {
	Start             time.Time
	Identifier, Words Tally
}

// Weeks returns n weeks, ending with the one that holds a time.
func (l Log) Weeks(ctx context.Context, last time.Time, n int) ([]Week, error) {
	weeks := make([]Week, n)
	tallies := map[[2]int64]*Tally{}
	for i := range weeks {
		w := &weeks[i]
		w.Start = WeekOf(last).AddDate(0, 0, 7*(i+1-n))
		tallies[[2]int64{millis(w.Start), 0}], tallies[[2]int64{millis(w.Start), 1}] = &w.Words, &w.Identifier
	}
	err := each(ctx, l.s.state, func(rows *sql.Rows) error {
		var key [2]int64
		var t Tally
		err := rows.Scan(&key[0], &key[1], &t.Questions, &t.Misses)
		if into := tallies[key]; into != nil {
			*into = t
		}
		return err
	}, "SELECT start, identifier, questions, misses FROM weeks WHERE start >= $1", millis(weeks[0].Start))
	if err != nil {
		return nil, fmt.Errorf("read the weekly totals: %w", err)
	}
	return weeks, nil
}
