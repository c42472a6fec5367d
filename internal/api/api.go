// Package api serves searches and answers over HTTP, as JSON. openapi.yaml describes it.
package api

import (
	"context"
	_ "embed" // for the description
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"pinpoint/internal/app"
	"pinpoint/internal/corpus"
	"pinpoint/internal/text"
	"pinpoint/retrieval"
)

//go:embed openapi.yaml
var description []byte

const maxTop = 50

type request struct {
	corpus.Asked
	Top int `json:"top"`
}

// New returns the handler for the paths under /v1/.
func New(a *app.App) http.Handler {
	mux := http.NewServeMux()
	route := func(method, path string, h http.HandlerFunc) {
		mux.Handle(method+" "+path, h)
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", method)
			fail(w, http.StatusMethodNotAllowed, "this path takes only "+method)
		})
	}
	route("POST", "/v1/search", handle(a, func(ctx context.Context, q corpus.Question, top int) (any, error) {
		return a.Search(ctx, q, retrieval.Options{Top: top})
	}))
	route("POST", "/v1/ask", handle(a, func(ctx context.Context, q corpus.Question, _ int) (any, error) { return a.Ask(ctx, q) }))
	route("GET", "/v1/openapi.yaml", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/yaml")
		_, _ = w.Write(description)
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		fail(w, http.StatusNotFound, "there is no such path; /v1/openapi.yaml lists them")
	})
	return mux
}

func handle(a *app.App, f func(ctx context.Context, q corpus.Question, top int) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if errors.As(err, new(*http.MaxBytesError)) {
			tooLarge(w)
			return
		}
		in := request{Top: retrieval.Best}
		if err == nil {
			err = json.Unmarshal([]byte(text.Decode(body)), &in)
		}
		if wrong := new(json.UnmarshalTypeError); errors.As(err, &wrong) && wrong.Field != "" {
			fail(w, http.StatusBadRequest, "a field has the wrong type; question is a string, history a list of strings and top a whole number")
			return
		} else if err != nil {
			fail(w, http.StatusBadRequest, `the body is not a JSON object; send one such as {"question": "what does PGX-4012 mean?"}`)
			return
		}
		if in.Top < 1 || in.Top > maxTop {
			fail(w, http.StatusBadRequest, fmt.Sprintf("top is %d; give a number from 1 to %d", in.Top, maxTop))
			return
		}
		switch result, err := f(r.Context(), in.Via("http"), in.Top); {
		case err == nil:
			reply(w, http.StatusOK, result)
		case errors.Is(err, app.ErrQuestion):
			fail(w, http.StatusBadRequest, err.Error())
		default:
			if r.Context().Err() == nil {
				a.Logger.Error("cannot answer over HTTP", "error", err)
			}
			fail(w, http.StatusInternalServerError, "the question failed; see the server's log")
		}
	}
}

func fail(w http.ResponseWriter, status int, why string) {
	reply(w, status, map[string]string{"error": why})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
