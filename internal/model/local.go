package model

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"pinpoint/internal/model/bert"
)

// questions counts the questions being worked on. It is global because the
// cores are: bulk work of any model gives way to a question to any other.
var questions atomic.Int32

// giveWay holds bulk work back while there are questions, but never for so long that it starves.
func giveWay(ctx context.Context) error {
	runtime.Gosched() // a question may be waiting for this core
	for i := 0; i < 100 && questions.Load() > 0; i++ {
		time.Sleep(time.Millisecond)
	}
	return ctx.Err()
}

// inParallel calls do for each text on all cores, longest first so that they finish together.
func inParallel(ctx context.Context, texts []string, do func(ctx context.Context, i int) error) error {
	order := make([]int, len(texts))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return len(texts[b]) - len(texts[a]) })
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), len(texts)) {
		group.Go(func() (err error) {
			for n := next.Add(1); err == nil && int(n) <= len(order); n = next.Add(1) {
				err = do(ctx, order[n-1])
			}
			return err
		})
	}
	return group.Wait()
}

type localEmbedder struct{ *local }

func openLocalEmbedder(ctx context.Context, spec Spec) (Embedder, error) {
	spec.Name = cmp.Or(spec.Name, DefaultEmbedder)
	m, err := load(ctx, spec)
	if err != nil {
		return nil, err
	}
	if m.Pooling == "" {
		return nil, fmt.Errorf("the model %s is not an embedder: it has no %s", spec.Name, poolingFile)
	}
	return localEmbedder{m}, nil
}

func (e localEmbedder) ID() string {
	return fmt.Sprintf("local:%s %s %d%s", e.digest, e.Pooling, e.Window, prefixID(e.QueryPrefix, e.PassagePrefix))
}

func (e localEmbedder) Fits(text string) bool {
	return e.tokenizer.Fits(e.PassagePrefix+text, e.Window)
}

func (e localEmbedder) Tokens(text string) int {
	return len(e.tokenizer.Encode(e.PassagePrefix+text, e.Window))
}

func (e localEmbedder) Passages(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	err := inParallel(ctx, texts, func(ctx context.Context, i int) (err error) {
		vectors[i], err = e.embed(e.PassagePrefix+texts[i], 1, func() error { return giveWay(ctx) })
		return err
	})
	if err != nil {
		return nil, err
	}
	return vectors, nil
}

func (e localEmbedder) Query(ctx context.Context, text string) ([]float32, error) {
	const mostCores = 4 // more would spend their time waiting for each other
	cores := 1
	if questions.Add(1) == 1 {
		cores = min(runtime.GOMAXPROCS(0), mostCores)
	}
	defer questions.Add(-1)
	return e.embed(e.QueryPrefix+text, cores, ctx.Err)
}

func (e localEmbedder) embed(text string, cores int, pause func() error) ([]float32, error) {
	ids := e.tokenizer.Encode(text, e.Window)
	vector, err := e.encoder.Run(bert.Input{IDs: ids, Second: len(ids), Mean: e.Pooling == "mean", Cores: cores, Pause: pause})
	if err != nil {
		return nil, err
	}
	return vector, normalise(vector)
}

type localReranker struct {
	*local
	cores chan struct{} // bounds the memory of many questions at once
}

func openLocalReranker(ctx context.Context, spec Spec) (Reranker, error) {
	spec.Name = cmp.Or(spec.Name, DefaultReranker)
	m, err := load(ctx, spec)
	if err != nil {
		return nil, err
	}
	if m.encoder.Head == nil {
		return nil, fmt.Errorf("the model %s is not a reranker: it has no classifier with one output", spec.Name)
	}
	return localReranker{m, make(chan struct{}, runtime.GOMAXPROCS(0))}, nil
}

// Rerank returns logits.
func (r localReranker) Rerank(ctx context.Context, question string, passages []string) ([]float32, error) {
	questions.Add(1)
	defer questions.Add(-1)
	asked, scores := r.tokenizer.Split(question, r.Window), make([]float32, len(passages))
	err := inParallel(ctx, passages, func(ctx context.Context, i int) error {
		r.cores <- struct{}{}
		defer func() { <-r.cores }()
		ids, second := r.tokenizer.Pair(asked, r.tokenizer.Split(passages[i], r.Window), r.Window)
		state, err := r.encoder.Run(bert.Input{IDs: ids, Second: second, Pause: ctx.Err})
		if err == nil {
			scores[i] = r.encoder.Head.Score(state)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return scores, nil
}
