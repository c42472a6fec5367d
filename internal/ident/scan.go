// Package ident is the one recogniser of identifiers, and the analyzer built on
// it. Indexing, questions, answer checks and the log all use it, so that they
// never disagree on what an identifier is.
package ident

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxToken bounds the work on blobs such as base64, which nobody asks about.
const maxToken = 120

// A Token is a word or an identifier. Start and End are byte offsets.
type Token struct {
	Text       string
	Start, End int
	Kind       Kind
	Code       bool // it stands in inline code
}

// Find returns the tokens that are identifiers by their shape alone.
func Find(text string) []Token {
	var found []Token
	for t := range Scan(text) {
		if t.Kind.Shaped() {
			found = append(found, t)
		}
	}
	return found
}

// Scan yields every token. Hyphens, dots, underscores and "::" join letters and
// digits into one; a run of a script without spaces is a token of its own.
func Scan(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		code := false
		for i := 0; i < len(text); {
			r, size := utf8.DecodeRuneInString(text[i:])
			if !isWord(r) {
				code = r != '\n' && code != (r == '`')
				i += size
				continue
			}
			t := Token{Start: i, End: tokenEnd(text, i), Code: code}
			i = t.End
			if t.End-t.Start > maxToken && !unspaced(r) {
				continue
			}
			if !unspaced(r) {
				t.Start -= dashes(text[:t.Start], r)
			}
			if t.End-t.Start == 1 && r > '9' && strings.HasSuffix(text[:t.Start], "%") { // a format specifier
				t.Start--
			}
			t.Text = text[t.Start:t.End]
			t.Kind = KindOf(t.Text)
			rest := text[t.End:]
			switch {
			case t.Kind.Shaped():
			case t.Kind != Number && strings.HasPrefix(rest, "()"):
				t.Kind = Name
			case code && strings.HasPrefix(rest, "`") && strings.HasSuffix(text[:t.Start], "`"):
				t.Kind = Quoted
			}
			if !yield(t) {
				return
			}
		}
	}
}

func tokenEnd(text string, start int) int {
	first, _ := utf8.DecodeRuneInString(text[start:])
	end := start
	for i := start; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if isWord(r) && unspaced(r) == unspaced(first) {
			i += size
			end = i
			continue
		}
		rest := text[i:]
		switch {
		case i != end || unspaced(first):
			return end
		case strings.HasPrefix(rest, "::"), strings.HasPrefix(rest, "__"), strings.HasPrefix(rest, "._"):
			i += 2
		case r == '-' || r == '.' || r == '_':
			i++
		default:
			return end
		}
	}
	return end
}

// dashes returns how many bytes at the end of before make a flag of the token that starts with first.
func dashes(before string, first rune) int {
	rest := strings.TrimSuffix(strings.TrimSuffix(before, "-"), "-")
	prev, _ := utf8.DecodeLastRuneInString(rest)
	n := len(before) - len(rest)
	if prev == '-' || prev == ')' || isWord(prev) && !unspaced(prev) || n == 1 && unicode.IsDigit(first) {
		return 0
	}
	return n
}

func isWord(r rune) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9'
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r)
}

// unspaced reports whether r is of a script that does not set its words apart.
func unspaced(r rune) bool {
	return r >= 0xE00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}
