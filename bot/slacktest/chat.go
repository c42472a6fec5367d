package slacktest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	ping     = regexp.MustCompile(`<[@!][^>]*>`)
	barePing = regexp.MustCompile(`@(here|channel|everyone)\b`)
)

func (s *Server) chat(method string, form url.Values) Object {
	m := Message{Channel: form.Get("channel"), Thread: form.Get("thread_ts"), User: BotUser, BotID: BotID, Text: form.Get("text")}
	if strings.HasPrefix(m.Channel, "U") {
		m.Channel = DM(m.Channel)
	}
	old := s.find(m.Channel, form.Get("ts"))
	switch {
	case form.Has("ts") && (old == nil || old.BotID != BotID):
		return refuse("message_not_found")
	case method == "chat.delete":
		s.delete(old)
		return Object{"channel": m.Channel, "ts": old.TS}
	case json.Unmarshal([]byte(cmp.Or(form.Get("blocks"), "null")), &m.Blocks) != nil || !valid(m.Blocks):
		return refuse("invalid_blocks")
	case utf8.RuneCountInString(m.Shown()) > 13000 && m.Blocks != nil:
		return refuse("msg_blocks_too_long")
	case m.Text == "" && m.Blocks == nil:
		return refuse("no_text")
	case method == "chat.update" && utf8.RuneCountInString(m.Text) > 4000:
		return refuse("msg_too_long")
	}
	if _ = json.Unmarshal([]byte(form.Get("metadata")), &m.Metadata); strings.Contains(fmt.Sprint(m.Metadata["event_type"]), ".") {
		m.Metadata = nil
	}
	s.checkPings(m)
	switch method {
	case "chat.postEphemeral":
		return Object{"message_ts": s.nextTS()}
	case "chat.update":
		before := *old
		if old.Text = m.Text; form.Has("blocks") {
			old.Blocks = m.Blocks
		}
		if m.Metadata != nil {
			old.Metadata = m.Metadata
		}
		s.hidden("message_changed", before, Object{"message": old.with(nil)})
		return Object{"channel": m.Channel, "ts": old.TS, "text": old.Text}
	}
	if form.Get("unfurl_links") != "false" || form.Get("unfurl_media") != "false" {
		s.t.Errorf("the bot's post may unfurl: %s", m.Text)
	}
	if s.find(m.Channel, m.Thread) == nil {
		m.Thread = "" // a reply to a deleted parent lands at the top
	}
	for _, echo := range s.store(&m) {
		s.event(echo)
	}
	return Object{"channel": m.Channel, "ts": m.TS, "message": m}
}

func (s *Server) checkPings(m Message) {
	for _, found := range ping.FindAllString(m.Text+"\n"+m.Shown(), -1) {
		if found != s.mayPing && !strings.HasPrefix(found, "<!date^") {
			s.t.Errorf("the bot pinged %s", found)
		}
	}
	walk(m.Blocks, func(o Object) {
		if text, _ := o["text"].(string); o["type"] != "plain_text" && o["verbatim"] != true && barePing.MatchString(text) {
			s.t.Errorf("the bot pinged a channel: %s", text)
		}
	})
}

func valid(blocks []Object) bool {
	ok := len(blocks) <= 50
	within := func(v any, least, most int) {
		n := 0
		switch v := v.(type) {
		case string:
			n = utf8.RuneCountInString(v)
		case []any:
			n = len(v)
		}
		ok = ok && least <= n && n <= most
	}
	actions := map[any]bool{}
	walk(blocks, func(o Object) {
		switch o["type"] {
		case "mrkdwn", "plain_text":
			within(o["text"], 1, 3000)
		case "context":
			within(o["elements"], 1, 10)
		case "actions":
			within(o["elements"], 1, 25)
		case "button":
			label, _ := o["text"].(Object)
			within(label["text"], 1, 75)
			within(o["value"], 0, 2000)
			within(o["action_id"], 1, 255)
			ok = ok && !actions[o["action_id"]]
			actions[o["action_id"]] = true
		}
	})
	return ok
}
