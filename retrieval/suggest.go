package retrieval

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"pinpoint/internal/ident"
)

// A neighbour is a documented name near an unknown one.
type neighbour struct {
	text string
	cost float64 // about the number of slips between them
	slip bool    // close enough to be a misspelling
}

// neighbours returns the nearest names, the likeliest first, and whether the
// unknown one is of a documented family.
func (l *lexicon) neighbours(asked string) (near []neighbour, kin bool) {
	kind := ident.KindOf(asked)
	coded := strings.ContainsFunc(asked, unicode.IsDigit) && kind != ident.Name && kind != ident.Dotted
	var family int
	if coded && !strings.HasPrefix(asked, "--") {
		near, family = l.nearCodes(asked)
	} else {
		near, family = l.nearNames(asked, !coded)
	}
	slices.SortFunc(near, func(a, b neighbour) int { return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(a.text, b.text)) })
	return near, family >= 2 || len(near) > 0 && near[0].cost <= 1.1
}

// nearCodes returns the codes within two slips, and how many are of the family. A prefix counts double.
func (l *lexicon) nearCodes(asked string) (near []neighbour, family int) {
	key, bare := ident.Key(asked), ident.KindOf(asked) == ident.Number
	prefix, number := ident.Family(asked)
	wanted := lettersOf(key)
	for _, e := range l.names {
		if !e.code {
			continue
		}
		other, cost := e.key, 0.0
		if bare && e.prefix > 0 { // 4012 for PGX-4012
			other, cost = e.key[e.prefix:], 0.1
		}
		if e.lacks(wanted) > 2 {
			cost += 3
		} else {
			cost += slipCost(key, other)
		}
		if e.key[:e.prefix] == prefix && (prefix != "" || len(e.key) == len(number) && cost <= 2) {
			family += 1 + min(len(prefix), 1)
		}
		if cost <= 2 {
			near = append(near, neighbour{text: e.Text, cost: cost})
		}
	}
	return near, family
}

// nearNames returns the names that are spelt alike or share parts, and how many
// start alike. Failing a misspelling among the definitions, it may try the mentions.
func (l *lexicon) nearNames(asked string, mentions bool) (near []neighbour, family int) {
	key, parts, flag := ident.Key(asked), ident.Parts(asked), strings.HasPrefix(asked, "--")
	limit := 1
	if len(key) >= 7 {
		limit = 2
	}
	seen := map[string]bool{}
	misspelt := func(text, other string, penalty float64) bool {
		d := ident.Distance(key, other, limit)
		if d > limit || len(key) < 5 {
			return false
		}
		if !seen[other] {
			if flag != strings.HasPrefix(text, "--") {
				penalty += 0.1
			}
			seen[other], near = true, append(near, neighbour{text, float64(d) + penalty, digits(key) == digits(other)})
		}
		return true
	}
	asLong := func(text string) bool { return max(len(text)-len(asked), len(asked)-len(text)) <= 2 }
	wanted := lettersOf(key)
	for _, e := range l.names {
		if e.lacks(wanted) <= limit {
			if tail := e.Text[strings.LastIndexByte(e.Text, '.')+1:]; tail != e.Text && len(tail) > 7 && asLong(tail) {
				misspelt(tail, ident.Key(tail), 0.1)
			}
			if misspelt(e.Text, e.key, 0) {
				continue
			}
		}
		if e.word {
			continue
		}
		if flag && strings.HasPrefix(e.Text, "--") || family < 2 && !flag && len(parts) > 1 && len(parts[0]) > 1 && strings.HasPrefix(e.key, parts[0]) && ident.Parts(e.Text)[0] == parts[0] {
			family++
		}
		if shared := sharedParts(parts, e.key); shared > 1 && shared == len(parts) && strings.HasSuffix(e.key, parts[shared-1]) {
			near = append(near, neighbour{text: e.Text, cost: 2.5 + float64(len(e.key))/1000}) // a part was left out
		} else if shared >= 2 || shared == 1 && len(parts) == 2 && strings.HasPrefix(e.key, parts[0]) {
			near = append(near, neighbour{text: e.Text, cost: 3 + float64(ident.Distance(key, e.key, 20))/10})
		}
	}
	if mentions && !slices.ContainsFunc(near, func(n neighbour) bool { return n.slip }) {
		for _, text := range l.mentions()[initial(asked)] {
			if asLong(text) {
				misspelt(text, ident.Key(text), 0.2)
			}
		}
	}
	return near, family
}

func sharedParts(parts []string, key string) int {
	n := 0
	for _, part := range parts {
		if len(part) > 2 && strings.Contains(key, part) {
			n++
		}
	}
	return n
}

var lookalikes = strings.NewReplacer("o", "0", "l", "1", "i", "1")

// slipCost rates how easily one code is typed for another. Under 1 are the slips that people really make.
func slipCost(typed, meant string) float64 {
	d := ident.Distance(typed, meant, 2)
	switch {
	case d > 2:
		return 3
	case lookalikes.Replace(typed) == lookalikes.Replace(meant):
		return 0.2
	case len(typed) != len(meant) && strings.ReplaceAll(typed, "0", "") == strings.ReplaceAll(meant, "0", ""):
		pt, nt := ident.Family(typed)
		if pm, nm := ident.Family(meant); pt == pm && strings.TrimLeft(nt, "0") == strings.TrimLeft(nm, "0") {
			return 0.3
		}
		return 0.6
	case swapped(typed, meant):
		return 0.5
	case d == 1 && len(typed) == len(meant) && digits(typed) == digits(meant):
		return 0.7
	case d == 1 && len(typed) == len(meant) && typed[:len(typed)-1] == meant[:len(meant)-1]:
		return 0.9 + float64(max(typed[len(typed)-1], meant[len(meant)-1])-min(typed[len(typed)-1], meant[len(meant)-1]))/1000
	}
	return float64(d)
}

// swapped reports whether two neighbouring characters of a are the other way round in b.
func swapped(a, b string) bool {
	i := 0
	for i < min(len(a), len(b)) && a[i] == b[i] {
		i++
	}
	return len(a) == len(b) && i+1 < len(a) && a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
}

func digits(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return r
		}
		return -1
	}, s)
}
