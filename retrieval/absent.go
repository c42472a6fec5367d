package retrieval

import (
	"context"
	"slices"
	"strings"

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
		} else if kind != ident.Code && others > chatty { // a product's name in a long post
			f.weight = min(f.weight, aside)
		} else if kind != ident.Code {
			f.weight *= doubt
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
	near, kin := r.lexicon().neighbours(f.asked)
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
		f.weight = likely
		return kin && (code || others <= brief && strings.Count(f.asked, "-") > 1), nil
	case kin && code:
		f.weight = max(f.weight, decisive)
	case kin && (others <= chatty || f.asked != strings.ToLower(f.asked) || !strings.HasPrefix(r.text[r.tokens[f.from].End:], ":")): // and not a logger's name
		f.weight = max(f.weight*0.85, min(f.weight, sure))
	case others <= 1 || others <= brief && (code || kind == ident.Flag || len(near) > 0 || len(ident.Parts(f.asked)) > 2 || f.asked == strings.ToUpper(f.asked) && len(f.asked) > 6):
		f.weight = min(f.weight, possible)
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
	f.Text, f.Status, f.weight = meant, corpus.Mentioned, max(f.weight, named)*0.9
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
