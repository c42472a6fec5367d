package ident

import (
	"strings"
	"unicode"
)

// A Kind is the shape of a token.
type Kind uint8

// The kinds of token. Those up to Hyphenated are identifiers only where the docs define them.
const (
	Word       Kind = iota
	Number          // 23505
	Hyphenated      // opt-level, well-known
	Quoted          // any of the above, alone in backticks
	Version         // v2.14.1, clause 4.2.1
	Code            // PGX-4012, E4012, 42P17
	Flag            // --max-retries, -v, %T
	Dotted          // pool.max_idle, std::mem
	Name            // work_mem, ERR_TIMEOUT, readFile, open()
)

func (k Kind) String() string {
	return [...]string{"word", "number", "hyphenated", "backticked name", "version", "code", "flag", "dotted key", "name"}[k]
}

// Shaped reports whether the shape alone makes an identifier.
func (k Kind) Shaped() bool { return k >= Quoted }

// KindOf returns the shape of one token.
func KindOf(s string) Kind {
	var upper, lower, digits, humps, marks int
	var prev rune
	for _, r := range s {
		switch {
		case unicode.IsDigit(r):
			digits++
		case unicode.IsUpper(r):
			upper++
			if unicode.IsLower(prev) {
				humps++
			}
		case isWord(r):
			lower++
			if unicode.IsUpper(prev) && upper > 2 && r != 's' { // TLSSocket, but not APIs
				humps++
			}
		default:
			marks++
		}
		prev = r
	}
	if digits+humps+marks == 0 {
		return Word
	}
	dotted := strings.ContainsAny(s, ".:/")
	switch {
	case s[0] == '-' || s[0] == '%':
		return Flag
	case upper+lower+marks == 0:
		return Number
	case dotted && isVersion(s):
		return Version
	case !dotted && isCode(s, upper, lower, digits):
		return Code
	case dotted && upper+lower+digits > marks+1: // not e.g or U.S.A
		return Dotted
	case strings.Contains(s, "_"), humps > 0 && marks == 0:
		return Name
	case marks > 0:
		return Hyphenated
	}
	return Word
}

func isVersion(s string) bool {
	s = strings.TrimLeft(s, "vV")
	major, _, ok := strings.Cut(s, ".")
	return ok && major != "" && strings.Trim(major, "0123456789") == ""
}

// isCode tells PGX-4012 and 22P06 from utf8, 500ms, 2027-01-02 and max_retries_404.
func isCode(s string, upper, lower, digits int) bool {
	if upper+lower == 0 || digits == 0 {
		return false
	}
	if unit := strings.TrimLeft(s, "0123456789"); strings.Trim(unit, "-") != "" && units[strings.ToLower(strings.TrimPrefix(unit, "-"))] {
		return false
	}
	if lower > 0 {
		return digits >= 3 && lower+upper <= 8 && !strings.Contains(s, "_")
	}
	if strings.Contains(s, "_") {
		return digits >= 3 && unicode.IsDigit(rune(s[len(s)-1]))
	}
	return digits >= 3 || digits == 2 && len(s) >= 3 || strings.Count(s, "-") == 1 && unicode.IsDigit(rune(s[len(s)-1]))
}

var units = Set("s ms us ns sec min m h d k kb mb gb tb kib mib gib px x bit bits byte bytes th st nd rd am pm")

// Set returns the set of the words in a text.
func Set(words string) map[string]bool {
	m := map[string]bool{}
	for w := range strings.FieldsSeq(words) {
		m[w] = true
	}
	return m
}
