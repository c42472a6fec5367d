package retrieval

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"unicode"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

// A lexicon is the names of one scope, laid out to be compared with an unknown one.
type lexicon struct {
	names    []entry                  // by key
	mentions func() map[byte][]string // by initial
}

// An entry is a defined key, with its surest definition.
type entry struct {
	*definition
	key        string
	letters    uint64
	prefix     uint8 // the length of a code's letters
	code, word bool
}

// lettersOf returns a bit for each kind of letter in a key, and up to three for each digit.
func lettersOf(key string) (set uint64) {
	for _, c := range []byte(key) {
		if c < '0' || c > '9' {
			set |= 1 << (c % 32)
			continue
		}
		first := uint64(1) << (32 + 3*(c-'0'))
		set |= first | set&(3*first)<<1
	}
	return set
}

// lacks returns how many of the letters the key is without. It is at least so many slips away, and far quicker to count.
func (e entry) lacks(letters uint64) int { return bits.OnesCount64(letters &^ e.letters) }

func initial(text string) byte { return text[0] | 0x20 }

// lexicon returns that of the search's scope, which is made once for each view.
func (s *search) lexicon() *lexicon {
	catalog, pages, scope := &s.catalog, s.pages, s.scope
	once, _ := s.lexicons.LoadOrStore(fmt.Sprintf("%t %q", scope.All, scope.Sources), sync.OnceValue(func() *lexicon {
		return &lexicon{catalog.entries(scope), sync.OnceValue(func() map[byte][]string { return mentions(pages, scope) })}
	}))
	return once.(func() *lexicon)()
}

func (c *catalog) entries(scope corpus.Scope) []entry {
	c.mu.RLock()
	defer c.mu.RUnlock()
	all := make([]entry, 0, len(c.names))
	for key, defs := range c.names {
		e := entry{key: key, letters: lettersOf(key)}
		for _, d := range defs {
			if (e.definition == nil || d.Place > e.Place) && scope.Has(d.page.Source) {
				e.definition = d
			}
		}
		if e.definition != nil {
			prefix, _ := ident.Family(e.Text)
			e.prefix, e.code, e.word = uint8(min(len(prefix), 255)), ident.IsCode(e.Text), ident.KindOf(e.Text) == ident.Word
			all = append(all, e)
		}
	}
	slices.SortFunc(all, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	return all
}

func mentions(pages []*page, scope corpus.Scope) map[byte][]string {
	all, seen := map[byte][]string{}, map[string]bool{"": true}
	for _, p := range pages {
		if !scope.Has(p.Source) {
			continue
		}
		for text := range strings.SplitSeq(p.Mentions, "\n") {
			if !seen[text] {
				all[initial(text)], seen[text] = append(all[initial(text)], text), true
			}
		}
	}
	return all
}

// hasFamily reports whether the docs define codes like prefix-number.
func (s *search) hasFamily(prefix, number string) bool {
	if prefix = strings.ToLower(prefix); len(prefix) > 6 || len(number) < 3 || prefix == "a" || ident.Cue(prefix) {
		return false
	}
	names := s.lexicon().names
	at, _ := slices.BinarySearchFunc(names, prefix, func(e entry, key string) int { return strings.Compare(e.key, key) })
	for ; at < len(names) && strings.HasPrefix(names[at].key, prefix); at++ {
		if e := names[at]; e.code && len(e.key) == len(prefix)+len(number) && unicode.IsDigit(rune(e.key[len(prefix)])) {
			return true
		}
	}
	return false
}
