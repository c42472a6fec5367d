package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinpoint/bot/slacktest"
	"pinpoint/internal/corpus"
	"pinpoint/internal/web/browsertest"
	"pinpoint/logs"
)

func TestAMissIsReviewedFixedAndTold(t *testing.T) {
	browser, slack := browsertest.New(t), slacktest.New(t)
	in := newInstall(t, slack.Env()...)
	docs := filepath.Join(in.dir, "docs")
	if err := os.CopyFS(docs, os.DirFS(examples)); err != nil {
		t.Fatal(err)
	}
	in.run("ingest", docs)
	server := in.serve()
	slack.Wait("the bot to connect", func() bool { return slack.Sockets() > 0 })
	// replies counts the bot's messages under a question that hold a text.
	replies := func(question slacktest.Message, text string) (n int) {
		for _, m := range slack.Posts() {
			if m.Channel == question.Channel && (m.Thread == question.TS || m.Thread == "") && strings.Contains(m.Shown(), text) {
				n++
			}
		}
		return n
	}
	askers := []slacktest.Message{slack.Mention("C1", "U1", "what does PGX-4013 mean?"), slack.Direct("U2", "a customer gets pgx4013")}
	other := slack.Mention("C1", "U3", "what does PGX-4999 mean?")
	for _, question := range append(askers, other) {
		slack.Wait("a refusal", func() bool { return replies(question, "is not in the docs") == 1 })
	}

	if top := runJSON[logs.Queue](in, "misses").Groups[0]; !strings.HasSuffix(top.Label, "4013") || top.People != 2 || top.Cause != corpus.NotInDocs {
		t.Fatalf("the queue starts with %+v", top)
	}
	browser.Open(server.url)
	browser.See(".queue tbody tr", "4013", "Not in the docs 2 2")
	browser.Enter("j")
	browser.See("main", "what does PGX-4013 mean?", "a customer gets pgx4013", "Slack thread")

	const fix = "The standby is too far behind"
	if err := os.WriteFile(filepath.Join(docs, "errors", "standby.md"), []byte("# PGX-4013: Standby lags\n\n"+fix+".\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, question := range askers {
		slack.Wait("the asker to be told", func() bool { return replies(question, fix) > 0 })
	}
	browser.Open(server.url + "/?state=fixed")
	browser.Enter("j")
	browser.See("aside", "Closed", "errors/standby.md")

	// Neither a restart nor another sync tells anyone again. A later fix shows that the bot has looked.
	server.stop()
	in.run("ingest")
	in.run("answers", "add", "PGX-4999", "Upgrade the agent.", "--author", "Support")
	in.serve()
	slack.Wait("the third asker to be told", func() bool { return replies(other, "Upgrade the agent") > 0 })
	for _, question := range askers {
		if n := replies(question, fix); n != 1 {
			t.Errorf("%s was told %d times", question.User, n)
		}
	}
	if open := runJSON[logs.Queue](in, "misses").Groups; len(open) != 0 {
		t.Errorf("still open: %+v", open)
	}

	set := in.run("misses", "export")
	if err := os.WriteFile(filepath.Join(in.dir, "set.jsonl"), []byte(set), 0o600); err != nil || strings.Count(set, "\n") != 3 {
		t.Fatal(set, err)
	}
	in.run("eval", "set.jsonl", "--fail-under", "1")

	in.run("forget", "U2")
	if out := in.run("misses", "show", "PGX-4013"); strings.Contains(out, "customer") || !strings.Contains(out, "what does PGX-4013 mean?") {
		t.Errorf("after forgetting one asker: %s", out)
	}
}

func TestCuratedAnswerSurvivesTheLossOfTheIndex(t *testing.T) {
	in := newInstall(t)
	in.run("ingest", examples)
	in.run("answers", "add", "--author", "Support", "--", "--max-retries", "Never above five.")
	files, _ := filepath.Glob(filepath.Join(in.data(), "index.db*"))
	for _, file := range files {
		if err := os.Remove(file); err != nil {
			t.Fatal(err)
		}
	}
	in.run("ingest")
	if out := in.run("ask", "what is --max-retries?"); len(files) == 0 || !strings.Contains(out, "Never above five.") || !strings.Contains(out, "by Support") {
		t.Errorf("got %s", out)
	}
}

func TestServeKeepsQuestionsPrivate(t *testing.T) {
	in := newInstall(t)
	if _, stderr, err := in.with("BOT_LISTEN=:0").try("serve"); err == nil || !strings.Contains(stderr, "BOT_ADMIN_TOKEN") {
		t.Fatalf("serve on every address without a token: %v, %s", err, stderr)
	}
	server := in.with("BOT_ADMIN_TOKEN=sesame").serve()
	for _, path := range []string{"/", "/try", "/v1/search", "/v1/ask"} {
		response, err := http.Post(server.url+path, "application/json", strings.NewReader(`{"question":"PGX-4012"}`))
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.StatusCode != http.StatusUnauthorized {
			t.Errorf("%s without the token: %s", path, response.Status)
		}
	}
}
