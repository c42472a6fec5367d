package bot

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"pinpoint/bot/slacktest"
)

func TestADeadSocketIsNoticedAndRedialled(t *testing.T) {
	w := prepare(t)
	w.config.silence = 1500 * time.Millisecond
	w.start()
	for _, end := range []func(){w.Mute, w.Drop, w.Refresh} {
		w.SetFault(func(string) slacktest.Fault { return slacktest.Fault{Status: 503} })
		end()
		w.Wait("bad health", func() bool { return !w.bot.Connected() })
		w.SetFault(nil)
		w.Wait("good health", func() bool { return w.bot.Connected() && w.Sockets() == 1 })
		w.Direct("U1", "PGX-4012")
		w.says(about4012)
	}
}

func TestWhatTheLibraryCannotParseIsStillAcknowledgedAndAnswered(t *testing.T) {
	w := start(t)
	w.Event(object{"type": "invented_next_year", "user": 1})
	w.Say(post{Channel: "C1", User: "U1", Text: slacktest.At + "PGX-4012", Blocks: []object{{"type": "actions", "elements": []object{{"type": "new"}}}}})
	w.says(about4012)
	if _, missed := w.Settle(); missed > 0 {
		t.Errorf("%d acknowledgements are missing", missed)
	}
}

func TestEventsByHTTP(t *testing.T) {
	w := prepare(t)
	w.config.AppToken, w.config.SigningSecret = "", slacktest.SigningSecret
	server := httptest.NewServer(w.start().bot.Handler())
	defer server.Close()
	w.UseHTTP(server.URL)
	w.Mention("C1", "U1", "PGX-4013")
	w.Click(w.says("PGX-4013"), "U1", "PGX-4012")
	w.says(about4012)

	const challenge = `{"type":"url_verification","challenge":"abc"}`
	forged := slacktest.Signed("/", challenge, time.Now())
	forged.Header = slacktest.Signed("/", "{}", time.Now()).Header
	for request, want := range map[*http.Request]string{
		slacktest.Signed("/", challenge, time.Now()):                     "200 abc",
		slacktest.Signed("/", "not JSON", time.Now()):                    "200 ",
		slacktest.Signed("/", challenge, time.Now().Add(-6*time.Minute)): "401 ",
		forged: "401 ",
		httptest.NewRequest("POST", "/", strings.NewReader(challenge)):       "401 ",
		slacktest.Signed("/", strings.Repeat(" ", maxRequest+1), time.Now()): "413 ",
	} {
		response := httptest.NewRecorder()
		w.bot.Handler().ServeHTTP(response, request)
		if got := fmt.Sprint(response.Code, " ", response.Body); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAWrongSettingIsNamedAtStartAndByCheck(t *testing.T) {
	w := prepare(t)
	if name, err := Check(t.Context(), w.config); name != "Example" || err != nil {
		t.Fatalf("Check = %q, %v", name, err)
	}
	for _, c := range []struct {
		want  string
		spoil func(*Config)
	}{
		{"SLACK_BOT_TOKEN is not set", func(c *Config) { c.BotToken = "" }},
		{"set SLACK_APP_TOKEN", func(c *Config) { c.AppToken = "" }},
		{"SLACK_BOT_TOKEN was refused", func(c *Config) { c.BotToken = "xoxb-wrong" }},
		{"SLACK_APP_TOKEN was refused", func(c *Config) { c.AppToken = "xapp-wrong" }},
		{"SLACK_APP_TOKEN was refused", func(c *Config) { c.AppToken = c.BotToken }},
		{"BOT_SLACK_ADMIN_CHANNEL", func(c *Config) { c.AdminChannel = "#admins" }},
		{"lacks the scope chat:write", func(*Config) { w.Revoke("chat:write") }},
	} {
		config := w.config
		c.spoil(&config)
		b, err := New(w.app, config)
		if err == nil {
			err = b.Run(t.Context())
		}
		_, checked := Check(t.Context(), config)
		w.holds(fmt.Sprint(err), c.want, "!-wrong")
		w.holds(fmt.Sprint(checked), c.want, "!-wrong")
	}
}

func TestTheManifestAsksForTheScopesThatTheseTestsRunOn(t *testing.T) {
	data, err := Manifest("Pinpoint", "https://bot.example.com/")
	var manifest struct {
		OAuth struct{ Scopes struct{ Bot []string } } `json:"oauth_config"`
	}
	if err != nil || json.Unmarshal(data, &manifest) != nil || !slices.Equal(manifest.OAuth.Scopes.Bot, slacktest.New(t).Scopes()) {
		t.Fatalf("%v: %s", err, data)
	}
	(&workspace{T: t}).holds(string(data), `"messages_tab_read_only_enabled": false`, `"https://bot.example.com/slack/events"`, `"socket_mode_enabled": false`)
	if _, err := Manifest("Pinpoint", "bot.example.com"); err == nil {
		t.Error("accepted an address without HTTPS")
	}
}
