package bot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"pinpoint/bot/mrkdwn"
	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
	"pinpoint/logs"
)

// chores turns what the log has to tell into jobs. Every replica gives a job the same ID, so it is done once.
func (b *Bot) chores(ctx context.Context) {
	for round := 0; ctx.Err() == nil; round++ {
		b.warn("cannot queue notices", b.queueNotices(ctx))
		if b.config.AdminChannel != "" {
			b.warn("cannot queue alerts", b.queueAlerts(ctx))
		}
		if b.config.AdminChannel != "" && round%300 == 0 {
			b.warn("cannot queue the digest", b.queueDigest(ctx))
		}
		if round%1800 == 0 {
			b.warn("cannot prune the inbox", b.store.PruneInbox(ctx, time.Now().Add(-memory-7*24*time.Hour)))
		}
		_ = sleep(ctx, 2*time.Second)
	}
}

func (b *Bot) queueNotices(ctx context.Context) error {
	notices, err := b.app.Log.Notices(ctx)
	for i := 0; i < len(notices) && err == nil; i++ {
		n := notices[i]
		ts, _, _ := strings.Cut(n.Message, "-")
		// A person who asked twice in a thread is told once.
		j := click{Channel: n.Channel, Thread: cmp.Or(n.Thread, ts), TS: cmp.Or(n.Thread, ts), ID: n.Message}.job(fixedTask, n.User, "")
		j.ID, j.Text = j.Thread+"-fixed-"+digest(n.User+cmp.Or(n.Identifier, n.Message)), n.Text
		if n.Identifier != "" && !strings.Contains(n.Text, n.Identifier) {
			j.Text = "`" + n.Identifier + "`"
		}
		if err = b.enqueue(ctx, j); err == nil {
			err = b.app.Log.Told(ctx, n.ID)
		}
	}
	return err
}

// tellFixed answers an old miss again, for the audience of today. If they may not see the new page, it says nothing.
func (b *Bot) tellFixed(ctx context.Context, d delivery) error {
	aud, err := b.audience(ctx, d.job)
	if err != nil || aud.refused {
		return err
	}
	a, err := b.app.Answer(ctx, corpus.Question{Text: d.Text, Scope: aud.scope})
	undefined := func(id corpus.Identifier) bool { return id.Subject && id.Status != corpus.Defined }
	if err != nil || a.Outcome != corpus.Answered && a.Outcome != corpus.Quoted || slices.ContainsFunc(a.Identifiers, undefined) {
		return err
	}
	return b.show(ctx, d, aud, present("*The docs now answer your earlier question.*", a, []string{aud.note}, d.click(d.Subject), aud.humans != ""))
}

func (b *Bot) queueForAdmins(ctx context.Context, id, text string) error {
	since := stamp(time.Now().Add(-time.Hour)) // our clock is not Slack's
	return b.enqueue(ctx, job{store.Job{Channel: b.config.AdminChannel, ID: id}, task{Kind: adminTask, TS: since, Text: text}})
}

func (b *Bot) tellAdmins(ctx context.Context, d delivery) error {
	room, err := b.room(ctx, d.Channel)
	if err != nil {
		return err
	}
	if room.mixed {
		d.Text = "I have a report for the admins, but guests or outsiders may be reading. Set `BOT_SLACK_ADMIN_CHANNEL` to an internal channel."
	}
	return b.deliver(ctx, d, d.here(), say(noteRole, d.Text))
}

func (b *Bot) queueAlerts(ctx context.Context) error {
	alerts, err := b.app.Log.Alerts(ctx)
	for i := 0; i < len(alerts) && err == nil; i++ {
		a := alerts[i]
		text := fmt.Sprintf(":warning: I keep having trouble with %s: %d failures in a row since %s. Run `bot doctor` for the cause and the remedy.",
			mrkdwn.Escape(a.Name), a.Failures, a.Since.UTC().Format("2 Jan 15:04 MST"))
		if err = b.queueForAdmins(ctx, fmt.Sprint("alert-", a.Since.UnixMilli(), "-", digest(a.Name)), text); err == nil {
			err = b.app.Log.Alerted(ctx, a.Name)
		}
	}
	return err
}

func (b *Bot) queueDigest(ctx context.Context) error {
	d, err := b.app.Log.DigestDue(ctx)
	if d == nil || err != nil {
		return err
	}
	text := fmt.Sprintf("*The week of %s:* %s, %s.", d.Start.Format("2 January"),
		english.Plural(d.Identifier.Questions+d.Words.Questions, "question", "questions"), english.Plural(d.Identifier.Misses+d.Words.Misses, "miss", "misses"))
	text += gapList(fmt.Sprintf("Top gaps, of %d open", d.Open), d.Top) + gapList("Fixed", d.Fixed)
	if err := b.queueForAdmins(ctx, "digest-"+d.Start.Format(time.DateOnly), text); err != nil {
		return err
	}
	return b.app.Log.DigestSent(ctx, d)
}

func gapList(title string, gaps []corpus.Gap) string {
	if len(gaps) == 0 {
		return ""
	}
	lines := []string{"\n\n*" + title + "*"}
	for _, g := range gaps {
		label := "(asked in private)"
		if g.Label != "" {
			label = mrkdwn.Code(clip(g.Label, 150))
		}
		lines = append(lines, fmt.Sprintf("• %s · %s · %s", label, english.Plural(g.People, "person", "people"), logs.Explain(g.Cause).Name))
	}
	return join(lines...)
}
