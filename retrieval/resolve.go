package retrieval

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

// A found is an identifier of the question, with its weight (weight.go).
type found struct {
	corpus.Identifier
	asked    string
	kind     ident.Kind // if it has no definition
	from, to int        // its tokens
	weight   float64
	word     bool // only its rarity makes it a name
	soft     bool // it may be an everyday word, so the searches must bear it out
	defs     []*definition
}

const (
	maxFound   = 12
	maxUnknown = 8 // looked up in one question
	maxSubject = 4
)

// A reading is the resolution of one wording.
type reading struct {
	*search
	wording
	words int // tokens with content
}

// resolve returns the identifiers of a wording, the subjects first.
func (s *search) resolve(ctx context.Context, w wording) ([]*found, error) {
	r := reading{s, w, s.count(w)}
	var all, absent []*found
	seen := map[string]*found{}
	for i := 0; i < len(w.tokens); i++ {
		f := r.spelledOut(i)
		if f == nil {
			f = r.single(i)
		}
		if f == nil {
			continue
		}
		i = f.to - 1
		f.weight *= r.setting(f)
		if first := seen[ident.Key(f.Text)]; first != nil {
			first.weight = max(first.weight, f.weight)
		} else if seen[ident.Key(f.Text)] = f; f.defs != nil {
			all = append(all, f)
		} else {
			absent = append(absent, f)
		}
	}
	slices.SortStableFunc(absent, byWeight)
	for _, f := range absent[:min(len(absent), maxUnknown)] {
		if keep, err := r.undefined(ctx, f); err != nil {
			return nil, err
		} else if keep {
			all = append(all, f)
		}
	}
	return r.subjects(ctx, all)
}

func byWeight(a, b *found) int { return cmp.Compare(b.weight, a.weight) }

// subjects weighs the identifiers against each other, and marks those that the question is about.
func (r reading) subjects(ctx context.Context, all []*found) ([]*found, error) {
	slices.SortStableFunc(all, byWeight)
	if all = all[:min(len(all), maxFound)]; len(all) > 0 && all[0].weight < sure {
		if err := r.promote(ctx, all); err != nil {
			return nil, err
		}
		slices.SortStableFunc(all, byWeight)
	}
	demoteHosts(all)
	if err := r.weighWords(ctx, all); err != nil {
		return nil, err
	}
	slices.SortStableFunc(all, byWeight)
	for i, f := range all {
		// A second subject weighs nearly as much as the first; a plain word, more nearly still.
		near := f.weight >= 0.8*all[0].weight || r.words-len(all) <= brief
		if (f.word || f.soft) && (!r.tokens[f.from].Kind.Shaped() || all[0].Status == corpus.Unknown && ident.IsCode(all[0].Text)) {
			near = f.weight >= 0.9*all[0].weight
		}
		f.Subject = i < maxSubject && f.weight >= sure && near
	}
	return all, nil
}

// define returns a found with these definitions, preferring those spelt as asked.
func (r reading) define(from, to int, weight float64, defs []*definition) *found {
	asked := r.text[r.tokens[from].Start:r.tokens[to-1].End]
	f := &found{asked: asked, from: from, to: to, weight: weight}
	f.setDefs(defs)
	return f
}

// setDefs names the found as its best definition does.
func (f *found) setDefs(defs []*definition) {
	merit := func(d *definition) int { return 10*f.spelling(d) + int(d.Place) }
	best := slices.MaxFunc(defs, func(a, b *definition) int { return cmp.Compare(merit(a), merit(b)) })
	f.Text, f.Status, f.defs = best.Text, corpus.Defined, defs
	if best.Place == corpus.InPhrase && !ident.IsCode(best.Text) {
		f.weight *= doubt
	}
}

// spelling rates how well a definition is spelt as asked, since opt-level and OPT_LEVEL may be two things.
func (f *found) spelling(d *definition) int {
	asked, text := f.asked, d.Text
	switch {
	case d.Place == corpus.InCurated:
		return 4
	case d.Place == corpus.InPhrase:
		return 0
	case text == asked, ident.IsCode(text), strings.HasSuffix(asked, "."+text), strings.HasSuffix(text, "."+asked) && d.Place >= corpus.InTerm:
		return 3
	case strings.EqualFold(strings.TrimLeft(text, "-"), strings.TrimLeft(asked, "-")), strings.HasSuffix(text, "."+asked):
		return 2
	}
	return 1
}

// setting returns a factor for what surrounds an identifier, which in a pasted
// log tells the error from process ids, paths and stack frames.
func (r reading) setting(f *found) float64 {
	first, last := r.tokens[f.from], r.tokens[f.to-1]
	before, after := r.text[:first.Start], r.text[last.End:]
	line := before[max(strings.LastIndexByte(before, '\n')+1, len(before)-200):]
	var prev string
	if f.from > 0 && first.Start-r.tokens[f.from-1].End <= 4 {
		prev = strings.ToLower(r.tokens[f.from-1].Text)
	}
	number := ident.KindOf(f.asked) == ident.Number
	switch frame := strings.TrimSpace(line); {
	case ident.Cue(prev) && number:
		return certain / f.weight // error 23505
	case ident.Cue(prev) && (ident.IsCode(f.asked) || f.asked == strings.ToUpper(f.asked)):
		return 1.1 // outweighs the other codes of a log
	case number && (ident.Measure(prev) || before != "" && strings.ContainsRune(":/#,=", rune(before[len(before)-1])) ||
		f.to < len(r.tokens) && r.tokens[f.to].Start == last.End+1 && ident.Measure(strings.ToLower(r.tokens[f.to].Text))):
		return 0 // a port, a size, a duration
	case number && strings.HasSuffix(before, "[") && f.from > 0:
		return 0.75 // sshd[4012]
	case ident.Measure(prev) && strings.HasSuffix(before, "="):
		return 0.3 // host=, req_id=
	case strings.HasPrefix(frame, "at ") || frame == "at" || strings.HasPrefix(frame, `File "`):
		return 0.4 // a stack frame
	case !strings.HasPrefix(f.Text, "/") && (strings.HasSuffix(before, "/") || strings.HasSuffix(before, `\`)):
		return 0.5 // within a path
	case strings.HasPrefix(after, "/") && !ident.IsCode(f.asked):
		return 0.7 // the start of one
	}
	return 1
}

// promote makes a subject of an everyday word that the docs define, if the
// question says little else and nothing rarer: "is fsync safe to turn off?".
func (r reading) promote(ctx context.Context, all []*found) error {
	var words []string
	var at []int
	for i, t := range r.tokens {
		if r.content(t) {
			words, at = append(words, t.Text), append(at, i)
		}
	}
	for _, f := range all {
		if f.weight != hint || f.defs == nil || r.words-(f.to-f.from) > brief*(f.to-f.from) {
			continue
		}
		counts, err := r.counts(ctx, append([]string{f.asked}, words...))
		if err != nil {
			return err
		}
		f.weight, f.soft = sure, true
		for i, other := range counts[1:] {
			if (at[i] < f.from || at[i] >= f.to) && other <= counts[0] && f.to-f.from == 1 {
				f.weight = hint
			}
		}
	}
	return nil
}

// weighWords settles plain words by how often the docs use them. One that is on
// every page, like the product's name, is what questions are asked in and not about.
func (r reading) weighWords(ctx context.Context, all []*found) error {
	const seldom, often = 15, 150 // chunks
	for _, f := range all {
		if !f.soft && !f.word || f.weight < sure {
			continue
		}
		counts, err := r.counts(ctx, []string{f.asked})
		if err != nil {
			return err
		}
		switch others := r.words - (f.to - f.from); {
		case f.to-f.from > 1:
			f.soft = others > 0
		case f.word:
			f.weight = max(sure, f.weight-0.03*math.Log(float64(counts[0]+1)))
			f.soft = others > 0 && (counts[0] > often && f.weight < (capital+possible)/2 || f.Text[0] == '-' && counts[0] > seldom)
		default:
			f.soft = counts[0] > seldom && (others > 0 || f.Text != f.asked)
		}
	}
	return nil
}

// demoteHosts makes context of a name whose page defines another of the
// question's: in "pg_restore --jobs", the program only says which --jobs.
func demoteHosts(all []*found) {
	for _, host := range all {
		for _, f := range all {
			if f == host || f.weight < sure || ident.IsCode(host.Text) {
				continue
			}
			inside := slices.ContainsFunc(host.defs, func(h *definition) bool {
				return h.Place == corpus.InTitle && slices.ContainsFunc(f.defs, func(d *definition) bool {
					return d.page == h.page && d.Place < corpus.InTitle
				})
			})
			program := strings.HasPrefix(f.asked, "-") && !strings.HasPrefix(host.asked, "-")
			carrier := strings.HasPrefix(host.asked, "-") && !strings.HasPrefix(f.asked, "-") && f.defs != nil && f.weight > figure // --set a.b=1
			if inside || f.from == host.to && (program || carrier) {
				host.weight = min(host.weight, sure-0.1)
			}
		}
	}
}
