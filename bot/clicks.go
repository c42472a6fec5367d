package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"pinpoint/bot/mrkdwn"
	"pinpoint/internal/corpus"
	"pinpoint/internal/secret"
	"pinpoint/internal/store"
)

// The IDs of buttons, the dialog and the shortcut.
const (
	helpfulAction   = "helpful"
	unhelpfulAction = "unhelpful"
	humanAction     = "human"
	suggestAction   = "suggest_" // and a number
	commentField    = "comment"
	offerShortcut   = "offer_answer"
)

// A click is the value of a button. It names the question, which may be in another channel than the answer.
type click struct {
	Channel, Thread, TS, ID string
	DM                      bool   `json:",omitempty"`
	Name                    string `json:",omitempty"` // the suggested identifier
}

func (j job) click(question string) click {
	return click{Channel: j.Channel, Thread: j.Thread, TS: j.TS, ID: question, DM: j.DM}
}

// job returns a job whose ID makes a second click on the button do nothing.
func (c click) job(kind, user, key string) job {
	return job{store.Job{Channel: c.Channel, ID: c.ID + "-" + key, Thread: c.Thread, Author: user}, task{Kind: kind, TS: c.TS, DM: c.DM, Subject: c.ID}}
}

type interaction struct {
	Type          string
	Trigger       string `json:"trigger_id"`
	Callback      string `json:"callback_id"`
	User, Channel struct{ ID string }
	Message       message
	Actions       []struct {
		ID    string `json:"action_id"`
		Value string
	}
	View struct {
		Click string `json:"private_metadata"`
		State struct {
			Values map[string]map[string]struct{ Value string }
		}
	}
}

// interact takes a click, a comment or a shortcut. It has three seconds.
func (b *Bot) interact(ctx context.Context, payload []byte) error {
	var in interaction
	var c click
	_ = json.Unmarshal(payload, &in)
	switch user, m := in.User.ID, in.Message; {
	case in.Type == "message_action" && in.Callback == offerShortcut:
		j := click{Channel: in.Channel.ID, Thread: cmp.Or(m.Root, m.TS), TS: m.TS, ID: m.TS}.job(offerTask, user, digest(in.Trigger))
		if m.spoken() {
			j.Text, j.Subject = secret.Mask(mrkdwn.Markdown(m.Text)), m.User
		}
		return b.enqueue(ctx, j)
	case in.Type == "view_submission" && json.Unmarshal([]byte(in.View.Click), &c) == nil:
		return b.app.Log.Vote(ctx, c.Channel, c.ID, user, false, secret.Mask(in.View.State.Values[commentField][commentField].Value))
	case len(in.Actions) == 0 || json.Unmarshal([]byte(in.Actions[0].Value), &c) != nil:
		return nil
	case in.Actions[0].ID == humanAction:
		return b.enqueue(ctx, c.job(humanTask, user, humanTask))
	case strings.HasPrefix(in.Actions[0].ID, suggestAction):
		j := c.job(suggestTask, user, digest(user+c.Name))
		j.Text = "`" + c.Name + "`"
		return b.enqueue(ctx, j)
	}
	return b.vote(ctx, in, c)
}

func (b *Bot) vote(ctx context.Context, in interaction, c click) error {
	helpful := in.Actions[0].ID == helpfulAction
	if err := b.app.Log.Vote(ctx, c.Channel, c.ID, in.User.ID, helpful, ""); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if helpful {
		b.warn("cannot thank for a vote", b.api.call(ctx, "chat.postEphemeral", func(ctx context.Context) error {
			_, err := b.api.PostEphemeralContext(ctx, in.Channel.ID, in.User.ID, slack.MsgOptionText("Thanks, noted.", false), slack.MsgOptionTS(in.Message.Root))
			return err
		}))
		return nil
	}
	field := slack.NewPlainTextInputBlockElement(nil, commentField).WithMultiline(true).WithMaxLength(2000)
	input := slack.NewInputBlock(commentField, plain("What was wrong or missing?"), plain("Your vote is counted. Those who review the docs will read this."), field)
	b.warn("cannot ask for a comment", b.api.call(ctx, "views.open", func(ctx context.Context) error {
		_, err := b.api.OpenViewContext(ctx, in.Trigger, slack.ModalViewRequest{
			Type: slack.VTModal, Title: plain("Not helpful"), Submit: plain("Send"), Close: plain("Skip"), CallbackID: commentField,
			PrivateMetadata: in.Actions[0].Value, Blocks: slack.Blocks{BlockSet: []slack.Block{input.WithOptional(true)}},
		})
		return err
	}))
	return nil
}

// callHuman makes the only ping that the bot ever sends.
func (b *Bot) callHuman(ctx context.Context, d delivery) error {
	rules, err := b.store.Channel(ctx, d.Channel)
	if err == nil {
		err = b.app.Log.Escalate(ctx, d.Channel, d.Subject)
	}
	if err != nil {
		return err
	}
	text := "There is no longer a group to call here, so I have passed the question to those who review the docs."
	if group := cmp.Or(rules.Humans, b.config.Humans); group != "" {
		text = "<!subteam^" + group + "> could one of you take a look at this?"
	}
	return b.deliver(ctx, d, d.here(), say(endRole, text))
}

// offer passes a colleague's reply to the reviewers, and tells the sender by DM what became of it.
func (b *Bot) offer(ctx context.Context, d delivery) error {
	outcome, err := b.tryOffer(ctx, d.job)
	if final(err) {
		outcome, err = "I cannot read that thread. Invite me to the channel, then offer the reply again.", nil
	}
	if err != nil {
		return err
	}
	dm, err := b.directTo(ctx, d.Author)
	if err != nil {
		return err
	}
	return b.deliver(ctx, d, dm, say(noteRole, outcome))
}

func (b *Bot) tryOffer(ctx context.Context, j job) (outcome string, err error) {
	const misuse = "That is nothing I can offer. Use the shortcut on a person's written reply, in the thread of the question that it answers."
	if standing, err := b.standing(ctx, j.Author); standing != employee {
		return "Sorry, only full members of this workspace can offer answers.", err
	}
	thread, err := b.api.messages(ctx, j.Channel, j.Thread, "")
	if err != nil {
		return "", err
	}
	// The question is the last one put to us before the reply, or else the thread's first message.
	var question string
	for i, m := range thread {
		if us, _ := m.calls(b.self.Load().UserID); m.TS < j.TS && (i == 0 || us && m.spoken()) {
			text, _ := m.all()
			question = cmp.Or(pick(text), question)
		}
	}
	if question == "" || j.Text == "" {
		return misuse, nil
	}
	author, err := b.user(ctx, j.Subject)
	if err != nil {
		return "", err
	}
	room, failure := b.room(ctx, j.Channel)
	origin := corpus.Origin{Via: "slack", User: j.Subject, Channel: j.Channel, Thread: j.Thread, Message: j.TS, Private: room.private || failure != nil}
	return "Thanks. I will answer with that reply once a reviewer has approved it.",
		b.app.Log.Offer(ctx, question, j.Text, cmp.Or(author.RealName, author.Name), origin)
}
