package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
	"pinpoint/logs"
	"pinpoint/retrieval"
)

// maxCurated keeps an answer to one passage, which is always quoted whole.
const maxCurated = 8000

// ErrCuration marks a curated answer that cannot be saved as it is.
var ErrCuration = errors.New("cannot change the answer")

// Curate saves a reviewer's answer, which also approves an offer or renews a
// stale one, and replays the queue. It takes ID, Subject, Text, Author and Public.
func (a *App) Curate(ctx context.Context, draft corpus.Curation) (corpus.Curation, error) {
	c := corpus.Curation{ID: draft.ID, Public: draft.Public, Author: oneLine(draft.Author), Updated: a.Log.Now().UTC(),
		Text: strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\x00", "").Replace(strings.ToValidUTF8(draft.Text, "")))}
	c.Subject, c.Identifier = subjectOf(oneLine(draft.Subject))
	switch {
	case ident.Key(c.Subject) == "" || len(c.Subject) > 300:
		return c, fmt.Errorf("%w: its subject must be an identifier or a question, of up to 300 bytes", ErrCuration)
	case c.Text == "" || len(c.Text) > maxCurated:
		return c, fmt.Errorf("%w: its text must have 1 to %d bytes; put anything longer in the docs", ErrCuration, maxCurated)
	case c.Author == "" || len(c.Author) > 100:
		return c, fmt.Errorf("%w: name its author, in up to 100 bytes", ErrCuration)
	}
	return c, a.recurate(ctx, c.ID, &c)
}

// Uncurate deletes a curated answer, or rejects an offer.
func (a *App) Uncurate(ctx context.Context, id int64) error { return a.recurate(ctx, id, nil) }

func oneLine(s string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(strings.ToValidUTF8(s, ""), "\x00", "")), " ")
}

// subjectOf tells an identifier from a question. One that only asks what an identifier means is that identifier.
func subjectOf(text string) (subject string, identifier bool) {
	folded := ident.Fold(text)
	tokens := slices.Collect(ident.Scan(folded))
	// A sentence in a script without spaces is one word too.
	if len(tokens) == 1 && (tokens[0].Kind != ident.Word || tokens[0].Text == folded && len(folded) == utf8.RuneCountInString(folded)) {
		return tokens[0].Text, true
	}
	if ids := ident.Find(folded); len(ids) == 1 && len(retrieval.Gist(folded)) == 1 {
		return ids[0].Text, true
	}
	return text, false
}

// recurate puts c in place of the answer with an id, where 0 adds and nil deletes.
func (a *App) recurate(ctx context.Context, id int64, c *corpus.Curation) error {
	unlock, err := a.Store.Lock(ctx, "replay")
	if err != nil {
		return err
	}
	defer unlock()
	all, err := a.Log.Curations(ctx)
	if err != nil {
		return err
	}
	var old corpus.Curation
	for _, other := range all {
		if other.ID == id {
			old = other
		} else if c != nil && !other.Pending && other.Public == c.Public && gapKey(other) == gapKey(*c) {
			return fmt.Errorf("%w: answer %d has that subject already; edit that one", ErrCuration, other.ID)
		}
	}
	if old.ID == 0 && (id != 0 || c == nil) {
		return fmt.Errorf("%w: there is no answer %d; `bot answers` lists them", ErrCuration, id)
	}
	if c != nil {
		catalog, err := a.Index.Catalog(ctx)
		if err != nil {
			return err
		}
		if c.Basis, err = a.basis(ctx, catalog, *c); err != nil {
			return err
		}
	}
	ctx = context.WithoutCancel(ctx) // what was made internal must leave the public source, whoever hangs up
	if err := a.Log.Keep(ctx, old, c); err != nil {
		return err
	}
	if err := a.mirror(ctx); err != nil {
		return err
	}
	if err := a.replay(ctx); err != nil || c == nil {
		return err
	}
	// Its own gap must not wait behind a long queue.
	gaps, err := a.Log.GapByKey(ctx, gapKey(*c))
	if len(gaps) == 0 || !gaps[0].Closed.IsZero() {
		return err
	}
	return a.retry(ctx, gaps[0])
}

func gapKey(c corpus.Curation) string { return logs.About(c.Subject, c.Identifier, "").Key }

// basis sums up what the docs say on an answer's subject: its definitions, or for a
// question the passage that would be quoted. That is another when a
// model has failed, so the sum then ends in degraded.
func (a *App) basis(ctx context.Context, catalog retrieval.Catalog, c corpus.Curation) (string, error) {
	var bodies []string
	var suffix string
	if docs := catalog.Docs(); c.Identifier {
		_, chunks := catalog.Definitions(ident.Key(c.Subject), docs)
		passages, err := a.Store.Passages(ctx, chunks)
		if err != nil {
			return "", err
		}
		for _, p := range passages {
			bodies = append(bodies, oneLine(p.Body()))
		}
	} else {
		answer, err := a.quote(ctx, corpus.Question{Text: c.Subject, Scope: docs}, "")
		if err != nil {
			return "", err
		}
		for _, p := range answer.Citations[:min(len(answer.Citations), 1)] {
			bodies = append(bodies, oneLine(p.Body()))
		}
		if len(answer.Faults) > 0 {
			suffix = degraded
		}
	}
	slices.Sort(bodies)
	return hash(slices.Compact(bodies)) + suffix, nil
}

const degraded = "?"

func hash(v any) string { return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, v))) }

// mirror makes the index hold the approved answers and no others.
func (a *App) mirror(ctx context.Context) error {
	all, err := a.Log.Curations(ctx)
	if err != nil {
		return err
	}
	var put []corpus.Page
	for _, source := range []string{corpus.CuratedPublic, corpus.Curated} {
		stored, err := a.Store.Pages(ctx, source)
		if err != nil {
			return err
		}
		for _, c := range all {
			if p := curatedPage(c); !c.Pending && p.Source == source {
				if stored[p.Path].Hash != p.Hash {
					put = append(put, p)
				}
				delete(stored, p.Path)
			}
		}
		for path := range stored {
			if err := a.Store.Remove(ctx, source, path); err != nil {
				return err
			}
		}
	}
	if put == nil {
		return nil
	}
	if err := a.Store.Put(ctx, put...); err != nil {
		return err
	}
	// Keywords find them at once. Behind a long ingest, their vectors are left to it.
	soon, cancel := context.WithTimeout(ctx, replayFor)
	defer cancel()
	if _, err := a.Syncer.Sync(soon, nil, nil); err != nil && soon.Err() == nil {
		return err
	}
	return a.Index.CatchUp(ctx)
}

func curatedPage(c corpus.Curation) corpus.Page {
	chunk := corpus.Chunk{Text: c.Subject + "\n" + c.Text}
	place := corpus.InCurated
	if c.Stale {
		chunk.Heading, place = corpus.StaleHeading, corpus.InPhrase
	}
	if c.Identifier {
		chunk.Defines = []corpus.Name{{Text: c.Subject, Place: place}}
	}
	p := corpus.Page{Source: corpus.Curated, Path: fmt.Sprint("curated/", c.ID), Updated: c.Updated, Chunks: []corpus.Chunk{chunk},
		Title: fmt.Sprintf("%s (answer by %s, %s)", c.Subject, c.Author, c.Updated.Format(time.DateOnly))}
	if c.Public {
		p.Source = corpus.CuratedPublic
	}
	for _, t := range ident.Find(chunk.Text) {
		p.Mentions = append(p.Mentions, t.Text)
	}
	p.Mentions = slices.Compact(slices.Sorted(slices.Values(p.Mentions)))
	p.Hash = hash(p)
	return p
}
