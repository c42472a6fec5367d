package e2e

import (
	"database/sql"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pinpoint/bot/slacktest"
	"pinpoint/internal/corpus"
	"pinpoint/internal/doctor"
	"pinpoint/internal/store/storetest"
)

// request sends the token, if any, and posts a question, if any.
func (s *server) request(t testing.TB, path, token, question string) (int, string) {
	t.Helper()
	r, _ := http.NewRequest("GET", s.url+path, nil)
	if question != "" {
		body, _ := json.Marshal(corpus.Asked{Question: question})
		r, _ = http.NewRequest("POST", s.url+path, strings.NewReader(string(body)))
	}
	r.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

func (s *server) awaitReady(t testing.TB, want int, part string) {
	t.Helper()
	eventually(t, "/readyz to say "+part, func() bool {
		status, body := s.request(t, "/readyz", "", "")
		return status == want && strings.Contains(body, part)
	})
}

func mustHold(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestBackupMovesEverythingBetweenStores(t *testing.T) {
	for name, env := range map[string]func(*testing.T) string{
		"sqlite":   func(*testing.T) string { return "BOT_DATABASE_URL=" },
		"postgres": func(t *testing.T) string { return "BOT_DATABASE_URL=" + storetest.PostgresURL(t) },
	} {
		t.Run(name, func(t *testing.T) {
			first, second, third := newInstall(t), newInstall(t, env(t)), newInstall(t)
			file := filepath.Join(t.TempDir(), "b")
			_, empty, _ := first.try("backup", file)
			first.run("ingest", examples)
			first.run("ask", "what is PGX-4013?")
			first.run("channels", "C0123ABCD", "--guests")
			view := func(in *install) []any {
				var paths []string
				for _, h := range runJSON[corpus.Result](in, "search", "why are my queries slow?").Hits {
					paths = append(paths, h.Path+h.Heading)
				}
				return []any{paths, in.run("misses", "--json"), in.run("channels")}
			}
			want := view(first)
			first.run("backup", file)
			_, exists, _ := first.try("backup", file)

			live := second.serve()
			second.run("ask", "--docs", examples, "PGX-4012") // a trial leaves the store alone
			second.run("channels", "C0999ZZZZ", "--guests")
			_, full, _ := second.try("restore", file)
			mustHold(t, empty+exists+full, "nothing to back up", "exists; choose", "not empty; add --force")
			second.run("restore", "--force", file)
			_, answer := live.request(t, "/v1/search", "", "what does PGX-4012 mean?")
			mustHold(t, answer, `"defines":"PGX-4012"`)

			restore := third.command("restore", "-")
			restore.Stdin = strings.NewReader(second.run("backup", "-"))
			if out, err := restore.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			for _, in := range []*install{second, third} {
				if got := view(in); !reflect.DeepEqual(got, want) {
					t.Errorf("got %v, want %v", got, want)
				}
				in.run("ask", "what is PGX-4999?") // its id must be a new one
				mustHold(t, in.run("misses"), "PGX-4013", "PGX-4999")
				mustHold(t, in.run("doctor"), "both searches agree")
			}
		})
	}
}

func TestProbesMetricsAndLog(t *testing.T) {
	const token, key = "a-long-admin-token", "sk-proj-Zx81kQm2Vb7Lw0Rt5Yc3Hn9D"
	llm := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "wombat") { // a server may echo what it refuses
			w.WriteHeader(http.StatusBadRequest)
			_ = json.NewEncoder(w).Encode(map[string]any{"error": map[string]string{"message": key + string(body)}})
			return
		}
		_, _ = io.WriteString(w, `{"choices": [{"message": {"content": "See PGX-4012 [1]."}}], "usage": {"prompt_tokens": 70, "completion_tokens": 9}}`)
	}))
	defer llm.Close()
	slack := slacktest.New(t)
	in := newInstall(t, "BOT_ADMIN_TOKEN="+token, "BOT_LOG_FORMAT=JSON", "BOT_LLM_MODEL=m", "OPENAI_BASE_URL="+llm.URL, "OPENAI_API_KEY="+key).with(slack.Env()...)
	in.run("ingest", examples)
	s := in.serve()
	s.awaitReady(t, 200, `"slack":true`)
	for _, question := range []string{"what does PGX-4012 mean?", "what does PGX-4021 mean, wombat?", "PGX-4013?"} {
		s.request(t, "/v1/ask", token, question)
	}
	for path, want := range map[string]int{"/healthz": 200, "/metrics": 401, "/mcp": 401} {
		if got, _ := s.request(t, path, "", ""); got != want {
			t.Errorf("%s without the token gave %d", path, got)
		}
	}
	_, metrics := s.request(t, "/metrics", token, "")
	mustHold(t, metrics, `questions_total{outcome="answered",type="identifier",via="http"} 1`, `{outcome="unknown_identifier",type="identifier",via="http"} 1`,
		`stage_seconds_count{stage="total"} 3`, `stage_seconds_count{stage="bm25"}`, `llm_tokens_total{kind="output"} 9`, `faults_total{kind="llm"} 1`,
		"inbox_depth 0", "slack_connected 1", `sync_age_seconds{source="`, "store_up 1")

	slack.SetFault(func(string) slacktest.Fault { return slacktest.Fault{Status: 503} })
	slack.Drop()
	s.awaitReady(t, 503, `"slack":false`)
	s.stop()
	mustHold(t, s.log(), `"outcome":"answered"`)
	for line := range strings.Lines(s.log()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
	for _, private := range []string{"wombat", "PGX-40", token, key, slacktest.BotToken} {
		if strings.Contains(s.log()+metrics, private) {
			t.Errorf("%q is in the log or the metrics", private)
		}
	}
}

func TestServeSurvivesTheDatabase(t *testing.T) {
	database := storetest.NewServer(t)
	in := newInstall(t, "BOT_DATABASE_URL="+database.URL)
	in.run("ingest", examples)
	s := in.serve()
	s.awaitReady(t, 200, `"store":true`)
	database.Stop()
	s.awaitReady(t, 503, `"store":false`)
	_, alive := s.request(t, "/healthz", "", "")
	_, failed := s.request(t, "/v1/ask", "", "what does PGX-4012 mean?")
	_, metrics := s.request(t, "/metrics", "", "")
	database.Start()
	_, answer := s.request(t, "/v1/ask", "", "what does PGX-4012 mean?")
	mustHold(t, alive+failed+metrics+answer, `"alive":true`, `{"error":`, "store_up 0", `"outcome":"quoted"`)
	if _, err := os.Stat(in.data()); err == nil {
		t.Error("a data folder was made beside PostgreSQL")
	}
}

// diagnose returns the failed checks.
func diagnose(in *install, args ...string) map[string]string {
	in.Helper()
	out, _, exit := in.try(append([]string{"doctor", "--json"}, args...)...)
	var findings []doctor.Finding
	if err := json.Unmarshal([]byte(out), &findings); err != nil {
		in.Fatalf("%v in %s", err, out)
	}
	failed := map[string]string{}
	for _, f := range findings {
		if f.Status == doctor.Failed {
			failed[f.Check] = f.Detail
		}
	}
	if (exit != nil) != (len(failed) > 0) {
		in.Errorf("doctor ended with %v after %v", exit, failed)
	}
	return failed
}

func TestDoctor(t *testing.T) {
	slack, absent := slacktest.New(t), httptest.NewServer(http.NotFoundHandler())
	defer absent.Close()
	in := newInstall(t)
	in.run("ingest", examples)
	if failed := diagnose(in.with(slack.Env()...)); len(failed) > 0 {
		t.Fatal(failed)
	}
	mustHold(t, diagnose(in.with("BOT_LOG_LEVEL=loud"))["settings"], "BOT_LOG_LEVEL")
	slack.Revoke("chat:write")
	failed := diagnose(in.with(slack.Env()...).with("BOT_LISTEN=0.0.0.0:8080", "BOT_LLM_MODEL=m", "OPENAI_BASE_URL="+absent.URL,
		"BOT_EMBED_MODEL=m", "BOT_EMBED_URL="+absent.URL, "BOT_RERANK_MODEL=m", "BOT_RERANK_URL="+absent.URL, "BOT_DATABASE_URL=nonsense"))
	for check, remedy := range map[string]string{"slack": "chat:write", "http": "BOT_ADMIN_TOKEN", "llm": "OPENAI_BASE_URL",
		"embedder": "BOT_EMBED_URL", "reranker": "BOT_RERANK_URL", "store": "BOT_DATABASE_URL"} {
		mustHold(t, failed[check], remedy)
	}

	index := filepath.Join(in.data(), "index.db")
	damageAndRepair(in, "sqlite", index, "DELETE FROM chunks WHERE id = (SELECT max(id) FROM chunks)",
		"UPDATE vectors SET vector = x'0000803f' WHERE id = (SELECT min(id) FROM vectors)")
	data, err := os.ReadFile(index)
	if err != nil {
		t.Fatal(err)
	}
	clear(data[len(data)-16384:])
	if err := os.WriteFile(index, data, 0o600); err != nil {
		t.Fatal(err)
	}
	mustHold(t, diagnose(in)["store"], "index.db", "bot ingest")

	t.Run("postgres", func(t *testing.T) {
		url := storetest.PostgresURL(t)
		in := newInstall(t, "BOT_DATABASE_URL="+url)
		in.run("ingest", examples)
		damageAndRepair(in, "pgx", url, "DELETE FROM search_segments", "DELETE FROM search_vectors")
	})
}

func damageAndRepair(in *install, driver, where string, damages ...string) {
	in.Helper()
	healthy := in.run("doctor")
	healthy = healthy[strings.Index(healthy, "index "):strings.Index(healthy, "agree")]
	for _, damage := range damages {
		db, err := sql.Open(driver, where)
		if err != nil {
			in.Fatal(err)
		}
		if _, err := db.Exec(damage); err != nil || db.Close() != nil {
			in.Fatal(err)
		}
		mustHold(in, diagnose(in)["index"], "--repair")
		mustHold(in, in.run("doctor", "--repair"), healthy)
	}
}

func TestFetchedModelsNeedNoNetwork(t *testing.T) {
	in := newInstall(t)
	in.run("ingest", examples)
	home := t.TempDir()
	offline := in.with("HF_HUB_OFFLINE=1", "HOME="+home, "XDG_CACHE_HOME="+home).with(strings.Split(strings.TrimSpace(in.run("models", "m")), "\n")...)
	if r := runJSON[corpus.Result](offline, "search", "why are my queries slow?"); r.Faults != nil || r.Hits[0].Ranks.Vector == 0 || r.Hits[0].Ranks.Rerank == 0 {
		t.Errorf("the stored vectors or a model went unused: %+v", r)
	}
}

func TestVersionAndCompletions(t *testing.T) {
	in := newInstall(t)
	mustHold(t, in.with("BOT_LOG_LEVEL=loud").run("version"), "pinpoint ", "(go1.")
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		mustHold(t, in.run("completion", shell), "__complete")
	}
	mustHold(t, in.run("__complete", "doc"), "doctor")
}
