package app_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pinpoint/internal/app"
	"pinpoint/internal/app/apptest"
	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
	"pinpoint/retrieval"
)

// A desk is an App over a small manual, with a reviewer's view of it.
type desk struct {
	*app.App
	t     *testing.T
	dir   string
	asked int
}

func newDesk(t *testing.T) *desk {
	dir := apptest.Folder(t, "manual", map[string]string{
		"errors.md": "# Errors\n\n## PGX-4012\n\nThe pool is exhausted.\n\n## PGX-4021\n\nThe certificate has expired.\n",
		"keys.md":   "# API keys\n\n## Rotating\n\nRotate an API key in the console.\n\n## Deleting\n\nDelete an API key with the red button.\n",
	})
	return &desk{App: apptest.New(t, dir), t: t, dir: dir}
}

func (d *desk) ok(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

// write changes a page, or with no text deletes it, and then syncs and replays.
func (d *desk) write(path, text string) {
	d.t.Helper()
	if text == "" {
		d.ok(os.Remove(filepath.Join(d.dir, path)))
	} else {
		d.ok(os.WriteFile(filepath.Join(d.dir, path), []byte(text), 0o600))
	}
	apptest.Ingest(d.t, d.App, d.dir)
	for state := (struct{ Done bool }{}); !state.Done; { // a slow machine needs several turns
		d.ok(d.Replay(d.t.Context()))
		d.ok(d.Log.Mark(d.t.Context(), "replay", &state))
	}
}

func (d *desk) ask(text string, scope corpus.Scope) corpus.Answer {
	d.t.Helper()
	d.asked++
	id := fmt.Sprint(d.asked)
	a, err := d.Ask(d.t.Context(), corpus.Question{Text: text, Scope: scope, Origin: corpus.Origin{Via: "slack", User: "U" + id, Channel: "C1", Message: id}})
	d.ok(err)
	return a
}

func (d *desk) curate(c corpus.Curation) corpus.Curation {
	d.t.Helper()
	c.Author = "Ann"
	c, err := d.Curate(d.t.Context(), c)
	d.ok(err)
	return c
}

func (d *desk) first(question, want string) {
	d.t.Helper()
	r, err := d.Search(d.t.Context(), corpus.Question{Text: question, Scope: corpus.Everything}, retrieval.Options{})
	if err != nil || len(r.Hits) == 0 || r.Hits[0].Path != want {
		d.t.Fatalf("%q: want %s first, got %+v, %v", question, want, r.Hits, err)
	}
}

// queue checks the open gaps, each as "label cause state".
func (d *desk) queue(want ...string) {
	d.t.Helper()
	gaps, err := d.Log.Gaps(d.t.Context(), store.Filter{})
	var got []string
	for _, g := range gaps {
		got = append(got, fmt.Sprint(g.Label, " ", g.Cause, " ", g.State))
	}
	if slices.Sort(got); err != nil || !slices.Equal(got, want) {
		d.t.Fatalf("queue is %q, want %q; %v", got, want, err)
	}
}

func TestReplayClosesDefinedMissesAndQueuesVanishedDefinitions(t *testing.T) {
	d := newDesk(t)
	d.ask("what does PGX-4013 mean?", corpus.Everything)
	d.write("notes.md", "# Notes\n\nThis release makes PGX-4013 rarer.\n")
	if told, _ := d.Log.Notices(t.Context()); told != nil {
		t.Fatal("a mention was taken for a definition")
	}
	d.write("new.md", "# PGX-4013\n\nThe standby fell behind.\n")
	d.queue()
	if told, _ := d.Log.Notices(t.Context()); len(told) != 1 || told[0].Identifier != "PGX-4013" {
		t.Fatalf("to be told: %+v", told)
	}
	d.ask("what does PGX-4012 mean?", corpus.Everything)
	d.write("errors.md", "") // nobody asked about PGX-4021
	d.write("new.md", "")
	d.queue("PGX-4012 definition_vanished open", "PGX-4013 definition_vanished open")
	d.write("moved.md", "# PGX-4012\n\nThe pool is exhausted.\n")
	d.queue("PGX-4013 definition_vanished open")
}

func TestPublishingASourceClosesAGuestsMiss(t *testing.T) {
	d := newDesk(t)
	d.ask("what is PGX-4012?", corpus.Scope{Sources: []string{corpus.CuratedPublic}})
	d.write("other.md", "# Logging\n\nLogs go to standard error.\n")
	d.queue("PGX-4012 not_in_docs open")
	d.ok(d.Syncer.SetPublic(t.Context(), "manual", true))
	d.ok(d.Replay(t.Context()))
	d.queue()
}

func TestOtherMissesAreOnlyProbablyFixed(t *testing.T) {
	d := newDesk(t)
	d.ask("which currencies can invoices be paid in?", corpus.Everything)
	d.ask("what does PGX-4012 mean?", corpus.Everything)
	d.ok(d.Log.Vote(t.Context(), "C1", "2", "U2", false, ""))
	d.write("other.md", "# Logging\n\nLogs go to standard error.\n")
	d.queue("PGX-4012 voted_down open", "which currencies can invoices be paid in? nothing_relevant open")
	d.write("billing.md", "# Invoices\n\nInvoices can be paid in euros or dollars; no other currencies are accepted.\n")
	d.write("errors.md", "# Errors\n\n## PGX-4012\n\nThe pool is exhausted. Raise its size.\n")
	d.queue("PGX-4012 voted_down probably_fixed", "which currencies can invoices be paid in? nothing_relevant probably_fixed")
}

func TestCuratedAnswerLeadsUntilTheDocsChange(t *testing.T) {
	d := newDesk(t)
	c := d.curate(corpus.Curation{Subject: "what does `PGX-4012` mean?", Text: "Restart the proxy."})
	if a := d.ask("pgx4012 again", corpus.Everything); !strings.Contains(a.Citations[0].Title, "Ann, "+c.Updated.Format("2006-01-02")) {
		t.Fatalf("cited %+v", a.Citations)
	}
	d.first("PGX-4021", "errors.md")
	d.write("errors.md", "# Errors\n\n## PGX-4012\n\nThe pool is exhausted.\n\n## PGX-4021\n\nAnother text.\n")
	d.first("PGX-4012", "curated/1")
	d.write("errors.md", "# Errors\n\n## PGX-4012\n\nThe pool is too small.\n")
	d.first("PGX-4012", "errors.md")
	d.queue("PGX-4012 stale_answer open")
	d.curate(c)
	d.first("PGX-4012", "curated/1")
	d.queue()

	d.ok(d.Store.Remove(t.Context(), corpus.Curated, "curated/1")) // as in a new index
	d.ok(d.Replay(t.Context()))
	d.first("PGX-4012", "curated/1")
	d.ok(d.Uncurate(t.Context(), c.ID))
	d.first("PGX-4012", "errors.md")
}

func TestCuratedAnswerToAQuestionTakesNoOther(t *testing.T) {
	d := newDesk(t)
	d.curate(corpus.Curation{Subject: "How do I rotate an API key?", Text: "Ask the security team."})
	d.first("hi, how can we rotate our API keys", "curated/1")
	d.first("how do I delete an API key?", "keys.md")
	d.first("PGX-4021 when I rotate an API key", "errors.md")
	d.write("keys.md", "# API keys\n\n## Rotating\n\nRotate an API key with the new wizard.\n")
	d.first("How do I rotate an API key?", "keys.md")
	d.queue("How do I rotate an API key? stale_answer open")
}

func TestCuratedAnswerIsInternalAndAnOfferWaits(t *testing.T) {
	d := newDesk(t)
	guest := corpus.Scope{Sources: []string{"manual", corpus.CuratedPublic}}
	sees := func(scope corpus.Scope) bool {
		a, err := d.Answer(t.Context(), corpus.Question{Text: "what is PGX-4013?", Scope: scope})
		d.ok(err)
		return strings.Contains(fmt.Sprint(a), "standby")
	}
	d.ask("what is PGX-4013?", guest)
	for range 2 {
		d.ok(d.Log.Offer(t.Context(), "what is PGX-4013?", "The standby fell behind.", "Bob", corpus.Origin{User: "U9", Channel: "C1", Message: "9"}))
	}
	d.ok(d.Replay(t.Context()))
	offers, _ := d.Log.Curations(t.Context())
	if len(offers) != 1 || sees(corpus.Everything) {
		t.Fatalf("offers are %+v, or one is searched", offers)
	}
	c := d.curate(offers[0])
	if !sees(corpus.Everything) || sees(guest) {
		t.Fatal("an approved answer is not internal")
	}
	d.queue("PGX-4013 not_in_docs open") // the guest still has no answer
	for _, c.Public = range []bool{true, false} {
		if d.curate(c); sees(guest) != c.Public {
			t.Fatalf("public is %v, but not for a guest", c.Public)
		}
	}
	d.queue()
	for _, bad := range []corpus.Curation{
		{Subject: "pgx4013", Text: "twice", Author: "Ann"}, {Subject: "?", Text: "x", Author: "Ann"}, {Subject: "E123", Author: "Ann"},
		{Subject: "E123", Text: "x"}, {ID: 99, Subject: "E123", Text: "x", Author: "Ann"}, {Subject: "E123", Text: strings.Repeat("x", 8001), Author: "Ann"},
	} {
		if _, err := d.Curate(t.Context(), bad); !errors.Is(err, app.ErrCuration) {
			t.Errorf("%.60v: got %v", bad, err)
		}
	}
}
