package audit

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

func file(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

const slackDay = `[
{"type":"message","ts":"1.1","thread_ts":"1.1","text":"<@U0123ABC>why, oh why, PGX-4012?"},
{"type":"message","ts":"1.2","thread_ts":"1.1","text":"a reply"},
{"type":"message","ts":"1.3","subtype":"channel_join","text":"joined"},
{"type":"message","ts":"1.4","bot_id":"B1","text":"an alert"},
{"type":"message","ts":"1.5","text":"is <http://pool.info|pool.info> &lt; 5?"}]`

func TestEveryFormGivesTheSameQuestions(t *testing.T) {
	export := fstest.MapFS{"users.json": {Data: []byte(`[{"id":"U1"}]`)}, "support/2027-01-01.json": {Data: []byte(slackDay)}}
	folder := t.TempDir()
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for _, err := range []error{os.CopyFS(folder, export), archive.AddFS(export), archive.Close()} {
		if err != nil {
			t.Fatal(err)
		}
	}
	paths := []string{folder}
	for name, content := range map[string]string{
		"lines.txt":   "why, oh why, PGX-4012?\r\n\r\nis pool.info < 5?\r\n",
		"headed.txt":  "Questions\nwhy, oh why, PGX-4012?\nis pool.info < 5?",
		"one.csv":     "\ufeffQuestion\nwhy, oh why, PGX-4012?\n\"is pool.info < 5?\"\n",
		"fenced.csv":  "```csv\nquestion\nwhy, oh why, PGX-4012?\nis pool.info < 5?\n```\n",
		"bare.csv":    "\"why, oh why, PGX-4012?\"\nis pool.info < 5?\n",
		"titled.csv":  "Tickets of May\n\nID;QUESTION;Who\n1;why, oh why, PGX-4012?;ann\n;;\n2;is pool.info < 5?;bob\n",
		"tabbed.txt":  "id\ttext\n1\twhy, oh why, PGX-4012?\n2\tis pool.info < 5?\n",
		"lines.jsonl": `{"id":1,"Question":"why, oh why, PGX-4012?"}` + "\n\n" + `{"text":"is pool.info < 5?"}`,
		"list":        `["why, oh why, PGX-4012?", "is pool.info < 5?"]`,
		"day.json":    slackDay,
		"export.zip":  zipped.String(),
	} {
		paths = append(paths, file(t, name, content))
	}
	for _, path := range paths {
		got, err := Read(path, "")
		if slices.Sort(got); err != nil || !slices.Equal(got, []string{"is pool.info < 5?", "why, oh why, PGX-4012?"}) {
			t.Errorf("%s: got %q, %v", filepath.Base(path), got, err)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"a.csv", "id,frage\n1,warum?\n", `"id, frage"; name one with --column`},
		{"a.csv", "id,question\n1,\"why\n2,how\n", "line 2 is never closed"},
		{"a.jsonl", "{\"question\":\"a\"}\n{\"question\":\n", "line 2: this is not JSON"},
		{"a.jsonl", `{"frage":"a"}`, "--column"},
		{"a.xlsx", "PK\x03\x04\x00\x00\x08", "not text"},
		{"a.zip", "nothing", "download the export again"},
		{"a.txt", "\n \n", "no questions"},
	} {
		if _, err := Read(file(t, c.name, c.content), ""); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.content, err, c.want)
		}
	}
	if got, err := Read(file(t, "a.csv", "id,frage\n1,warum?\n"), "Frage"); !slices.Equal(got, []string{"warum?"}) {
		t.Errorf("with the column named: %q, %v", got, err)
	}
}

func TestReportCountsQuestionsByKindAndWhatIsLacking(t *testing.T) {
	questions := []string{"PGX-4013 and again PGX-4013", "pgx4013?", "—max-retries or pool.max_idle", "what is `vacuum`", "it is slow"}
	r, err := Run(questions, func(q string) (ids []corpus.Identifier, _ error) {
		for _, token := range ident.Find(q) {
			id := corpus.Identifier{Text: token.Text, Status: corpus.Defined, Subject: true}
			if token.Kind == ident.Code {
				id.Status = corpus.Unknown
			}
			ids = append(ids, id)
		}
		return ids, nil
	})
	var out strings.Builder
	if err != nil || r.Write(&out, 10) != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{"4 of 5 questions (80%)", "code 2 40%", "flag 1 20%", "dotted key 1", "backticked name 1", "PGX-4013 2 40% not in the docs"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}
