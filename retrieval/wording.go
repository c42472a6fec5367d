package retrieval

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"pinpoint/internal/ident"
)

const maxTerms = 256 // of one search; a longer paste keeps its identifiers and first words

// A wording is one text that is searched for: the question, its rewrite or an earlier turn.
type wording struct {
	text   string
	tokens []ident.Token
	weight float64 // in the question's vector
	terms  float64 // of its terms in BM25
}

var (
	slackLink = regexp.MustCompile(`<(?:https?|tel|mailto):[^|>\s]*\|([^>]*)>`)
	noise     = regexp.MustCompile(`<?\bhttps?://[^\s>]+>?|<[@#!][^>\s]*>|(^|\s):[a-z_+-]+:`)
)

// newWording cleans a text, which may have been copied out of Slack.
func newWording(text string, weight, terms float64) wording {
	if text = strings.ReplaceAll(ident.Fold(text), `\_`, "_"); strings.ContainsAny(text, "<:") {
		text = noise.ReplaceAllString(slackLink.ReplaceAllString(text, "$1"), "$1")
	}
	return wording{text, slices.Collect(ident.Scan(text)), weight, terms}
}

// content reports whether a token says something about the topic.
func (s *search) content(t ident.Token) bool {
	word := strings.ToLower(t.Text)
	return t.Kind != ident.Word || !ident.Chatter(word) && !slices.ContainsFunc(s.analyzers, func(a *ident.Analyzer) bool { return a.Stem(word) == "" })
}

// count returns how many tokens of a wording have content.
func (s *search) count(w wording) int {
	n := 0
	for _, t := range w.tokens {
		if s.content(t) {
			n++
		}
	}
	return n
}

// termsOf returns the terms of a token in every language of the docs. The first of each is the whole.
func (s *search) termsOf(text string, whole, parts float64) []Term {
	var terms []Term
	for i, a := range s.analyzers {
		for j, term := range a.Append(nil, text) {
			if j == 0 {
				terms = append(terms, Term{s.languages[i], term, whole})
			} else if parts > 0 {
				terms = append(terms, Term{s.languages[i], term, parts})
			}
		}
	}
	return terms
}

// terms returns what BM25 searches for.
func (s *search) terms() []Term {
	var terms []Term
	at := map[Term]int{}
	add := func(more []Term) {
		for _, t := range more {
			key := Term{Language: t.Language, Text: t.Text}
			if i, ok := at[key]; ok {
				// A repeated word counts for more, but not as often as it is repeated.
				terms[i].Weight = max(terms[i].Weight, t.Weight) + min(terms[i].Weight, t.Weight)*0.3
			} else if len(terms) < maxTerms*len(s.analyzers) {
				at[key], terms = len(terms), append(terms, t)
			}
		}
	}
	for _, f := range s.found {
		if f.Subject && !f.soft {
			add(s.termsOf(f.Text, 3, 0))
		} else if f.Subject && f.to-f.from > 1 {
			add(s.termsOf(f.Text, 1, 0))
		}
	}
	for _, w := range s.wordings {
		said := slices.ContainsFunc(w.tokens, s.content)
		for _, t := range w.tokens {
			if w.terms > 0 && (!said || t.Kind != ident.Word || !ident.Chatter(strings.ToLower(t.Text))) {
				add(s.termsOf(t.Text, w.terms, w.terms*partWeight(t)))
			}
		}
	}
	return terms
}

// keyword is the keyword leg.
func (s *search) keyword(ctx context.Context, plain bool) ([]Scored, error) {
	top, err := s.legs.Keyword(ctx, s.terms(), s.filter, pool)
	if err != nil || plain {
		return top, err
	}
	s.favourProse(top, func(score, lack float64) float64 { return score * (1 - 0.15*lack) })
	return top, err
}

// partWeight keeps the parts of an identifier from outvoting the words around it.
func partWeight(t ident.Token) float64 {
	if t.Kind.Shaped() {
		return 0.5
	}
	return 1
}

// counts returns how many chunks hold the whole term of each text.
func (s *search) counts(ctx context.Context, texts []string) ([]int, error) {
	var terms []Term
	var of []int
	for i, text := range texts {
		for _, t := range s.termsOf(text, 1, 0) {
			terms, of = append(terms, t), append(of, i)
		}
	}
	each, _, err := s.legs.Counts(ctx, terms)
	counts := make([]int, len(texts))
	for i, n := range each {
		counts[of[i]] += n
	}
	return counts, err
}
