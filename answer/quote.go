package answer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

const seeAlso = 2 // further pages named below a quote that no definition settles

// quote answers with the docs' own words: the definition of each asked identifier, or else the best passage.
func quote(passages []corpus.Hit) (string, []corpus.Citation) {
	shown := []corpus.Hit{passages[0]}
	for _, h := range passages[1:] {
		if h.Defines != "" && !h.Rival && !slices.ContainsFunc(shown, func(s corpus.Hit) bool { return same(s, h) }) {
			shown = append(shown, h)
		}
	}
	var parts []string
	if differ := rivals(passages); differ != nil {
		shown = append(shown, differ...)
		parts = append(parts, code(differ[0].Defines)+" is defined differently in several places. Name the product or page to get just one.")
	}
	var citations []corpus.Citation
	cite := func(h corpus.Hit) string {
		citations = append(citations, corpus.Citation{N: len(citations) + 1, Passage: h.Passage})
		return fmt.Sprintf("[%d]", len(citations))
	}
	for _, h := range shown {
		lead, _, _ := strings.Cut(h.Text, "\n")
		if slices.ContainsFunc(shown, func(s corpus.Hit) bool { return s.Source != h.Source }) {
			lead = h.Source + ": " + lead
		}
		parts = append(parts, "**"+strings.ReplaceAll(lead, "*", `\*`)+"** "+cite(h), h.Body())
	}
	var more []string
	for _, h := range passages[1:] {
		cited := slices.ContainsFunc(citations, func(c corpus.Citation) bool { return c.Source == h.Source && c.Path == h.Path })
		if passages[0].Defines == "" && !cited && len(more) < seeAlso {
			more = append(more, cite(h))
		}
	}
	if more != nil {
		parts = append(parts, "See also "+strings.Join(more, " "))
	}
	return strings.Join(parts, "\n\n"), citations
}

func same(a, b corpus.Hit) bool { return ident.Key(a.Defines) == ident.Key(b.Defines) }

// rivals returns the definitions that the question left open and that say something else than the first.
func rivals(passages []corpus.Hit) []corpus.Hit {
	var differ []corpus.Hit
	for i, h := range passages {
		if h.Rival && !slices.ContainsFunc(passages[:i], func(p corpus.Hit) bool { return same(p, h) && alike(p.Body(), h.Body()) }) {
			differ = append(differ, h)
		}
	}
	return differ
}

// alike reports whether one text has every word of the other. One number apart, two definitions differ.
func alike(a, b string) bool {
	analyzer := ident.NewAnalyzer("none")
	short, long := analyzer.Terms(a), analyzer.Terms(b)
	if len(short) > len(long) {
		short, long = long, short
	}
	return !slices.ContainsFunc(short, func(term string) bool { return !slices.Contains(long, term) })
}

// notices returns what the asker must know before reading an answer.
func notices(r corpus.Result) []string {
	var notes, absent []string
	for _, id := range r.Identifiers {
		kind := ident.KindOf(id.Text)
		switch {
		case id.Asked != "" && id.Subject:
			notes = append(notes, fmt.Sprintf("The docs have no %s; I assumed %s.", code(id.Asked), code(id.Text)))
		case id.Status == corpus.Mentioned && id.Subject:
			notes = append(notes, fmt.Sprintf("The docs mention %s but do not define it.", code(id.Text)))
		case id.Status == corpus.Unknown && id.Subject:
			notes = append(notes, unknown(id))
		case id.Status == corpus.Unknown && len(absent) < 3 && (kind == ident.Version || kind == ident.Flag || kind == ident.Code && id.Text == strings.ToUpper(id.Text)):
			absent = append(absent, code(id.Text))
		}
	}
	if absent != nil {
		notes = append(notes, "Not in the docs: "+strings.Join(absent, ", ")+".")
	}
	if slices.ContainsFunc(r.Faults, func(f corpus.Fault) bool { return f.Kind == corpus.FaultModel }) &&
		!slices.ContainsFunc(r.Hits, func(h corpus.Hit) bool { return h.Ranks.Vector > 0 || h.Defines != "" }) {
		notes = append(notes, "The embedding model is not available, so I searched by keywords alone.")
	}
	return notes
}

func refuse(r corpus.Result, outcome corpus.Outcome) string {
	var notes []string
	for _, id := range subjects(r.Identifiers, corpus.Unknown) {
		notes = append(notes, unknown(id))
	}
	if outcome == corpus.NotFound {
		notes = nil
	}
	return cmp.Or(strings.Join(notes, "\n\n"), "I found nothing in the docs that answers this.")
}

func unknown(id corpus.Identifier) string {
	text := code(id.Text) + " is not in the docs."
	if len(id.Suggestions) > 0 {
		text += " Did you mean `" + strings.Join(id.Suggestions, "`, `") + "`?"
	}
	return text
}

func code(s string) string { return "`" + s + "`" }
