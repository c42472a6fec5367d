package store_test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"pinpoint/internal/store"
	"pinpoint/internal/store/storetest"
)

type inbox struct {
	*testing.T
	*store.Store
}

func (in inbox) ok(err error) {
	in.Helper()
	if err != nil {
		in.Fatal(err)
	}
}

func (in inbox) put(id, thread, version, text string) bool {
	in.Helper()
	fresh, err := in.Enqueue(in.Context(), store.Job{Channel: "C", ID: id, Thread: thread, Version: version, Digest: text, Payload: text})
	in.ok(err)
	return fresh[0]
}

func (in inbox) claim(lease time.Duration, want ...string) []store.Job {
	in.Helper()
	jobs, err := in.Claim(in.Context(), 10, lease)
	in.ok(err)
	var got []string
	for _, j := range jobs {
		got = append(got, j.Payload)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		in.Fatalf("claimed %q, want %q", got, want)
	}
	return jobs
}

func TestInboxRunsAThreadInOrderAndEachVersionOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		in, ctx := inbox{t, s}, t.Context()
		if !in.put("2", "1", "", "second") || !in.put("1", "1", "", "first") || in.put("1", "1", "", "first") {
			t.Fatal("only the first copy is news")
		}
		first := in.claim(time.Hour, "first")[0]
		in.claim(time.Hour)
		in.put("1", "1", "5", "edited")
		in.put("1", "1", "4", "an older edit")
		if err := s.Hold(ctx, first, time.Hour, ""); !errors.Is(err, store.ErrJobLost) {
			t.Fatalf("holding a replaced job: %v", err)
		}
		in.ok(s.Finish(ctx, first))
		in.ok(s.Finish(ctx, in.claim(time.Hour, "edited")[0]))
		in.put("1", "1", "6", "edited")
		in.ok(s.Finish(ctx, in.claim(time.Hour, "second")[0]))
		in.claim(time.Hour)
	})
}

func TestInboxPassesOnAnExpiredLease(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		in, ctx := inbox{t, s}, t.Context()
		in.put("1", "1", "", "q")
		dead := in.claim(time.Hour, "q")[0]
		in.ok(s.Hold(ctx, dead, -time.Second, "there"))
		if heir := in.claim(time.Hour, "q")[0]; heir.Place != "there" || heir.Attempts != 2 {
			t.Errorf("the heir got %+v", heir)
		}
		in.ok(s.Finish(ctx, dead))
		in.ok(s.PruneInbox(ctx, time.Now().Add(time.Hour)))
		if n, _ := s.InboxDepth(ctx); n != 1 || !errors.Is(s.Hold(ctx, dead, time.Hour, ""), store.ErrJobLost) {
			t.Errorf("the old owner still has a say; depth %d", n)
		}
	})
}

func TestInboxGivesAJobToOneOfManyClaimants(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		for i := range 40 {
			inbox{t, s}.put(fmt.Sprint(i), fmt.Sprint(i), "", "q")
		}
		var wg sync.WaitGroup
		var seen sync.Map
		for range 4 {
			wg.Go(func() {
				for range 40 {
					jobs, _ := s.Claim(t.Context(), 2, time.Hour)
					for _, j := range jobs {
						if _, twice := seen.LoadOrStore(j.ID, true); twice {
							t.Errorf("job %s was claimed twice", j.ID)
						}
					}
				}
			})
		}
		wg.Wait()
		inbox{t, s}.claim(time.Hour)
	})
}

func TestASlowLookUpDoesNotUndoAnEvent(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		in, ctx, began := inbox{t, s}, t.Context(), time.Now().Add(-time.Second)
		in.ok(s.SetFacts(ctx, time.Now(), map[string]string{"U1": "guest"}))
		in.ok(s.SetFacts(ctx, began, map[string]string{"U1": "employee"}))
		if fact, err := s.Fact(ctx, "U1", time.Hour); fact != "guest" {
			t.Errorf("got %q, %v", fact, err)
		}
	})
}
