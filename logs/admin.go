package logs

import (
	"context"
	"errors"
	"strings"
	"time"

	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
)

// Offer keeps a Slack reply as a curated answer that waits for approval. The
// origin is the reply's. Offering it again replaces the first offer.
func (l *Log) Offer(ctx context.Context, question, reply, author string, origin corpus.Origin) error {
	if strings.TrimSpace(reply) == "" {
		return errors.New("that message has no text to offer")
	}
	c := corpus.Curation{Subject: About(question, false, "").Label, Text: clip(reply, 40_000), Author: author,
		Updated: l.Now().UTC(), Pending: true, Origin: origin}
	return l.Edit(ctx, func(t *store.LogTx) { t.PutCuration(&c) })
}

// Attempt notes whether something that runs again and again, such as "the sync of docs", worked.
func (l *Log) Attempt(ctx context.Context, name string, err error) error {
	return l.Edit(ctx, func(t *store.LogTx) { t.Attempt(name, err != nil, l.Now()) })
}

// A Digest sums up a week. A gap that was only asked about in private has no label in it.
type Digest struct {
	store.Week
	Open       int // gaps in the queue
	Top, Fixed []corpus.Gap
}

// DigestDue returns last week's digest, or nil if it was sent or there is nothing to tell.
func (l *Log) DigestDue(ctx context.Context) (*Digest, error) {
	start := store.WeekOf(l.Now()).AddDate(0, 0, -7)
	var sent time.Time
	if err := l.Mark(ctx, "digest", &sent); err != nil || !sent.Before(start) {
		return nil, err
	}
	weeks, err := l.Weeks(ctx, start, 1)
	if err != nil {
		return nil, err
	}
	d := &Digest{Week: weeks[0]}
	fixed, err := l.Gaps(ctx, store.Filter{State: corpus.Fixed, Limit: 200})
	if err != nil {
		return nil, err
	}
	for _, g := range fixed {
		if store.WeekOf(g.Closed).Equal(start) && len(d.Fixed) < 10 {
			d.Fixed = append(d.Fixed, g)
		}
	}
	if d.Identifier.Questions+d.Words.Questions+len(d.Fixed) == 0 {
		return nil, nil
	}
	if d.Top, err = l.Gaps(ctx, store.Filter{Limit: 10}); err != nil {
		return nil, err
	}
	for _, gaps := range [][]corpus.Gap{d.Top, d.Fixed} {
		for i := range gaps {
			gaps[i].Key, gaps[i].Note = "", ""
			if gaps[i].Label, err = l.PublicLabel(ctx, gaps[i].ID); err != nil {
				return nil, err
			}
		}
	}
	counts, err := l.Counts(ctx)
	d.Open = counts[corpus.Open] + counts[corpus.ProbablyFixed]
	return d, err
}

// DigestSent notes that a digest has gone out.
func (l *Log) DigestSent(ctx context.Context, d *Digest) error {
	return l.SetMark(ctx, "digest", d.Start)
}
