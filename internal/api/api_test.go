package api_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"pinpoint/internal/api"
	"pinpoint/internal/app/apptest"
	"pinpoint/internal/web"
)

type object = map[string]any

func call(h http.Handler, method, path string, body io.Reader, headers ...string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(method, path, body)
	r.Header.Set("Authorization", "Bearer token")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	h.ServeHTTP(w, r)
	return w
}

// follow walks down the description, through references.
func follow(spec, from object, keys ...string) object {
	if ref, ok := from["$ref"].(string); ok {
		return follow(spec, follow(spec, spec, strings.Split(ref, "/")[1:]...), keys...)
	}
	if len(keys) == 0 || from == nil {
		return from
	}
	next, _ := from[keys[0]].(object)
	return follow(spec, next, keys[1:]...)
}

// strict inlines references, and forbids the fields that a schema does not name.
func strict(spec object, v any, closed bool) object {
	s := maps.Clone(follow(spec, v.(object)))
	if all, ok := s["allOf"].([]any); ok {
		s["allOf"] = []any{strict(spec, all[0], false)}
	}
	if items, ok := s["items"]; ok {
		s["items"] = strict(spec, items, true)
	}
	if fields, ok := s["properties"].(object); ok {
		inlined := object{}
		for name, field := range fields {
			inlined[name] = strict(spec, field, true)
		}
		if s["properties"] = inlined; closed {
			s["unevaluatedProperties"] = false
		}
	}
	return s
}

func conforms(spec, schema object, body []byte) error {
	data, _ := json.Marshal(strict(spec, schema, true))
	var s jsonschema.Schema
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		return err
	}
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return err
	}
	return resolved.Validate(value)
}

func TestResponsesAreAsDescribed(t *testing.T) {
	a := apptest.New(t, apptest.Examples())
	h := web.Guard("token", api.Limit(api.DefaultRate, api.New(a)))
	var spec object
	if err := yaml.Unmarshal(call(h, "GET", "/v1/openapi.yaml", nil).Body.Bytes(), &spec); err != nil {
		t.Fatal(err)
	}
	failure, seen := follow(spec, spec, "components", "schemas", "Error"), map[string]bool{}
	if conforms(spec, failure, []byte(`{"error": "x", "more": 1}`)) == nil {
		t.Fatal("the check lets unknown fields pass")
	}
	check := func(h http.Handler, body string, status int, want string, headers ...string) {
		t.Helper()
		for path := range spec["paths"].(object) {
			w := call(h, "POST", path, io.MultiReader(strings.NewReader(body)), headers...) // of unknown length
			schema := follow(spec, spec, "paths", path, "post", "responses", fmt.Sprint(w.Code), "content", w.Header().Get("Content-Type"), "schema")
			if w.Code != status || schema == nil || !strings.Contains(w.Body.String(), want) {
				t.Fatalf("%s %.60s: got %d %s, want %d with %q", path, body, w.Code, w.Body, status, want)
			}
			if err := conforms(spec, schema, w.Body.Bytes()); err != nil {
				t.Errorf("%s %.60s: %v", path, body, err)
			}
			seen[fmt.Sprint(path, status)] = true
		}
	}
	const good = `{"question": "what does PGX-4012 mean?", "id": [7], "top": 2}`
	check(h, good, 200, `"id":[7]`)
	check(h, "\ufeff"+good, 200, `"defined"`)
	check(h, `{"question": "what is PGX-4013?"}`, 200, `"unknown"`)
	check(h, `{"question": "pool.max_idel"}`, 200, `"asked"`)
	check(h, `{"question": "why are my queries slow?"}`, 200, `slow-queries.md`)
	check(h, `{"question": "best lasagne recipe with spinach"}`, 200, `"identifiers":[]`)
	check(h, `{"question": "how do I fix it?", "history": ["PGX-4012?", "A time-out."]}`, 200, "PGX-4012")
	check(api.New(apptest.With(t, apptest.NoModels, apptest.Examples())), `{"question": "why are my queries slow?"}`, 200, `"faults"`)
	check(api.New(apptest.With(t, apptest.NoModels)), good, 200, `[]`)
	check(h, `{"question": " "}`, 400, "empty")
	check(h, `{"question": "`+strings.Repeat("x", 70000)+`"}`, 400, "64 KB")
	check(h, `{"question": 5}`, 400, "wrong type")
	check(h, `{"question": "x", "top": 51}`, 400, "1 to 50")
	for _, body := range []string{"", "question=x", "[]", good + "x", `{"id": ` + strings.Repeat("[", 1e5)} {
		check(h, body, 400, "not a JSON object")
	}
	check(h, good, 401, "BOT_ADMIN_TOKEN", "Authorization", "Bearer wrong")
	check(h, good, 403, "web sites", "Origin", "https://elsewhere.example")
	check(h, strings.Repeat(" ", 1<<20)+good, 413, "1 MB")
	slow := api.Limit(0.0001, api.New(a))
	call(slow, "GET", "/", nil)
	check(slow, good, 429, "BOT_API_RATE")
	_ = a.Store.Close()
	check(h, good, 500, "server's log")

	for path := range spec["paths"].(object) {
		for status := range follow(spec, spec, "paths", path, "post", "responses") {
			if !seen[path+status] {
				t.Errorf("%s never gave %s", path, status)
			}
		}
	}
	for path, status := range map[string]int{"/v1/ask": 405, "/v1/other": 404} {
		if w := call(h, "GET", path, nil); w.Code != status || conforms(spec, failure, w.Body.Bytes()) != nil {
			t.Errorf("GET %s: %d %s", path, w.Code, w.Body)
		}
	}
}

func TestLimitsLiftAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		work := time.Duration(0)
		h := api.Limit(20, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(work) }))
		served := func(n int) (ok int) {
			for range n {
				if w := call(h, "POST", "/", nil); w.Code == 200 {
					ok++
				} else if w.Header().Get("Retry-After") != "1" {
					t.Errorf("%d with %v", w.Code, w.Header())
				}
			}
			return ok
		}
		first := served(300)
		if time.Sleep(time.Second); first != 200 || served(300) != 20 {
			t.Errorf("served %d of a burst, or not 20 a second later", first)
		}
		time.Sleep(time.Minute)
		work = time.Hour
		var wg sync.WaitGroup
		for range 128 {
			wg.Go(func() { served(1) })
		}
		if synctest.Wait(); served(1) != 0 {
			t.Error("one more than the limit was let in")
		}
		if wg.Wait(); served(1) != 1 {
			t.Error("the limit did not lift")
		}
	})
}
