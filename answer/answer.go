// Package answer turns ranked passages into a reply.
//
// The gate (gate.go) decides whether the docs know enough. The LLM then writes
// from the passages (prompt.go), and what it wrote is checked against them
// (check.go). With no LLM, or when it fails or fails a check, the best passage
// is quoted instead (quote.go).
package answer

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"pinpoint/internal/corpus"
	"pinpoint/internal/model"
)

// patience suits a slow local model, and with a rewrite leaves the asker waiting under three minutes.
const patience = 150 * time.Second

// An Answerer writes replies. The zero Answerer quotes.
type Answerer struct {
	LLM     *model.LLM
	Timeout time.Duration // for the LLM's answer; 0 means 150 s
}

// Answer replies to a question from the result of its search. It always has a reply.
func (w Answerer) Answer(ctx context.Context, q corpus.Question, r corpus.Result) corpus.Answer {
	a := corpus.Answer{Trace: r.Trace, Hits: r.Hits, Citations: []corpus.Citation{}}
	passages := evidence(r)
	if a.Outcome = refusal(r, passages); a.Outcome != "" {
		a.Text = refuse(r, a.Outcome)
		return a
	}
	notes := notices(r)
	if differ := rivals(passages); w.LLM != nil && differ == nil { // an LLM would blend them
		note, done := w.write(ctx, q, passages, &a)
		if done && a.Outcome == corpus.NotFound {
			a.Outcome = lacking(r)
			a.Text = refuse(r, a.Outcome)
			return a
		}
		if !done {
			notes = append(notes, note)
		}
	}
	if a.Outcome == "" {
		a.Outcome = corpus.Quoted
		a.Text, a.Citations = quote(passages)
	}
	a.Text = strings.Join(append(notes, a.Text), "\n\n")
	return a
}

// write has the LLM answer. If that fails, it returns what to tell the asker.
func (w Answerer) write(ctx context.Context, q corpus.Question, passages []corpus.Hit, a *corpus.Answer) (note string, done bool) {
	timeout := w.Timeout
	if timeout == 0 {
		timeout = patience
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	start := time.Now()
	budget := w.LLM.Context() - w.LLM.MaxTokens()
	text, given := prompt(q, a.Identifiers, passages, budget)
	reply, err := w.LLM.Chat(ctx, system, text, 0)
	if errors.Is(err, model.ErrTooLong) { // the server's window is smaller than the setting says
		text, given = prompt(q, a.Identifiers, passages, min(budget, tokens(system+text))/2)
		reply, err = w.LLM.Chat(ctx, system, text, 0)
	}
	a.Stages["llm"], a.Tokens = corpus.Since(start), [2]int{reply.PromptTokens, reply.OutputTokens}
	fault := func(kind corpus.FaultKind, detail string) {
		a.Faults = append(a.Faults, corpus.Fault{Kind: kind, Detail: detail})
	}
	if err != nil {
		fault(corpus.FaultLLM, err.Error())
		return "The language model did not answer, so here is what the docs say.", false
	}
	if n := reply.PromptTokens; n > 0 && n < tokens(system+text)/3 {
		fault(corpus.FaultModel, "the LLM's server seems to have cut the prompt; set BOT_LLM_CONTEXT to its window")
	}
	if strings.Contains(reply.Text, useless) {
		a.Outcome = corpus.NotFound
		return "", true
	}
	cleaned, cited, bad := cite(reply.Text, len(given))
	if bad != nil {
		fault(corpus.FaultCitation, "removed citations of no passage: "+strings.Join(bad, " "))
	}
	if flaw := check(cleaned, reply.Cut, cited != nil, q, a.Identifiers, given); flaw != nil {
		fault(corpus.FaultCheck, strings.TrimSpace(flaw.reason+" "+flaw.what))
		return "I withheld the language model's answer because " + flaw.reason + ". Here is what the docs say.", false
	}
	if cited == nil {
		cleaned, cited = cleaned+"\n\n[1]", []int{1}
	}
	slices.Sort(cited)
	for _, n := range slices.Compact(cited) {
		a.Citations = append(a.Citations, corpus.Citation{N: n, Passage: given[n-1].Passage})
	}
	a.Outcome, a.Text = corpus.Answered, cleaned
	return "", true
}
