// Package bot answers questions in Slack, each exactly once.
//
// An event arrives by socket or HTTP, is stored in the inbox as a job under its
// message's channel and ts, and only then acknowledged (events.go). Workers
// lease jobs (work.go), read the thread (thread.go), work out who will see the
// reply (audience.go) and post it with a tag. Slack has no idempotent post, so
// a job that may have posted before looks for its tag first (deliver.go).
// Notices, digests and alerts are jobs too, which is why replicas need no
// leader to send them once.
package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"pinpoint/internal/app"
	"pinpoint/internal/store"
)

// A Config holds the Slack settings. The AppToken selects Socket Mode.
type Config struct {
	BotToken, AppToken, SigningSecret string
	APIURL                            string
	AdminChannel                      string // gets the digest and alerts
	Humans                            string // the user group to call, unless a channel has its own
	Workers                           int    // questions answered at once; 0 means 8

	silence time.Duration // without a ping, after which a socket is dead
	llmBy   time.Duration // after a question came; with the rewrite and the post, nobody waits over three minutes
}

// Enabled reports whether any Slack credential is set.
func (c Config) Enabled() bool { return c.BotToken+c.AppToken+c.SigningSecret != "" }

// ByHTTP reports whether events come by HTTP and not by socket.
func (c Config) ByHTTP() bool { return c.AppToken == "" && c.SigningSecret != "" }

func (c Config) validate() error {
	switch {
	case c.BotToken == "":
		return errors.New("SLACK_BOT_TOKEN is not set; copy the token that starts with xoxb- from the Slack app's OAuth & Permissions page")
	case c.AppToken == "" && c.SigningSecret == "":
		return errors.New("SLACK_BOT_TOKEN needs a way to receive events; set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP")
	case c.AdminChannel != "" && !channelID().MatchString(c.AdminChannel):
		return fmt.Errorf("BOT_SLACK_ADMIN_CHANNEL: %w", errChannelID)
	case c.Humans != "" && !groupID().MatchString(c.Humans):
		return fmt.Errorf("BOT_SLACK_HUMANS: %w", errGroupID)
	}
	return nil
}

var (
	channelID    = pattern(`^[CG][A-Z0-9]+$`)
	groupID      = pattern(`^S[A-Z0-9]+$`)
	errChannelID = errors.New("that is no channel ID; give one like C0123ABCD, from the foot of the channel's About tab")
	errGroupID   = errors.New("that is no user group ID; give one like S0123ABCD, from Copy group ID in the group's menu")
)

// A Bot is one replica's connection to a workspace.
type Bot struct {
	config Config
	app    *app.App
	store  *store.Store
	logger *slog.Logger
	api    *api

	self      atomic.Pointer[slack.AuthTestResponse] // nil until Slack has accepted the token
	connected atomic.Bool
	wake      chan struct{} // there may be a job to claim
	lookups   singleflight.Group
	signs     sync.Map   // by message, a channel that closes when its sign of work is up
	lateSigns sync.Mutex // one at a time waits out a rate limit
}

// New checks the form of the settings. It does not call Slack.
func New(a *app.App, c Config) (*Bot, error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	c.Workers, c.silence, c.llmBy = cmp.Or(c.Workers, 8), cmp.Or(c.silence, 30*time.Second), cmp.Or(c.llmBy, 160*time.Second)
	return &Bot{config: c, app: a, store: a.Store, logger: a.Logger, api: newAPI(c), wake: make(chan struct{}, 1)}, nil
}

// Connected reports whether events can arrive: the socket is open or, over HTTP, the token was accepted.
func (b *Bot) Connected() bool { return b.connected.Load() }

// Run serves until ctx ends and the inbox has drained. It fails only if Slack refuses a token.
func (b *Bot) Run(ctx context.Context) error {
	if err := b.signIn(ctx); err != nil || ctx.Err() != nil {
		return err
	}
	defer b.connected.Store(false)
	group, ctx := errgroup.WithContext(ctx)
	if b.config.AppToken != "" {
		group.Go(func() error { return b.listen(ctx) })
	} else {
		b.connected.Store(true)
	}
	group.Go(func() error { b.work(ctx); return nil })
	group.Go(func() error { b.chores(ctx); return nil })
	return group.Wait()
}

// signIn learns who the bot is, waiting for Slack if it cannot be reached.
func (b *Bot) signIn(ctx context.Context) error {
	for {
		self, err := b.api.identify(ctx)
		switch {
		case err == nil:
			if err := checkScopes(self, true); err != nil {
				return err
			}
			b.warn("some features are off", checkScopes(self, false))
			b.self.Store(self)
			b.logger.Info("signed in to Slack", "workspace", self.Team)
			return nil
		case refusesToken(err):
			return err
		}
		if b.warn("will try again", err); sleep(ctx, 10*time.Second) != nil {
			return nil
		}
	}
}

// warn logs an error that has nobody to return to.
func (b *Bot) warn(what string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		b.logger.Warn("Slack: "+what, "error", err)
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// pattern compiles on first use, so that commands other than serve start a millisecond sooner.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
