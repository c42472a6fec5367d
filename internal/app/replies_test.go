package app_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pinpoint/internal/app/apptest"
	"pinpoint/internal/corpus"
)

func TestReplies(t *testing.T) {
	a := apptest.New(t, apptest.Examples(), apptest.Folder(t, "tools", map[string]string{
		"backup.md":  "# Backup tool\n- `--keep N`: how many archives stay on disk.\n- `--quiet`: print nothing.",
		"restore.md": "# Restore tool\n- `--keep N`: how many minutes the old data stays readable.\n- `--quiet`: print nothing.",
	}))
	const quoted, unknown = corpus.Quoted, corpus.UnknownIdentifier
	for _, tt := range []struct {
		question string
		outcome  corpus.Outcome
		has, not string // each a list parted by "|"
	}{
		{"what does PGX-4012 mean?", quoted, "pool exhausted|Raise `pool.max_size`", "PGX-4021|E4012"},
		{"E4012?", quoted, "spool folder|| Code | Cause", "PGX-4012|E4011"},
		{"pgx_4021", quoted, "Certificate", "PGX-4012"},
		{"what is —max-retries", quoted, "failed connection attempt", "--retry-delay"},
		{"what is <http://pool.max_idle|POOL.MAX_IDLE>", quoted, "unused connections", "max_lifetime"},
		{"what is `pool max lifetime`", quoted, "closed and replaced", "max_idle"},
		{"error 5001", quoted, "Primary unreachable", ""},
		{"what does --keep do in restore?", quoted, "minutes", "archives"},
		{"what does --keep do?", quoted, "Backup tool|archives|Restore tool|minutes", ""},
		{"what does --quiet do?", quoted, "print nothing", "several places"},
		{"what is pool.max_idel?", quoted, "I assumed `pool.max_idle`|unused connections", ""},
		{"what is pool.min_idle?", unknown, "`pool.max_idle`", "unused connections"},
		{"what does PGX-4013 mean?", unknown, "`PGX-4013` is not in the docs|`PGX-4012`", "exhausted|Certificate"},
		{"pgx 4013", unknown, "PGX-4013", "exhausted"},
		{"PGX-4102", unknown, "mean `PGX-4012`", "exhausted"},
		{"PGX-4O21", unknown, "mean `PGX-4021`", "Certificate"},
		{"what is ORA-00942?", unknown, "ORA-00942", ""},
		{"PGX-4013: connection pool exhausted, every connection is in use", "", "PGX-4013` is not", "none came free"},
		{"error[PGX-4099]: request failed in src/orders.go:44", unknown, "PGX-4099", ""},
		{"PGX-4099, so how do I upgrade to the new release without downtime?", quoted, "PGX-4099` is not|load balancer", ""},
		{"how do I upgrade to v3.2.0 without downtime?", quoted, "v3.2.0|load balancer", ""},
		{"ticket OPS-7731: how do I promote a standby when the primary is lost?", quoted, "OPS-7731|promote", ""},
		{"my_batch_job on db-7.corp.net forgets to commit and holds its connection for ever", quoted, "forgets to commit", "my_batch_job"},
		{"what is POOLGATE_LEGACY_AUTH?", quoted, "do not define|no longer read", ""},
		{"PGX-4012 or PGX-4021, which is which?", quoted, "pool exhausted|Certificate", "PGX-4030"},
		{"PGX-4012 vs PGX-4013", quoted, "pool exhausted|`PGX-4013` is not in the docs", "Certificate"},
		{"12:00:01 gw[4021] req_id=ab4030cd host=db-1:5001 ERROR PGX-4012 took 4030 ms\n  at pool.max_idle (pool.js:4021)", quoted, "pool exhausted", "Certificate|Authentication|unused"},
		{"my app is sluggish at peak hours", quoted, "Long waits", ""},
		{"what is a good recipe for banana bread?", corpus.NotFound, "found nothing", ""},
	} {
		got, err := a.Answer(t.Context(), question(tt.question))
		ok := err == nil && (tt.outcome == "" || got.Outcome == tt.outcome) && (len(got.Citations) > 0) == (got.Outcome == quoted)
		for want := range strings.SplitSeq(tt.has, "|") {
			ok = ok && strings.Contains(got.Text, want)
		}
		for unwanted := range strings.SplitSeq(tt.not, "|") {
			ok = ok && (unwanted == "" || !strings.Contains(got.Text, unwanted))
		}
		if !ok {
			t.Errorf("%q: %s, %v, %+v\n%s", tt.question, got.Outcome, err, got.Identifiers, got.Text)
		}
	}
}

// Every member of a family has a word of its own, and half the members are documented.
func TestNoAnswerIsAboutATwin(t *testing.T) {
	layouts := []struct{ head, entry string }{
		{"", "## %s\n%s\n\n"}, {"", "## %s: Trouble\n### Cause\n%s\n\n"}, {"", "- `%s`: %s\n"},
		{"| Code | Cause |\n|---|---|\n", "| %s | %s |\n"}, {"", "<dl><dt>%s</dt><dd>%s</dd></dl>\n\n"},
	}
	asks := []string{"what does %s mean?", "%s", "hi all, a customer keeps getting error %s since this morning, any ideas?", "09:14:02 worker[311] failed, code=%s retry=3"}
	spellings := []func(string) string{strings.Clone, strings.ToLower, func(s string) string { return strings.ReplaceAll(s, "-", "") }}
	random := rand.New(rand.NewPCG(1, 2))
	for round, form := range []string{"PGX-%s", "E%s", "2%s", "ORA-0%s", "ERR_%s", "SKU-%s-B", "4P%s", "net.retry_%s", "--limit-%s", "DEP%s"} {
		layout := layouts[round%len(layouts)]
		page, meaning := "# Reference\n\n"+layout.head, map[string]string{}
		var members []string
		for len(members) < 24 {
			name := fmt.Sprintf(form, fmt.Sprint(4, random.IntN(3), random.IntN(3), random.IntN(4)))
			if name = strings.ReplaceAll(name, " ", ""); meaning[name] != "" {
				continue
			}
			if meaning[name], members = "absent", append(members, name); len(members)%2 == 0 {
				meaning[name] = fmt.Sprintf("The %c%czork failed.", 'a'+len(members), 'a'+round)
				page += fmt.Sprintf(layout.entry, name, meaning[name])
			}
		}
		a := apptest.With(t, apptest.NoModels, apptest.Folder(t, "docs", map[string]string{"reference.md": page}))
		for _, name := range members {
			spelt := name
			if form[0] != '-' {
				spelt = spellings[random.IntN(len(spellings))](name)
			}
			text := fmt.Sprintf(asks[random.IntN(len(asks))], spelt)
			got, err := a.Answer(t.Context(), question(text))
			want := 1
			if meaning[name] == "absent" {
				want = 0
			}
			if err != nil || strings.Count(got.Text, "zork") != want || strings.Count(got.Text, meaning[name]) != want {
				t.Errorf("%q (%s): %v %+v\n%s", text, meaning[name], err, got.Identifiers, got.Text)
			}
		}
	}
}
