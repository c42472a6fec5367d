package bot

import (
	"cmp"
	"slices"
	"strings"

	"pinpoint/bot/mrkdwn"
	"pinpoint/internal/ident"
	"pinpoint/internal/secret"
)

// A message is the part of Slack's that we use. Blocks stay untyped, so that no new kind of them loses a question.
type message struct {
	TS, User, Subtype, Text string
	Root                    string `json:"thread_ts"`
	BotID                   string `json:"bot_id"`
	Edited                  struct{ TS string }
	Blocks, Attachments     []any
	Files                   []file
	Metadata                struct {
		Tag tag `json:"event_payload"`
	}
}

// spoken reports whether a person wrote the message, and not a bot or Slack.
func (m message) spoken() bool {
	return m.BotID == "" && m.User != "" && m.User != "USLACKBOT" && slices.Contains([]string{"", "file_share", "thread_broadcast"}, m.Subtype)
}

var mention = pattern(`<(@\w+|!subteam|!here|!channel|!everyone)`)

// calls reports whether the message mentions the bot, and whether anyone else.
func (m message) calls(bot string) (us, others bool) {
	for _, found := range mention().FindAllStringSubmatch(m.Text, -1) {
		us, others = us || found[1] == "@"+bot, others || found[1] != "@"+bot
	}
	return us, others
}

// typed returns the message's own text, plain and masked.
func (m message) typed() string { return secret.Mask(mrkdwn.Plain(m.Text)) }

// enclosed returns the text of blocks, attachments and forwarded messages, plain and masked, with their files.
func (m message) enclosed() (string, []file) {
	r := reader{files: m.Files}
	if m.BotID != "" || m.Text == "" { // a person's blocks only repeat their text
		r.walk(m.Blocks)
	}
	for _, a := range m.Attachments {
		o, _ := a.(map[string]any)
		if o["from_url"] != nil && o["is_share"] != true && o["is_msg_unfurl"] != true {
			continue // the preview of a link
		}
		before := len(r.lines)
		if r.walk(o); len(r.lines) == before {
			r.walk(o["fallback"])
		}
	}
	return secret.Mask(strings.Join(r.lines, "\n")), r.files
}

// all returns everything that the message says.
func (m message) all() (string, []file) {
	enclosed, files := m.enclosed()
	if typed := m.typed(); !strings.Contains(enclosed, typed) {
		return join(typed, enclosed), files
	}
	return enclosed, files
}

// A reader collects the words in any nest of blocks and attachments.
type reader struct {
	lines []string
	files []file
}

func (r *reader) add(line string) {
	if line != "" && !slices.Contains(r.lines, line) {
		r.lines = append(r.lines, line)
	}
}

func (r *reader) walk(v any) {
	switch v := v.(type) {
	case string:
		r.add(mrkdwn.Plain(v))
	case []any:
		for _, item := range v {
			r.walk(item)
		}
	case map[string]any:
		switch str(v, "type") {
		case "actions", "button", "image", "input":
			return
		case "rich_text_section", "rich_text_preformatted", "rich_text_quote": // not in markup
			var line strings.Builder
			for _, span := range list(v, "elements") {
				line.WriteString(cmp.Or(str(span, "text"), str(span, "url")))
			}
			r.add(strings.TrimSpace(ident.Fold(line.String())))
			return
		}
		if name, value := str(v, "title"), str(v, "value"); name != "" && value != "" {
			r.walk(name + ": " + value) // on one line, so that a password is known by its label
			return
		}
		for _, f := range list(v, "files") {
			r.files = append(r.files, file{ID: str(f, "id"), Name: str(f, "name")})
		}
		for _, key := range []string{"pretext", "title", "text", "value", "fields", "elements", "rows", "blocks", "message_blocks", "message"} {
			r.walk(v[key])
		}
	}
}

func str(object any, key string) string {
	o, _ := object.(map[string]any)
	s, _ := o[key].(string)
	return s
}

func list(object map[string]any, key string) []any {
	l, _ := object[key].([]any)
	return l
}

// join puts the texts that are not empty on lines of their own.
func join(texts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(s string) bool { return s == "" }), "\n")
}

var (
	emoji      = pattern(`:[a-z+-][\w+-]*:`)
	grateful   = pattern(`(?i)\b(thanks?|thx|ty|tysm|cheers|danke|merci|gracias|obrigad[oa])\b`)
	wantsMore  = pattern(`(?i)\?|\b(but|how|what|why|where|when|which|also|still|now|please|explain|tell|show|can|could|need|not|\w+n't)\b`)
	agreeable  = pattern(`(?i)^(?:[\pP\pS\s]|\b(?:ok(?:ay)?|k|great|perfect|cool|nice|awesome|good|got it|i see|makes sense|understood|will do|never ?mind|nvm|lol|(?:that|it|this) (?:works|worked|helps|helped|(?:did|fixed|solved) it)|(?:works|working|fixed|solved)(?: now)?)\b)*$`)
	pointer    = pattern(`^(?:[\s^?]|:(?:point_up|arrow_up|eyes)\w*:)*$`)
	asksForUse = pattern(`(?i)^\W*(help|hi|hello|hey|what can you do)?\W*$`)
)

// courtesy reports whether a text only thanks or agrees.
func courtesy(text string) bool {
	if text == "" || len(text) > 200 || strings.Contains(text, "?") {
		return false
	}
	text = emoji().ReplaceAllString(text, "")
	rest := grateful().ReplaceAllString(text, "")
	return agreeable().MatchString(rest) ||
		rest != text && len(strings.Fields(rest)) <= 7 && !wantsMore().MatchString(rest) && len(ident.Find(rest)) == 0
}
