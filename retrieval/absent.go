package retrieval

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

const maxSuggestions = 3

// undefined settles an identifier that has no definition: it is mentioned,
// misspelt or unknown. It reports false for what is no identifier after all.
func (r reading) undefined(ctx context.Context, f *found) (bool, error) {
	kind, shaped := f.kind, f.kind.Shaped()
	if f.weight == 0 || f.weight < hint && !shaped {
		return false, nil
	}
	mentions, err := r.legs.Keyword(ctx, r.termsOf(f.asked, 1, 0), r.filter, 1)
	if err != nil {
		return false, err
	}
	others := r.words - (f.to - f.from)
	cued := f.weight > shapeWeight[kind]
	if len(mentions) > 0 {
		f.Status = corpus.Mentioned
		if kind == ident.Number && !cued || kind == ident.Version {
			f.weight = hint
		} else if kind != ident.Code && others > 3*brief { // a product's name in a long post
			f.weight = min(f.weight, 0.5)
		} else if kind != ident.Code {
			f.weight *= 0.75
		}
		return shaped || kind == ident.Number && cued, nil
	}
	if kind == ident.Version || f.weight < hint {
		if f.weight = 0; others == 0 {
			f.weight = sure
		}
		return shaped, nil
	}
	if ident.Location(f.asked) && others > 1 {
		f.weight = min(f.weight, hint)
		return true, nil
	}
	near, kin := r.neighbours(f)
	for _, n := range near[:min(len(near), maxSuggestions)] {
		f.Suggestions = append(f.Suggestions, n.text)
	}
	code := ident.IsCode(f.asked) || len(near) > 0 && ident.IsCode(near[0].text)
	if !code && len(near) > 0 && near[0].slip && (len(near) == 1 || near[1].cost > near[0].cost) {
		if real, err := r.realWord(ctx, f.asked, near[0].text); err != nil {
			return false, err
		} else if !real {
			r.assume(f, near[0].text)
			return shaped || f.defs != nil && (kind != ident.Word || r.jargon(f.Text)), nil
		}
	}
	switch {
	case kind == ident.Number && (!kin || !cued && others > brief+1) && (!cued || others > 1):
		return false, nil
	case !shaped && kind != ident.Number:
		f.weight = 0.8
		return kin && (code || others <= brief && strings.Count(f.asked, "-") > 1), nil
	case kin && code:
		f.weight = max(f.weight, 0.9)
	case kin && (others <= 3*brief || f.asked != strings.ToLower(f.asked) || !strings.HasPrefix(r.text[r.tokens[f.from].End:], ":")): // and not a logger's name
		f.weight = max(f.weight*0.85, min(f.weight, sure))
	case others <= 1 || others <= brief && (code || kind == ident.Flag || len(near) > 0 || len(ident.Parts(f.asked)) > 2 || f.asked == strings.ToUpper(f.asked) && len(f.asked) > 6):
		f.weight = min(f.weight, 0.7)
	default: // a request id, a host, the asker's own variable
		f.weight = min(f.weight, hint)
	}
	return true, nil
}

// assume takes a misspelt name for the one that was meant.
func (r reading) assume(f *found, meant string) {
	defs := r.definitions(meant, ident.Name)
	for _, d := range defs { // of several spellings, the one nearest to what was typed
		if ident.Distance(f.asked, d.Text, 9) < ident.Distance(f.asked, meant, 9) {
			meant = d.Text
		}
	}
	f.Asked, f.asked, f.Suggestions = f.asked, meant, nil
	f.Text, f.Status, f.weight = meant, corpus.Mentioned, max(f.weight, 0.85)*0.9
	if defs != nil {
		f.setDefs(defs)
	}
}

// realWord reports whether asked differs from meant by being another word of the
// docs, as min is to max. That is another name, and no slip of the finger.
func (r reading) realWord(ctx context.Context, asked, meant string) (bool, error) {
	a, m := ident.Key(asked), ident.Key(meant)
	one := ident.Distance(a, m, 1) == 1
	if one && (len(a) != len(m) || swapped(a, m)) {
		return false, nil
	}
	parts := slices.DeleteFunc(ident.Parts(asked), func(p string) bool { return slices.Contains(ident.Parts(meant), p) })
	counts, err := r.counts(ctx, parts)
	for i, part := range parts {
		// Short words, and those that start differently, are too often each other's opposites.
		alike := func(p string) bool { return one || strings.HasPrefix(p, part[:2]) }
		ending := func(p string) bool { return len(part) > 5 && strings.HasPrefix(p, part[:5]) } // minimum, minimal
		if counts[i] == 0 && len(part) > 3 && slices.ContainsFunc(ident.Parts(meant), alike) || slices.ContainsFunc(ident.Parts(meant), ending) {
			return false, err
		}
	}
	return true, err
}

// A neighbour is a documented name near an unknown one.
type neighbour struct {
	text string
	cost float64
	slip bool // close enough to be a misspelling
}

// neighbours returns the nearest names, the likeliest first, and whether the
// unknown one is of a documented family.
func (r reading) neighbours(f *found) (near []neighbour, kin bool) {
	key, parts := ident.Key(f.asked), ident.Parts(f.asked)
	coded := strings.ContainsFunc(key, unicode.IsDigit) && ident.KindOf(f.asked) != ident.Name && ident.KindOf(f.asked) != ident.Dotted
	flag := strings.HasPrefix(f.asked, "--")
	prefix, number := ident.Family(f.asked)
	limit := 1
	if len(key) >= 7 {
		limit = 2
	}
	seen, family := map[string]bool{}, 0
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
	for other, d := range r.catalog.defined(r.scope) {
		if coded && !flag {
			if !ident.IsCode(d.Text) {
				continue
			}
			cost := slipCost(key, other)
			if p, n := ident.Family(d.Text); ident.KindOf(f.asked) == ident.Number && p != "" {
				cost = slipCost(key, n) + 0.1
			} else if p == prefix && (p != "" || len(n) == len(number) && cost <= 2) {
				family += 1 + min(len(p), 1)
			}
			if cost <= 2 {
				near = append(near, neighbour{text: d.Text, cost: cost})
			}
			continue
		}
		if tail := d.Text[strings.LastIndexByte(d.Text, '.')+1:]; tail != d.Text && len(tail) > 7 && max(len(tail)-len(f.asked), len(f.asked)-len(tail)) <= 2 {
			misspelt(tail, ident.Key(tail), 0.1)
		}
		if misspelt(d.Text, other, 0) || ident.KindOf(d.Text) == ident.Word {
			continue
		}
		if flag && strings.HasPrefix(d.Text, "--") || !flag && len(parts) > 1 && len(parts[0]) > 1 && strings.HasPrefix(other, parts[0]) && ident.Parts(d.Text)[0] == parts[0] {
			family++
		}
		if shared := sharedParts(parts, other); shared > 1 && shared == len(parts) && strings.HasSuffix(other, parts[shared-1]) {
			near = append(near, neighbour{text: d.Text, cost: 2.5 + float64(len(other))/1000}) // a part was left out
		} else if shared >= 2 || shared == 1 && len(parts) == 2 && strings.HasPrefix(other, parts[0]) {
			near = append(near, neighbour{text: d.Text, cost: 3 + float64(ident.Distance(key, other, 20))/10})
		}
	}
	if !coded && !slices.ContainsFunc(near, func(n neighbour) bool { return n.slip }) {
		for text := range r.mentions(r.scope) {
			if max(len(text)-len(f.asked), len(f.asked)-len(text)) <= 2 && len(text) > 0 && text[0]|0x20 == f.asked[0]|0x20 {
				misspelt(text, ident.Key(text), 0.2)
			}
		}
	}
	slices.SortFunc(near, func(a, b neighbour) int { return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(a.text, b.text)) })
	return near, family >= 2 || len(near) > 0 && near[0].cost <= 1.1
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

// hasFamily reports whether the docs define codes like prefix-number.
func (c *catalog) hasFamily(prefix, number string, scope corpus.Scope) bool {
	prefix = strings.ToLower(prefix)
	if len(prefix) > 6 || len(number) < 3 || prefix == "a" || ident.Cue(prefix) {
		return false
	}
	for key, d := range c.defined(scope) {
		if len(key) == len(prefix)+len(number) && strings.HasPrefix(key, prefix) && ident.IsCode(d.Text) && unicode.IsDigit(rune(key[len(prefix)])) {
			return true
		}
	}
	return false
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
