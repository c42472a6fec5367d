package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const testKey = "sk-test-0123456789"

// A request has the fields of all three routes.
type request struct {
	Call                int
	Input, Documents    []string
	MaxTokens           int `json:"max_tokens"`
	MaxCompletionTokens int `json:"max_completion_tokens"`
	Temperature         *float64
}

// mock answers with a status and a body. Status 0 hangs after the headers.
func mock(t *testing.T, answer func(request) (int, string)) (url string, calls *atomic.Int32) {
	calls = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := request{Call: int(calls.Add(1))}
		if err := json.NewDecoder(r.Body).Decode(&req); err != nil || r.Header.Get("Authorization") != "Bearer "+testKey {
			t.Errorf("bad request: %v", err)
		}
		status, body := answer(req)
		if status == 0 {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
			return
		}
		if strings.Contains(body, "come back tomorrow") {
			w.Header().Set("Retry-After", "86400")
		}
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1", calls
}

func mockLLM(t *testing.T, name string, answer func(request) (int, string)) (*LLM, *atomic.Int32) {
	url, calls := mock(t, answer)
	llm := NewLLM(LLMConfig{Model: name, URL: url, Key: testKey})
	llm.server.backoff = time.Millisecond
	return llm, calls
}

func completion(content, finish string) string {
	return fmt.Sprintf(`{"choices":[{"message":{"content":%q,"reasoning_content":"hmm"},"finish_reason":%q}],
		"usage":{"prompt_tokens":7,"completion_tokens":3}}`, content, finish)
}

func TestReasoningIsNeverPartOfTheAnswer(t *testing.T) {
	for content, want := range map[string]string{
		"musing</think>Answer [1]":            "Answer [1]",
		"<think>\nmusing\n</think>\n\nAnswer": "Answer",
		"Answer <think>left open":             "Answer",
		"<think>left open":                    "",
		"":                                    "",
	} {
		llm, _ := mockLLM(t, "m", func(request) (int, string) { return 200, completion(content, "stop") })
		if got, err := llm.Chat(t.Context(), "s", "u", 0); got.Text != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", content, got.Text, err)
		}
	}
}

func TestLLMAdaptsToAReasoningModel(t *testing.T) {
	// The library refuses max_tokens for the first name without asking the server.
	for name, want := range map[string]int32{"gpt-5-mini": 3, "my-deployment": 4} {
		llm, calls := mockLLM(t, name, func(r request) (int, string) {
			switch {
			case r.MaxTokens != 0:
				return 400, `{"error":{"message":"Not supported with this model.","param":"max_tokens","code":"unsupported_parameter"}}`
			case r.Temperature != nil:
				return 400, `{"error":{"message":"Only the default.","param":"temperature","code":"unsupported_value"}}`
			case r.MaxCompletionTokens < 1000:
				return 200, completion("", "length")
			}
			return 200, completion("Answer", "length")
		})
		for range 2 {
			if got, err := llm.Chat(t.Context(), "s", "u", 100); err != nil || got != (Reply{"Answer", true, 7, 3}) {
				t.Errorf("%s: got %+v, %v", name, got, err)
			}
		}
		if calls.Load() != want {
			t.Errorf("%s: %d calls, want %d: the second question needs only one", name, calls.Load(), want)
		}
	}
}

func TestLLMFailures(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		calls      int32
		tooLong    bool
	}{
		{429, `{"error":{"message":"slow down","code":"rate_limit_exceeded"}}`, "slow down", 3, false},
		{429, `{"error":{"message":"come back tomorrow"}}`, "tomorrow", 1, false},
		{429, `{"error":{"message":"no credit","type":"insufficient_quota"}}`, "no credit", 1, false},
		{502, "<html>" + strings.Repeat("proxy ", 999), "Bad Gateway", 3, false},
		{401, `{"error":{"message":"wrong key sk-test-01***"}}`, "check the API key", 1, false},
		{400, `{"error":"` + testKey + strings.Repeat(" echo", 999) + `"}`, "[key] echo", 1, false},
		{400, `{"error":{"message":"lower max_tokens","code":"context_length_exceeded"}}`, "400", 1, true},
		{500, `{"error":{"message":"too many","type":"exceed_context_size_error","code":500}}`, "500", 1, true},
		{200, `{"error":{"message":"too many","type":"exceed_context_size_error","code":400}}`, "400", 1, true},
		{200, `{"choices":[]}`, "no answer", 1, false},
		{200, `<html>`, "not JSON", 1, false},
		{200, completion("Half", "content_filter"), "declined", 1, false},
		{200, completion(strings.Repeat("x", 5<<20), "stop"), "larger than 4 MB", 1, false},
	} {
		llm, calls := mockLLM(t, "m", func(request) (int, string) { return c.status, c.body })
		_, err := llm.Chat(t.Context(), "s", "u", 0)
		wantError(t, err, c.want)
		if text := fmt.Sprint(err); calls.Load() != c.calls || errors.Is(err, ErrTooLong) != c.tooLong || len(text) > 300 || strings.Contains(text, "sk-") {
			t.Errorf("%.60s: %d calls, error %v", c.body, calls.Load(), err)
		}
	}
}

func TestStalledServer(t *testing.T) {
	llm, _ := mockLLM(t, "m", func(r request) (int, string) {
		if r.Call <= 2 {
			return 0, ""
		}
		return 200, completion("Answer", "stop")
	})
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := llm.Chat(ctx, "s", "u", 0); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the caller's deadline", err)
	}
	llm.server.timeout = 500 * time.Millisecond
	if got, err := llm.Chat(t.Context(), "s", "u", 0); got.Text != "Answer" {
		t.Errorf("no retry after a stall: %v", err)
	}
}
