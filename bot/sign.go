package bot

import (
	"context"
	"time"

	"github.com/slack-go/slack"
)

// The sign of work is a reaction. Unlike a placeholder it leaves no message
// behind after a crash, and the answer still notifies the asker. It is never
// worth a wait, so its failures are ignored, and a rate limit is waited out aside.
const sign = "eyes"

func (b *Bot) showWork(j job) {
	shown, key := make(chan struct{}), j.Channel+j.TS
	if _, begun := b.signs.LoadOrStore(key, shown); begun {
		return
	}
	go func() {
		_ = b.react(j, time.Second, "reactions.add", b.api.AddReactionContext)
		b.signs.Delete(key)
		close(shown)
	}()
}

func (b *Bot) hideWork(j job) {
	if !j.Called || j.courtesy() {
		return
	}
	if shown, ok := b.signs.Load(j.Channel + j.TS); ok {
		<-shown.(chan struct{})
	}
	remove := func(wait time.Duration) error {
		return b.react(j, wait, "reactions.remove", b.api.RemoveReactionContext)
	}
	if retryAfter(remove(time.Second)) > 0 {
		go func() {
			b.lateSigns.Lock()
			defer b.lateSigns.Unlock()
			_ = remove(10 * time.Minute)
		}()
	}
}

func (b *Bot) react(j job, wait time.Duration, method string, f func(context.Context, string, slack.ItemRef) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), wait)
	defer cancel()
	return b.api.call(ctx, method, func(ctx context.Context) error { return f(ctx, sign, slack.NewRefToMessage(j.Channel, j.TS)) })
}
