package model

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
)

// recorded is what testdata/record.py got from the Python libraries.
type recorded struct {
	Question        string
	Passages, Texts []string
	First, Mean     [][]float32
	Logits          []float32
	Tokens          map[string]struct {
		IDs   [][]int32
		Pairs []struct {
			Texts  [2]string
			IDs    []int32
			Second int
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func readRecorded(t testing.TB) (r recorded) {
	t.Helper()
	if err := json.Unmarshal(must(os.ReadFile("testdata/recorded.json")), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func cosine(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func TestModelsMatchPyTorch(t *testing.T) {
	r := readRecorded(t)
	for _, c := range []struct {
		float         bool
		cosine, logit float64
	}{{true, 1e-4, 0.002}, {false, 0.005, 0.3}} {
		spec := Spec{Float: c.float}
		for i, v := range must(must(OpenEmbedder(t.Context(), spec)).Passages(t.Context(), r.Passages)) {
			if got := cosine(v, r.First[i]); !(math.Abs(got-1) < c.cosine) {
				t.Errorf("float32 %v, passage %d: cosine %f", c.float, i, got)
			}
		}
		for i, got := range must(must(OpenReranker(t.Context(), spec)).Rerank(t.Context(), r.Question, r.Passages)) {
			if !(math.Abs(float64(got-r.Logits[i])) < c.logit) {
				t.Errorf("float32 %v, passage %d: logit %f, want %f", c.float, i, got, r.Logits[i])
			}
		}
	}
}

func TestVectorsDoNotDependOnHowWorkIsShared(t *testing.T) {
	e := must(OpenEmbedder(t.Context(), Spec{}))
	var texts []string
	for _, words := range []int{0, 1, 4, 5, 11, 17, 30, 95, 200} {
		texts = append(texts, strings.Repeat(" pool", words))
	}
	want := must(e.Passages(t.Context(), texts))
	ask := func(i int) {
		if got, err := e.Query(t.Context(), texts[i]); err != nil || !slices.Equal(got, want[i]) {
			t.Errorf("text %d differs as a question (error: %v)", i, err)
		}
	}
	for i := range texts {
		ask(i)
	}
	var group sync.WaitGroup
	for i := range texts {
		group.Go(func() { ask(i) })
	}
	group.Wait()
}

func TestFitsIsExact(t *testing.T) {
	e := must(OpenEmbedder(t.Context(), Spec{}))
	if text := strings.Repeat(" pool", 510); !e.Fits(text) || e.Fits(text+" pool") || e.(TokenCounter).Tokens(text) != 512 {
		t.Error("the window is not 510 tokens and two special ones")
	}
}

func TestBulkWorkLetsAQuestionPassAndCanBeCancelled(t *testing.T) {
	e := must(OpenEmbedder(t.Context(), Spec{}))
	texts := slices.Repeat([]string{strings.Repeat("pool ", 400)}, 1000)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		_, err := e.Passages(ctx, texts)
		done <- err
	}()
	must(e.Query(t.Context(), "a question during an ingest"))
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the question answered first and the ingest cancelled", err)
	}
}

func TestModelInTheWrongRoleIsRefused(t *testing.T) {
	_, err := OpenEmbedder(t.Context(), Spec{Name: DefaultReranker})
	wantError(t, err, "not an embedder")
	_, err = OpenReranker(t.Context(), Spec{Name: DefaultEmbedder})
	wantError(t, err, "not a reranker")
}
