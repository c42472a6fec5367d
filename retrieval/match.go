package retrieval

import (
	"path"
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
		gap := r.text[r.tokens[j-1].End:r.tokens[j].Start]
		if len(gap) > 3 || strings.Trim(gap, " /{}<>#:-") != "" && gap != ".<" && gap != ">." && gap != ".{" && gap != "}." || r.tokens[j].Kind == ident.Flag {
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
			weight = 1
		} else if j-i >= 2 && r.words <= j-i+1+2*brief || strings.ContainsAny(span, "/<{") {
			weight = 0.8
		}
		if weight > hint || !slices.ContainsFunc(r.tokens[i:j+1], func(t ident.Token) bool { return t.Kind.Shaped() }) {
			best = r.define(i, j+1, weight, defs)
		}
	}
	return best
}

// single resolves one token. The result has no definitions if it is only shaped like an identifier.
func (r reading) single(i int) *found {
	t := r.tokens[i]
	kind, key := t.Kind, ident.Key(t.Text)
	if !r.content(t) || kind == ident.Number && len(key) < 3 {
		return nil
	}
	before, after := r.text[:t.Start], r.text[t.End:]
	marked := strings.HasPrefix(after, "=") || strings.HasPrefix(after, " = ") ||
		before != "" && after != "" && strings.ContainsRune(`"'`, rune(after[0])) && before[len(before)-1] == after[0]
	capitals := kind == ident.Word && len(key) > 3 && t.Text == strings.ToUpper(t.Text) && t.Text != key
	switch {
	case ident.KindOf(t.Text) == ident.Number:
		kind = ident.Number
	case capitals && r.jargon(t.Text):
		kind = ident.Name
	case !kind.Shaped() && marked:
		kind = ident.Quoted
	}
	weight := shapeWeight[kind]
	switch {
	case kind == ident.Flag && len(key) == 1:
		t.Text, weight = t.Text[len(t.Text)-2:], 0.76
	case kind == ident.Dotted && ident.Location(t.Text):
		if weight = sure; r.words > 2*brief {
			weight = 0.5
		}
	case kind == ident.Number && len(key) == 3 && r.words > 2*brief:
		weight = 0.5
	}
	defs := r.definitions(t.Text, kind)
	if defs == nil {
		return r.shaped(i, kind, weight)
	}
	f := &found{asked: t.Text, from: i, to: i + 1, weight: weight}
	f.setDefs(defs)
	switch docs := ident.KindOf(f.Text); {
	case t.Kind == ident.Name && !strings.Contains(t.Text, "_"):
		f.word = true // TypeError and GitHub are written so too
	case t.Kind == ident.Flag && len(key) > 1 && len(ident.Parts(t.Text)) == 1 && r.words > 3*brief:
		f.weight *= 0.9 // --force, in a pasted command
	case t.Kind.Shaped() || kind == ident.Number:
	case kind == ident.Name, strings.HasPrefix(after, "=") && f.Text == t.Text && f.Text != key:
		f.weight, f.word = 0.85, true
	case docs == ident.Code:
		f.weight = 1
	case t.Kind == ident.Hyphenated && (f.Text == t.Text || strings.Count(t.Text, "-") > 1):
		f.weight, f.soft = 0.8, !marked && r.words > 1+brief && strings.Count(t.Text, "-") == 1
	case t.Kind == ident.Word && len(key) > 2 && r.jargon(t.Text) && f.weight >= hint:
		if f.word, f.weight = true, 0.7; marked {
			f.weight = 0.8
		}
	case marked || f.Text == t.Text && unicode.IsUpper(rune(t.Text[0])) && len(key) > 3 && (i > 0 || capitals):
		f.weight, f.soft = 0.6, true // or capitals that the sentence does not call for
	}
	return f
}

// definitions returns those of a token: under its name, as the short form of
// another, or under a part of it.
func (r reading) definitions(text string, kind ident.Kind) []*definition {
	lookup := func(key string, short bool) []*definition { return r.catalog.lookup(key, short, r.scope) }
	key := ident.Key(text)
	defs := lookup(key, false)
	if len(key) == 1 { // -h is not -H
		return without(defs, func(d *definition) bool { return d.Text != text })
	}
	if kind == ident.Name || kind == ident.Quoted || defs == nil && (kind.Shaped() || kind == ident.Number || kind == ident.Word && r.words <= 2*brief && r.jargon(text)) {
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
			return d.Place < corpus.InCell || !class && ident.Key(strings.TrimSuffix(strings.TrimSuffix(path.Base(d.page.Path), path.Ext(d.page.Path)), ".rst")) != module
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
		f.asked, f.from, f.weight, f.kind = f.Text, i-1, 1, ident.Code
	case kind == ident.Quoted && t.Kind == ident.Word:
		return nil
	case kind == ident.Name && !strings.Contains(t.Text, "_") && t.Text != strings.ToUpper(t.Text):
		f.weight = 0.72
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
