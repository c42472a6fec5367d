package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/slack-go/slack"
)

const callTimeout = 10 * time.Second

// An api is Slack's Web API with its rate limits, which count by method.
type api struct {
	*slack.Client
	client     *http.Client
	url, token string

	mu      sync.Mutex
	blocked map[string]time.Time
}

func newAPI(c Config) *api {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 16
	a := &api{client: &http.Client{Transport: transport, Timeout: 30 * time.Second}, token: c.BotToken, blocked: map[string]time.Time{},
		url: strings.TrimSuffix(cmp.Or(c.APIURL, slack.APIURL), "/") + "/"}
	a.Client = slack.New(c.BotToken, slack.OptionAppLevelToken(c.AppToken), slack.OptionAPIURL(a.url), slack.OptionHTTPClient(a.client))
	return a
}

// call runs f when the method's limit allows. It repeats only what Slack turned away unseen.
func (a *api) call(ctx context.Context, method string, f func(context.Context) error) error {
	for {
		a.mu.Lock()
		until := a.blocked[method]
		a.mu.Unlock()
		if deadline, ok := ctx.Deadline(); ok && deadline.Before(until) {
			return fmt.Errorf("%s: %w", method, &slack.RateLimitedError{RetryAfter: time.Until(until)})
		}
		if wait := time.Until(until); wait > 0 {
			if err := sleep(ctx, wait); err != nil {
				return err
			}
			continue
		}
		attempt, cancel := context.WithTimeout(ctx, callTimeout)
		err := f(attempt)
		cancel()
		if err == nil {
			return nil
		}
		pause := retryAfter(err)
		if pause == 0 {
			return fmt.Errorf("%s: %w", method, err)
		}
		a.mu.Lock()
		if until := time.Now().Add(pause); until.After(a.blocked[method]) {
			a.blocked[method] = until
		}
		a.mu.Unlock()
	}
}

// read is call for what is safe to repeat.
func (a *api) read(ctx context.Context, method string, f func(context.Context) error) error {
	for pause := 100 * time.Millisecond; ; pause *= 3 {
		if err := a.call(ctx, method, f); err == nil || final(err) || pause > time.Second || sleep(ctx, pause) != nil {
			return err
		}
	}
}

func retryAfter(err error) time.Duration {
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return max(limited.RetryAfter, time.Second)
	}
	if status, _ := errors.AsType[slack.StatusCodeError](err); status.Code == http.StatusTooManyRequests || is(err, "ratelimited", "rate_limited") {
		return 5 * time.Second
	}
	return 0
}

// is reports whether Slack refused with one of the codes.
func is(err error, codes ...string) bool {
	refusal, ok := errors.AsType[slack.SlackErrorResponse](err)
	return ok && slices.Contains(codes, refusal.Err)
}

func refusesToken(err error) bool {
	return is(err, "invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type")
}

// final reports whether trying again is useless. A refused token is not: the job outlasts its replacement.
func final(err error) bool {
	_, refused := errors.AsType[slack.SlackErrorResponse](err)
	return refused && !refusesToken(err) && !is(err, "fatal_error", "internal_error", "service_unavailable", "request_timeout")
}

// messages returns a thread or, with no root, the top of a channel, from a ts
// on and oldest first. It bypasses slack-go, which gives up a whole page over
// one element that it does not know in another app's message.
func (a *api) messages(ctx context.Context, channel, root, oldest string) (all []message, err error) {
	method, form := "conversations.history", url.Values{"channel": {channel}, "limit": {"200"}, "include_all_metadata": {"1"}}
	if root != "" {
		method, form["ts"] = "conversations.replies", []string{root}
	}
	if oldest != "" {
		form.Set("oldest", oldest)
	}
	for {
		var page struct {
			slack.SlackResponse
			Messages []message
		}
		err := a.read(ctx, method, func(ctx context.Context) error {
			page.SlackResponse = slack.SlackResponse{}
			if err := a.post(ctx, method, form, &page); err != nil || page.Ok {
				return err
			}
			return slack.SlackErrorResponse{Err: cmp.Or(page.Error, "internal_error")}
		})
		if err != nil {
			return nil, err
		}
		all = append(all, page.Messages...)
		if form.Set("cursor", page.ResponseMetadata.Cursor); page.ResponseMetadata.Cursor == "" {
			slices.SortFunc(all, func(a, b message) int { return strings.Compare(a.TS, b.TS) })
			return slices.CompactFunc(all, func(a, b message) bool { return a.TS == b.TS }), nil
		}
	}
}

func (a *api) post(ctx context.Context, method string, form url.Values, reply any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.url+method, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+a.token)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := a.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil && response.StatusCode == http.StatusTooManyRequests {
		return &slack.RateLimitedError{RetryAfter: time.Duration(seconds) * time.Second}
	}
	if response.StatusCode != http.StatusOK {
		return slack.StatusCodeError{Code: response.StatusCode, Status: response.Status}
	}
	err = json.NewDecoder(response.Body).Decode(reply)
	if _, skipped := errors.AsType[*json.UnmarshalTypeError](err); skipped {
		return nil // a field of another app's, such as its metadata
	}
	return err
}

// stamp returns the ts of a time, and when the time of a ts.
func stamp(t time.Time) string { return fmt.Sprintf("%d.000000", t.Unix()) }

func when(ts string) time.Time {
	whole, _, _ := strings.Cut(ts, ".")
	seconds, _ := strconv.ParseInt(whole, 10, 64)
	return time.Unix(seconds, 0)
}
