package e2e

import (
	"cmp"
	"encoding/json"
	"flag"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"pinpoint/internal/app/apptest"
	"pinpoint/internal/corpus"
	"pinpoint/internal/eval"
	"pinpoint/internal/model"
	"pinpoint/internal/store"
)

var (
	benchDocs = flag.String("docs", "", "the absolute path of the folder for BenchmarkDocs")
	benchSet  = flag.String("set", "", "the absolute path of its questions, with the types identifier and natural")
)

// BenchmarkDocs measures the real binary on any folder of docs.
//
//	go test ./internal/e2e -run '^$' -bench Docs -benchtime 1x -timeout 0 -docs /path/docs -set /path/questions.jsonl
func BenchmarkDocs(b *testing.B) {
	in, docs := newInstall(b), cmp.Or(*benchDocs, examples)
	cases := []eval.Case{
		{Asked: corpus.Asked{Question: "what does PGX-4012 mean?"}, Type: "identifier"},
		{Asked: corpus.Asked{Question: "my app is sluggish at peak hours"}, Type: "natural"},
	}
	if *benchSet != "" {
		var err error
		if cases, err = eval.Read(*benchSet); err != nil {
			b.Fatal(err)
		}
	}
	timed := func(args ...string) (out string, seconds, mb float64) {
		cmd, start := in.command(args...), time.Now()
		data, err := cmd.Output()
		if err != nil {
			b.Fatal(args, err)
		}
		return string(data), time.Since(start).Seconds(), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	}
	in.run("search", "--docs", examples, cases[0].Question, "in other words") // fetches the models
	_, seconds, mb := timed("ingest", docs)
	b.ReportMetric(seconds, "ingest-s")
	b.ReportMetric(mb, "ingest-MB")
	_, seconds, _ = timed("ingest", docs)
	b.ReportMetric(seconds, "ingest-again-s")

	for _, run := range []struct{ name, kind, flag string }{
		{"identifier", "identifier", "--rerank"}, {"described", "natural", "--rerank"}, {"described-no-rerank", "natural", "--rerank=false"},
	} {
		var lines []byte
		var starts []float64
		for _, c := range cases {
			if c.Type == run.kind {
				line, _ := json.Marshal(c.Asked)
				if lines = append(append(lines, line...), '\n'); len(starts) < 9 && run.flag == "--rerank" {
					_, seconds, _ := timed("ask", "--", c.Question)
					starts = append(starts, seconds)
				}
			}
		}
		in.put("set.jsonl", string(lines))
		out, _, mb := timed("search", run.flag, "--questions", filepath.Join(in.dir, "set.jsonl"))
		b.ReportMetric(median(searchTimes(b, out)), run.name+"-ms")
		b.ReportMetric(mb, run.name+"-MB")
		if starts != nil {
			b.ReportMetric(median(starts), run.name+"-ask-s")
		}
	}
	b.ReportMetric(encoderSpeed(b, in), "tokens/s")
	b.ReportMetric(0, "ns/op")
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// encoderSpeed embeds about 500 passages, taken evenly from the index.
func encoderSpeed(b *testing.B, in *install) float64 {
	s, err := store.Open(b.Context(), in.data())
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	all, err := s.Texts(b.Context(), 0, 1<<62, 1<<30)
	embedder, failed := apptest.Models.Embedder()
	if err = cmp.Or(err, failed); err != nil {
		b.Fatal(err)
	}
	var texts []string
	tokens := 0
	for i := 0; i < len(all); i += len(all)/500 + 1 {
		texts, tokens = append(texts, all[i].Text), tokens+embedder.(model.TokenCounter).Tokens(all[i].Text)
	}
	start := time.Now()
	if _, err := embedder.Passages(b.Context(), texts); err != nil {
		b.Fatal(err)
	}
	return float64(tokens) / time.Since(start).Seconds()
}
