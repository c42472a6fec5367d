package bot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/slack-go/slack"
)

// EventsPath is where Handler expects Slack's requests.
const EventsPath = "/slack/events"

var (
	// Without one of these the bot can answer nobody.
	vitalScopes = []string{"app_mentions:read", "chat:write", "im:history", "users:read"}
	// docs/slack.md says what each is for.
	scopes = append([]string{"channels:history", "channels:read", "commands", "files:read", "groups:history", "groups:read",
		"im:write", "mpim:history", "mpim:read", "reactions:write"}, vitalScopes...)
	subscriptions = []string{"app_mention", "message.channels", "message.groups", "message.im", "message.mpim",
		"member_joined_channel", "member_left_channel", "user_change", "channel_shared", "channel_unshared", "channel_id_changed"}
)

// Manifest returns the JSON that creates the Slack app. With the server's
// public address, the app sends events by HTTP and not by Socket Mode.
func Manifest(name, address string) ([]byte, error) {
	type object = map[string]any
	if n := utf8.RuneCountInString(strings.TrimSpace(name)); n == 0 || n > 35 {
		return nil, errors.New("an app's name has 1 to 35 characters; give another --name")
	}
	events, interactivity := object{"bot_events": subscriptions}, object{"is_enabled": true}
	if address != "" {
		if !strings.HasPrefix(address, "https://") {
			return nil, errors.New("events go to HTTPS addresses only; give a --url like https://bot.example.com")
		}
		address = strings.TrimSuffix(strings.TrimSuffix(address, "/"), EventsPath) + EventsPath
		events["request_url"], interactivity["request_url"] = address, address
	}
	return json.MarshalIndent(object{
		"display_information": object{"name": name, "description": "Answers questions from your docs, with sources"},
		"features": object{
			"bot_user": object{"display_name": name, "always_online": true},
			"app_home": object{"messages_tab_enabled": true, "messages_tab_read_only_enabled": false},
			"shortcuts": []object{{"name": "Offer as an answer", "type": "message", "callback_id": offerShortcut,
				"description": "Sends this reply to the docs' reviewers"}},
		},
		"oauth_config": object{"scopes": object{"bot": slices.Sorted(slices.Values(scopes))}},
		"settings": object{"event_subscriptions": events, "interactivity": interactivity,
			"socket_mode_enabled": address == "", "token_rotation_enabled": false},
	}, "", "  ")
}

// Check tries the settings, tokens and scopes against Slack, and returns the
// workspace's name. Each of the joined errors names its remedy.
func Check(ctx context.Context, c Config) (workspace string, err error) {
	if err := c.validate(); err != nil {
		return "", err
	}
	a := newAPI(c)
	self, err := a.identify(ctx)
	if err != nil {
		return "", err
	}
	faults := []error{checkScopes(self, false)}
	if c.AppToken != "" {
		_, _, err := a.StartSocketModeContext(ctx)
		faults = append(faults, socketError(err))
	}
	if c.AdminChannel != "" {
		if _, err := a.messages(ctx, c.AdminChannel, "", stamp(time.Now())); err != nil {
			faults = append(faults, fmt.Errorf("cannot read BOT_SLACK_ADMIN_CHANNEL (%w); invite the bot to it", err))
		}
	}
	return self.Team, errors.Join(faults...)
}

func (a *api) identify(ctx context.Context) (self *slack.AuthTestResponse, err error) {
	err = a.read(ctx, "auth.test", func(ctx context.Context) error {
		self, err = a.AuthTestContext(ctx)
		return err
	})
	if err == nil && self.BotID == "" { // a person's token: the bot would speak as them
		err = slack.SlackErrorResponse{Err: "not_allowed_token_type"}
	}
	switch {
	case refusesToken(err):
		return nil, fmt.Errorf("SLACK_BOT_TOKEN was refused (%w); copy the token that starts with xoxb- from the Slack app's OAuth & Permissions page", err)
	case err != nil:
		return nil, fmt.Errorf("cannot reach Slack (%w); check the network, HTTPS_PROXY and SLACK_API_URL", err)
	}
	return self, nil
}

func checkScopes(self *slack.AuthTestResponse, onlyVital bool) error {
	granted := strings.Fields(strings.ReplaceAll(self.Header.Get("X-OAuth-Scopes"), ",", " "))
	missing := slices.DeleteFunc(slices.Clone(scopes), func(s string) bool { return slices.Contains(granted, s) })
	vital := slices.ContainsFunc(missing, func(s string) bool { return slices.Contains(vitalScopes, s) })
	if len(granted) == 0 || len(missing) == 0 || onlyVital && !vital {
		return nil
	}
	return fmt.Errorf("SLACK_BOT_TOKEN lacks the scope %s; paste the output of `bot manifest` into the Slack app's App Manifest page and reinstall it",
		strings.Join(missing, ", "))
}

func refusesSocket(err error) bool { return refusesToken(err) || is(err, "missing_scope") }

func socketError(err error) error {
	switch {
	case refusesSocket(err):
		return fmt.Errorf("SLACK_APP_TOKEN was refused (%w); on the Slack app's Basic Information page, generate an app-level token with the scope connections:write", err)
	case err != nil:
		return fmt.Errorf("cannot open a socket to Slack (%w); check the network, and that Socket Mode is on in the app's settings", err)
	}
	return nil
}
