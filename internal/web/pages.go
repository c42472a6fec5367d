package web

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
	"pinpoint/logs"
	"pinpoint/retrieval"
)

// A listing is one page of a filtered list.
type listing[T any] struct {
	Query          logs.Query
	Items          []T
	Previous, Next string
}

func list[T any](s *site, r *http.Request, size int, load func(store.Filter) ([]T, error)) (l listing[T], err error) {
	form := r.Form
	l.Query = logs.Query{State: form.Get("state"), Cause: form.Get("cause"), Channel: form.Get("channel"), Since: form.Get("since"), Until: form.Get("until")}
	f, err := s.app.Log.Filter(l.Query)
	if err != nil {
		return l, mistake{err}
	}
	skip, _ := strconv.ParseUint(form.Get("skip"), 10, 30)
	f.Offset, f.Limit = int(skip), size+1
	link := func(skip int) string {
		query := maps.Clone(form)
		query.Set("skip", strconv.Itoa(skip))
		return "?" + query.Encode()
	}
	if l.Items, err = load(f); len(l.Items) > size {
		l.Items, l.Next = l.Items[:size], link(f.Offset+size)
	}
	if f.Offset > 0 {
		l.Previous = link(max(0, f.Offset-size))
	}
	return l, err
}

func (s *site) queue(r *http.Request) (any, error) {
	ctx, log := r.Context(), s.app.Log
	gaps, err1 := list(s, r, 50, func(f store.Filter) ([]logs.Group, error) {
		q, err := log.Queue(ctx, f, false)
		return q.Groups, err
	})
	counts, err2 := log.Counts(ctx)
	weeks, err3 := log.Weeks(ctx, log.Now(), 12)
	sources, err4 := s.app.Store.Sources(ctx)
	curations, err5 := log.Curations(ctx)
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		return nil, err
	}
	type tab struct {
		State, Name string
		Count       int
	}
	return map[string]any{
		"Gaps": gaps, "Chart": plot(weeks), "Sources": sources,
		"Offers": len(slices.DeleteFunc(curations, func(c corpus.Curation) bool { return !c.Pending })),
		"Tabs": []tab{
			{"", "Open", counts[corpus.Open] + counts[corpus.ProbablyFixed]},
			{"probably_fixed", "Probably fixed", counts[corpus.ProbablyFixed]},
			{"fixed", "Fixed", counts[corpus.Fixed]},
			{"dismissed", "Dismissed", counts[corpus.Dismissed]},
		},
	}, nil
}

func (s *site) gap(r *http.Request) (any, error) {
	ctx, log := r.Context(), s.app.Log
	g, err := log.Lookup(ctx, "#"+r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	entries, err1 := list(s, r, 20, func(f store.Filter) ([]corpus.Entry, error) { return log.Missed(ctx, g.ID, f) })
	curations, err2 := log.Curations(ctx)
	answer := corpus.Curation{Subject: g.Label}
	for _, c := range curations {
		if logs.About(c.Subject, c.Identifier, "").Key == g.Key {
			answer = c
		}
	}
	return map[string]any{"Gap": g, "Entries": entries, "Answer": answer}, errors.Join(err1, err2)
}

func (s *site) review(r *http.Request) (string, error) {
	ctx, log, form := r.Context(), s.app.Log, r.PostForm
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	switch form.Get("do") {
	case "resolve":
		return "/", log.Resolve(ctx, id, form.Get("page"), form.Get("note"))
	case "dismiss":
		return "/", log.Dismiss(ctx, id, form.Get("note"))
	case "reopen":
		return fmt.Sprint("/misses/", id), log.Reopen(ctx, id)
	}
	return "", mistake{errors.New("choose to resolve, dismiss or reopen")}
}

func (s *site) answered(r *http.Request) (any, error) {
	return list(s, r, 30, func(f store.Filter) ([]corpus.Entry, error) { return s.app.Log.Answered(r.Context(), f) })
}

func (s *site) answers(r *http.Request) (any, error) {
	all, err := s.app.Log.Curations(r.Context())
	var waiting, live []corpus.Curation
	for _, c := range all {
		if c.Pending || c.Stale {
			waiting = append(waiting, c)
		} else {
			live = append(live, c)
		}
	}
	return map[string]any{"All": append(waiting, live...), "New": corpus.Curation{}}, err
}

func draft(r *http.Request) corpus.Curation {
	form := r.PostForm
	id, _ := strconv.ParseInt(form.Get("id"), 10, 64)
	return corpus.Curation{ID: id, Subject: form.Get("subject"), Text: form.Get("text"), Author: form.Get("author"), Public: form.Has("public")}
}

func (s *site) curate(r *http.Request) (string, error) {
	if r.PostForm.Get("do") == "delete" {
		return "/answers", s.app.Uncurate(r.Context(), draft(r).ID)
	}
	c, err := s.app.Curate(r.Context(), draft(r))
	if _, id, ok := strings.Cut(r.Referer(), "/misses/"); ok {
		if _, gone := s.app.Log.Lookup(r.Context(), "#"+id); gone == nil {
			return "/misses/" + id, err // to see what the answer did for them
		}
	}
	return fmt.Sprint("/answers#answer-", c.ID), err
}

// try runs a question without logging it.
func (s *site) try(r *http.Request) (any, error) {
	q := corpus.Question{Text: r.PostForm.Get("question"), Scope: corpus.Everything}
	data := map[string]any{"Question": q.Text}
	if r.Method != http.MethodPost {
		return data, nil
	}
	if r.PostForm.Get("do") == "answer" {
		a, err := s.app.Answer(r.Context(), q)
		data["Answer"], data["Result"] = a, corpus.Result{Trace: a.Trace, Hits: a.Hits}
		return data, err
	}
	result, err := s.app.Search(r.Context(), q, retrieval.Options{Top: 10})
	data["Result"] = result
	return data, err
}

func (s *site) sources(r *http.Request) (any, error) { return s.app.Store.Sources(r.Context()) }
