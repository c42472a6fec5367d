package e2e

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pinpoint/internal/app/apptest"
	"pinpoint/internal/corpus"
)

// The App runs inside the test, for the race detector to see.
func TestQuestionsDuringSyncsGetTheirOwnCode(t *testing.T) {
	t.Parallel()
	m := newManual(t)
	a := apptest.New(t, m.dir)
	var done atomic.Bool
	var askers sync.WaitGroup
	defer askers.Wait()
	defer done.Store(true)
	for asker := range 3 {
		askers.Go(func() {
			for i := asker; !done.Load(); i += 3 {
				code := fmt.Sprint("RLY-", 4000+i%40)
				got, err := a.Ask(t.Context(), corpus.Question{Text: "why did the relay stop with " + code + "?", Scope: corpus.Scope{All: true}})
				if err != nil || len(got.Faults) > 0 || got.Outcome != corpus.UnknownIdentifier && (len(got.Citations) == 0 || !strings.HasPrefix(got.Citations[0].Path, code)) {
					t.Errorf("%s: %v %v %s: %s", code, err, got.Faults, got.Outcome, got.Text)
					return
				}
			}
		})
	}
	for range sized(5, 40) {
		m.edit(10)
		report, err := a.Ingest(t.Context(), nil, nil, nil)
		if must(t, err); report.Err() != nil || report.Unembedded > 0 {
			t.Errorf("%+v", report)
		}
	}
}
