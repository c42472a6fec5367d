package bot

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinpoint/bot/slacktest"
)

func TestFollowUpsNeedNoMentionUntilSomeoneElseJoins(t *testing.T) {
	w := start(t)
	root := w.Mention("C1", "U1", "what does PGX-4012 mean?")
	w.says(about4012)
	w.Reply(root, "U1", "thanks! :pray:")
	w.Say(post{Channel: "C1", Thread: root.TS, BotID: "B9", Text: "ok"})
	w.silent()
	w.Reply(root, "U1", "how do I fix it?")
	w.says("pool.max_size")
	w.Reply(root, "U1", "and PGX-4021?")
	w.says(about4021, "!"+about4012)
	w.Reply(root, "U2", "I saw PGX-4030 too")
	w.Reply(root, "U1", "when did you see PGX-4030?")
	w.silent()
	w.Reply(root, "U1", slacktest.At+"PGX-4012")
	w.says(about4012)
	w.Reply(root, "U1", "<@U2> can you look at PGX-4012?")
	w.Reply(root, "U1", "it is urgent, PGX-4012 is everywhere")
	w.silent()
}

func TestADMKeepsItsSubject(t *testing.T) {
	w := start(t)
	w.Direct("U1", "PGX-4021")
	w.says(about4021)
	w.Direct("U1", "thank you")
	w.silent()
	w.Direct("U1", "how do I fix it?")
	w.says("Renew the certificate")
}

func TestAMentionUnderAnAlertExplainsIt(t *testing.T) {
	w := start(t)
	for _, alert := range []post{
		{Attachments: []object{{"text": "FIRING PGX-4012"}}},
		{Attachments: []object{{"fallback": "FIRING PGX-4012"}}, Metadata: object{"event_payload": object{"id": 7}}},
		{Attachments: []object{{"fields": []object{{"title": "code", "value": "PGX-4012"}}}}},
		{Text: "Alert", Blocks: []object{{"type": "section", "text": object{"type": "mrkdwn", "text": "*PGX-4012* on db1"}},
			{"type": "actions", "elements": []object{{"type": "invented_next_year"}}}}},
		{Blocks: []object{{"type": "rich_text", "elements": []object{{"type": "rich_text_section", "elements": []object{{"text": "PGX-"}, {"text": "4012"}}}}}}},
		{Files: []object{w.File("alert.txt", "text/plain", "ERROR PGX-4012")}},
	} {
		for _, words := range []string{"", "^ :point_up:", "what does this mean?"} {
			alert.Channel, alert.BotID = "C1", "B9"
			root := w.Say(alert)
			w.Reply(root, "U1", slacktest.At+words)
			w.says(about4012)
			w.Reply(root, "U1", "how do I fix it?")
			w.says("pool.max_size")
		}
	}
}

func longLog() string {
	var log strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&log, "2027-01-02 12:00:%02d INFO request %d served by worker_pool, error_count=0, last PGX-4030\n", i%60, i)
		if i%1000 == 500 {
			fmt.Fprintf(&log, "2027-01-02 12:00:%02d ERROR PGX-4012 for client %d\n  at pool.Acquire(pool.go:88) error\n", i%60, i)
		}
	}
	return log.String()
}

func TestForwardsAndFilesAreReadOrNamed(t *testing.T) {
	w := start(t)
	users := 0
	send := func(m post) post {
		users++
		m.User = fmt.Sprint("U", users)
		m.Channel = slacktest.DM(m.User)
		return w.Say(m)
	}
	send(post{Attachments: []object{{"is_share": true, "from_url": "https://example.slack.com/p1", "text": "we get PGX-4012"}}})
	w.says(about4012)
	q := send(post{Text: "why?", Files: []object{w.File("error.log", "text/plain", longLog()), w.File("shot.png", "image/png", "x")}})
	w.says(about4012, "I did not read `shot.png`: it is not a text file")
	if got := w.logged(q).Text; got != "why?\n2027-01-02 12:00:40 ERROR PGX-4012 for client 2500" {
		t.Errorf("searched for %q", got)
	}
	paste := strings.Join(strings.Split(longLog(), "\n")[400:600], "\n")
	for _, text := range []string{"why?\n```" + paste + "```", "why?\n" + paste} {
		q = send(post{Text: text})
		w.says(about4012)
		w.holds(w.logged(q).Text, "why?", "!PGX-4030")
	}
	stub := w.File("", "", "\xff\xfeP\x00G\x00X\x00-\x004\x000\x002\x001\x00")
	send(post{Files: []object{{"id": stub["id"], "file_access": "check_file_info"}}})
	w.says(about4021)
	send(post{Files: []object{w.File("core", "", "\x7fELF\x00\x00\x01"), w.File("big.log", "text/plain", strings.Repeat("x", maxFile+1))}})
	w.says("`core`: it is not a text file", "`big.log`: it is larger than 10 MB", "Please paste")
	w.Revoke("files:read")
	send(post{Text: "PGX-4012", Files: []object{w.File("a.log", "text/plain", "x")}})
	w.says(about4012, "`a.log`: I could not fetch it")
}

func TestMarkupAndSmartPunctuationFindTheSamePages(t *testing.T) {
	w := start(t)
	for typed, arrives := range map[string]string{
		"--max-retries": "—max-retries", "pool.max_idle": "“pool.max_idle”", "PGX-4012": "*PGX‑4012*", "tls.ca_file": "<http://tls.ca|tls.ca>_file",
	} {
		w.Mention("C1", "U1", typed)
		want := w.says(typed).Text
		w.Mention("C1", "U1", arrives)
		w.says(want)
	}
}

func TestHelpIsFiveLinesAndTellsOfTheLog(t *testing.T) {
	w := start(t)
	for _, text := range []string{"help", ""} {
		q := w.Mention("C1", "U1", text)
		if a := w.says("DMs too, are logged"); strings.Count(a.Text, "\n") != 4 || w.logged(q) != nil {
			t.Errorf("help is %q", a.Text)
		}
	}
}

func TestSecretsAndOthersWordsAreNotKept(t *testing.T) {
	w := prepare(t)
	release := w.heldLLM()
	w.start()
	root := w.Say(post{Channel: "C1", User: "U2", Text: "try PGPASSWORD=swordfish1"})
	w.Say(post{Channel: "C1", Thread: root.TS, User: "U1", Text: slacktest.At + "PGX-4012 on postgres://app:<mailto:swordfish2@db.io|swordfish2@db.io>/x",
		Attachments: []object{{"fields": []object{{"title": "password", "value": "swordfish3"}}}},
		Files:       []object{w.File("a.log", "text/plain", "unrelated-words\n"+longLog()+"ERROR PGX-4012 password=swordfish4")}})
	w.waitForLLM()
	stored := func() (all string) {
		files, _ := filepath.Glob(filepath.Join(w.app.Store.Dir(), "state.db*"))
		for _, file := range files {
			data, _ := os.ReadFile(file)
			all += string(data)
		}
		return all
	}
	waiting := stored()
	release()
	everything := waiting + w.says("The pool is full").Shown() + stored() + strings.Join(w.asked(), "")
	if !strings.Contains(waiting, "app:[redacted]@db.io") || strings.Contains(everything, "swordfish") || strings.Contains(everything, "unrelated-words") {
		t.Errorf("something was kept; the LLM got %s", w.asked())
	}
}

func TestCourtesy(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {"thanks", "Thank you so much!", "ok", ":+1:", "great, that fixed it", "thx, works now", "thanks for the quick answer :tada:"},
		false: {"", "thanks, and PGX-4021", "thanks, but it still fails", "ok?", "thanks! how do I restart", "timeouts", "okay so the pool is full",
			"404", "连接池"},
	} {
		for _, text := range texts {
			if courtesy(text) != want {
				t.Errorf("courtesy(%q) = %v", text, !want)
			}
		}
	}
}
