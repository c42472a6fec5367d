package slacktest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

const ackDeadline = 3 * time.Second

type delivery struct {
	sockets    []*websocket.Conn
	muted      []*websocket.Conn
	requestURL string
	unacked    map[string]chan struct{} // by envelope
	pending    int
	slowest    time.Duration
	retries    int
}

// Event sends an event under a new ID.
func (s *Server) Event(event Object) {
	defer s.lock()()
	s.event(event)
}

func (s *Server) event(event Object) {
	channel, _ := event["channel"].(string)
	s.send("events_api", Object{"type": "event_callback", "team_id": Team, "event_id": "Ev" + s.nextTS(),
		"is_ext_shared_channel": s.channels[channel].Shared, "event": event})
}

// send makes the first attempt at once, so that events keep their order.
// Slack's three retries follow, within seconds where Slack takes minutes.
func (s *Server) send(kind string, payload Object) {
	s.pending++
	acked, sent := s.attempt(kind, payload, 0), time.Now()
	go func() {
		defer func() { defer s.lock()(); s.pending-- }()
		for retry := 0; ; {
			wait := ackDeadline << retry
			if acked == nil { // no socket is open; a restart is over long before Slack gives up
				wait = 20 * time.Millisecond
			}
			select {
			case <-s.done:
				return
			case <-acked:
				defer s.lock()()
				s.slowest = max(s.slowest, time.Since(sent))
				return
			case <-time.After(wait):
			}
			s.mu.Lock()
			if acked != nil {
				retry++
				s.retries++
			}
			if retry > 3 || retry > 0 && kind == "interactive" {
				s.mu.Unlock()
				return
			}
			acked, sent = s.attempt(kind, payload, max(retry, 1)), time.Now()
			s.mu.Unlock()
		}
	}()
}

func (s *Server) attempt(kind string, payload Object, retry int) chan struct{} {
	acked := make(chan struct{})
	switch {
	case s.requestURL != "":
		body, _ := json.Marshal(payload)
		request := Signed(s.requestURL, string(body), time.Now())
		if kind == "interactive" {
			request = Signed(s.requestURL, url.Values{"payload": {string(body)}}.Encode(), time.Now())
		}
		go func() {
			if response, err := http.DefaultClient.Do(request); err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK {
				close(acked)
			}
		}()
	case len(s.sockets) > 0:
		id := s.nextTS()
		s.unacked[id] = acked
		socket := s.sockets[rand.IntN(len(s.sockets))]
		_ = socket.SetWriteDeadline(time.Now().Add(ackDeadline))
		_ = socket.WriteJSON(Object{"type": kind, "envelope_id": id, "payload": payload, "retry_attempt": retry})
	default:
		return nil
	}
	return acked
}

// Signed returns a request as the Events API would send it at a time.
func Signed(to, body string, at time.Time) *http.Request {
	mac := hmac.New(sha256.New, []byte(SigningSecret))
	_, _ = fmt.Fprintf(mac, "v0:%d:%s", at.Unix(), body)
	request, _ := http.NewRequest(http.MethodPost, to, strings.NewReader(body))
	request.Header.Set("X-Slack-Request-Timestamp", fmt.Sprint(at.Unix()))
	request.Header.Set("X-Slack-Signature", fmt.Sprintf("v0=%x", mac.Sum(nil)))
	request.Header.Set("Content-Type", "application/json")
	if strings.HasPrefix(body, "payload=") {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	return request
}

// UseHTTP sends events and clicks to a request URL, and not by socket.
func (s *Server) UseHTTP(requestURL string) {
	defer s.lock()()
	s.requestURL = requestURL
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	socket, err := (&websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	s.mu.Lock()
	s.sockets = append(s.sockets, socket)
	_ = socket.WriteJSON(Object{"type": "hello", "num_connections": len(s.sockets)})
	s.mu.Unlock()
	go s.ping(socket)
	for {
		var ack struct {
			ID string `json:"envelope_id"`
		}
		err := socket.ReadJSON(&ack)
		s.mu.Lock()
		if err != nil {
			s.sockets = slices.DeleteFunc(s.sockets, func(c *websocket.Conn) bool { return c == socket })
			s.mu.Unlock()
			_ = socket.Close()
			return
		}
		if acked := s.unacked[ack.ID]; acked != nil {
			close(acked)
			delete(s.unacked, ack.ID)
		}
		s.mu.Unlock()
	}
}

func (s *Server) ping(socket *websocket.Conn) {
	for ; ; time.Sleep(100 * time.Millisecond) {
		s.mu.Lock()
		muted := slices.Contains(s.muted, socket)
		s.mu.Unlock()
		if muted || socket.WriteControl(websocket.PingMessage, nil, time.Now().Add(time.Minute)) != nil {
			return
		}
	}
}

// Sockets counts the open connections.
func (s *Server) Sockets() int {
	defer s.lock()()
	return len(s.sockets)
}

// Drop cuts every connection without a word.
func (s *Server) Drop() {
	defer s.lock()()
	for _, socket := range slices.Concat(s.sockets, s.muted) {
		_ = socket.Close()
	}
	s.sockets = nil
}

// Refresh asks every connection to make way for a new one.
func (s *Server) Refresh() {
	defer s.lock()()
	for _, socket := range s.sockets {
		_ = socket.WriteJSON(Object{"type": "disconnect", "reason": "refresh_requested"})
	}
}

// Mute leaves the present connections open, and sends nothing more on them, not even pings.
func (s *Server) Mute() {
	defer s.lock()()
	s.muted, s.sockets = append(s.muted, s.sockets...), nil
}

// Settle waits until every event is acknowledged or given up. It returns the
// longest wait for an acknowledgement so far, and how many never came in time.
func (s *Server) Settle() (slowest time.Duration, missed int) {
	s.t.Helper()
	s.Wait("acknowledgements", func() bool {
		defer s.lock()()
		slowest, missed = s.slowest, s.retries
		return s.pending == 0
	})
	return slowest, missed
}
