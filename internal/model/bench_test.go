package model

import (
	"slices"
	"strings"
	"testing"
)

// benchPassages are about 200 tokens each.
func benchPassages(b *testing.B, n int) []string {
	return slices.Repeat([]string{strings.Repeat(strings.Join(readRecorded(b).Passages[:2], " "), 4)}, n)
}

func BenchmarkPassages(b *testing.B) {
	e, texts := must(OpenEmbedder(b.Context(), Spec{})), benchPassages(b, 32)
	for b.Loop() {
		must(e.Passages(b.Context(), texts))
	}
	b.ReportMetric(float64(b.N*len(texts)*e.(TokenCounter).Tokens(texts[0]))/b.Elapsed().Seconds(), "tokens/s")
}

func BenchmarkQuery(b *testing.B) {
	e := must(OpenEmbedder(b.Context(), Spec{}))
	for b.Loop() {
		must(e.Query(b.Context(), "how do I stop the server from logging every statement when a transaction runs for too long?"))
	}
}

func BenchmarkRerank20(b *testing.B) {
	r, texts := must(OpenReranker(b.Context(), Spec{})), benchPassages(b, 20)
	for b.Loop() {
		must(r.Rerank(b.Context(), "why are idle connections closed?", texts))
	}
}

func BenchmarkOpen(b *testing.B) {
	for _, name := range []string{DefaultEmbedder, DefaultReranker} {
		b.Run(name, func(b *testing.B) {
			must(load(b.Context(), Spec{Name: name}))
			for b.Loop() {
				must(load(b.Context(), Spec{Name: name}))
			}
		})
	}
}
