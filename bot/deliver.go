package bot

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/slack-go/slack"
)

// A tag is the metadata of each of our posts. Whoever can read the post can read it.
type tag struct {
	Channel string `json:"channel"` // with ID, the job
	ID      string `json:"id"`
	Digest  string `json:"digest"` // on the last part alone, where it says that the reply is whole
	Role    string `json:"role"`
	About   string `json:"about"` // the identifiers that were asked about
}

// The roles of a post in a conversation.
const (
	answerRole = "answer"
	noteRole   = "note"
	endRole    = "end" // no follow-up is answered after it
)

// A place is a thread, or the top of a channel.
type place struct{ channel, root string }

func (p place) String() string { return p.channel + " " + p.root }

// A delivery is a job with the posts that its earlier runs and versions made.
type delivery struct {
	job
	posts []message
}

func (j job) here() place { return place{j.Channel, j.Thread} }

// resume looks for a job's posts wherever it last meant to post.
func (b *Bot) resume(ctx context.Context, j job) (delivery, error) {
	d := delivery{job: j}
	channel, root, tried := strings.Cut(j.Place, " ")
	if !tried {
		return d, nil
	}
	messages, err := b.api.messages(ctx, channel, root, j.TS)
	if final(err) { // a second answer is better than none
		b.warn("cannot look for an earlier post", err)
		return d, nil
	}
	for _, m := range messages {
		if t := m.Metadata.Tag; b.ours(m) && t.Channel == j.Channel && t.ID == j.ID {
			d.posts = append(d.posts, m)
		}
	}
	return d, err
}

func (b *Bot) ours(m message) bool { return m.BotID == b.self.Load().BotID }

func (d delivery) complete() bool {
	return len(d.posts) > 0 && d.posts[len(d.posts)-1].Metadata.Tag.Digest == d.Digest
}

var errUndelivered = errors.New("the reply was not delivered")

// deliver makes a place hold exactly this reply: it rewrites the job's earlier
// posts there, adds those that are missing and deletes those left over.
func (b *Bot) deliver(ctx context.Context, d delivery, to place, r reply) error {
	if d.Place != to.String() {
		d.posts = nil
	}
	for i, p := range r.parts {
		payload := map[string]any{"channel": d.Channel, "id": d.ID, "role": r.role, "about": r.about, "digest": ""}
		if i == len(r.parts)-1 {
			payload["digest"] = d.Digest
		}
		ts := ""
		if i < len(d.posts) {
			ts = d.posts[i].TS
		}
		metadata := slack.MsgOptionMetadata(slack.SlackMetadata{EventType: "pinpoint_reply", EventPayload: payload})
		err := b.send(ctx, d.job, to, ts, metadata, slack.MsgOptionText(p.text, false), slack.MsgOptionBlocks(p.blocks...))
		if is(err, "invalid_blocks", "msg_blocks_too_long") {
			err = b.send(ctx, d.job, to, ts, metadata, slack.MsgOptionText(p.text, false), slack.MsgOptionBlocks())
		}
		if err != nil {
			return fmt.Errorf("%w: %w", errUndelivered, err)
		}
	}
	for _, old := range d.posts[min(len(r.parts), len(d.posts)):] {
		if err := b.unsend(ctx, to.channel, old.TS); err != nil {
			return fmt.Errorf("%w: %w", errUndelivered, err)
		}
	}
	return nil
}

// send posts a message, or rewrites the one at ts.
func (b *Bot) send(ctx context.Context, j job, to place, ts string, options ...slack.MsgOption) error {
	options = append(options, slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl(), slack.MsgOptionParse(false))
	method := "chat.update"
	if ts == "" {
		method = "chat.postMessage"
	}
	var posted slack.Message
	err := b.api.call(ctx, method, func(ctx context.Context) (err error) {
		// From here on, whoever takes the job over waits out this call and then looks for its post.
		deadline, _ := ctx.Deadline()
		if err := b.store.Hold(ctx, j.Job, lease, to.String()); err != nil {
			return err
		}
		ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
		defer cancel()
		var got string
		if ts != "" {
			_, got, _, err = b.api.UpdateMessageContext(ctx, to.channel, ts, options...)
		} else if to.root != "" {
			_, got, posted, err = b.api.PostMessageWithResponseContext(ctx, to.channel, append(options, slack.MsgOptionTS(to.root))...)
		} else {
			_, got, err = b.api.PostMessageContext(ctx, to.channel, options...)
		}
		if err == nil && got == "" {
			return errors.New("the reply has no ts")
		}
		return err
	})
	if err == nil && posted.Timestamp != "" && posted.ThreadTimestamp == "" {
		// The thread was deleted meanwhile, and Slack put our reply at the top of the channel.
		b.warn("cannot delete a stray reply", b.unsend(ctx, to.channel, posted.Timestamp))
		return fmt.Errorf("%s: %w", method, slack.SlackErrorResponse{Err: "thread_not_found"})
	}
	return err
}

func (b *Bot) unsend(ctx context.Context, channel, ts string) error {
	return b.api.read(ctx, "chat.delete", func(ctx context.Context) error {
		_, _, err := b.api.DeleteMessageContext(ctx, channel, ts)
		return err
	})
}

// directTo returns the top of a user's DM with the bot.
func (b *Bot) directTo(ctx context.Context, user string) (place, error) {
	to := place{channel: user} // enough to post to, though not to look for a post
	err := b.api.read(ctx, "conversations.open", func(ctx context.Context) error {
		dm, _, _, err := b.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{user}})
		if err == nil && dm != nil {
			to.channel = dm.ID
		}
		return err
	})
	if final(err) {
		return to, nil
	}
	return to, err
}
