package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"pinpoint/bot/mrkdwn"
	"pinpoint/internal/app"
	"pinpoint/internal/corpus"
)

const (
	helpText = "I answer from our docs, with sources. Ask about an error code, a setting or a flag, or describe the problem.\n" +
		"Mention me or send me a DM. Your follow-ups in the thread need no mention, until someone else joins in.\n" +
		"Mention me under an alert, or attach a log, and I will read it. Keys and passwords are masked.\n" +
		"Edit your question and I update my answer. Use the buttons to say whether it helped.\n" +
		"Questions, DMs too, are logged so that gaps in the docs get reviewed. Delete yours and it is erased from the log."
	refusalText  = "Sorry, I can answer from the docs only for full members of this workspace."
	failureText  = "Sorry, something went wrong on my side and I could not answer. Please ask again in a few minutes."
	lateText     = "Your question had to wait, so I answered without the language model."
	redirectText = "I answer here because guests or outsiders may be reading "
)

// answer replies to a question, a follow-up or a clicked suggestion.
func (b *Bot) answer(ctx context.Context, d delivery) error {
	if d.courtesy() {
		if d.Place != "" { // it was a question before an edit took it back
			return b.app.Log.Erase(ctx, d.Channel, d.ID)
		}
		return nil
	}
	thread, err := b.thread(ctx, d.job)
	if err != nil {
		return err
	}
	followUp := d.Kind == askTask && !d.Called && d.Place == ""
	if followUp && !b.followsUp(d.job, thread) {
		return nil
	}
	err = b.tryAnswer(ctx, d, thread, followUp)
	if errors.Is(err, app.ErrQuestion) {
		return b.deliver(ctx, d, d.here(), say(noteRole, "I "+mrkdwn.Escape(err.Error())+"."))
	}
	// Silence is the worst answer, but posting would not mend a failure to post.
	if err != nil && !errors.Is(err, errUndelivered) && ctx.Err() == nil &&
		(final(err) || d.Attempts > 2 && time.Since(d.Received) > patience) {
		b.warn("cannot answer", err)
		return b.deliver(ctx, d, d.here(), say(noteRole, failureText))
	}
	return err
}

func (b *Bot) tryAnswer(ctx context.Context, d delivery, thread []message, followUp bool) error {
	aud, err := b.audience(ctx, d.job)
	switch {
	case err != nil:
		return err
	case followUp && (aud.refused || aud.place != d.here()):
		return nil
	case aud.refused:
		return b.deliver(ctx, d, d.here(), say(endRole, refusalText))
	case followUp:
		d.Called = true
		b.showWork(d.job)
		defer b.hideWork(d.job)
	}
	q, notes := b.question(ctx, d.job, thread)
	if q.Text == "" && len(notes) > 0 {
		return b.deliver(ctx, d, d.here(), say(noteRole, join(append(notes, "Please paste the text that matters.")...)))
	}
	if asksForUse().MatchString(q.Text) {
		return b.deliver(ctx, d, d.here(), say(noteRole, helpText))
	}
	q.Scope = aud.scope
	q.Origin = corpus.Origin{Via: "slack", User: d.Author, Channel: d.Channel, Thread: cmp.Or(d.Thread, d.TS), Message: d.ID, Private: aud.private}
	hurried := *b.app // the time spent in the queue is taken from the LLM's
	if left := b.config.llmBy - time.Since(d.Received); left < 5*time.Second && hurried.Answerer.LLM != nil {
		hurried.Answerer.LLM, notes = nil, append(notes, lateText)
	} else if left < cmp.Or(hurried.Answerer.Timeout, b.config.llmBy) {
		hurried.Answerer.Timeout = left
	}
	a, err := hurried.Ask(ctx, q)
	if err != nil {
		return err
	}
	return b.show(ctx, d, aud, present("", a, append(notes, aud.note), d.click(d.ID), aud.humans != ""))
}

// show delivers what was made for an audience, unless that has changed meanwhile.
func (b *Bot) show(ctx context.Context, d delivery, aud audience, r reply) error {
	if aud.place == d.here() {
		if now, err := b.audience(ctx, d.job); err != nil {
			return err
		} else if !reflect.DeepEqual(now, aud) {
			return fmt.Errorf("%w: the audience changed", errUndelivered)
		}
	}
	return b.deliver(ctx, d, aud.place, r)
}
