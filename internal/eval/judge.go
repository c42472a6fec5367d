package eval

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"pinpoint/internal/corpus"
)

// counted is how many characters of a hit count, so that returning whole pages gains nothing.
const counted = 1500

func bare(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}

func head(s string, n int) string { return string([]rune(s)[:min(n, len([]rune(s)))]) }

// right reports whether a hit is the passage that answers or, where only pages are labelled, is on the right page.
func (c Case) right(h corpus.Hit) bool {
	if !slices.Contains(c.Relevant, h.Path) {
		return false
	}
	evidence, identifier := bare(c.Evidence), bare(c.Identifier)
	stem := strings.TrimSuffix(path.Base(h.Path), path.Ext(h.Path))
	if evidence == "" || identifier != "" && strings.Contains(bare(stem), identifier) {
		return true
	}
	text := bare(head(h.Heading, 200) + head(h.Text, counted))
	if h.Path == c.Relevant[0] {
		return strings.Contains(text, evidence)
	}
	return strings.Contains(text, identifier)
}

// rank returns the place of the first right hit, from 1, or 0. For a mistyped
// code, the meant one as first suggestion is right; a comparison has two first places.
func (c Case) rank(r corpus.Result, suggest bool) int {
	if suggest && c.suggested(r.Identifiers) {
		return 1
	}
	rank := slices.IndexFunc(r.Hits, c.right) + 1
	if rank == 2 && c.Kind == "compare" {
		return 1
	}
	return rank
}

func (c Case) suggested(ids []corpus.Identifier) bool {
	return c.Kind == "typo" && strings.ContainsFunc(c.Identifier, unicode.IsDigit) && slices.ContainsFunc(ids, func(id corpus.Identifier) bool {
		return len(id.Suggestions) > 0 && bare(id.Suggestions[0]) == bare(c.Identifier)
	})
}

func (c Case) group() string {
	switch {
	case c.Type != "":
		return c.Type
	case len(c.Relevant) == 0:
		return "unanswerable"
	case c.Identifier != "":
		return "identifier"
	}
	return "natural"
}
