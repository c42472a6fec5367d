// Package slacktest is a strict fake Slack for the real slack-go client.
//
// It holds one workspace. Unless told otherwise, a user is an employee, a
// channel is public and internal, and DM(user) names a user's direct messages.
// It sends twin events, echoes the bot's posts, retries what is not
// acknowledged, and enforces tokens, scopes and limits. A message that would
// ping or unfurl fails the test.
package slacktest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// The identities of the workspace and the app.
const (
	BotToken      = "xoxb-test"
	AppToken      = "xapp-test"
	SigningSecret = "signing-test"
	Team          = "T1"
	BotUser       = "UBOT"
	BotID         = "BBOT"
	At            = "<@" + BotUser + "> " // starts a mention
)

// An Object is a JSON object.
type Object = map[string]any

// A User differs from an employee in these ways.
type User struct{ Guest, Outsider, Bot bool }

// A Channel differs from a public, internal one in these ways.
type Channel struct {
	Private, Shared bool
	Members         []string
}

// A Fault is how one call fails. The zero Fault is none.
type Fault struct {
	Status int    // an HTTP status; 429 comes with a Retry-After of one second
	Error  string // or Slack's error code
	After  bool   // the call takes effect first
}

// A Server is the fake. Its methods are safe for concurrent use.
type Server struct {
	URL string // for SLACK_API_URL

	t    testing.TB
	done chan struct{}

	mu       sync.Mutex
	clock    int64 // the latest ts, in microseconds
	users    map[string]User
	channels map[string]Channel
	messages map[string][]*Message // by channel, oldest first
	files    map[string]string
	views    []Object
	calls    map[string]int
	fault    func(method string) Fault
	scopes   []string
	mayPing  string
	delivery
}

// New starts a fake that stops with the test.
func New(t testing.TB) *Server {
	s := &Server{
		t: t, done: make(chan struct{}), users: map[string]User{BotUser: {Bot: true}}, channels: map[string]Channel{},
		messages: map[string][]*Message{}, files: map[string]string{}, calls: map[string]int{},
		scopes: strings.Fields(`app_mentions:read channels:history channels:read chat:write commands files:read
			groups:history groups:read im:history im:write mpim:history mpim:read reactions:write users:read`),
		delivery: delivery{unacked: map[string]chan struct{}{}},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("/files/{id}", s.serveFile)
	mux.HandleFunc("/socket", s.serveSocket)
	server := httptest.NewServer(mux)
	s.URL = server.URL + "/api/"
	t.Cleanup(func() {
		close(s.done)
		s.Drop()
		server.Close()
	})
	return s
}

// Env returns the settings that connect `bot serve` by Socket Mode.
func (s *Server) Env() []string {
	return []string{"SLACK_BOT_TOKEN=" + BotToken, "SLACK_APP_TOKEN=" + AppToken, "SLACK_API_URL=" + s.URL}
}

// DM returns the channel of a user's direct messages with the bot.
func DM(user string) string { return "D" + user }

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// SetUser describes a user, with no event.
func (s *Server) SetUser(id string, u User) {
	defer s.lock()()
	s.users[id] = u
}

// SetChannel describes a channel, with no event.
func (s *Server) SetChannel(id string, c Channel) {
	defer s.lock()()
	s.channels[id] = c
}

// SetFault has f decide the fate of each call. It runs under the server's lock.
func (s *Server) SetFault(f func(method string) Fault) {
	defer s.lock()()
	s.fault = f
}

// Revoke takes a scope from the bot token.
func (s *Server) Revoke(scope string) {
	defer s.lock()()
	s.scopes = slices.DeleteFunc(s.scopes, func(have string) bool { return have == scope })
}

// Scopes returns those of the bot token.
func (s *Server) Scopes() []string {
	defer s.lock()()
	return slices.Clone(s.scopes)
}

// AllowPing lets the bot write one mention, such as "<!subteam^S1>".
func (s *Server) AllowPing(mention string) {
	defer s.lock()()
	s.mayPing = mention
}

// Calls counts the calls of a method.
func (s *Server) Calls(method string) int {
	defer s.lock()()
	return s.calls[method]
}

// Views returns the dialogs that the bot has opened.
func (s *Server) Views() []Object {
	defer s.lock()()
	return slices.Clone(s.views)
}

// Posts returns the bot's messages in all channels, oldest first.
func (s *Server) Posts() (posts []Message) {
	defer s.lock()()
	for _, messages := range s.messages {
		for _, m := range messages {
			if m.BotID == BotID {
				posts = append(posts, *m)
			}
		}
	}
	slices.SortFunc(posts, func(a, b Message) int { return strings.Compare(a.TS, b.TS) })
	return posts
}

// WaitPosts waits until the bot has posted at least n messages, and returns them all.
func (s *Server) WaitPosts(n int) (posts []Message) {
	s.t.Helper()
	s.Wait(fmt.Sprint(n, " posts"), func() bool { posts = s.Posts(); return len(posts) >= n })
	return posts
}

// Wait fails the test unless the condition comes true within two minutes.
func (s *Server) Wait(what string, condition func() bool) {
	s.t.Helper()
	for start := time.Now(); !condition(); time.Sleep(min(time.Millisecond+time.Since(start)/50, 100*time.Millisecond)) {
		if time.Since(start) > 2*time.Minute {
			s.t.Fatalf("waited in vain for %s; the bot has posted %d messages", what, len(s.Posts()))
		}
	}
}

func (s *Server) nextTS() string {
	s.clock = max(s.clock+1, time.Now().UnixMicro())
	return fmt.Sprintf("%d.%06d", s.clock/1e6, s.clock%1e6)
}

func (s *Server) find(channel, ts string) *Message {
	for _, m := range s.messages[channel] {
		if m.TS == ts {
			return m
		}
	}
	return nil
}

func (s *Server) kind(channel string) string {
	switch {
	case strings.HasPrefix(channel, "D"):
		return "im"
	case s.channels[channel].Private:
		return "group"
	}
	return "channel"
}

func (s *Server) user(id string) Object {
	u, team := s.users[id], Team
	if u.Outsider {
		team = "T2"
	}
	return Object{"id": id, "team_id": team, "real_name": "Name of " + id, "is_restricted": u.Guest, "is_bot": u.Bot}
}
