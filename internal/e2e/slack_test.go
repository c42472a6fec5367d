package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pinpoint/bot/slacktest"
	"pinpoint/internal/store"
	"pinpoint/internal/testenv"
	"pinpoint/logs"
)

// inSlack starts the bot on the example manual, and waits for its socket.
func inSlack(t testing.TB, env ...string) (*slacktest.Server, *install, *server) {
	slack := slacktest.New(t)
	in := newInstall(t, append(slack.Env(), env...)...)
	in.run("ingest", examples)
	s := in.serve()
	eventually(t, "the socket", func() bool { return slack.Sockets() > 0 })
	return slack, in, s
}

func TestABurstIsAcknowledgedInTimeAndDrainedOnSIGTERM(t *testing.T) {
	slack, _, s := inSlack(t)
	for i := range 200 {
		slack.Mention(fmt.Sprint("C", i%10), fmt.Sprint("U", i), "what does PGX-4012 mean?")
	}
	slowest, missed := slack.Settle()
	slack.WaitPosts(150)
	if code := s.stop(); missed > 0 || code != 0 || len(slack.Posts()) != 200 {
		t.Errorf("%d acknowledgements missed Slack's deadline; exit code %d after %d answers", missed, code, len(slack.Posts()))
	}
	t.Logf("the slowest acknowledgement took %v", slowest)
}

func TestAMentionAndADMGoThroughARealLLM(t *testing.T) {
	slack, in, _ := inSlack(t, "OPENAI_BASE_URL="+testenv.Need(t, "TEST_LLM_URL"), "BOT_LLM_MODEL=test", "BOT_LLM_CONTEXT=2048", "BOT_LLM_MAX_TOKENS=64")
	mention := slack.Mention("C1", "U1", "what does PGX-4012 mean?")
	slack.WaitPosts(1)
	dm := slack.Direct("U2", "what does PGX-4021 mean?")
	posts := slack.WaitPosts(2)
	// A tiny model's answer may fail the checks. The passage is then quoted, and the source is right either way.
	if posts[0].Thread != mention.TS || !strings.Contains(posts[0].Shown(), "PGX-4012") || strings.Contains(posts[0].Shown(), "PGX-4021") ||
		posts[1].Channel != dm.Channel || !strings.Contains(posts[1].Shown(), "PGX-4021") {
		t.Errorf("got %+v", posts)
	}
	s, err := store.Open(t.Context(), in.data())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	err = logs.New(s).Edit(t.Context(), func(tx *store.LogTx) {
		for i, q := range []slacktest.Message{mention, dm} {
			e := tx.Find(q.Channel, q.TS)
			if t.Logf("%s: %s", e.Outcome, posts[i].Text); e.Tokens[0] == 0 || e.Tokens[1] == 0 {
				t.Errorf("the LLM wrote nothing for %q: %v", e.Text, e.Faults)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestSlackIsSetUpAndRuledFromTheCommandLine(t *testing.T) {
	slack, in, _ := inSlack(t, "SLACK_SIGNING_SECRET="+slacktest.SigningSecret)
	if manifest := in.run("manifest"); !json.Valid([]byte(manifest)) || !strings.Contains(manifest, `"socket_mode_enabled": true`) {
		t.Errorf("the manifest is %s", manifest)
	}
	for setting, want := range map[string]string{"SLACK_BOT_TOKEN": "xoxb-", "SLACK_APP_TOKEN": "connections:write"} {
		if _, stderr, err := in.with(setting + "=wrong").try("serve"); err == nil || !strings.Contains(stderr, setting+" was refused") || !strings.Contains(stderr, want) {
			t.Errorf("with a wrong %s: %v, %s", setting, err, stderr)
		}
	}
	// By HTTP, Slack's signature stands in for the admin token.
	slack.UseHTTP(in.with("SLACK_APP_TOKEN=", "BOT_ADMIN_TOKEN=an-admin-token-of-some-length").serve().url + "/slack/events")
	slack.SetChannel("C1", slacktest.Channel{Shared: true})
	slack.SetUser("UX", slacktest.User{Outsider: true})
	for i, step := range []struct{ command, want string }{
		{"channels", "only for full members"},
		{"channels C1 --guests", "PGX-4012"},
		{"sources public docs", "Every connection"},
		{"channels C1 --guests=false --sources=", "only for full members"},
	} {
		in.run(strings.Fields(step.command)...)
		slack.Mention("C1", "UX", "PGX-4012")
		if got := slack.WaitPosts(i + 1)[i].Shown(); !strings.Contains(got, step.want) || i != 2 && strings.Contains(got, "Every connection") {
			t.Errorf("after `bot %s`: %s", step.command, got)
		}
	}
}
