package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pinpoint/internal/corpus"
	"pinpoint/internal/eval"
)

// put writes a file into the working folder.
func (in *install) put(name, text string) {
	in.Helper()
	if err := os.WriteFile(filepath.Join(in.dir, name), []byte(text), 0o600); err != nil {
		in.Fatal(err)
	}
}

func TestTrialAnswersAndLeavesNoData(t *testing.T) {
	in := newInstall(t, "OPENAI_API_KEY=stray", "OPENAI_BASE_URL=http://127.0.0.1:1/v1")
	out := in.run("ask", "--docs", examples, "what does PGX-4012 mean?")
	if !strings.Contains(out, "pool exhausted") || !strings.Contains(out, "errors/gateway.md") || strings.Contains(out, "language model") || strings.Contains(out, "\x1b") {
		t.Error(out)
	}
	_, _, _ = in.try("ask", "without docs")
	if _, err := os.Stat(in.data()); err == nil {
		t.Error("asking made the data folder")
	}
}

func TestAMisspeltSettingIsNamed(t *testing.T) {
	_, stderr, err := newInstall(t, "BOT_RETENTION_DAY=30", "BOT_TOKEN=another program's").try("sources")
	if err != nil || !strings.Contains(stderr, "did you mean BOT_RETENTION_DAYS?") || strings.Count(stderr, "warning") != 1 {
		t.Error(err, stderr)
	}
}

func TestCommandsWorkBesideServe(t *testing.T) {
	in := newInstall(t)
	s := in.serve()
	in.run("ingest", examples, "--base-url", "https://docs.example.com/")

	response, err := http.Post(s.url+"/v1/ask", "application/json", strings.NewReader(`{"id": 7, "question": "PGX-4021?"}`))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	var a corpus.Answer
	if err := json.NewDecoder(response.Body).Decode(&a); err != nil || string(a.ID) != "7" || a.Outcome != corpus.Quoted ||
		!strings.HasPrefix(a.Citations[0].URL, "https://docs.example.com/errors/gateway") || !strings.HasSuffix(a.Citations[0].URL, "#pgx-4021-certificate-rejected") {
		t.Errorf("%v %+v", err, a)
	}

	in.put("q.jsonl", "\ufeff"+`{"id": "a", "question": "PGX-4013?"}`+"\r\n\r\n"+`{"id": "b", "question": "how do I fix it?", "history": ["E4012?", "Full."]}`)
	lines := strings.Split(in.run("ask", "--questions", "q.jsonl"), "\n")
	if len(lines) != 3 || !strings.Contains(lines[0], `"unknown_identifier"`) || !strings.Contains(lines[1], `"id":"b"`) || !strings.Contains(lines[1], "Free disk space") {
		t.Error(lines)
	}
	if h := runJSON[corpus.Result](in, "search", "requests are sluggish at peak hours").Hits[0]; h.Ranks.BM25 == 0 || h.Ranks.Vector == 0 || h.Ranks.Rerank == 0 {
		t.Errorf("a stage is missing: %+v", h)
	}
	if out := in.run("misses"); !strings.Contains(out, "PGX-4013") {
		t.Error(out)
	}
	if code := s.stop(); code != 0 {
		t.Errorf("serve ended with %d", code)
	}
}

func TestBadInputGetsOneSentence(t *testing.T) {
	in := newInstall(t)
	in.run("search", "--docs", examples, "pool") // the first use of --docs also reports its sync
	in.put("bad.jsonl", `{"question": "fine"}`+"\nnot json\n")
	for _, tt := range []struct {
		env, want string
		args      []string
	}{
		{"", "bot ingest", []string{"ask", "anything"}},
		{"", "nowhere", []string{"ask", "--docs", "nowhere", "anything"}},
		{"", "empty", []string{"ask", "--docs", examples, " "}},
		{"", "64 KB", []string{"ask", "--docs", examples, strings.Repeat("x ", 40_000)}},
		{"", "line 2", []string{"search", "--questions", "bad.jsonl"}},
		{"", "hybrid, bm25 or vector", []string{"search", "--mode", "magic", "x"}},
		{"", "bot ask -- --max-retries", []string{"ask", "--max-retries"}},
		{"", "bot misses show NUMBER", []string{"misses", "show"}},
		{"BOT_LLM_MAX_TOKENS=4096", "BOT_LLM_CONTEXT", []string{"ask", "x"}},
		{"BOT_LLM_CONTEXT=big", "BOT_LLM_CONTEXT", []string{"ask", "x"}},
		{"OPENAI_BASE_URL=localhost:8000", "OPENAI_BASE_URL", []string{"ask", "x"}},
	} {
		_, stderr, err := in.with(tt.env).try(tt.args...)
		if err == nil || !strings.Contains(stderr, tt.want) || strings.Count(stderr, "\n") != 1 {
			t.Errorf("%.60q: %v, %s", tt.args, err, stderr)
		}
	}
}

func TestDotEnvAsWindowsSavesIt(t *testing.T) {
	in := newInstall(t)
	utf16 := "\xff\xfe"
	for _, r := range "# mine\r\nBOT_DATA=\"elsewhere\"\r\n" {
		utf16 += string(r) + "\x00"
	}
	in.put(".env", utf16)
	in.run("ingest", examples)
	if _, err := os.Stat(filepath.Join(in.dir, "elsewhere", "index.db")); err != nil {
		t.Error(err)
	}
}

func TestEval(t *testing.T) {
	in := newInstall(t)
	in.put("set.jsonl", strings.Repeat(`{"question": "PGX-4012?", "type": "identifier", "relevant": ["errors/gateway.md"], "evidence": "none came free"}
{"question": "PGX-4O12?", "type": "identifier", "kind": "typo", "identifier": "PGX-4012", "relevant": ["errors/gateway.md"]}
{"question": "PGX-4030?", "type": "identifier", "relevant": ["errors/gateway.md"], "evidence": "none came free"}
{"question": "how do I promote a standby?", "type": "natural", "relevant": ["guides/failover.md"]}
{"question": "PGX-4013?", "type": "unanswerable"}
`, 4))
	report := runJSON[eval.Report](in, "eval", "--docs", examples, "--tune", "--fail-under", "0.8", "set.jsonl")
	rows := map[string]eval.Row{}
	for _, row := range report.Rows {
		rows[row.Type+" "+row.Retriever] = row
	}
	if len(rows) != 9 || rows["identifier whole"].First != 8.0/12 || rows["natural vector"].MRR != 1 || rows["unanswerable whole"].Refused != 1 ||
		len(report.Misses) != 4 || report.Proposal.HeldOut != 5 {
		t.Errorf("%+v", report)
	}
	if out, _, err := in.try("eval", "--docs", examples, "--fail-under", "0.9", "set.jsonl"); err == nil || !strings.Contains(out, "PGX-4030?") {
		t.Errorf("%v: %s", err, out)
	}
}
