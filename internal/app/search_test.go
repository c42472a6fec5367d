package app_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pinpoint/internal/app"
	"pinpoint/internal/app/apptest"
	"pinpoint/internal/corpus"
	"pinpoint/retrieval"
)

func question(text string, history ...string) corpus.Question {
	return corpus.Asked{Question: text, History: history}.Via("cli")
}

func first(t *testing.T, a *app.App, q corpus.Question, o retrieval.Options) corpus.Hit {
	t.Helper()
	r, err := a.Search(t.Context(), q, o)
	if err != nil || len(r.Hits) == 0 {
		t.Fatalf("%q: no hits, %v", q.Text, err)
	}
	return r.Hits[0]
}

func TestDefinitionBeatsItsFamilyAndItsMentions(t *testing.T) {
	files := map[string]string{"port.md": "# Ports\nThe gateway listens on port 4012. What does port 4012 mean for firewalls?"}
	for i := 3900; i < 4100; i++ {
		files[fmt.Sprintf("codes/%d.md", i-3900)] = fmt.Sprintf("# PGX-%d\nCondition %d.", i, i-3900)
	}
	for i := range 20 { // these are in both legs, which fusion alone would put first
		files[fmt.Sprintf("notes/%d.md", i)] = fmt.Sprintf("# Incident %d\nWhat does PGX-4012 mean? We saw error PGX-4012 again, and PGX-4012 was the error.", i)
	}
	a := apptest.New(t, apptest.Folder(t, "docs", files))
	for _, text := range []string{"what does PGX-4012 mean?", "error 4012", "pgx 4012", "PGX4012", "4012?", "PGX‑4012", "<tel:4012|4012> again", "PGX-4012是什么错误"} {
		for _, o := range []retrieval.Options{{}, {NoRerank: true}, {Mode: retrieval.BM25}} {
			if h := first(t, a, question(text), o); h.Title != "PGX-4012" {
				t.Errorf("%q %+v: %s is first", text, o, h.Title)
			}
		}
	}
	if h := first(t, a, question("do I open port 4012 in the firewall?"), retrieval.Options{}); h.Path != "port.md" {
		t.Errorf("a port was taken for a code: %s", h.Title)
	}
}

func TestKeywordsAloneFindAnyScriptAndAnyPart(t *testing.T) {
	docs := apptest.Folder(t, "docs", map[string]string{
		"ru.md": "# Настройка\nЗдесь описан пул соединений.", "de.md": "# Speicher\nDie Größe des Puffers.",
		"zh.md": "# 说明\n当连接池耗尽时请求会失败。", "idle.md": "# pool.max_idle\nUnused connections.",
		"life.md": "# pool.max_lifetime\nAge of connections.", "time.md": "# pool.max_idle_time\nUnlike pool.max_idle, pool.max_idle_time is a time.",
	})
	keywords, whole := apptest.With(t, apptest.NoModels, docs), apptest.New(t, docs)
	for text, want := range map[string]string{
		"пул соединений": "ru.md", "Größe": "de.md", "连接池": "zh.md", "pool.max_idle": "idle.md", "max_idle": "idle.md", "pool max idle time": "time.md",
	} {
		if h := first(t, keywords, question(text), retrieval.Options{}); h.Path != want {
			t.Errorf("%q: got %s, want %s", text, h.Path, want)
		}
		if got, _ := whole.Answer(t.Context(), question(text)); len(got.Citations) == 0 || got.Citations[0].Path != want {
			t.Errorf("%q with the English models: %s", text, got.Text)
		}
	}
}

func TestFollowUpsKeepOrChangeTheSubject(t *testing.T) {
	a := apptest.New(t, apptest.Examples())
	asked := []string{"what does PGX-4012 mean?", "The pool is exhausted."}
	changed := slices.Concat(asked, []string{"and PGX-4021?", "A bad certificate."})
	for _, tt := range []struct {
		q    corpus.Question
		want string
	}{
		{question("how do I fix it?", asked...), "PGX-4012"},
		{question("and PGX-4021?", asked...), "PGX-4021"},
		{question("how do I fix it?", changed...), "PGX-4021"},
		{question("why?", slices.Concat(changed, []string{"how do I fix it?", "Renew it."})...), "PGX-4021"},
		{question("how do I upgrade without downtime?", asked...), "Upgrading"},
	} {
		if h := first(t, a, tt.q, retrieval.Options{}); !strings.Contains(h.Title+h.Heading, tt.want) {
			t.Errorf("%q after %q: got %s > %s", tt.q.Text, tt.q.History, h.Title, h.Heading)
		}
	}
}

func TestScopeHidesHitsNamesAndSuggestions(t *testing.T) {
	a := apptest.New(t, apptest.Examples(), apptest.Folder(t, "public", map[string]string{"a.md": "# Hours\nThe pool opens at nine."}))
	for _, text := range []string{"PGX-4012", "PGX-4013", "pool.max_idel", "POOLGATE_LEGACY_AUTH", "the connection pool is exhausted"} {
		r, err := a.Search(t.Context(), corpus.Question{Text: text, Scope: corpus.Scope{Sources: []string{"public"}}}, retrieval.Options{})
		if err != nil || slices.ContainsFunc(r.Hits, func(h corpus.Hit) bool { return h.Source != "public" }) ||
			slices.ContainsFunc(r.Identifiers, func(id corpus.Identifier) bool { return id.Status != corpus.Unknown || len(id.Suggestions) > 0 }) {
			t.Errorf("%q: %v %+v", text, err, r)
		}
	}
}

func TestNamesAsPeopleWriteThem(t *testing.T) {
	a := apptest.New(t, apptest.Folder(t, "docs", map[string]string{
		"shutil.md": "# Files\n## `which(cmd)`\nFinds a program.\n## `CopyFailedError`\nA copy failed.",
		"keys.md":   "# Keys\n## relayhost\nThe next hop.\n## `remote.<name>.url`\nWhere it is.\n## `-h`\nHolds mail.\n## `-H`\nReleases mail.\n## PAGERPATH\nSearched for pagers.",
		"guide.md":  "# Guide\nWe set relayhost, remote.origin.url, PAGERPATH and -H, and call shutil.which, which does what goes in there.",
	}))
	for text, want := range map[string]string{
		"what does shutil.which return?": "Finds a program", "app.errors.CopyFailedError: oops": "A copy failed",
		"what goes in relayhost?": "next hop", "what is relyhost?": "next hop", "what is PAGERPTAH?": "for pagers",
		"what is remote.origin.url?": "Where it is", "what is remote.<name>.url?": "Where it is", "what does -H do?": "Releases", "and –h?": "Holds",
	} {
		if h := first(t, a, question(text), retrieval.Options{}); h.Defines == "" || !strings.Contains(h.Text, want) {
			t.Errorf("%q: got %q", text, h.Text)
		}
	}
}
