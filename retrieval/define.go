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

const (
	maxPlaces = 24 // definitions of one identifier that are compared
	maxRivals = 4
)

// A place is one definition of an identifier: a run of chunks in one page.
type place struct {
	*definition
	asked  string
	repeat bool // its page defined the name before
	hits   []*corpus.Hit
	fit    float64 // how well the rest of the question matches its page and headings
	rank   int     // its best in the searches
}

// places groups the definitions of an identifier, the surest first.
func (f *found) places(hit func(int64) *corpus.Hit, ranks map[int64]int) []*place {
	var places []*place
	defs := slices.SortedFunc(slices.Values(f.defs), func(a, b *definition) int {
		return cmp.Or(cmp.Compare(a.chunk, b.chunk), cmp.Compare(b.Place, a.Place))
	})
	for _, d := range slices.CompactFunc(defs, func(a, b *definition) bool { return a.chunk == b.chunk }) {
		h := hit(d.chunk)
		if n := len(places) - 1; n < 0 || places[n].page != d.page || places[n].Name != d.Name ||
			d.Place != corpus.InTitle && places[n].hits[len(places[n].hits)-1].ID != d.chunk-1 {
			places = append(places, &place{definition: d, asked: f.asked, repeat: n >= 0 && places[n].page == d.page, rank: 2*pool + 1})
		}
		p := places[len(places)-1]
		if p.hits = append(p.hits, h); ranks[h.ID] > 0 {
			p.rank = min(p.rank, ranks[h.ID])
		}
	}
	slices.SortStableFunc(places, f.compare)
	return places[:min(len(places), maxPlaces)]
}

// compare orders places by their spelling, then by the rest of the question, and
// only then by place, since a heading in one manual is a table row in another.
func (f *found) compare(a, b *place) int {
	return cmp.Or(cmp.Compare(f.spelling(b.definition), f.spelling(a.definition)), cmp.Compare(b.fit, a.fit),
		cmp.Compare(tier(b.Place), tier(a.Place)), cmp.Compare(b.merit(), a.merit()))
}

// merit breaks ties: the fuller definition is the main one, unless the searches clearly prefer another.
func (p *place) merit() float64 {
	prose := 50
	for _, h := range p.hits {
		prose += p.page.Prose(h.ID)
	}
	merit := math.Log(float64(min(prose, 1000))) - 0.3*math.Log(float64(p.rank))
	if ident.Key(p.Text) == ident.Key(p.asked) { // and not only its tail
		merit++
	}
	if p.Place == corpus.InTitle {
		merit++
	}
	if p.repeat {
		merit -= 0.5
	}
	return merit
}

// tier parts the places that a writer gives to the thing itself from those in a summary.
func tier(p corpus.Place) corpus.Place { return min(p, corpus.InTerm) }

// choose orders the places of an identifier by the rest of the question.
func (s *search) choose(ctx context.Context, f *found, places []*place) error {
	var firsts []*corpus.Hit
	for _, p := range places {
		firsts = append(firsts, p.hits[0])
	}
	if err := s.load(ctx, firsts); err != nil {
		return err
	}
	own := s.analyzers[0].Terms(f.Text + " flag option setting parameter variable default value error code use")
	asked := map[string]bool{}
	for _, t := range s.terms() {
		asked[t.Text] = !slices.Contains(own, t.Text)
	}
	// A word counts by how few of the places have it, so that it tells them apart.
	holders := map[string][]*place{}
	for _, p := range places {
		h := p.hits[0]
		where := strings.ReplaceAll(h.Path, ".", " ") + " " + h.Source + " " + h.Title + " " + h.Heading
		for _, term := range slices.Compact(slices.Sorted(slices.Values(s.analyzers[0].Terms(where)))) {
			if asked[term] {
				holders[term] = append(holders[term], p)
			}
		}
	}
	for _, with := range holders {
		for _, p := range with {
			p.fit += float64(len(places) - len(with))
		}
	}
	slices.SortStableFunc(places, f.compare)
	return nil
}

// definitionsFirst returns the hits with the subjects' definitions ahead, and
// without the definitions of their twins.
func (s *search) definitionsFirst(ctx context.Context, hits []*corpus.Hit) ([]*corpus.Hit, error) {
	byID := make(map[int64]*corpus.Hit, len(hits))
	ranks := make(map[int64]int, len(hits))
	for i, h := range hits {
		byID[h.ID], ranks[h.ID] = h, i+1
	}
	hit := func(id int64) *corpus.Hit {
		if byID[id] == nil {
			byID[id] = &corpus.Hit{Passage: corpus.Passage{ID: id}}
		}
		return byID[id]
	}
	var leads, mentioning, rivals, more []*corpus.Hit
	for _, f := range s.found {
		if !f.Subject || f.defs == nil {
			if f.Subject && f.Status == corpus.Mentioned && s.words <= terse {
				mentions, err := s.legs.Keyword(ctx, s.termsOf(f.asked, 1, 0), s.filter, pool)
				if err != nil {
					return nil, err
				}
				for _, h := range hits {
					if len(mentioning) < brief && slices.ContainsFunc(mentions, func(m Scored) bool { return m.ID == h.ID }) {
						mentioning = append(mentioning, h)
					}
				}
			}
			continue
		}
		places := f.places(hit, ranks)
		if len(places) > 1 {
			if err := s.choose(ctx, f, places); err != nil {
				return nil, err
			}
		}
		first := places[0]
		if f.soft && first.rank > 3 || !s.settles(f) && f.weight < camel && (first.rank > finalists || first.Place == corpus.InPhrase && s.words > terse) {
			f.Subject = false // one name among many words, and those point elsewhere
			continue
		}
		for _, p := range places {
			for _, h := range p.hits {
				h.Defines = cmp.Or(h.Defines, p.Text)
			}
		}
		f.Text, leads = first.Text, append(leads, first.hits[0])
		if !s.settles(f) {
			continue
		}
		for _, p := range places[1:min(len(places), maxRivals)] {
			if f.spelling(p.definition) == f.spelling(first.definition) && p.fit == first.fit && tier(p.Place) == tier(first.Place) &&
				p.Place > corpus.InPhrase && (p.page != first.page || p.Text != first.Text) {
				p.hits[0].Rival, rivals = true, append(rivals, p.hits[0])
			}
		}
		rest := slices.Clone(first.hits[1:])
		sortHits(rest)
		more = append(more, rest[:min(len(rest), 1)]...)
	}
	var out []*corpus.Hit
	ahead := slices.Concat(leads, rivals, mentioning, more)
	for i, h := range slices.Concat(ahead, hits) {
		if i < len(ahead) {
			h.Score = 1 - float64(i)/1000 // above any vote
		}
		if byID[h.ID] != nil && (h.Defines != "" || !s.definesTwin(h.ID)) {
			out = append(out, h)
		}
		delete(byID, h.ID)
	}
	return out, nil
}

// settles reports whether a definition is the answer, whatever else the question says.
func (s *search) settles(f *found) bool {
	return f.Subject && f.defs != nil && !f.soft && (s.words-(f.to-f.from) <= brief+1 || f.weight >= decisive || ident.IsCode(f.Text))
}

func (s *search) definesTwin(chunk int64) bool {
	for _, d := range s.pageOf(chunk).defsOf(chunk) {
		for _, f := range s.found {
			if f.Subject && !f.soft && (d.Place > corpus.InPhrase || ident.IsCode(d.Text)) && (s.words <= chatty || ident.IsCode(f.Text)) &&
				(ident.Twins(f.Text, d.Text) || slices.Contains(f.Suggestions, d.Text)) {
				return true
			}
		}
	}
	return false
}
