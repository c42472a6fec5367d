package logs

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
	"pinpoint/internal/store"
)

// Standalone returns a question that can be asked without its thread: a
// follow-up gets back the identifiers that it took from earlier turns.
func Standalone(e corpus.Entry) string {
	text := e.Text
	for _, id := range subjects(&e) {
		parts := append([]string{id.Text}, ident.Parts(id.Text)...) // "error 4012" names PGX-4012
		if id.Asked == "" && !strings.Contains(ident.Key(e.Text), ident.Key(parts[len(parts)-1])) {
			text = id.Text + ": " + text
		}
	}
	return text
}

// Export writes the questions of fixed gaps and of upvoted answers as a set for
// `bot eval`, each once. It counts them, and the fixed gaps left out for naming no page.
func (l *Log) Export(ctx context.Context, w io.Writer) (written, pageless int, err error) {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	seen := map[string]bool{}
	write := func(e corpus.Entry, origin string, pages []string) error {
		text, kind := Standalone(e), "natural"
		if seen[strings.ToLower(text)] || len(pages) == 0 {
			return nil
		}
		seen[strings.ToLower(text)] = true
		if len(subjects(&e)) > 0 {
			kind = "identifier"
		}
		return out.Encode(struct {
			ID       string   `json:"id"`
			Question string   `json:"question"`
			Type     string   `json:"type"`
			Relevant []string `json:"relevant"`
			Origin   string   `json:"origin"`
		}{fmt.Sprint("log-", e.ID), text, kind, pages, origin})
	}
	gaps, err := l.Gaps(ctx, store.Filter{State: corpus.Fixed})
	if err != nil {
		return 0, 0, err
	}
	for _, g := range gaps {
		if g.Fix == "" {
			pageless++
			continue
		}
		entries, err := l.Missed(ctx, g.ID, store.Filter{})
		for i := 0; i < len(entries) && err == nil; i++ {
			if entries[i].Cause != corpus.StaleAnswer {
				err = write(entries[i], "closed miss", []string{g.Fix})
			}
		}
		if err != nil {
			return 0, 0, err
		}
	}
	err = l.Liked(ctx, func(e corpus.Entry) error {
		var pages []string
		for _, h := range e.Hits {
			if h.Cited && !slices.Contains(pages, h.Path) {
				pages = append(pages, h.Path)
			}
		}
		return write(e, "upvoted", pages)
	})
	return len(seen), pageless, err
}

// Cited returns the first passage that an answer cites, if any.
func Cited(e corpus.Entry) corpus.Passage {
	if i := slices.IndexFunc(e.Hits, func(h corpus.Excerpt) bool { return h.Cited }); i >= 0 {
		return e.Hits[i].Passage
	}
	return corpus.Passage{}
}

// Assumed says which spellings were assumed for a question, if any.
func Assumed(e corpus.Entry) string {
	var all []string
	for _, id := range subjects(&e) {
		if id.Asked != "" {
			all = append(all, "took "+id.Asked+" for "+id.Text)
		}
	}
	return strings.Join(all, ", ")
}
