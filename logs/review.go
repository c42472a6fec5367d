package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
)

// tellWithin is how long after asking someone still wants to hear of a fix.
const tellWithin = 14 * 24 * time.Hour

// ErrNoGap means that a gap does not exist, or no longer does.
var ErrNoGap = errors.New("there is no such group of misses")

// Lookup finds a gap by its label, or by its number, which "#" may lead.
func (l *Log) Lookup(ctx context.Context, name string) (corpus.Gap, error) {
	var gaps []corpus.Gap
	var err error
	number, marked := strings.CutPrefix(name, "#")
	if id, bad := strconv.ParseInt(number, 10, 64); bad == nil {
		gaps, err = l.GapByID(ctx, id)
	}
	for _, identifier := range []bool{true, false} {
		if marked || err != nil {
			break
		}
		var named []corpus.Gap
		named, err = l.GapByKey(ctx, About(name, identifier, "").Key)
		if gaps = append(gaps, named...); len(gaps) > 1 && number == fmt.Sprint(gaps[0].ID) && gaps[1].ID != gaps[0].ID {
			return corpus.Gap{}, fmt.Errorf(`%s is both a group's number and the subject of another; write "#%d" or "#%d"`, name, gaps[0].ID, gaps[1].ID)
		}
	}
	if len(gaps) == 0 {
		return corpus.Gap{}, cmp.Or(err, fmt.Errorf("%w as %q; `bot misses` lists them", ErrNoGap, name))
	}
	return gaps[0], nil
}

// change edits a gap. If f returns false, the gap stays as it was.
func (l *Log) change(ctx context.Context, id int64, f func(*store.LogTx, *corpus.Gap) bool) error {
	var found bool
	err := l.Edit(ctx, func(t *store.LogTx) {
		var g corpus.Gap
		if g, found = t.Gap(id); found && f(t, &g) {
			t.SetGap(g)
		}
	})
	if err == nil && !found {
		return ErrNoGap
	}
	return err
}

// Resolve closes a gap as fixed by a page, which may be left out. Where that
// confirms a probable fix, the askers are told.
func (l *Log) Resolve(ctx context.Context, id int64, page, note string) error {
	return l.change(ctx, id, func(t *store.LogTx, g *corpus.Gap) bool {
		if g.State == corpus.ProbablyFixed {
			t.Notify(id, l.Now().Add(-tellWithin))
		}
		g.State, g.Closed, g.Note, g.Fix = corpus.Fixed, l.Now(), clip(note, 1000), cmp.Or(clip(page, 1000), g.Fix)
		return true
	})
}

// Dismiss closes a gap that needs no fix.
func (l *Log) Dismiss(ctx context.Context, id int64, note string) error {
	return l.change(ctx, id, func(_ *store.LogTx, g *corpus.Gap) bool {
		g.State, g.Closed, g.Note, g.Fix = corpus.Dismissed, l.Now(), clip(note, 1000), ""
		return true
	})
}

// Reopen puts a gap back in the queue, or rejects its probable fix.
func (l *Log) Reopen(ctx context.Context, id int64) error {
	return l.change(ctx, id, func(_ *store.LogTx, g *corpus.Gap) bool {
		g.State, g.Closed, g.Note, g.Fix = corpus.Open, time.Time{}, "", ""
		return true
	})
}

// Defined closes the misses of a gap that lacked a definition which their askers
// can now see, and has them told. Its other misses stay open, in a new gap.
// The function returns the path of the definition in a scope, or "".
func (l *Log) Defined(ctx context.Context, gap corpus.Gap, definition func(corpus.Scope) string) error {
	classes, err := l.Classes(ctx, gap.ID)
	var page string
	rest := slices.DeleteFunc(classes, func(c store.Class) bool {
		if !c.Cause.Undefined() {
			return false
		}
		path := definition(c.Scope)
		page = cmp.Or(page, path)
		return path != ""
	})
	if page == "" || err != nil {
		return err
	}
	return ignoreGone(l.change(ctx, gap.ID, func(t *store.LogTx, g *corpus.Gap) bool {
		if !g.Closed.IsZero() {
			return false
		}
		t.Split(g.ID, rest)
		t.Notify(g.ID, l.Now().Add(-tellWithin))
		t.WatchGap(*g)
		g.State, g.Closed, g.Note, g.Fix = corpus.Fixed, l.Now(), "It has a definition now.", page
		return true
	}))
}

// Tried notes that a gap was replayed, and the passage that probably fixes it,
// if any. One that a reviewer has turned down is not proposed again.
func (l *Log) Tried(ctx context.Context, id int64, fix corpus.Passage) error {
	return ignoreGone(l.change(ctx, id, func(t *store.LogTx, g *corpus.Gap) bool {
		t.Replayed(id, l.Now())
		if fix.Path == "" && g.State == corpus.ProbablyFixed {
			g.State, g.Fix, g.Seen = corpus.Open, "", 0
		} else if fix.Path != "" && Sum(fix) != g.Seen {
			g.State, g.Fix, g.Seen = corpus.ProbablyFixed, fix.Path, Sum(fix)
		}
		return g.Closed.IsZero()
	}))
}

// ignoreGone is for work in the background, which an erasure may overtake.
func ignoreGone(err error) error {
	if errors.Is(err, ErrNoGap) {
		return nil
	}
	return err
}

// Vanish queues a watched identifier that has lost its definition.
func (l *Log) Vanish(ctx context.Context, identifier string) error {
	m := About(identifier, true, corpus.Vanished)
	return l.Edit(ctx, func(t *store.LogTx) {
		if e := t.Unwatch(m.Key); e != nil {
			e.Limited, e.Sources = false, nil // it is gone for all
			t.Miss(e, m)
		}
	})
}

// Keep stores a curated answer in place of old, or with c nil deletes old. It is
// in the queue for as long as it is stale, unless a reviewer closes it there.
func (l *Log) Keep(ctx context.Context, old corpus.Curation, c *corpus.Curation) error {
	return l.Edit(ctx, func(t *store.LogTx) {
		if old.Stale && (c == nil || !c.Stale) {
			t.Withdraw(About(old.Subject, old.Identifier, corpus.StaleAnswer))
		}
		if c == nil {
			t.DeleteCuration(old.ID)
			return
		}
		if t.PutCuration(c); c.Stale && !old.Stale {
			e := &corpus.Entry{Asked: l.Now().UTC(), Text: c.Subject, Via: "replay", Answer: c.Text, Cause: corpus.StaleAnswer}
			t.Add(e)
			t.Miss(e, About(c.Subject, c.Identifier, corpus.StaleAnswer))
		}
	})
}

// A Query is a filter as people type it.
type Query struct{ State, Cause, Channel, Since, Until string }

// Filter checks a query. Its dates are days in UTC, both included; Since may also be a number of days, as in "7d".
func (l *Log) Filter(q Query) (store.Filter, error) {
	f := store.Filter{State: corpus.GapState(q.State), Cause: corpus.Cause(q.Cause), Channel: clip(strings.TrimSpace(q.Channel), 100)}
	if !slices.Contains([]corpus.GapState{"", corpus.Open, corpus.ProbablyFixed, corpus.Fixed, corpus.Dismissed}, f.State) {
		return f, fmt.Errorf("there is no state %q; use open, probably_fixed, fixed or dismissed", q.State)
	}
	if f.Cause != "" && Explain(f.Cause).Name == "" {
		var names []string
		for _, d := range Diagnoses() {
			names = append(names, string(d.Cause))
		}
		return f, fmt.Errorf("there is no cause %q; use one of %s", q.Cause, strings.Join(names, ", "))
	}
	var err error
	if f.Since, err = l.day(q.Since); err != nil {
		return f, err
	}
	if f.Until, err = l.day(q.Until); !f.Until.IsZero() {
		f.Until = f.Until.AddDate(0, 0, 1)
	}
	return f, err
}

func (l *Log) day(s string) (time.Time, error) {
	if days, err := strconv.ParseUint(strings.TrimSuffix(s, "d"), 10, 16); err == nil && strings.HasSuffix(s, "d") {
		return l.Now().AddDate(0, 0, -int(days)), nil
	}
	t, err := time.Parse(time.DateOnly, s)
	if err != nil && s != "" {
		return t, fmt.Errorf("%q is not a date; write a day as 2027-01-31, or a number of days ago as 7d", s)
	}
	return t, nil
}
