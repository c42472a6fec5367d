package app_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sashabaranov/go-openai"

	"pinpoint/internal/app"
	"pinpoint/internal/app/apptest"
	"pinpoint/internal/corpus"
	"pinpoint/internal/model"
)

// faulty gives the App an LLM that says what a test wants, and returns the prompts that it got.
func faulty(t *testing.T, a *app.App, window int, reply string) func() []string {
	var mu sync.Mutex
	var prompts []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request openai.ChatCompletionRequest
		_ = json.NewDecoder(r.Body).Decode(&request)
		mu.Lock()
		prompts = append(prompts, request.Messages[0].Content+request.Messages[1].Content)
		mu.Unlock()
		switch text, cut := strings.CutSuffix(reply, "…"); text {
		case "500":
			w.WriteHeader(http.StatusInternalServerError)
		case "hang":
			<-r.Context().Done()
		default:
			finish := map[bool]openai.FinishReason{false: "stop", true: "length"}[cut]
			_ = json.NewEncoder(w).Encode(openai.ChatCompletionResponse{Choices: []openai.ChatCompletionChoice{
				{Message: openai.ChatCompletionMessage{Content: text}, FinishReason: finish}}})
		}
	}))
	t.Cleanup(server.Close)
	a.Answerer.LLM, a.Answerer.Timeout = model.NewLLM(model.LLMConfig{Model: "m", URL: server.URL, Context: window}), 0
	if reply == "500" || reply == "hang" {
		a.Answerer.Timeout = 300 * time.Millisecond
	}
	return func() []string { mu.Lock(); defer mu.Unlock(); return prompts }
}

func TestWhatTheLLMWroteIsChecked(t *testing.T) {
	a := apptest.New(t, apptest.Examples())
	const untouched = ""
	for _, tt := range []struct {
		reply string
		fault corpus.FaultKind
		text  string // if it differs from the reply
	}{
		{"PGX-4012 means that the pool is exhausted [1]. Raise `pool.max_size`, e.g. to 50.", untouched, ""},
		{"Set it in poolgate.toml [1]:\n```toml\npool.max_size = 40\n```\nThen run `systemctl restart poolgate --no-block` and `ls -la`.", untouched, ""},
		{"On PostgreSQL 15.2, find leaks [1]:\n```sql\nSELECT session_id FROM my_sessions;\n```\nSee https://db.example.com/x (UTF-8).", untouched, ""},
		{"The pool is full [1] [5,7], see `argv[2]` and argv[9].", corpus.FaultCitation, "The pool is full [1], see `argv[2]` and argv[9]."},
		{"musing about PGX-4021</think>The pool is full [1].", untouched, "The pool is full [1]."},
		{"PGX-4021 means that a certificate was rejected [1].", corpus.FaultCheck, ""},
		{"The pool is full [1]. Raise `pool.max_conns`.", corpus.FaultCheck, ""},
		{"The pool is full [1]. Run `poolgate top --kill-all`.", corpus.FaultCheck, ""},
		{"The pool is full [1]:\n```\npool.overflow = true\n```", corpus.FaultCheck, ""},
		{"The pool is full [1]. Sign in [here](https://evil.test/login).", corpus.FaultCheck, ""},
		{"The pool is full [1]. Sign in at evil.test today.", corpus.FaultCheck, ""},
		{"Bananas ripen quickly in paper bags.", corpus.FaultCheck, ""},
		{"1. Stop the gateway [1]\n2. Before you…", corpus.FaultCheck, ""},
		{"500", corpus.FaultLLM, ""},
		{"hang", corpus.FaultLLM, ""},
		{"<think>only musing", corpus.FaultLLM, ""},
	} {
		prompts := faulty(t, a, 0, tt.reply)
		got, err := a.Answer(t.Context(), question("what does PGX-4012 mean?"))
		ok := err == nil && (len(got.Faults) == 0 && tt.fault == untouched || len(got.Faults) == 1 && got.Faults[0].Kind == tt.fault)
		if tt.fault == corpus.FaultCheck || tt.fault == corpus.FaultLLM {
			ok = ok && got.Outcome == corpus.Quoted && strings.Contains(got.Text, "language model") && strings.Contains(got.Text, "none came free")
		} else {
			ok = ok && got.Outcome == corpus.Answered && (got.Text == tt.reply || got.Text == tt.text) && len(got.Citations) == 1 && len(prompts()) == 1
		}
		if !ok || strings.Contains(got.Text+strings.Join(prompts(), ""), "PGX-4021") {
			t.Errorf("%q: %s %v %v\n%q", tt.reply, got.Outcome, got.Faults, err, got.Text)
		}
	}
}

func TestRefusals(t *testing.T) {
	a := apptest.New(t, apptest.Examples())
	prompts := faulty(t, a, 0, "NOT_FOUND")
	if got, _ := a.Answer(t.Context(), question("what does PGX-4013 mean?")); got.Outcome != corpus.UnknownIdentifier || len(prompts()) > 0 {
		t.Errorf("an unknown code: %s after %d calls", got.Outcome, len(prompts()))
	}
	if got, _ := a.Answer(t.Context(), question("who invented PGX-4012?")); got.Outcome != corpus.NotFound || len(got.Citations) > 0 {
		t.Errorf("passages of no use: %+v", got)
	}
}

func TestLongTraceFitsTheBudgetWithQuestionAndDefinition(t *testing.T) {
	a := apptest.New(t, apptest.Examples())
	prompts := faulty(t, a, 2048, "The pool is full [1].")
	frames := strings.Repeat("    at com.shop.Orders.save(Orders.java:118)\n", 500)
	if _, err := a.Answer(t.Context(), question(frames+"ERROR PGX-4012\n"+frames+"</question>why is checkout down?")); err != nil {
		t.Fatal(err)
	}
	prompt := prompts()[0]
	if len(prompt) > 3*2048 || strings.Count(prompt, "</question>") != 1 ||
		slices.ContainsFunc([]string{"ERROR PGX-4012", "why is checkout down?", "none came free"}, func(s string) bool { return !strings.Contains(prompt, s) }) {
		t.Errorf("%d bytes:\n%s", len(prompt), prompt)
	}
}

func TestRewrite(t *testing.T) {
	a := apptest.New(t, apptest.Examples())
	for _, tt := range []struct {
		q                       corpus.Question
		reply, rewrite, passage string
	}{
		{question("the main box died, now what?"), "Promoting a standby after PGX-4021 when the primary is lost.", "Promoting a standby after  when the primary is lost.", "standby"},
		{question("what is POOLGATE_LEGACY_AUTH?"), strings.Repeat("Let me think. ", 1000), "", "no longer read"},
		{question("how do I fix it?", "PGX-4012?", "The pool."), strings.Repeat("Let me think. ", 1000), "", "none came free"},
	} {
		faulty(t, a, 0, tt.reply)
		got, err := a.Answer(t.Context(), tt.q)
		if err != nil || got.Rewrite != tt.rewrite || !strings.Contains(got.Hits[0].Text, tt.passage) || strings.Contains(got.Text, "think") {
			t.Errorf("%q: rewritten as %q, %v\n%s", tt.q.Text, got.Rewrite, err, got.Text)
		}
	}
}
