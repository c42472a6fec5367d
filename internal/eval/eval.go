package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"pinpoint/answer"
	"pinpoint/internal/app"
	"pinpoint/internal/corpus"
	"pinpoint/retrieval"
)

const depth = 30 // of the ranking that MRR looks at

// A Row is the score of one retriever on one type of question.
type Row struct {
	Type      string  `json:"type"`
	Retriever string  `json:"retriever"` // bm25, vector, fusion or whole
	N         int     `json:"n"`
	First     float64 `json:"first"`
	Top5      float64 `json:"top5"`
	MRR       float64 `json:"mrr"`
	Refused   float64 `json:"refused"` // only the whole can refuse
}

// A Miss is a question that the whole did not get right.
type Miss struct {
	ID       json.RawMessage `json:"id"`
	Question string          `json:"question"`
	Rank     int             `json:"rank"` // of the right passage; 0 if absent
	Got      string          `json:"got"`  // the path of the first hit, or the refusal
}

// A Report is the result of a set.
type Report struct {
	Rows     []Row     `json:"rows"`
	Misses   []Miss    `json:"misses"`
	Right    float64   `json:"right"` // share with the right passage first, or rightly refused
	Proposal *Proposal `json:"proposal,omitempty"`
}

var retrievers = []struct {
	name string
	retrieval.Options
}{
	{"bm25", retrieval.Options{Top: depth, Mode: retrieval.BM25, NoRerank: true, Plain: true}},
	{"vector", retrieval.Options{Top: depth, Mode: retrieval.Vector, NoRerank: true, Plain: true}},
	{"fusion", retrieval.Options{Top: depth, NoRerank: true, Plain: true}},
	{"whole", retrieval.Options{Top: depth}},
}

// Run scores a set. An LLM, if set, only rewrites questions; nothing is logged.
func Run(ctx context.Context, a *app.App, cases []Case) (Report, error) {
	report := Report{Misses: []Miss{}}
	for _, retriever := range retrievers {
		rows := map[string]*Row{}
		for _, c := range cases {
			if retriever.Plain && len(c.Relevant) == 0 {
				continue
			}
			r, err := a.Search(ctx, c.Via("cli"), retriever.Options)
			if err != nil {
				return report, fmt.Errorf("question %s: %w", c.ID, err)
			}
			if rows[c.group()] == nil {
				rows[c.group()] = &Row{Type: c.group(), Retriever: retriever.name}
			}
			row, rank := rows[c.group()], c.rank(r, !retriever.Plain)
			if row.add(rank); !retriever.Plain {
				row.Refused += report.judge(ctx, c, r, rank)
			}
		}
		for _, row := range rows {
			n := float64(row.N)
			row.First, row.Top5, row.MRR, row.Refused = row.First/n, row.Top5/n, row.MRR/n, row.Refused/n
			report.Rows = append(report.Rows, *row)
		}
	}
	slices.SortStableFunc(report.Rows, func(a, b Row) int { return cmp.Compare(a.Type, b.Type) })
	report.Right = 1 - float64(len(report.Misses))/float64(len(cases))
	return report, nil
}

func (row *Row) add(rank int) {
	if row.N++; rank == 0 {
		return
	}
	if row.MRR += 1 / float64(rank); rank <= 5 {
		row.Top5++
	}
	if rank == 1 {
		row.First++
	}
}

// judge notes a miss, and returns 1 for a refusal.
func (report *Report) judge(ctx context.Context, c Case, r corpus.Result, rank int) (refused float64) {
	r.Hits = r.Hits[:min(len(r.Hits), retrieval.Best)]
	got := string(answer.Answerer{}.Answer(ctx, c.Via("cli"), r).Outcome)
	if got == string(corpus.Quoted) {
		got = r.Hits[0].Path
	} else if !c.suggested(r.Identifiers) {
		refused = 1
	}
	if answerable := len(c.Relevant) > 0; answerable == (refused == 1) || answerable && rank != 1 {
		report.Misses = append(report.Misses, Miss{c.ID, c.Question, rank, got})
	}
	return refused
}
