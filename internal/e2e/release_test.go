package e2e

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"pinpoint/bot/slacktest"
	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
)

// For each release, raise this and run: go test ./internal/e2e -run Released -update
// The folders of earlier releases are never written again.
const release = "0.1"

var updateRelease = flag.Bool("update", false, "write the data folder of this release to testdata")

func TestReleasedDataStaysReadable(t *testing.T) {
	if *updateRelease {
		writeRelease(t)
	}
	archives, _ := filepath.Glob("testdata/release-*.zip")
	if len(archives) == 0 {
		t.Fatal("there is no data folder in testdata")
	}
	for _, path := range archives {
		t.Run(filepath.Base(path), func(t *testing.T) {
			slack := slacktest.New(t)
			in := newInstall(t, slack.Env()...)
			archive, err := zip.OpenReader(path)
			in.ok(err)
			in.ok(errors.Join(os.CopyFS(in.data(), archive), archive.Close()))

			mustHold(t, in.run("ask", "PGX-4012"), "pool exhausted", "https://docs.example.com/errors/gateway")
			mustHold(t, in.run("ask", "PGX-5000"), "The licence has run out.", "Support")
			mustHold(t, in.run("search", "--mode", "bm25", "standby"), "guides/failover")
			mustHold(t, in.run("sources"), "public")
			mustHold(t, in.run("channels"), "CGUESTS", "public sources")
			mustHold(t, in.run("misses"), "PGX-4013", "Not in the docs", "E4012", "Voted down")
			mustHold(t, in.run("misses", "show", "E4012"), "what does E4012 mean?", "U2 voted down", "errors/agent")

			in.moveDocs(examples)
			in.run("ingest")
			mustHold(t, in.run("search", "--mode", "vector", "--top", "1", "how do I promote a standby?"), "guides/failover")
			in.run("doctor")

			in.serve()
			mustHold(t, slack.WaitPosts(1)[0].Shown(), "PGX-4021")
		})
	}
}

// writeRelease leaves something in each kind of table, and a question unanswered in the inbox.
func writeRelease(t *testing.T) {
	slack := slacktest.New(t)
	in := newInstall(t, slack.Env()...)
	in.run("ingest", examples, "--base-url", "https://docs.example.com", "--public")
	in.run("channels", "CGUESTS", "--guests", "--sources", "docs")
	in.run("answers", "add", "PGX-5000", "The licence has run out.", "--author", "Support")
	in.run("ask", "what does PGX-4013 mean?")
	s := in.serve()
	slack.Direct("U2", "what does E4012 mean?")
	slack.Click(slack.WaitPosts(1)[0], "U2", "Not helpful")
	slack.Settle()
	slack.SetFault(func(method string) slacktest.Fault {
		return map[string]slacktest.Fault{"chat.postMessage": {Status: 500}}[method]
	})
	slack.Direct("U1", "what does PGX-4021 mean?")
	slack.Settle()
	s.stop()

	// Nothing may depend on the writer's folders or clock.
	in.moveDocs("/srv/docs")
	db, err := sql.Open("sqlite", filepath.Join(in.data(), "state.db"))
	in.ok(err)
	_, err = db.Exec("UPDATE inbox SET due = 0; VACUUM")
	in.ok(errors.Join(err, db.Close()))

	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	in.ok(errors.Join(w.AddFS(os.DirFS(in.data())), w.Close(), os.MkdirAll("testdata", 0o755)))
	in.ok(os.WriteFile("testdata/release-"+release+".zip", archive.Bytes(), 0o644))
}

func (in *install) moveDocs(to string) {
	in.Helper()
	s, err := store.Open(in.Context(), in.data())
	in.ok(err)
	in.ok(errors.Join(s.EditSource(in.Context(), "docs", func(src *corpus.Source) { src.Location = to }), s.Close()))
}

func (in *install) ok(err error) {
	in.Helper()
	if err != nil {
		in.Fatal(err)
	}
}
