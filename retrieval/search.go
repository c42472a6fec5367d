package retrieval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

// A Mode chooses the legs.
type Mode string

// The modes. The zero Mode is Hybrid.
const (
	Hybrid Mode = "hybrid"
	BM25   Mode = "bm25"
	Vector Mode = "vector"
)

// Best is how many passages an answer is made from.
const Best = 5

// Options adjust a search. The zero value gives the default.
type Options struct {
	Top       int // 0 means Best
	Mode      Mode
	NoRerank  bool
	NoRewrite bool
	Plain     bool // the legs and their fusion alone, to evaluate them
	Weights   Weights
	// Rewrite, if set, puts a question in a manual's words. It is called when no definition settles it.
	Rewrite func(context.Context) (string, error)
}

// A search is the state of one question.
type search struct {
	*Index
	view
	scope     corpus.Scope
	filter    Filter
	analyzers []*ident.Analyzer // one for each of languages
	wordings  []wording
	query     string // for the cross-encoder
	words     int    // with content, in the question
	found     []*found
	fit       corpus.Fit
	trace     corpus.Trace
}

var errStale = errors.New("the documents keep changing; ask again")

func (ix *Index) begin(ctx context.Context, text string, scope corpus.Scope) (*search, error) {
	v, err := ix.current(ctx)
	if err != nil {
		return nil, err
	}
	s := &search{Index: ix, view: v, scope: scope, wordings: []wording{newWording(text, 1, 1)}}
	s.filter = Filter{scope, func(chunk int64) bool {
		p := v.pageOf(chunk)
		return p != nil && scope.Has(p.Source)
	}}
	for _, language := range v.languages {
		s.analyzers = append(s.analyzers, ident.NewAnalyzer(language))
	}
	s.query = s.wordings[0].text
	s.words, s.trace.Stages = s.count(s.wordings[0]), map[string]float64{}
	s.found, err = s.resolve(ctx, s.wordings[0])
	return s, err
}

// Resolve returns the identifiers of a text, the subjects first.
func (ix *Index) Resolve(ctx context.Context, text string, scope corpus.Scope) ([]corpus.Identifier, error) {
	s, err := ix.begin(ctx, text, scope)
	if err != nil {
		return nil, err
	}
	return s.identifiers(), nil
}

// Search returns the best passages for a question. If a model fails, the result says so and goes without.
func (ix *Index) Search(ctx context.Context, q corpus.Question, o Options) (r corpus.Result, err error) {
	start := time.Now()
	for range 5 { // a sync may replace a page between its ranking and its reading
		var s *search
		if s, err = ix.begin(ctx, q.Text, q.Scope); err != nil {
			break
		}
		if err = s.recall(ctx, q.History); err != nil {
			break
		}
		s.took("resolve", start)
		r.Hits, err = s.run(ctx, o)
		s.fit.Words = s.words
		r.Trace, r.Fit = s.trace, s.fit
		if r.Identifiers = s.identifiers(); !errors.Is(err, errStale) {
			break
		}
	}
	r.ID, r.MS = q.ID, corpus.Since(start)
	return r, err
}

func (s *search) run(ctx context.Context, o Options) ([]corpus.Hit, error) {
	for _, f := range s.found { // the catalogue may have moved on since the view was taken
		if slices.ContainsFunc(f.defs, func(d *definition) bool { return s.pageOf(d.chunk) != d.page }) {
			return nil, errStale
		}
	}
	settled := !o.Plain && slices.ContainsFunc(s.found, s.settles)
	if o.Rewrite != nil && !o.NoRewrite && !o.Plain && !settled && !s.unknownSubject() {
		s.rewrite(ctx, o.Rewrite)
	}
	absent := !o.Plain && s.unknownSubject() && s.words <= brief && ident.IsCode(s.found[0].Text)
	if (settled || absent) && o.Mode != Vector { // vectors blur identifiers, and would triple the time
		o.Mode = BM25
	}
	o.NoRerank = o.NoRerank || s.foreign()
	reranks := !o.NoRerank && !o.Plain && !settled && (!s.unknownSubject() || s.words > brief)
	if reranks && !s.reranked.Swap(true) {
		go func() { _, _ = s.models.Reranker() }() // opens while the vectors load
	}
	keyword, vector, err := s.candidates(ctx, o)
	if err != nil {
		return nil, err
	}
	weights := cmp.Or(o.Weights, DefaultWeights)
	weight := weights.Natural
	if s.hasSubject() || s.words > 4*brief {
		weight = weights.Identifier
	}
	if s.foreign() {
		weight, s.fit.Stray = max(weight, 2), 0
	}
	hits := fuse(keyword, vector, weight)
	if oneLeg := o.NoRerank && (keyword == nil || vector == nil); !o.Plain && !oneLeg {
		hits = s.spread(hits)
		if reranks && len(hits) > 0 {
			start, final := time.Now(), hits[:min(len(hits), finalists)]
			if err := s.load(ctx, final); err != nil {
				return nil, err
			}
			s.fault("the reranker", s.rerank(ctx, final))
			s.took("rerank", start)
		}
		s.vote(hits, keyword, vector, weight)
	}
	if !o.Plain && s.hasSubject() {
		if hits, err = s.definitionsFirst(ctx, hits); err != nil {
			return nil, err
		}
	}
	if hits, err = s.curatedFirst(ctx, hits); err != nil {
		return nil, err
	}
	hits = hits[:min(len(hits), cmp.Or(o.Top, Best))]
	err = s.load(ctx, hits)
	out := make([]corpus.Hit, len(hits))
	for i, h := range hits {
		out[i] = *h
	}
	return out, err
}

// rewrite searches with the LLM's wording, and keeps the asker's as a lesser voice.
func (s *search) rewrite(ctx context.Context, rewrite func(context.Context) (string, error)) {
	defer s.took("rewrite", time.Now())
	text, err := rewrite(ctx)
	if s.fault("the rewrite", err); err != nil {
		return
	}
	for i := range s.wordings {
		s.wordings[i].weight *= 0.15
		s.wordings[i].terms *= 0.15
	}
	s.wordings, s.query, s.trace.Rewrite = append(s.wordings, newWording(text, 1, 1)), text, text
}

// candidates runs the two legs side by side, once the question is embedded: that takes all cores.
func (s *search) candidates(ctx context.Context, o Options) (keyword, vector []Scored, err error) {
	var question []float32
	var failed error
	start := time.Now()
	if o.Mode != BM25 && len(s.pages) > 0 {
		question, failed = s.embed(ctx)
	}
	done := make(chan float64, 1)
	go func() {
		start := time.Now()
		if o.Mode != Vector {
			keyword, err = s.keyword(ctx, o.Plain)
		}
		done <- corpus.Since(start)
	}()
	if question != nil {
		vector, failed = s.nearest(ctx, question, o.Plain)
		s.took("vector", start)
	}
	s.trace.Stages["bm25"] = <-done
	s.fault("the vector search", failed)
	return keyword, vector, errors.Join(err, ctx.Err())
}

// load reads the passages of those hits that have only an id.
func (s *search) load(ctx context.Context, hits []*corpus.Hit) error {
	var ids []int64
	for _, h := range hits {
		if h.Text == "" {
			ids = append(ids, h.ID)
		}
	}
	if ids == nil {
		return nil
	}
	passages, err := s.store.Passages(ctx, ids)
	if err != nil {
		return fmt.Errorf("read passages: %w", err)
	}
	for _, h := range hits {
		if p, ok := passages[h.ID]; ok && s.scope.Has(p.Source) { // a restore gives ids new meanings
			h.Passage = p
		} else if h.Text == "" {
			return errStale
		}
	}
	return nil
}

func (s *search) hasSubject() bool {
	return slices.ContainsFunc(s.found, func(f *found) bool { return f.Subject })
}

// unknownSubject reports whether the question has subjects and the docs lack them all.
func (s *search) unknownSubject() bool {
	return s.hasSubject() && !slices.ContainsFunc(s.found, func(f *found) bool { return f.Subject && f.Status != corpus.Unknown })
}

func (s *search) identifiers() []corpus.Identifier {
	ids := []corpus.Identifier{}
	for _, f := range s.found {
		if f.Subject || f.weight > hint && !f.soft || ident.KindOf(f.asked).Shaped() {
			id := f.Identifier
			id.Suggestions = append([]string{}, id.Suggestions...)
			ids = append(ids, id)
		}
	}
	return ids
}

func (s *search) took(stage string, start time.Time) { s.trace.Stages[stage] = corpus.Since(start) }

func (s *search) fault(part string, err error) {
	if err != nil {
		s.trace.Faults = append(s.trace.Faults, corpus.Fault{Kind: corpus.FaultModel, Detail: fmt.Sprintf("went without %s: %v", part, err)})
	}
}
