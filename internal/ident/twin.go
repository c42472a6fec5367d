package ident

import (
	"slices"
	"strings"
	"unicode"
)

// Family splits the key of a code into its leading letters and the rest: "pgx" and "4012".
func Family(code string) (prefix, number string) {
	key := Key(code)
	i := max(strings.IndexFunc(key, unicode.IsDigit), 0)
	return key[:i], key[i:]
}

// IsCode reports whether a text is a code, or a number that could be one.
func IsCode(text string) bool {
	kind := KindOf(text)
	return kind == Code || kind == Number && len(text) >= 3
}

// Twins reports whether two different identifiers are easily taken for one
// another: codes of one family, or names that differ in one part.
func Twins(a, b string) bool {
	ka, kb := Key(a), Key(b)
	if ka == kb || ka == "" || kb == "" {
		return false
	}
	if IsCode(a) && IsCode(b) {
		pa, na := Family(a)
		pb, nb := Family(b)
		return pa == pb && (pa != "" || len(na) == len(nb)) || na == nb && pa != "" && pb != "" ||
			len(ka) > 3 && Distance(ka, kb, 1) <= 1
	}
	long, short := Parts(a), Parts(b)
	if len(long) < len(short) {
		long, short = short, long
	}
	shared := 0
	for _, part := range short {
		if slices.Contains(long, part) {
			shared++
		}
	}
	return shared >= max(len(long)-1, 1) || shared >= 2 && shared == len(short) || len(ka) > 5 && Distance(ka, kb, 2) <= 2
}
