// Package api serves searches and answers over HTTP, as JSON.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"pinpoint/internal/app"
	"pinpoint/internal/corpus"
	"pinpoint/retrieval"
)

// New returns the handler for the paths under /v1/.
func New(a *app.App) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /v1/search", handle(a, func(ctx context.Context, q corpus.Question) (any, error) {
		return a.Search(ctx, q, retrieval.Options{})
	}))
	mux.Handle("POST /v1/ask", handle(a, func(ctx context.Context, q corpus.Question) (any, error) { return a.Ask(ctx, q) }))
	return mux
}

func handle(a *app.App, f func(context.Context, corpus.Question) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var asked corpus.Asked
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&asked); err != nil {
			reply(w, http.StatusBadRequest, map[string]string{"error": `send JSON such as {"question": "what does PGX-4012 mean?"}`})
			return
		}
		switch result, err := f(r.Context(), asked.Via("http")); {
		case errors.Is(err, app.ErrQuestion):
			reply(w, http.StatusBadRequest, map[string]string{"error": err.Error()})
		case err != nil:
			a.Logger.Error("cannot answer over HTTP", "error", err)
			reply(w, http.StatusInternalServerError, map[string]string{"error": "the question failed; see the server's log"})
		default:
			reply(w, http.StatusOK, result)
		}
	}
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
