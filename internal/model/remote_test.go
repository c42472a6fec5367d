package model

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

func mockEmbedder(t *testing.T, name string, answer func(request) (int, string)) Embedder {
	url, _ := mock(t, answer)
	e := must(OpenEmbedder(t.Context(), Spec{Name: name, URL: url, Key: testKey}))
	e.(*remoteEmbedder).server.backoff = time.Millisecond
	return e
}

// lengths gives each text the vector (its length, 1), last text first.
func lengths(r request) (int, string) {
	var items []string
	for i, text := range slices.Backward(r.Input) {
		items = append(items, fmt.Sprintf(`{"index":%d,"embedding":[%d,1]}`, i, len(text)))
	}
	return 200, `{"data":[` + strings.Join(items, ",") + `]}`
}

func lengthOf(v []float32) int { return int(math.Round(float64(v[0] / v[1]))) }

func TestRemoteEmbedderFindsTheServersLimits(t *testing.T) {
	refusals := 0
	e := mockEmbedder(t, "m", func(r request) (int, string) {
		switch {
		case len(r.Input) > 10:
			refusals++
			return 400, `{"error":{"message":"batch size is invalid, it should not be larger than 10"}}`
		case r.Call == 4:
			return 429, `{"error":{"message":"slow down"}}`
		case slices.ContainsFunc(r.Input, func(s string) bool { return len(s) > 800 }):
			return 500, `{"error":{"message":"input is too large to process"}}`
		}
		return lengths(r)
	})
	var texts []string
	for i := range 25 {
		texts = append(texts, strings.Repeat("x", i+1))
	}
	texts[20] = strings.Repeat("x", 1000)
	for range 2 {
		vectors := must(e.Passages(t.Context(), texts))
		for i, text := range texts {
			if v := vectors[i]; lengthOf(v) != min(len(text), 750) || math.Abs(cosine(v, v)-1) > 1e-6 {
				t.Errorf("text %d got %v", i, v)
			}
		}
	}
	if refusals != 2 {
		t.Errorf("%d batches were refused: the limit was not remembered", refusals)
	}
}

func TestRemoteEmbedderAddsKnownPrefixes(t *testing.T) {
	e := mockEmbedder(t, "intfloat/e5-small-v2", lengths)
	query, passage := must(e.Query(t.Context(), "x")), must(e.Passages(t.Context(), []string{"x"}))[0]
	if lengthOf(query) != len("query: x") || lengthOf(passage) != len("passage: x") || !strings.Contains(e.ID(), "query: ") {
		t.Errorf("got %d and %d bytes, and the ID %s", lengthOf(query), lengthOf(passage), e.ID())
	}
}

func TestRemoteEmbedderRefusesNonsense(t *testing.T) {
	for second, want := range map[string]string{
		``:                                   "1 vectors for 2 texts",
		`,{"index":0,"embedding":[1,2]}`:     "numbered",
		`,{"index":2,"embedding":[1,2]}`:     "numbered",
		`,{"index":1,"embedding":[0,0]}`:     "zero",
		`,{"index":1,"embedding":[1,2,3]}`:   "width 3",
		`,{"index":1,"embedding":[NaN,1]}`:   "not JSON",
		`,{"index":1,"embedding":[1e300,1]}`: "1e300",
	} {
		e := mockEmbedder(t, "m", func(request) (int, string) { return 200, `{"data":[{"index":0,"embedding":[1,2]}` + second + `]}` })
		_, err := e.Passages(t.Context(), []string{"a", "b"})
		wantError(t, err, want)
	}
	_, err := OpenEmbedder(t.Context(), Spec{Name: "m", URL: "localhost:11434"})
	wantError(t, err, "must look like")
}

func TestRemoteReranker(t *testing.T) {
	for second, want := range map[string][]float32{
		`,{"index":0,"relevance_score":-2}`:   {-2, 0.5},
		`,{"index":1,"relevance_score":-2}`:   nil,
		`,{"index":0,"relevance_score":null}`: nil,
		``:                                    nil,
	} {
		url, _ := mock(t, func(r request) (int, string) {
			if len(r.Documents[0]) > 1000 {
				return 500, `{"error":{"message":"input is too large to process"}}`
			}
			return 200, `{"results":[{"index":1,"relevance_score":0.5}` + second + `]}`
		})
		r := must(OpenReranker(t.Context(), Spec{URL: url, Key: testKey}))
		if got, err := r.Rerank(t.Context(), "q", []string{strings.Repeat("x", 5000), "b"}); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%s: got %v, %v", second, got, err)
		}
	}
}
