package retrieval

import (
	"slices"
	"strings"
	"unicode"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
	"pinpoint/internal/model"
)

// spelledOut finds a name written as several words from token i on: "pgx 4012", "max wal size".
func (r reading) spelledOut(i int) *found {
	var best *found
	for j := i + 1; j < min(i+8, len(r.tokens)); j++ {
		if !joins(r.text[r.tokens[j-1].End:r.tokens[j].Start]) || r.tokens[j].Kind == ident.Flag {
			break
		}
		span := r.text[r.tokens[i].Start:r.tokens[j].End]
		defs := slices.DeleteFunc(r.catalog.lookup(ident.Key(span), false, r.scope), func(d *definition) bool {
			return len(ident.Parts(d.Text)) <= j-i || d.Place == corpus.InPhrase && !ident.IsCode(d.Text)
		})
		if len(defs) == 0 {
			continue
		}
		weight := hint
		if ident.IsCode(defs[0].Text) {
			weight = certain
		} else if (j-i >= 2 || strings.Contains(defs[0].Text, " ") && len(ident.Parts(span)) > 2) && r.words <= j-i+1+terse || strings.ContainsAny(span, "/<{") {
			weight = likely
		}
		if weight > hint || !slices.ContainsFunc(r.tokens[i:j+1], func(t ident.Token) bool { return t.Kind.Shaped() }) {
			best = r.define(i, j+1, weight, defs)
		}
	}
	return best
}

// joins reports whether what stands between two tokens may be within one name, as in remote.<name>.url.
func joins(gap string) bool {
	return len(gap) <= 3 && strings.Trim(gap, " /{}<>#:-") == "" || slices.Contains([]string{".<", ">.", ".{", "}."}, gap)
}

// A sighting is a token as its surroundings make it look.
type sighting struct {
	ident.Token
	key      string
	as       ident.Kind // what it is taken for, where Kind is its bare shape
	weight   float64
	assigned bool // name=
	marked   bool // assigned, or in quotes
	capitals bool
}

// sight judges token i before the catalogue is asked.
func (r reading) sight(i int) sighting {
	t := sighting{Token: r.tokens[i], key: ident.Key(r.tokens[i].Text), as: r.tokens[i].Kind}
	before, after := r.text[:t.Start], r.text[t.End:]
	quoted := before != "" && after != "" && strings.ContainsRune(`"'`, rune(after[0])) && before[len(before)-1] == after[0]
	t.assigned = strings.HasPrefix(after, "=")
	t.marked = t.assigned || strings.HasPrefix(after, " = ") || quoted
	t.capitals = t.Kind == ident.Word && len(t.key) > 3 && t.Text == strings.ToUpper(t.Text) && t.Text != t.key
	switch {
	case ident.KindOf(t.Text) == ident.Number:
		t.as = ident.Number
	case t.capitals && r.jargon(t.Text): // ECONNRESET
		t.as = ident.Name
	case !t.Kind.Shaped() && t.marked:
		t.as = ident.Quoted
	}
	switch location := t.as == ident.Dotted && ident.Location(t.Text); {
	case t.as == ident.Flag && len(t.key) == 1:
		t.Text, t.weight = t.Text[len(t.Text)-2:], letter
	case r.words > terse && (location || t.as == ident.Number && len(t.key) == 3):
		t.weight = aside
	case location:
		t.weight = sure
	default:
		t.weight = shapeWeight[t.as]
	}
	return t
}

// single resolves one token. The result has no definitions if it is only shaped like an identifier.
func (r reading) single(i int) *found {
	if t := r.tokens[i]; !r.content(t) || t.Kind == ident.Number && len(ident.Key(t.Text)) < 3 {
		return nil
	}
	t := r.sight(i)
	defs := r.definitions(t.Text, t.as)
	if defs == nil {
		return r.shaped(i, t.as, t.weight)
	}
	f := &found{asked: t.Text, from: i, to: i + 1, weight: t.weight}
	f.setDefs(defs)
	asDocs, hyphens := f.Text == t.Text, strings.Count(t.Text, "-")
	switch {
	case t.Kind == ident.Name && !strings.Contains(t.Text, "_"):
		f.word = true // TypeError and GitHub are written so too
	case t.Kind == ident.Flag && len(t.key) > 1 && len(ident.Parts(t.Text)) == 1 && r.words > chatty:
		f.weight *= 0.9 // --force, in a pasted command
	case t.Kind == ident.Name && t.assigned && !asDocs && r.words > chatty:
		f.weight = likely // Job_id=7 is a field of the log, and only like the docs' job_id
	case t.Kind.Shaped() || t.as == ident.Number: // the shape has said it all
	case t.as == ident.Name, t.assigned && asDocs && f.Text != t.key: // ECONNRESET, Restart=
		f.weight, f.word = named, true
	case ident.KindOf(f.Text) == ident.Code: // e42 for E42
		f.weight = certain
	case t.Kind == ident.Hyphenated && (asDocs || hyphens > 1): // opt-level
		f.weight, f.soft = likely, !t.marked && r.words > 1+brief && hyphens == 1
	case t.Kind == ident.Word && len(t.key) > 2 && r.jargon(t.Text) && f.weight >= hint: // fsync
		if f.word, f.weight = true, possible; t.marked {
			f.weight = likely
		}
	case t.marked || asDocs && unicode.IsUpper(rune(t.Text[0])) && len(t.key) > 3 && (i > 0 || t.capitals): // the Listen directive
		f.weight, f.soft = capital, true
	}
	return f
}

// definitions returns those of a token: under its name, as the short form of
// another, or under a part of it.
func (r reading) definitions(text string, kind ident.Kind) []*definition {
	lookup := func(key string, tail bool) []*definition { return r.catalog.lookup(key, tail, r.scope) }
	key := ident.Key(text)
	defs := lookup(key, false)
	if len(key) == 1 { // -h is not -H
		return without(defs, func(d *definition) bool { return d.Text != text })
	}
	mayBeShort := func() bool {
		return kind.Shaped() || kind == ident.Number || kind == ident.Word && r.words <= terse && r.jargon(text)
	}
	if kind == ident.Name || kind == ident.Quoted || defs == nil && mayBeShort() {
		defs = append(defs, lookup(key, true)...)
	}
	if cue, number := ident.Family(text); defs == nil && ident.Cue(cue) { // SQLSTATE08007, error4012
		defs = append(lookup(number, false), lookup(number, true)...)
	}
	if parts := strings.Split(text, "."); defs == nil && len(parts) > 2 { // remote.origin.url, for remote.<name>.url
		defs = without(lookup(ident.Key(parts[len(parts)-1]), true), func(d *definition) bool {
			head, _, ok := strings.Cut(strings.ReplaceAll(d.Text, "{", "<"), "<")
			return !ok || !strings.HasPrefix(strings.ToLower(text), strings.ToLower(head))
		})
	}
	// A member is defined without its module, on the module's page. A class is itself under any module.
	for _, tail := range ident.Tails(text) {
		if defs != nil || ident.Location(text) {
			break
		}
		module := ident.Key(strings.TrimSuffix(text, tail))
		class := ident.KindOf(tail) == ident.Name && unicode.IsUpper(rune(tail[0])) && tail != strings.ToUpper(tail)
		defs = without(lookup(ident.Key(tail), false), func(d *definition) bool {
			return d.Place < corpus.InCell || !class && ident.Key(corpus.Stem(d.page.Path)) != module
		})
	}
	return defs
}

// without drops definitions. If none is left it returns nil, which is how callers tell an undefined name.
func without(defs []*definition, drop func(*definition) bool) []*definition {
	if defs = slices.DeleteFunc(defs, drop); len(defs) == 0 {
		return nil
	}
	return defs
}

// shaped returns a token that has no definition, if it may be an identifier all the same.
func (r reading) shaped(i int, kind ident.Kind, weight float64) *found {
	t := r.tokens[i]
	f := &found{Identifier: corpus.Identifier{Text: t.Text, Status: corpus.Unknown}, asked: t.Text, from: i, to: i + 1, weight: weight, kind: kind}
	switch {
	case kind == ident.Number && i > 0 && t.Start-r.tokens[i-1].End == 1 && r.hasFamily(r.tokens[i-1].Text, t.Text):
		f.Text = strings.ToUpper(r.tokens[i-1].Text) + "-" + t.Text // pgx 4013
		f.asked, f.from, f.weight, f.kind = f.Text, i-1, certain, ident.Code
	case kind == ident.Quoted && t.Kind == ident.Word:
		return nil
	case kind == ident.Name && !strings.Contains(t.Text, "_") && t.Text != strings.ToUpper(t.Text):
		f.weight = camel
	case kind == ident.Word && (r.words > 1+brief || len(t.Text) < 6 || !r.jargon(t.Text)): // or it may be a misspelt name
		return nil
	}
	return f
}

// jargon reports whether a word is not an everyday one. The embedder's
// vocabulary serves as the dictionary: everyday words are one token in it.
func (s *search) jargon(word string) bool {
	embedder, _ := s.models.Embedder()
	counter, ok := embedder.(model.TokenCounter)
	if !ok {
		return len(word) > 11 || len(word) > 6 && word == strings.ToUpper(word)
	}
	return counter.Tokens("a "+strings.ToLower(word)) > counter.Tokens("a word")
}
