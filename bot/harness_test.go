package bot

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pinpoint/bot/slacktest"
	"pinpoint/internal/app"
	"pinpoint/internal/app/apptest"
	"pinpoint/internal/corpus"
	"pinpoint/internal/model"
	"pinpoint/internal/store"
)

// Words that only the example manual's page on each code holds.
const (
	about4012 = "Every connection in the pool"
	about4021 = "TLS certificate"
)

type (
	post   = slacktest.Message
	object = slacktest.Object
)

// A workspace is a bot between the fake Slack and a real App. It searches by
// keyword alone; internal/e2e runs Slack with the models.
type workspace struct {
	*testing.T
	*slacktest.Server
	app    *app.App
	config Config
	bot    *Bot
	stop   func()
	seen   int // posts that a check has accounted for

	mu      sync.Mutex
	prompts []string
}

func configFor(s *slacktest.Server) Config {
	return Config{BotToken: slacktest.BotToken, AppToken: slacktest.AppToken, APIURL: s.URL}
}

// prepare returns a workspace whose bot is yet to be started.
func prepare(t *testing.T) *workspace {
	t.Parallel()
	s := slacktest.New(t)
	return &workspace{T: t, Server: s, config: configFor(s), app: apptest.With(t, apptest.NoModels, apptest.Examples())}
}

func start(t *testing.T) *workspace { return prepare(t).start() }

func (w *workspace) start() *workspace {
	b, err := New(w.app, w.config)
	w.ok(err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- b.Run(ctx) }()
	w.bot, w.stop = b, sync.OnceFunc(func() { cancel(); w.ok(<-ended) })
	w.Cleanup(w.stop)
	w.Wait("the connection", func() bool { return b.Connected() && (w.config.AppToken == "" || w.Sockets() > 0) })
	return w
}

func (w *workspace) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// llm puts a server in the LLM's place. An empty reply is an HTTP 500.
func (w *workspace) llm(reply func(context.Context) string) *workspace {
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.mu.Lock()
		w.prompts = append(w.prompts, string(body))
		w.mu.Unlock()
		if text := reply(r.Context()); text == "" {
			out.WriteHeader(http.StatusInternalServerError)
		} else {
			_ = json.NewEncoder(out).Encode(object{"choices": []object{{"finish_reason": "stop", "message": object{"content": text}}}})
		}
	}))
	w.Cleanup(server.Close)
	w.app.Answerer.LLM = model.NewLLM(model.LLMConfig{Model: "test", URL: server.URL})
	return w
}

// heldLLM answers once release is called.
func (w *workspace) heldLLM() (release func()) {
	gate := make(chan struct{})
	w.llm(func(ctx context.Context) string {
		select {
		case <-gate:
		case <-ctx.Done():
		}
		return "The pool is full [1]."
	})
	return func() { close(gate) }
}

func (w *workspace) asked() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.prompts)
}

func (w *workspace) waitForLLM() { w.Wait("the LLM's call", func() bool { return len(w.asked()) > 0 }) }

// settle waits until the bot has done all that it was sent, and heard the echoes, and returns its new posts.
func (w *workspace) settle() []post {
	w.Helper()
	for range 2 {
		w.Settle()
		w.Wait("an empty inbox", func() bool { n, err := w.app.Store.InboxDepth(w.Context()); return n == 0 && err == nil })
	}
	posts := w.Posts()
	fresh := posts[min(w.seen, len(posts)):]
	w.seen = len(posts)
	return fresh
}

// says checks that exactly one new post came, with the texts in it, or not in it where they start with "!".
func (w *workspace) says(texts ...string) post {
	w.Helper()
	posts := w.settle()
	if len(posts) != 1 {
		w.Fatalf("want one post with %q, got %d: %+v", texts, len(posts), posts)
	}
	w.holds(posts[0].Shown(), texts...)
	return posts[0]
}

func (w *workspace) holds(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if bare, absent := strings.CutPrefix(part, "!"); strings.Contains(text, bare) == absent {
			w.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func (w *workspace) silent() {
	w.Helper()
	if posts := w.settle(); len(posts) > 0 {
		w.Fatalf("want no post, got: %s", posts[0].Shown())
	}
}

// logged returns the log's entry for a question, or nil.
func (w *workspace) logged(question post) (e *corpus.Entry) {
	w.ok(w.app.Log.Edit(w.Context(), func(t *store.LogTx) { e = t.Find(question.Channel, question.TS) }))
	return e
}

// failOnce makes the next call of each method fail.
func (w *workspace) failOnce(faults map[string]slacktest.Fault) {
	w.SetFault(func(method string) slacktest.Fault {
		defer delete(faults, method)
		return faults[method]
	})
}

func (w *workspace) ingest(name string, files map[string]string) {
	apptest.Ingest(w, w.app, apptest.Folder(w, name, files))
}

func daysAgo(n int) time.Time { return time.Now().AddDate(0, 0, -n) }
