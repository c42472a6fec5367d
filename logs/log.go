// Package logs records every question, works out why an answer failed, and
// keeps the misses in a queue of gaps for review.
//
// A gap holds the misses about one identifier, in any spelling, or those of one
// meaning. A closed gap is history: a later miss opens a new one.
package logs

import (
	"context"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
	"pinpoint/internal/store"
)

// A Log is safe for concurrent use, also by several processes.
type Log struct {
	store.Log
	Now func() time.Time
}

// New returns the log of a store.
func New(s *store.Store) *Log { return &Log{s.Log(), time.Now} }

// Record logs a question with its answer. A Slack message that was recorded before is replaced.
func (l *Log) Record(ctx context.Context, q corpus.Question, a corpus.Answer) error {
	e := l.entry(q, a)
	misses := diagnose(e)
	if len(misses) > 0 {
		e.Cause = misses[0].Cause
	}
	// An asker who gave up has still asked.
	return l.Edit(context.WithoutCancel(ctx), func(t *store.LogTx) {
		old := t.Find(e.Channel, e.Message)
		t.Delete(old)
		t.Add(e)
		for _, m := range misses {
			t.Miss(e, m)
		}
		for _, id := range subjects(e) {
			if id.Status == corpus.Defined {
				t.Watch(ident.Key(id.Text), id.Text, e.ID)
			}
		}
		if failed := has(e, corpus.FaultLLM); failed && old == nil || e.Outcome == corpus.Answered {
			t.Attempt("the LLM", failed, e.Asked)
		}
	})
}

// Fail logs a question that got no answer at all.
func (l *Log) Fail(ctx context.Context, q corpus.Question, cause error) error {
	var a corpus.Answer
	a.Faults = []corpus.Fault{{Kind: "backend", Detail: cause.Error()}}
	return l.Record(ctx, q, a)
}

// excerptBytes keeps an entry to a few kilobytes.
const excerptBytes = 400

// entry leaves out earlier turns: they could not be erased with their own messages.
func (l *Log) entry(q corpus.Question, a corpus.Answer) *corpus.Entry {
	o := q.Origin
	e := &corpus.Entry{
		Asked: l.Now().UTC().Truncate(time.Millisecond), Text: q.Text,
		Via: o.Via, User: o.User, Channel: o.Channel, Thread: o.Thread, Message: o.Message, Private: o.Private,
		Limited: !q.Scope.All, Sources: q.Scope.Sources,
		Trace: a.Trace, Outcome: a.Outcome, Answer: a.Text, Tokens: a.Tokens, Hits: []corpus.Excerpt{},
	}
	for _, h := range a.Hits {
		cited := slices.ContainsFunc(a.Citations, func(c corpus.Citation) bool {
			return c.ID == h.ID && c.Source == h.Source && c.Path == h.Path
		})
		sum := Sum(h.Passage)
		h.Text = clip(h.Text, excerptBytes)
		e.Hits = append(e.Hits, corpus.Excerpt{Hit: h, Cited: cited, Sum: sum})
	}
	return e
}

// Sum tells whether a passage is the one that was logged.
func Sum(p corpus.Passage) uint32 { return crc32.ChecksumIEEE([]byte(p.Text)) }

// clip shortens text to about n bytes, and leaves nothing that PostgreSQL refuses.
func clip(text string, n int) string {
	if len(text) > n {
		text = text[:n] + "…"
	}
	return strings.ReplaceAll(strings.ToValidUTF8(text, ""), "\x00", "")
}

// Vote records a person's verdict on the answer to a Slack question, in place of their earlier one.
func (l *Log) Vote(ctx context.Context, channel, message, user string, helpful bool, comment string) error {
	return l.judge(ctx, channel, message, corpus.Vote{User: user, Helpful: helpful, Comment: clip(comment, 4000)}, false)
}

// Escalate records that a Slack question was handed to a human.
func (l *Log) Escalate(ctx context.Context, channel, message string) error {
	return l.judge(ctx, channel, message, corpus.Vote{}, true)
}

// judge makes a miss of an answer that people reject, or takes that back. A cause
// that the log found by itself says more than a vote does, so it stays.
func (l *Log) judge(ctx context.Context, channel, message string, v corpus.Vote, handed bool) error {
	return l.Edit(ctx, func(t *store.LogTx) {
		e := t.Find(channel, message)
		if e == nil {
			return // erased, or past its retention
		}
		e.Handed = e.Handed || handed
		up, down := t.Vote(e.ID, v)
		was, cause := e.Cause, e.Cause
		switch {
		case len(diagnose(e)) > 0:
		case e.Handed:
			cause = corpus.HandedOver
		case down > 0:
			cause = corpus.VotedDown
		default:
			cause = ""
		}
		t.Judge(e, cause, up > 0 && down == 0 && !e.Handed)
		if cause != was && cause != "" {
			for _, m := range blame(e, cause) {
				t.Miss(e, m)
			}
		}
	})
}
