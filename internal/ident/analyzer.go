package ident

import (
	"strings"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blugelabs/bluge/analysis"
)

// Analysis is the version of what Terms returns. A change rebuilds keyword indexes.
const Analysis = 2

// An Analyzer turns documents and questions alike into search terms. It is for one goroutine.
type Analyzer struct {
	stem  func(*snowballstem.Env) bool
	stop  analysis.TokenMap
	stems map[string]string
}

// NewAnalyzer returns an analyzer for one of Languages; any other means English.
func NewAnalyzer(lang string) *Analyzer {
	l, ok := languages[lang]
	if !ok {
		l = languages["en"]
	}
	return &Analyzer{l.stem, l.stop(), map[string]string{}}
}

// Terms returns the terms of a text, in order and with repeats.
func (a *Analyzer) Terms(text string) []string {
	terms := make([]string, 0, len(text)/6)
	for t := range Scan(Fold(text)) {
		terms = a.Append(terms, t.Text)
	}
	return terms
}

// Append adds the terms of one token: a word's stem; or an identifier's Key,
// then those of its tails, then its parts.
func (a *Analyzer) Append(terms []string, token string) []string {
	if first, _ := utf8.DecodeRuneInString(token); unspaced(first) {
		runes := []rune(token)
		for i := range runes {
			terms = append(terms, string(runes[i]))
			if i > 0 {
				terms = append(terms, string(runes[i-1:i+1]))
			}
		}
		return terms
	}
	kind := KindOf(token)
	if kind == Word {
		return a.word(terms, strings.ToLower(token))
	}
	key := Key(token)
	terms = append(terms, key)
	if kind == Version || kind == Number {
		return terms
	}
	for _, tail := range Tails(token) {
		if KindOf(tail) != Word {
			terms = append(terms, Key(tail))
		}
	}
	for _, part := range Parts(token) {
		if len(part) > 1 && (part != key || a.Stem(part) != key) {
			terms = a.word(terms, part)
		}
	}
	return terms
}

func (a *Analyzer) word(terms []string, word string) []string {
	if stem := a.Stem(word); stem != "" {
		return append(terms, stem)
	}
	return terms
}

// Stem returns the term for a word in lower case, or "" for a stop word.
func (a *Analyzer) Stem(word string) string {
	stem, ok := a.stems[word]
	if !ok {
		word = strings.Clone(word)
		if !a.stop[word] {
			env := snowballstem.NewEnv(word)
			a.stem(env)
			stem = env.Current()
		}
		a.stems[word] = stem
	}
	return stem
}
