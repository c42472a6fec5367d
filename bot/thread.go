package bot

import (
	"context"
	"slices"
	"strings"
	"time"

	"pinpoint/internal/corpus"
)

const (
	dmMemory   = 30 * time.Minute // at the top of a DM, older messages are another conversation
	maxContext = 30               // messages, beside the thread's first
)

// thread returns what was said before a question, with our replies to that, however late.
func (b *Bot) thread(ctx context.Context, j job) ([]message, error) {
	if j.Kind != askTask || j.Thread == j.TS {
		return nil, nil
	}
	oldest := ""
	if j.Thread == "" {
		oldest = stamp(when(j.TS).Add(-dmMemory))
	}
	all, err := b.api.messages(ctx, j.Channel, j.Thread, oldest)
	if final(err) || err != nil && j.Called && j.Attempts > 1 { // the question may stand alone
		b.warn("cannot read a thread", err)
		return nil, nil
	}
	return slices.DeleteFunc(all, func(m message) bool {
		if id := m.Metadata.Tag.ID; b.ours(m) && id != "" && id < j.ID {
			return false
		}
		return m.TS >= j.TS
	}), err
}

// followsUp reports whether a message with no mention is meant for us: its author
// called us, we replied here, and since then no other person has spoken or been called.
func (b *Bot) followsUp(j job, thread []message) bool {
	if j.bare() || j.Aside {
		return false
	}
	replied := false
	for _, m := range slices.Backward(thread) {
		us, others := m.calls(b.self.Load().UserID)
		switch {
		case b.ours(m) && m.Metadata.Tag.Role == endRole:
			return false
		case b.ours(m):
			replied = true
		case !m.spoken():
		case m.User != j.Author || others:
			return false
		case us:
			return replied
		}
	}
	return false
}

// question puts a job and its thread into words. The notes name the files that were not read.
func (b *Bot) question(ctx context.Context, j job, thread []message) (q corpus.Question, notes []string) {
	if len(thread) > maxContext {
		thread = slices.Concat(thread[:1], thread[len(thread)-maxContext:])
	}
	// All that people and other bots said between two of our answers is one turn.
	var said string
	var files []file
	var previous tag
	for _, m := range thread {
		text, attached := m.all()
		switch t := m.Metadata.Tag; {
		case !b.ours(m):
			if !courtesy(text) && !asksForUse().MatchString(text) && m.Subtype != "tombstone" {
				said = join(said, text)
			}
			files = append(files, attached...)
		case t.Role == answerRole && t.ID != previous.ID:
			if said = pick(said); !strings.Contains(said, t.About) { // it came from a file or a button
				said = join(t.About, said)
			}
			q.History, said, files, previous = append(q.History, said, clip(text, 2000)), "", nil, t
		}
	}
	attached, notes := b.read(ctx, j.Files)
	above, unread := b.read(ctx, files)
	above = join(pick(said), above)
	if q.Text = join(j.Text, j.Enclosed, attached); j.bare() && j.Thread != "" {
		q.Text, notes = above, unread
	} else if above != "" {
		q.History = append(q.History, above, "")
	}
	return q, notes
}
