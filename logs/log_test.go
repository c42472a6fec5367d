package logs

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
	"pinpoint/internal/store/storetest"
)

// A fixture is a log with a clock that the test moves.
type fixture struct {
	*Log
	t   *testing.T
	dir string
	now time.Time
}

func each(t *testing.T, test func(*testing.T, *fixture)) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		f := &fixture{Log: New(s), t: t, dir: s.Dir(), now: time.Date(2027, 3, 3, 12, 0, 0, 0, time.UTC)}
		f.Now = func() time.Time { return f.now }
		test(t, f)
	})
}

func (f *fixture) ok(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func slack(user, message, text string) corpus.Question {
	return corpus.Question{Text: text, Scope: corpus.Everything,
		Origin: corpus.Origin{Via: "slack", User: user, Channel: "C1", Thread: message, Message: message}}
}

func about(name string, status corpus.Status, outcome corpus.Outcome) corpus.Answer {
	return corpus.Answer{Outcome: outcome, Trace: corpus.Trace{Identifiers: []corpus.Identifier{{Text: name, Status: status, Subject: true}}}}
}

func unknown(name string) corpus.Answer { return about(name, corpus.Unknown, corpus.UnknownIdentifier) }

func good(name string) corpus.Answer {
	a := about(name, corpus.Defined, corpus.Answered)
	a.Hits = []corpus.Hit{{Passage: corpus.Passage{ID: 7, Path: "errors.md", Text: "Errors\nIt means this."}, Defines: name}}
	a.Citations = []corpus.Citation{{N: 1, Passage: a.Hits[0].Passage}}
	return a
}

func (f *fixture) ask(user, message, text string, a corpus.Answer) {
	f.t.Helper()
	f.ok(f.Record(f.t.Context(), slack(user, message, text), a))
}

// queue checks the gaps that a filter picks, each as "label cause people/questions".
func (f *fixture) queue(filter store.Filter, want ...string) {
	f.t.Helper()
	var got []string
	for _, g := range must(f.Gaps(f.t.Context(), filter)) {
		got = append(got, fmt.Sprintf("%s %s %d/%d", g.Label, g.Cause, g.People, g.Questions))
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("queue is %q, want %q", got, want)
	}
}

func TestCauses(t *testing.T) {
	with := func(a corpus.Answer, edit func(*corpus.Answer)) corpus.Answer { edit(&a); return a }
	fault := func(kind corpus.FaultKind) func(*corpus.Answer) {
		return func(a *corpus.Answer) { a.Faults = []corpus.Fault{{Kind: kind}} }
	}
	for i, c := range []struct {
		answer corpus.Answer
		want   corpus.Cause
	}{
		{good("E1"), ""},
		{unknown("E1"), corpus.NotInDocs},
		{about("E1", corpus.Mentioned, corpus.Quoted), corpus.OnlyMentioned},
		{about("E1", corpus.Defined, corpus.Answered), corpus.NotRetrieved},
		{with(good("E1"), func(a *corpus.Answer) { a.Citations = nil }), corpus.NotCited},
		{with(good("E1"), fault(corpus.FaultCheck)), corpus.FailedChecks},
		{with(good("E1"), fault(corpus.FaultLLM)), corpus.BackendError},
		{with(good("E1"), fault(corpus.FaultModel)), ""}, // keywords were enough
		{with(corpus.Answer{Outcome: corpus.NotFound}, fault(corpus.FaultModel)), corpus.BackendError},
		{corpus.Answer{Outcome: corpus.NotFound}, corpus.NothingRelevant},
		{with(good("E1"), func(a *corpus.Answer) { // a host name in a pasted log is no gap
			a.Identifiers = append(a.Identifiers, corpus.Identifier{Text: "db1.local", Status: corpus.Unknown})
		}), ""},
	} {
		var got corpus.Cause
		for _, m := range diagnose((&Log{Now: time.Now}).entry(corpus.Question{}, c.answer)) {
			got += m.Cause
		}
		if got != c.want {
			t.Errorf("case %d: got %q, want %q", i, got, c.want)
		}
	}
}

func TestQueueMergesSpellingsAndRanksByPeopleAndRecency(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.ask("ann", "1", "PGX-4013?", unknown("PGX-4013"))
		f.ask("bob", "2", "pgx4013?", unknown("pgx4013"))
		f.ask("bob", "2", "pgx4013!", unknown("pgx4013")) // edited
		f.now = f.now.AddDate(0, 0, 1)
		for i := range 3 {
			f.ask("cy", fmt.Sprint("3.", i), "E999?", unknown("E999"))
		}
		f.queue(store.Filter{}, "PGX-4013 not_in_docs 2/2", "E999 not_in_docs 1/3")
		f.now = f.now.AddDate(0, 1, 0)
		q := slack("di", "4", "why\x00 so\xff slow?")
		q.Origin.Channel = "C2"
		f.ok(f.Fail(t.Context(), q, errors.New("disk full")))
		const slow = "why so slow? backend_error 1/1"
		f.queue(store.Filter{Limit: 2}, slow, "PGX-4013 not_in_docs 2/2")
		f.queue(store.Filter{Offset: 2}, "E999 not_in_docs 1/3")
		f.queue(store.Filter{Channel: "C2"}, slow)
		f.queue(store.Filter{Channel: "C1", Cause: corpus.BackendError})
		f.queue(must(f.Filter(Query{Since: "7d"})), slow)
		f.queue(must(f.Filter(Query{Since: "2027-03-04", Until: "2027-03-04"})), "E999 not_in_docs 1/3")
		for _, bad := range []Query{{Cause: "typo"}, {State: "done"}, {Since: "3/4/27"}, {Until: "-1d"}} {
			if _, err := f.Filter(bad); err == nil {
				t.Errorf("%+v was accepted", bad)
			}
		}
	})
}

func TestVotesMakeAndTakeBackAMiss(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.ask("ann", "1", "PGX-4012?", good("PGX-4012"))
		f.ok(f.Vote(ctx, "C1", "1", "ann", false, "out of date"))
		f.ok(f.Vote(ctx, "C1", "1", "ann", false, ""))
		f.ok(f.Vote(ctx, "C1", "never asked", "ann", false, ""))
		f.queue(store.Filter{}, "PGX-4012 voted_down 1/1")
		gap := must(f.Lookup(ctx, "pgx 4012"))
		if votes := must(f.Missed(ctx, gap.ID, store.Filter{}))[0].Votes; !slices.Equal(votes, []corpus.Vote{{User: "ann", Comment: "out of date"}}) {
			t.Errorf("votes are %v", votes)
		}
		f.ok(f.Vote(ctx, "C1", "1", "ann", true, ""))
		f.queue(store.Filter{})
		var set bytes.Buffer
		if n, _, err := f.Export(ctx, &set); n != 1 || !strings.Contains(set.String(), `"type":"identifier","relevant":["errors.md"]`) {
			t.Errorf("export is %s, %v", &set, err)
		}
		f.ok(f.Escalate(ctx, "C1", "1"))
		f.queue(store.Filter{}, "PGX-4012 handed_over 1/1")
	})
}

func TestAssumedSpellingsLeadTheAnswered(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		typo := good("pool.max_idle")
		typo.Identifiers[0].Asked = "pool.max_idel"
		f.ask("ann", "1", "pool.max_idel?", typo)
		f.ask("ann", "2", "E4012?", good("E4012"))
		f.ask("ann", "3", "hello", corpus.Answer{Outcome: corpus.Answered})
		got := must(f.Answered(t.Context(), store.Filter{Channel: "C1"}))
		if len(got) != 2 || Assumed(got[0]) != "took pool.max_idel for pool.max_idle" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestErasedTextLeavesNoTrace(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		miss := corpus.Answer{Outcome: corpus.NotFound}
		f.ask("ann", "1", "why is zanzibar slow?", miss)
		f.ask("bob", "2", "it is slow", miss)
		f.ask("cy", "3", "what of quixote?", miss)
		f.ok(f.Vote(ctx, "C1", "2", "cy", false, "quixote again"))
		f.ok(f.Offer(ctx, "slow?", "ask quixote", "Cy", corpus.Origin{User: "cy", Channel: "C1", Message: "4"}))
		first, second := must(f.Lookup(ctx, "why is zanzibar slow")), must(f.Lookup(ctx, "it is slow"))
		f.ok(f.Edit(ctx, func(t *store.LogTx) { t.Merge(second.ID, first.ID) }))
		f.ok(f.Erase(ctx, "C1", "1"))
		if n := must(f.Forget(ctx, "cy")); n != 1 || len(must(f.Curations(ctx))) != 0 {
			t.Errorf("forgot %d questions, or kept the offer", n)
		}
		f.queue(store.Filter{}, "it is slow nothing_relevant 1/1")
		for _, name := range must(filepath.Glob(filepath.Join(f.dir, "state.db*"))) {
			if data := must(os.ReadFile(name)); bytes.Contains(data, []byte("zanzibar")) || bytes.Contains(data, []byte("quixote")) {
				t.Errorf("%s still holds the text", name)
			}
		}
	})
}

func TestRetentionKeepsTheWeeklyTotals(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.ask("ann", "1", "E111?", unknown("E111"))
		f.now = f.now.AddDate(0, 0, 7)
		f.ask("ann", "2", "E222?", unknown("E222"))
		must(f.Prune(t.Context(), f.now.AddDate(0, 0, -1)))
		f.queue(store.Filter{}, "E222 not_in_docs 1/1")
		if w := must(f.Weeks(t.Context(), f.now, 2))[0]; w.Identifier.Misses != 1 || w.Start.Weekday() != time.Monday {
			t.Errorf("got %+v", w)
		}
	})
}

func TestTotalsMatchTheQuestionsAfterConcurrentEdits(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		var wg sync.WaitGroup
		for seed := range uint64(3) {
			wg.Go(func() {
				r := rand.New(rand.NewPCG(seed, 1))
				for range 40 {
					user, message, name := fmt.Sprint(r.IntN(4)), fmt.Sprint(r.IntN(15)), fmt.Sprint("E10", r.IntN(3))
					var err error
					switch n := r.IntN(8); {
					case n < 5:
						err = f.Record(ctx, slack(user, message, name), []corpus.Answer{good(name), unknown(name)}[n%2])
					case n < 7:
						err = f.Vote(ctx, "C1", message, user, n == 5, "")
					default:
						err = f.Erase(ctx, "C1", message)
					}
					if err != nil {
						t.Error(err)
					}
				}
			})
		}
		wg.Wait()
		want := store.Tally{Questions: len(must(f.Answered(ctx, store.Filter{})))}
		for _, g := range must(f.Gaps(ctx, store.Filter{})) {
			entries, people := must(f.Missed(ctx, g.ID, store.Filter{})), map[string]bool{}
			for _, e := range entries {
				people[e.User] = true
			}
			if g.Questions != len(entries) || g.People != len(people) {
				t.Errorf("%+v has %d questions from %d people", g, len(entries), len(people))
			}
			want.Questions, want.Misses = want.Questions+len(entries), want.Misses+len(entries)
		}
		if got := must(f.Weeks(ctx, f.now, 1))[0].Identifier; got != want || want.Misses == 0 {
			t.Errorf("the week has %+v, want %+v", got, want)
		}
	})
}
