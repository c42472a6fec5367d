package logs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pinpoint/internal/corpus"
	"pinpoint/internal/model"
	"pinpoint/internal/store"
)

// tell returns the messages whose askers are due to be told, and marks them.
func (f *fixture) tell() (messages []string) {
	for _, n := range must(f.Notices(f.t.Context())) {
		messages = append(messages, n.Message)
		f.ok(f.Told(f.t.Context(), n.ID))
	}
	return messages
}

func TestADefinitionClosesOnlyTheMissesThatItAnswers(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.ask("old", "1", "E123?", unknown("E123"))
		f.now = f.now.AddDate(0, 0, 15)
		f.ask("ann", "2", "E123?", unknown("E123"))
		f.ask("ann", "3", "how do I fix it?", unknown("E123"))
		f.ask("bob", "4", "E123?", good("E123"))
		f.ok(f.Vote(ctx, "C1", "4", "bob", false, ""))
		guest := slack("guest", "5", "E123?")
		guest.Scope = corpus.Scope{Sources: []string{"public"}}
		f.ok(f.Record(ctx, guest, unknown("E123")))

		internal := func(s corpus.Scope) string { return map[bool]string{true: "e123.md"}[s.All] }
		gap := must(f.Lookup(ctx, "E123"))
		f.ok(f.Defined(ctx, gap, internal))
		f.queue(store.Filter{State: corpus.Fixed}, "E123 not_in_docs 2/3")
		f.queue(store.Filter{}, "E123 not_in_docs 2/2")
		if got := f.tell(); !slices.Equal(got, []string{"3"}) {
			t.Errorf("told %v, want only the latest question of the one recent asker", got)
		}
		var set strings.Builder
		if n, _, _ := f.Export(ctx, &set); n != 2 || !strings.Contains(set.String(), `"E123: how do I fix it?"`) {
			t.Errorf("export is %s", &set)
		}

		f.ok(f.Reopen(ctx, gap.ID))
		f.queue(store.Filter{}, "E123 not_in_docs 4/5")
		f.ok(f.Defined(ctx, gap, internal))
		if got := f.tell(); got != nil {
			t.Errorf("told %v again", got)
		}
	})
}

func TestOnlyAConfirmedFixTellsTheAskers(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		for i, name := range []string{"confirmed", "resolved", "dismissed"} {
			f.ask("ann", fmt.Sprint(i), name, corpus.Answer{Outcome: corpus.NotFound})
		}
		fix := corpus.Passage{Path: "new.md", Text: "new"}
		id := func(label string) int64 { return must(f.Lookup(ctx, label)).ID }
		f.ok(f.Tried(ctx, id("confirmed"), fix))
		f.ok(f.Reopen(ctx, id("confirmed")))
		f.ok(f.Tried(ctx, id("confirmed"), fix))
		f.queue(store.Filter{State: corpus.ProbablyFixed}) // turned down once
		fix.Text = "better"
		f.ok(f.Tried(ctx, id("confirmed"), fix))
		f.queue(store.Filter{State: corpus.ProbablyFixed}, "confirmed nothing_relevant 1/1")
		f.ok(errors.Join(f.Resolve(ctx, id("confirmed"), "", ""), f.Resolve(ctx, id("resolved"), "", ""), f.Dismiss(ctx, id("dismissed"), "")))
		f.ok(f.Tried(ctx, id("dismissed"), fix))
		f.queue(store.Filter{})
		if got := f.tell(); !slices.Equal(got, []string{"0"}) {
			t.Errorf("told %v", got)
		}
		if written, pageless, _ := f.Export(ctx, new(strings.Builder)); written != 1 || pageless != 1 {
			t.Errorf("exported %d, left out %d", written, pageless)
		}
		if err := f.Dismiss(ctx, 999, ""); !errors.Is(err, ErrNoGap) {
			t.Errorf("got %v", err)
		}
	})
}

func TestDigestComesOnceAndQuotesNothingPrivate(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		for i, name := range []string{"SECRET-123", "pgx4013"} {
			q := slack("ann", fmt.Sprint(i), name)
			q.Origin.Private = true
			f.ok(f.Record(ctx, q, unknown(name)))
		}
		f.ask("bob", "2", "PGX-4013?", unknown("PGX-4013"))
		if must(f.DigestDue(ctx)) != nil {
			t.Fatal("a digest before the week is over")
		}
		f.now = f.now.AddDate(0, 0, 7)
		d := must(f.DigestDue(ctx))
		if all := strings.ToLower(fmt.Sprint(*d)); strings.Contains(all, "secret") || d.Top[0].Label != "PGX-4013" || d.Open != 2 {
			t.Errorf("got %s", all)
		}
		if f.ok(f.DigestSent(ctx, d)); must(f.DigestDue(ctx)) != nil {
			t.Error("a second digest")
		}
	})
}

func TestOneAlertForEachRunOfFailures(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		down := corpus.Answer{Outcome: corpus.Quoted, Trace: corpus.Trace{Faults: []corpus.Fault{{Kind: corpus.FaultLLM}}}}
		var got []int
		for i, step := range "xx.xxxxx.xxx" {
			f.ask("ann", fmt.Sprint(i), "why?", map[rune]corpus.Answer{'x': down, '.': good("E1")}[step])
			for _, a := range must(f.Alerts(t.Context())) {
				got = append(got, i)
				f.ok(f.Alerted(t.Context(), a.Name))
			}
		}
		if !slices.Equal(got, []int{5, 11}) {
			t.Errorf("alerts after steps %v", got)
		}
	})
}

func TestCSVStaysText(t *testing.T) {
	var out strings.Builder
	var q Queue
	for _, label := range []string{"=1+1", "--max-retries", "08006", "PGX-4013", "\t@x;=y"} {
		q.Groups = append(q.Groups, Group{Gap: corpus.Gap{Label: label}})
	}
	if err := q.WriteCSV(&out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{",'=1+1,", ",'--max-retries,", ",'08006,", ",PGX-4013,", ",'@x;'=y,"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in %s", want, &out)
		}
	}
}

func TestQuestionsOfOneMeaningAreGrouped(t *testing.T) {
	groups := [][]string{
		{"how do I rotate the API keys?", "what is the way to rotate an API key"},
		{"the dashboard loads very slowly", "why is the dashboard so slow to load?"},
		{"can I export my data to CSV?", "is there a CSV export of the data"},
		{"how do I delete the API keys of a former employee?"},
		{"the dashboard shows the wrong time zone"},
		{"can I import users from LDAP?"},
	}
	each(t, func(t *testing.T, f *fixture) {
		var want []string
		for _, group := range groups {
			f.now = f.now.AddDate(0, -1, 0)
			for _, text := range group {
				f.ask(text, text, text, corpus.Answer{Outcome: corpus.NotFound})
			}
			want = append(want, fmt.Sprintf("%s nothing_relevant %d/%[2]d", group[0], len(group)))
		}
		open := func() (model.Embedder, error) { return model.OpenEmbedder(t.Context(), model.Spec{}) }
		f.ok(f.Group(t.Context(), open, 3))
		f.ok(f.Group(t.Context(), open, 100))
		f.ok(f.Group(t.Context(), nil, 100)) // with nothing to do, it opens no model
		f.queue(store.Filter{}, want...)
	})
}
