package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"
)

// ErrTooLong says that a server refused an input for its length.
var ErrTooLong = errors.New("the input is longer than the model's context")

// A server is an OpenAI-compatible endpoint. As go-openai's HTTP client it adds
// what the library lacks: time limits, retries, a cap on replies, and errors
// that are safe to log.
type server struct {
	url, key string
	timeout  time.Duration // of one attempt
	attempts int
	backoff  time.Duration // before the first retry, then doubled
	maxReply int64
}

// longestWait is the most that a Retry-After header can make us wait.
const longestWait = time.Minute

func newServer(base, key string) *server {
	return &server{
		url: strings.TrimRight(base, "/"), key: key,
		timeout: 2 * time.Minute, attempts: 3, backoff: 500 * time.Millisecond, maxReply: 4 << 20,
	}
}

func (s *server) check() error {
	if u, err := url.Parse(s.url); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("the model server's URL must look like http://HOST:PORT/v1")
	}
	return nil
}

func (s *server) client() *openai.Client {
	config := openai.DefaultConfig(s.key)
	config.BaseURL, config.HTTPClient = s.url, s
	return openai.NewClientWithConfig(config)
}

// Do sends a request until it succeeds, fails for good or runs out of time.
func (s *server) Do(req *http.Request) (*http.Response, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	ctx := req.Context()
	for attempt := 1; ; attempt++ {
		resp, err := s.try(req)
		if err == nil {
			return resp, nil
		}
		if ctx.Err() != nil {
			return nil, fmt.Errorf("no reply from the server: %w", ctx.Err())
		}
		wait := s.backoff << (attempt - 1)
		wait += rand.N(wait/2 + 1)
		if r, ok := errors.AsType[*refusal](err); ok {
			if !r.temporary() {
				return nil, err
			}
			wait = max(wait, r.retryAfter)
		}
		deadline, limited := ctx.Deadline()
		if attempt == s.attempts || wait > longestWait || limited && time.Until(deadline) < wait {
			return nil, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, errors.Join(err, ctx.Err())
		}
	}
}

// try makes one attempt and reads the whole reply, so that a stall counts as a timeout.
func (s *server) try(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(req.Context(), s.timeout)
	defer cancel()
	req = req.Clone(ctx)
	if req.GetBody != nil {
		req.Body, _ = req.GetBody() // of a buffer
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, fmt.Errorf("reach %s: %w", req.URL.Host, withoutURL(err))
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(resp.Body, s.maxReply+1))
	if err != nil {
		return nil, fmt.Errorf("read the reply of %s: %w", req.URL.Host, err)
	}
	if r := s.refused(resp, body); r != nil {
		return nil, r
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

// withoutURL drops the address from a client's error, since it may hold a secret.
func withoutURL(err error) error {
	if u, ok := errors.AsType[*url.Error](err); ok {
		return u.Err
	}
	return err
}

// A refusal is a reply that holds no result.
type refusal struct {
	status     int
	codes      string // type, code and parameter, where given
	message    string
	retryAfter time.Duration
}

// refused returns nil for a good reply. Some servers report errors under status 200.
func (s *server) refused(resp *http.Response, body []byte) *refusal {
	r := &refusal{status: resp.StatusCode}
	if int64(len(body)) > s.maxReply {
		r.message = fmt.Sprintf("the reply is larger than %d MB", s.maxReply>>20)
		return r
	}
	var reply struct{ Error, Detail, Message any }
	_ = json.Unmarshal(body, &reply) // other shapes leave it empty
	if r.status/100 == 2 && reply.Error == nil {
		if json.Valid(body) {
			return nil
		}
		r.message = "the reply is not JSON; check the URL, which usually ends in /v1"
		return r
	}
	text := func(v any) string { s, _ := v.(string); return s }
	e, _ := reply.Error.(map[string]any)
	r.codes = text(e["type"]) + " " + text(e["code"]) + " " + text(e["param"])
	if code, ok := e["code"].(float64); ok && r.status/100 == 2 {
		r.status = int(code)
	}
	if seconds, err := strconv.ParseInt(resp.Header.Get("Retry-After"), 10, 32); err == nil {
		r.retryAfter = time.Duration(seconds) * time.Second
	}
	r.message = cmp.Or(text(e["message"]), text(reply.Error), text(reply.Detail), text(reply.Message))
	if s.key != "" {
		r.message = strings.ReplaceAll(r.message, s.key, "[key]")
	}
	r.message = fmt.Sprintf("%.200s", strings.Join(strings.Fields(r.message), " "))
	switch r.status {
	case http.StatusUnauthorized, http.StatusForbidden:
		r.message = "check the API key" // the server's own words may quote part of it
	case http.StatusNotFound:
		r.message = strings.TrimSpace(r.message + " (check the model's name, and that the URL ends in /v1)")
	}
	return r
}

func (r *refusal) Error() string {
	return fmt.Sprintf("the server answered %d: %s", r.status, cmp.Or(r.message, http.StatusText(r.status)))
}

func (r *refusal) says(pattern string) bool {
	return regexp.MustCompile("(?i)" + pattern).MatchString(r.codes + " " + r.message)
}

func (r *refusal) Is(target error) bool {
	return target == ErrTooLong && r.status != http.StatusTooManyRequests && (r.status == http.StatusRequestEntityTooLarge ||
		r.says(`context.(length|size|window)|maximum model length|too large to process|(prompt|input) is too (long|large)|less than \d+ tokens`))
}

func (r *refusal) temporary() bool {
	if r.status == http.StatusTooManyRequests {
		return !r.says(`insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_exceeded`)
	}
	return r.status == http.StatusRequestTimeout || r.status >= 500 && r.status != http.StatusNotImplemented && !r.Is(ErrTooLong)
}
