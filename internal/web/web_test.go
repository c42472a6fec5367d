package web

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pinpoint/internal/app"
	"pinpoint/internal/app/apptest"
	"pinpoint/internal/corpus"
	"pinpoint/internal/web/browsertest"
)

var screenshots = flag.String("screenshots", "", "save the pages as pictures in this folder")

// slash undoes the character that the driver sends even when the page has taken the key.
const slash = "/\b"

func ok(t *testing.T, errs ...error) {
	t.Helper()
	if err := cmp.Or(errs...); err != nil {
		t.Fatal(err)
	}
}

// ask logs a question from Slack, and returns its message's ts.
func ask(t *testing.T, a *app.App, user, text string) string {
	t.Helper()
	ts := fmt.Sprintf("%.6f", float64(time.Now().UnixMicro())/1e6)
	_, err := a.Ask(t.Context(), corpus.Question{Text: text, Scope: corpus.Everything,
		Origin: corpus.Origin{Via: "slack", User: user, Channel: "C04SUPPORT", Thread: ts, Message: ts}})
	ok(t, err)
	return ts
}

func serve(t *testing.T, a *app.App, token string) string {
	server := httptest.NewServer(Guard(token, New(a)))
	t.Cleanup(server.Close)
	return server.URL
}

func TestReviewByKeyboard(t *testing.T) {
	b := browsertest.New(t)
	a := apptest.With(t, apptest.NoModels, apptest.Examples())
	ask(t, a, "U1", "what does PGX-4013 mean?")
	ask(t, a, "U2", "pgx4013 again")
	ask(t, a, "U1", "what is PGX-4099?")
	site := serve(t, a, "sesame")

	b.Open(site + "/?cause=not_in_docs")
	b.Enter("wrong")
	b.See("main", "That is not the token")
	b.Enter("sesame")
	b.See("select :checked", "Not in the docs")
	b.See(".queue tbody", "PGX-4013 pgx4013 again Not in the docs 2 2 just now PGX-4099")

	b.Enter("jjk")
	b.See("main", "2 questions from 2 people", "pgx4013 again")
	if link := b.Eval(`document.querySelector(".end a").href`); !strings.HasPrefix(link, "https://slack.com/archives/C04SUPPORT/p1") {
		t.Errorf("the thread is at %s", link)
	}
	b.Focus("[name=subject]")
	b.Enter("\tThe standby fell behind.\tAnn\t\t")
	b.See("aside", "Closed just now", "curated/1")

	b.Enter(slash + "PGX-4013")
	b.See(".hits tbody tr", "answer by Ann", "defines PGX-4013", "The standby fell behind.")

	b.Open(site)
	b.Enter("j")
	b.Focus("[name=note]")
	b.Enter("a typo\t\t")
	b.See("main", "Open 0", "Fixed 1", "Dismissed 1", "Nothing here")
}

func TestTextStaysText(t *testing.T) {
	const markup = `"><img id=injected src=x></textarea><script id=injected>1</script>`
	b := browsertest.New(t)
	a := apptest.With(t, apptest.NoModels)
	ctx := t.Context()
	ok(t, a.Store.Put(ctx, corpus.Page{Source: markup, Path: markup, Title: markup, URL: "javascript:alert(1)",
		Chunks: []corpus.Chunk{{Heading: markup, Text: "E4012\n" + markup + " `" + markup + "`", Defines: []corpus.Name{{Text: "E4012", Place: corpus.InHeading}}}}}))
	ok(t, a.Store.EditSource(ctx, markup, func(s *corpus.Source) { s.Location, s.Error, s.BaseURL = markup, markup, " JavaScript:alert(1)" }))
	ok(t, a.Log.Fail(ctx, corpus.Question{Text: markup}, fmt.Errorf("%s", markup)))
	ok(t, a.Log.Vote(ctx, "C04SUPPORT", ask(t, a, markup, "E4012 "+markup), markup, false, markup))
	ask(t, a, markup, "E4012 "+markup)
	ok(t, a.Log.Offer(ctx, markup, markup, markup, corpus.Origin{}))
	site := serve(t, a, "")
	check := func() {
		b.See("main", markup)
		if n := b.Eval(`document.querySelectorAll("#injected, a[href*=alert], a[href*=Zgotmpl]").length`); n != "0" {
			t.Errorf("%s has live markup", b.Eval("location"))
		}
	}
	for _, path := range []string{"/?channel=", "/misses/1", "/misses/2", "/answered", "/answers", "/sources"} {
		b.Open(site + path)
		check()
	}
	b.Enter(slash + "E4012 " + markup)
	check()
}

func TestMistakesAreNamedAndLoseNoText(t *testing.T) {
	site := New(apptest.With(t, apptest.NoModels))
	for _, c := range []struct {
		path   string
		form   url.Values
		status int
		want   string
	}{
		{"/?since=yesterday", nil, 400, "is not a date"},
		{"/misses/7", nil, 404, "no such group"},
		{"/misses/7", url.Values{"do": {"resolve"}}, 404, "no such group"},
		{"/try", url.Values{"question": {" "}}, 400, "it is empty"},
		{"/try", url.Values{"question": {strings.Repeat("x", 2<<20)}}, 400, "larger than 1 MB"},
		{"/answers", url.Values{"subject": {"E4012"}, "text": {"my long answer"}}, 400, "my long answer</textarea>"},
	} {
		r := httptest.NewRequest(http.MethodGet, c.path, strings.NewReader(c.form.Encode()))
		if c.form != nil {
			r.Method = http.MethodPost
			r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		}
		w := httptest.NewRecorder()
		if site.ServeHTTP(w, r); w.Code != c.status || !strings.Contains(w.Body.String(), c.want) {
			t.Errorf("%s: got %d without %q", c.path, w.Code, c.want)
		}
	}
}

// quarter invents twelve weeks of questions about the example manual.
func quarter(t *testing.T) *app.App {
	a := apptest.New(t, apptest.Examples(), apptest.Folder(t, "runbooks", map[string]string{"on-call.md": "# On call\n\nPage the database team first.\n"}))
	ctx, r, now := t.Context(), rand.New(rand.NewPCG(1, 2)), time.Now()
	at := func(hours int) { a.Log.Now = func() time.Time { return now.Add(-time.Duration(hours) * time.Hour) } }
	for week := 11; week >= 0; week-- {
		for i := range 50 - 2*week + r.IntN(10) {
			answer := corpus.Answer{Outcome: corpus.Quoted}
			if i%5 < 3 {
				answer.Identifiers = []corpus.Identifier{{Text: "E4012", Status: corpus.Defined, Subject: true}}
				answer.Hits, answer.Citations = []corpus.Hit{{Defines: "E4012"}}, []corpus.Citation{{}}
			}
			if i%5 == 0 && i < 5+3*week || i%5 == 4 && i < 15+week {
				answer.Outcome = corpus.NotFound
			}
			at(week * 7 * 24)
			ok(t, a.Log.Record(ctx, corpus.Question{Text: "an old question"}, answer))
		}
	}
	_, err := a.Log.Prune(ctx, now.Add(time.Second)) // the chart keeps them
	ok(t, err)
	for i, q := range []struct {
		text          string
		people, hours int
		after         string
	}{
		{"a customer's gateway logs PGX-4013 after the failover, what does it mean?", 7, 1, ""},
		{"which currencies are invoices billed in?", 4, 5, ""},
		{"what is a safe value for pool.max_lifetime?", 3, 20, "vote"},
		{"what does --drain-first do?", 3, 50, ""},
		{"PGX-4021 right after we renewed the certificate", 2, 30, "hand"},
		{"what does pool.warm_size do?", 2, 100, ""},
		{"what is PGX-4777?", 2, 200, ""},
		{"what does pool.max_idel do?", 1, 3, ""},
	} {
		for person := q.people - 1; person >= 0; person-- {
			at(q.hours + 19*person)
			user := fmt.Sprintf("U04%dKQ%d", i, person)
			switch ts := ask(t, a, user, q.text); q.after {
			case "vote":
				ok(t, a.Log.Vote(ctx, "C04SUPPORT", ts, user, false, "It gives the default, but no advice."))
			case "hand":
				ok(t, a.Log.Escalate(ctx, "C04SUPPORT", ts))
			}
		}
	}
	a.Log.Now = time.Now
	_, err1 := a.Curate(ctx, corpus.Curation{Subject: "PGX-4777", Text: "An old agent sent this. Upgrade it.", Author: "Support"})
	_, err2 := a.Curate(ctx, corpus.Curation{Subject: "Which currencies are invoices billed in?", Text: "Euros and dollars.", Author: "Billing"})
	ok(t, err1, err2, a.Log.Offer(ctx, "what does --drain-first do?", "It waits for open transactions.", "On call", corpus.Origin{}))
	return a
}

func TestPagesFitEveryScreen(t *testing.T) {
	b := browsertest.New(t)
	site := serve(t, quarter(t), "")
	backgrounds := map[string]bool{}
	for _, screen := range []struct {
		width  int64
		scheme string
	}{{1280, "light"}, {390, "dark"}, {1280, "dark"}} {
		b.Screen(screen.width, 860, screen.scheme)
		for _, page := range []string{"queue", "gap", "try", "answered", "answers", "sources"} {
			switch page {
			case "queue":
				b.Open(site)
			case "gap":
				b.Enter("jjj")
				b.Eval(`document.querySelector("summary")?.click()`)
			case "try":
				b.Enter(slash + "queries got slow after the upgrade")
			default:
				b.Open(site + "/" + page)
			}
			if b.Eval("document.documentElement.scrollWidth > document.documentElement.clientWidth") != "false" {
				t.Errorf("%s is wider than %d pixels", page, screen.width)
			}
			if *screenshots != "" {
				b.Screenshot(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", page, screen.width, screen.scheme)))
			}
		}
		backgrounds[b.Eval("getComputedStyle(document.body).backgroundColor")] = true
	}
	if len(backgrounds) != 2 {
		t.Errorf("light and dark have the backgrounds %v", backgrounds)
	}
}
