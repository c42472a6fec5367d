package bot

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"pinpoint/internal/store"
)

// Events keep the cache current; these ages bound the harm of one that was missed.
const (
	userAge    = time.Hour
	channelAge = 10 * time.Minute
	lookUpTime = 20 * time.Second
	roomPrefix = "room "
)

// The standing of a user. A guest is anyone who is not a full member, outsiders included.
const (
	employee = "employee"
	guest    = "guest"
)

// A room is what an audience needs to know of a channel.
type room struct {
	mixed   bool // a guest may read it
	private bool
}

func (b *Bot) classify(u *slack.User) string {
	self := b.self.Load()
	home := u.TeamID == self.TeamID || self.EnterpriseID != "" && u.Enterprise.EnterpriseID == self.EnterpriseID
	if u.ID == "USLACKBOT" || home && !u.IsRestricted && !u.IsUltraRestricted && !u.IsStranger {
		return employee
	}
	return guest
}

// cached returns a fact, looking it up once for all who need it.
func (b *Bot) cached(ctx context.Context, id string, maxAge time.Duration, lookUp func(context.Context) (string, error)) (string, error) {
	if fact, err := b.store.Fact(ctx, id, maxAge); fact != "" || err != nil {
		return fact, err
	}
	fact, err, _ := b.lookups.Do(id, func() (any, error) {
		ctx, cancel := context.WithTimeout(ctx, lookUpTime)
		defer cancel()
		began := time.Now()
		fact, err := lookUp(ctx)
		if err != nil {
			return "", err
		}
		return fact, b.store.SetFacts(ctx, began, map[string]string{id: fact})
	})
	return fact.(string), err
}

func (b *Bot) standing(ctx context.Context, id string) (string, error) {
	return b.cached(ctx, id, userAge, func(ctx context.Context) (string, error) {
		u, err := b.user(ctx, id)
		if err != nil {
			return "", err
		}
		return b.classify(u), nil
	})
}

func (b *Bot) user(ctx context.Context, id string) (u *slack.User, err error) {
	err = b.api.read(ctx, "users.info", func(ctx context.Context) error {
		u, err = b.api.GetUserInfoContext(ctx, id)
		return err
	})
	return u, err
}

func (b *Bot) room(ctx context.Context, channel string) (room, error) {
	fact, err := b.cached(ctx, roomPrefix+channel, channelAge, func(ctx context.Context) (fact string, err error) {
		var c *slack.Channel
		err = b.api.read(ctx, "conversations.info", func(ctx context.Context) error {
			c, err = b.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: channel})
			return err
		})
		if err != nil {
			return "", err
		}
		mixed := c.IsExtShared || c.IsPendingExtShared
		if !mixed && !c.IsIM {
			mixed, err = b.hasGuest(ctx, channel)
		}
		if fact = "public"; c.IsPrivate || c.IsIM || c.IsMpIM {
			fact = "private"
		}
		if mixed {
			fact += " mixed"
		}
		return fact, err
	})
	return room{mixed: strings.HasSuffix(fact, "mixed"), private: strings.HasPrefix(fact, "private")}, err
}

func (b *Bot) hasGuest(ctx context.Context, channel string) (bool, error) {
	var members []string
	for page := (slack.GetUsersInConversationParameters{ChannelID: channel, Limit: 1000}); ; {
		err := b.api.read(ctx, "conversations.members", func(ctx context.Context) error {
			ids, next, err := b.api.GetUsersInConversationContext(ctx, &page)
			if err == nil {
				members, page.Cursor = append(members, ids...), next
			}
			return err
		})
		if err != nil {
			return false, err
		}
		if page.Cursor == "" {
			break
		}
	}
	known, err := b.store.Facts(ctx, userAge)
	if err != nil {
		return false, err
	}
	members = slices.DeleteFunc(members, func(id string) bool { return known[id] == employee || id == b.self.Load().UserID })
	if slices.ContainsFunc(members, func(id string) bool { return known[id] == guest }) {
		return true, nil
	}
	if len(members) > 20 { // users.info allows a hundred calls a minute
		select { // a large workspace takes minutes, so the list outlives the question that began it
		case listed := <-b.lookups.DoChan("users", func() (any, error) { return nil, b.listUsers(context.WithoutCancel(ctx)) }):
			b.warn("cannot list the users", listed.Err)
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
	for _, id := range members {
		if standing, err := b.standing(ctx, id); standing != employee {
			return true, err
		}
	}
	return false, nil
}

// listUsers caches the standing of the whole workspace.
func (b *Bot) listUsers(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, userAge/4)
	defer cancel()
	for page := b.api.GetUsersPaginated(slack.GetUsersOptionLimit(999)); ; {
		began := time.Now()
		err := b.api.read(ctx, "users.list", func(ctx context.Context) error {
			next, err := page.Next(ctx)
			if err == nil {
				page = next
			} else if page.Done(err) {
				page.Users, err = nil, nil
			}
			return err
		})
		if err != nil || len(page.Users) == 0 {
			return err
		}
		facts := map[string]string{}
		for _, u := range page.Users {
			facts[u.ID] = b.classify(&u)
		}
		if err := b.store.SetFacts(ctx, began, facts); err != nil {
			return err
		}
	}
}

// doubt has a fact looked up anew, and not taken from a look-up that began earlier.
func (b *Bot) doubt(ctx context.Context, id string) error {
	b.lookups.Forget(id)
	return b.store.SetFacts(ctx, time.Now(), map[string]string{id: ""})
}

// learnShared corrects the cache from a message's envelope, for the sake of clicks and notices, which have none.
func (b *Bot) learnShared(ctx context.Context, channel string) error {
	fact, err := b.store.Fact(ctx, roomPrefix+channel, channelAge)
	if err != nil || fact == "" || strings.HasSuffix(fact, "mixed") {
		return err
	}
	return b.doubt(ctx, roomPrefix+channel)
}

// learn brings the cache up to an event.
func (b *Bot) learn(ctx context.Context, e event, payload []byte) error {
	switch e.Type {
	case "member_joined_channel", "member_left_channel":
		if standing, err := b.store.Fact(ctx, e.User, userAge); standing == employee || err != nil {
			return err
		}
		fallthrough
	case "channel_shared", "channel_unshared":
		return b.doubt(ctx, roomPrefix+e.Channel)
	case "channel_id_changed": // as when a private channel is shared; its rules must follow it
		rules, err := b.store.Channel(ctx, e.OldChannel)
		if err != nil || !rules.Guests && len(rules.Sources) == 0 && rules.Humans == "" {
			return err // none, or a retry
		}
		rules.ID = e.NewChannel
		if err := b.store.SetChannel(ctx, rules); err != nil {
			return err
		}
		return b.store.SetChannel(ctx, store.Channel{ID: e.OldChannel})
	case "user_change":
		var outer struct{ Event struct{ User slack.User } }
		_ = json.Unmarshal(payload, &outer)
		u := &outer.Event.User
		was, err := b.store.Fact(ctx, u.ID, userAge)
		if err != nil || b.classify(u) == employee && was != guest {
			return err // most are changes of status or picture
		}
		// Events come late and out of order, so they only make us ask again.
		if err := b.doubt(ctx, u.ID); err != nil {
			return err
		}
		return b.store.DropFacts(ctx, roomPrefix)
	}
	return nil
}
