// Package web serves the review page, and guards it and the API.
//
// Pages are rendered on the server and work without their one script, which
// only adds keys. Whatever changes something, or holds a question, is a POST.
package web

import (
	"bytes"
	"embed"
	"errors"
	"html/template"
	"net/http"

	"pinpoint/internal/app"
	"pinpoint/logs"
)

//go:embed templates static
var files embed.FS

// A view is what a page's template gets.
type view struct {
	Title string
	Tab   string // the address of the current tab; empty for none
	Data  any
}

// A mistake is an error that the reviewer can correct.
type mistake struct{ error }

type site struct {
	app     *app.App
	problem *template.Template
}

// New returns the review page. Wrap it in Guard.
func New(a *app.App) http.Handler {
	s := &site{a, parse("problem")}
	mux := http.NewServeMux()
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.Handle("GET /{$}", s.page("queue", "Queue", "/", s.queue))
	mux.Handle("GET /misses/{id}", s.page("gap", "Misses", "/", s.gap))
	mux.Handle("POST /misses/{id}", s.action(s.review))
	mux.Handle("GET /answered", s.page("answered", "Answered", "/answered", s.answered))
	mux.Handle("GET /answers", s.page("answers", "Curated answers", "/answers", s.answers))
	mux.Handle("POST /answers", s.action(s.curate))
	try := s.page("try", "Try a question", "/try", s.try)
	mux.Handle("GET /try", try)
	mux.Handle("POST /try", try)
	mux.Handle("GET /sources", s.page("sources", "Sources", "/sources", s.sources))
	return http.MaxBytesHandler(mux, 1<<20)
}

func parse(name string) *template.Template {
	return template.Must(template.New("layout.html").Funcs(functions()).
		ParseFS(files, "templates/layout.html", "templates/parts.html", "templates/"+name+".html"))
}

func (s *site) page(name, title, tab string, load func(*http.Request) (any, error)) http.HandlerFunc {
	t := parse(name)
	return func(w http.ResponseWriter, r *http.Request) {
		data, err := withForm(r, load)
		if err != nil {
			s.fail(w, r, err)
			return
		}
		render(w, http.StatusOK, t, view{title, tab, data})
	}
}

// action handles a form, and then sends the browser to the address that do returns.
func (s *site) action(do func(*http.Request) (string, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		next, err := withForm(r, do)
		if err != nil {
			s.fail(w, r, err)
			return
		}
		http.Redirect(w, r, next, http.StatusSeeOther)
	}
}

func withForm[T any](r *http.Request, f func(*http.Request) (T, error)) (none T, _ error) {
	if r.ParseForm() != nil {
		return none, mistake{errors.New("the form is damaged or larger than 1 MB; send less")}
	}
	return f(r)
}

// fail shows an error, with any answer that was being written so that it is not lost.
func (s *site) fail(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusInternalServerError
	switch {
	case errors.Is(err, logs.ErrNoGap):
		status = http.StatusNotFound
	case errors.As(err, new(mistake)), errors.Is(err, app.ErrQuestion), errors.Is(err, app.ErrCuration):
		status = http.StatusBadRequest
	case r.Context().Err() == nil:
		s.app.Logger.Error("review page failed", "path", r.URL.Path, "error", err)
	}
	data := map[string]any{"Error": err.Error()}
	if r.PostForm.Has("text") {
		data["Draft"] = draft(r)
	}
	render(w, status, s.problem, view{"That did not work", "/problem", data})
}

func render(w http.ResponseWriter, status int, t *template.Template, v view) {
	var page bytes.Buffer
	if err := t.Execute(&page, v); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w)
}
