package eval

import (
	"cmp"
	"context"
	"fmt"

	"pinpoint/internal/app"
	"pinpoint/retrieval"
)

// A Proposal is the fusion weights that did best on two thirds of a set, and
// the MRR of them and of the present ones on the other third.
type Proposal struct {
	Weights retrieval.Weights `json:"weights"`
	HeldOut int               `json:"held_out"`
	Before  float64           `json:"before"`
	After   float64           `json:"after"`
}

// Tune proposes a weight for each type of question.
func Tune(ctx context.Context, a *app.App, cases []Case) (*Proposal, error) {
	var parts [2][]Case // to choose on, to judge on
	for _, c := range cases {
		if n := len(parts[0]) + len(parts[1]); len(c.Relevant) > 0 {
			parts[n%3/2] = append(parts[n%3/2], c)
		}
	}
	const few = 5
	if len(parts[1]) < few {
		return nil, fmt.Errorf("tuning needs at least %d questions with relevant pages; add some", 3*few)
	}
	var err error
	// The cross-encoder is left out while choosing: it would multiply the time by a hundred.
	mrr := func(cases []Case, w retrieval.Weights, fast bool) float64 {
		var row Row
		for _, c := range cases {
			r, failed := a.Search(ctx, c.Via("cli"), retrieval.Options{Top: depth, Weights: w, NoRerank: fast, NoRewrite: fast})
			err = cmp.Or(err, failed)
			row.add(c.rank(r, true))
		}
		return row.MRR / float64(row.N)
	}
	present := cmp.Or(a.Weights, retrieval.DefaultWeights)
	p := &Proposal{Weights: present, HeldOut: len(parts[1])}
	best := mrr(parts[0], present, true)
	for _, weight := range []*float64{&p.Weights.Identifier, &p.Weights.Natural} {
		for _, try := range []float64{0.1, 0.25, 0.5, 0.75, 1, 1.5, 2.5} {
			kept := *weight
			*weight = try
			if score := mrr(parts[0], p.Weights, true); score > best {
				best = score
			} else {
				*weight = kept
			}
		}
	}
	p.Before, p.After = mrr(parts[1], present, false), mrr(parts[1], p.Weights, false)
	return p, err
}
