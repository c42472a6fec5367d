package ident

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Key returns what all spellings of an identifier have in common: its letters
// and digits in lower case. A separator between digits stays, as a dot, so that
// 2.14.1 is not 21.4.1.
func Key(text string) string {
	if isVersion(text) {
		text = strings.TrimLeft(text, "vV")
	}
	var b strings.Builder
	b.Grow(len(text))
	afterDigit, apart := false, false
	for _, r := range text {
		if !isWord(r) {
			apart = true
			continue
		}
		digit := unicode.IsDigit(r)
		if digit && afterDigit && apart {
			b.WriteByte('.')
		}
		b.WriteRune(unicode.ToLower(r))
		afterDigit, apart = digit, false
	}
	return b.String()
}

// Parts splits an identifier at separators, humps and the edges of numbers, in lower case.
func Parts(text string) []string {
	var parts []string
	runes := []rune(text)
	start := 0
	cut := func(end, next int) {
		if end > start {
			parts = append(parts, strings.ToLower(string(runes[start:end])))
		}
		start = next
	}
	for i, r := range runes {
		switch {
		case !isWord(r):
			cut(i, i+1)
		case i == start:
		case unicode.IsDigit(r) != unicode.IsDigit(runes[i-1]),
			unicode.IsUpper(r) && (unicode.IsLower(runes[i-1]) || i+2 < len(runes) && unicode.IsLower(runes[i+1])):
			cut(i, i)
		}
	}
	cut(len(runes), 0)
	return parts
}

// Tails returns the shorter names of a dotted one: for a.b.c, b.c and c.
func Tails(text string) []string {
	var tails []string
	for i := 1; i < len(text)-1; i++ {
		if (text[i] == '.' || text[i] == ':') && text[i+1] != ':' {
			tails = append(tails, text[i+1:])
		}
	}
	return tails
}

var (
	// A long dash that starts a word was two hyphens before an editor helped.
	smartFlag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(^|[\\s(\\[`'\"*_“‘])[–—―]-?([A-Za-z])") })
	smartCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([A-Za-z])[—―](\d)`) })
	plain     = strings.NewReplacer("‐", "-", "‑", "-", "‒", "-", "–", "-", "−", "-", "‘", "'", "’", "'", "“", `"`, "”", `"`,
		"\u200b", "", "\u2060", "", "\ufeff", "", "\u00ad", "")
)

// Fold undoes smart quotes and dashes, full-width forms and invisible characters.
func Fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return text
	}
	if strings.ContainsAny(text, "–—―") {
		text = smartCode().ReplaceAllString(smartFlag().ReplaceAllString(text, "$1--$2"), "$1-$2")
	}
	return plain.Replace(norm.NFKC.String(text))
}

// Distance counts the insertions, deletions, changes and swaps of neighbours
// that turn a into b. It gives up past limit, returning limit+1.
func Distance(a, b string, limit int) int {
	if max(len(a)-len(b), len(b)-len(a)) > limit || len(b) > maxToken {
		return limit + 1
	}
	var rows [3][maxToken + 1]uint8
	older, prev, row := &rows[0], &rows[1], &rows[2]
	for j := range len(b) + 1 {
		prev[j] = uint8(j)
	}
	for i := 1; i <= len(a); i++ {
		row[0] = uint8(i)
		best := row[0]
		for j := 1; j <= len(b); j++ {
			d := prev[j-1]
			if a[i-1] != b[j-1] {
				d = 1 + min(d, prev[j], row[j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d = min(d, older[j-2]+1)
				}
			}
			row[j], best = d, min(best, d)
		}
		if int(best) > limit {
			return limit + 1
		}
		older, prev, row = prev, row, older
	}
	return min(int(prev[len(b)]), limit+1)
}
