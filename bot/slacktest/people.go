package slacktest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A Message is one as Slack sends it; its text is in Slack's markup.
type Message struct {
	Channel     string   `json:"channel"`
	TS          string   `json:"ts"`
	Thread      string   `json:"thread_ts,omitempty"`
	User        string   `json:"user,omitempty"`
	BotID       string   `json:"bot_id,omitempty"`
	Subtype     string   `json:"subtype,omitempty"`
	Text        string   `json:"text"`
	Blocks      []Object `json:"blocks,omitempty"`
	Attachments []Object `json:"attachments,omitempty"`
	Files       []Object `json:"files,omitempty"`
	Metadata    Object   `json:"metadata,omitempty"`
	Edited      Object   `json:"edited,omitempty"`
}

// Shown returns the text that a reader sees, buttons included, still in Slack's markup.
func (m Message) Shown() string {
	if len(m.Blocks) == 0 {
		return m.Text
	}
	var lines []string
	walk(m.Blocks, func(o Object) {
		if text, ok := o["text"].(string); ok {
			lines = append(lines, text)
		}
	})
	return strings.Join(lines, "\n")
}

func walk(v any, f func(Object)) {
	switch v := v.(type) {
	case []Object:
		for _, o := range v {
			walk(o, f)
		}
	case []any:
		for _, o := range v {
			walk(o, f)
		}
	case Object:
		f(v)
		for _, key := range []string{"text", "fields", "elements", "accessory"} {
			walk(v[key], f)
		}
	}
}

// with returns the message as an object with more fields.
func (m Message) with(fields Object) (o Object) {
	data, _ := json.Marshal(m)
	_ = json.Unmarshal(data, &o)
	for key, v := range fields {
		o[key] = v
	}
	return o
}

// Mention asks the bot at the top of a channel.
func (s *Server) Mention(channel, user, text string) Message {
	return s.Say(Message{Channel: channel, User: user, Text: At + text})
}

// Direct sends the bot a direct message.
func (s *Server) Direct(user, text string) Message {
	return s.Say(Message{Channel: DM(user), User: user, Text: text})
}

// Reply writes in the thread of a message.
func (s *Server) Reply(root Message, user, text string) Message {
	return s.Say(Message{Channel: root.Channel, Thread: root.TS, User: user, Text: text})
}

// Say posts a message and sends its events.
func (s *Server) Say(m Message) Message {
	m, events := s.Store(m)
	for _, event := range events {
		s.Event(event)
	}
	return m
}

// Store posts a message, and returns its events for the caller to send.
func (s *Server) Store(m Message) (Message, []Object) {
	defer s.lock()()
	events := s.store(&m)
	return m, events
}

func (s *Server) store(m *Message) []Object {
	if m.TS = s.nextTS(); len(m.Files) > 0 {
		m.Subtype = "file_share"
	}
	stored := *m
	s.messages[m.Channel] = append(s.messages[m.Channel], &stored)
	return append(s.mention(*m), m.with(Object{"type": "message", "channel_type": s.kind(m.Channel)}))
}

func (s *Server) mention(m Message) []Object {
	if s.kind(m.Channel) == "im" || !strings.Contains(m.Text, "<@"+BotUser+">") {
		return nil
	}
	return []Object{m.with(Object{"type": "app_mention"})}
}

// Edit changes the text of a message. With the same text, it is Slack that touched it.
func (s *Server) Edit(m Message, text string) {
	defer s.lock()()
	stored := s.find(m.Channel, m.TS)
	old := *stored
	if text != old.Text {
		stored.Text, stored.Edited = text, Object{"user": m.User, "ts": s.nextTS()[:11] + "000000"}
		for _, event := range s.mention(*stored) {
			s.event(event)
		}
	}
	s.hidden("message_changed", old, Object{"message": stored.with(nil)})
}

// Delete deletes a message. A root with replies leaves a tombstone.
func (s *Server) Delete(m Message) {
	defer s.lock()()
	s.delete(s.find(m.Channel, m.TS))
}

func (s *Server) delete(m *Message) {
	old := *m
	if slices.ContainsFunc(s.messages[m.Channel], func(r *Message) bool { return r.Thread == m.TS }) {
		*m = Message{Channel: m.Channel, TS: m.TS, User: "USLACKBOT", Subtype: "tombstone", Text: "This message was deleted."}
		s.hidden("message_changed", old, Object{"message": m.with(nil)})
		return
	}
	s.messages[m.Channel] = slices.DeleteFunc(s.messages[m.Channel], func(r *Message) bool { return r == m })
	s.hidden("message_deleted", old, Object{"deleted_ts": old.TS})
}

func (s *Server) hidden(subtype string, old Message, event Object) {
	event["type"], event["subtype"], event["hidden"], event["ts"] = "message", subtype, true, s.nextTS()
	event["channel"], event["channel_type"], event["previous_message"] = old.Channel, s.kind(old.Channel), old.with(nil)
	s.event(event)
}

// File uploads a file, for a message's Files.
func (s *Server) File(name, mimetype, content string) Object {
	defer s.lock()()
	id := fmt.Sprint("F", len(s.files))
	s.files[id] = content
	return s.file(id, name, mimetype)
}

func (s *Server) file(id, name, mimetype string) Object {
	url := strings.TrimSuffix(s.URL, "api/") + "files/" + id
	return Object{"id": id, "name": name, "mimetype": mimetype, "size": len(s.files[id]), "url_private": url}
}

// Join adds a member to a channel, with its event.
func (s *Server) Join(channel, user string) {
	defer s.lock()()
	c := s.channels[channel]
	c.Members = append(c.Members, user)
	s.channels[channel] = c
	s.event(Object{"type": "member_joined_channel", "channel": channel, "user": user})
}

// ChangeUser describes a user anew, with its event.
func (s *Server) ChangeUser(id string, u User) {
	defer s.lock()()
	s.users[id] = u
	s.event(Object{"type": "user_change", "user": s.user(id)})
}

// Click presses the button with a label.
func (s *Server) Click(m Message, user, label string) {
	s.t.Helper()
	var actions []Object
	walk(m.Blocks, func(o Object) {
		if text, _ := o["text"].(Object); o["type"] == "button" && text["text"] == label {
			actions = append(actions, Object{"type": "button", "block_id": "b", "action_id": o["action_id"], "value": o["value"]})
		}
	})
	if len(actions) != 1 {
		s.t.Fatalf("%d buttons say %q in: %s", len(actions), label, m.Shown())
	}
	s.interact(m, user, Object{"type": "block_actions", "actions": actions,
		"container": Object{"type": "message", "channel_id": m.Channel, "message_ts": m.TS, "thread_ts": m.Thread}})
}

// Shortcut runs a message shortcut on a message.
func (s *Server) Shortcut(m Message, user, callback string) {
	s.interact(m, user, Object{"type": "message_action", "callback_id": callback, "message_ts": m.TS})
}

// Submit fills the inputs of a dialog with a text and sends it.
func (s *Server) Submit(view Object, user, text string) {
	values := Object{}
	walk(view["blocks"], func(o Object) {
		if element, ok := o["element"].(Object); ok {
			values[fmt.Sprint(o["block_id"])] = Object{fmt.Sprint(element["action_id"]): Object{"type": element["type"], "value": text}}
		}
	})
	s.interact(Message{}, user, Object{"type": "view_submission", "view": Object{
		"callback_id": view["callback_id"], "private_metadata": view["private_metadata"], "state": Object{"values": values}}})
}

func (s *Server) interact(m Message, user string, payload Object) {
	defer s.lock()()
	payload["user"], payload["trigger_id"] = Object{"id": user}, s.nextTS()
	if m.Channel != "" {
		payload["channel"], payload["message"] = Object{"id": m.Channel}, m.with(nil)
	}
	s.send("interactive", payload)
}
