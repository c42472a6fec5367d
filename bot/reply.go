package bot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/slack-go/slack"

	"pinpoint/bot/mrkdwn"
	"pinpoint/internal/corpus"
)

// Slack's limits, which count characters; we count bytes, to be safe.
const (
	maxSection = 3000
	maxText    = 4000 // of an update
)

// A reply is one or more messages.
type reply struct {
	parts       []part
	role, about string
}

// A part is a message. Its text says all that its blocks do, for notifications
// and screen readers, and for when Slack refuses the blocks.
type part struct {
	text   string
	blocks []slack.Block
}

// verbatim keeps Slack from turning a bare @here into a ping.
func verbatim(text string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.MarkdownType, text, false, true)
}

func plain(text string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, text, false, false)
}

// say returns a reply of some mrkdwn.
func say(role, text string) reply {
	r := reply{role: role}
	for _, piece := range mrkdwn.Split(cmp.Or(strings.TrimSpace(text), "I have no answer."), maxSection) {
		r.parts = append(r.parts, part{piece, []slack.Block{slack.NewSectionBlock(verbatim(piece), nil, nil, slack.SectionBlockOptionExpand(true))}})
	}
	return r
}

// footnote adds lines of small print.
func (r *reply) footnote(lines ...string) {
	for _, piece := range mrkdwn.Split(join(lines...), maxSection) {
		if len(r.parts[len(r.parts)-1].text)+len(piece) >= maxText {
			r.parts = append(r.parts, part{})
		}
		last := &r.parts[len(r.parts)-1]
		last.text, last.blocks = join(last.text, piece), append(last.blocks, slack.NewContextBlock("", verbatim(piece)))
	}
}

// present lays out an answer: a lead in mrkdwn, the text, its sources, notes and buttons.
func present(lead string, a corpus.Answer, notes []string, about click, humans bool) reply {
	links := mrkdwn.Links{Citations: map[string]string{}}
	var sources []string
	for _, c := range a.Citations {
		marker := fmt.Sprintf("[%d]", c.N)
		links.Citations[marker], links.Known = c.URL, join(links.Known, c.URL, c.Text)
		sources = append(sources, marker+" "+source(c.Passage))
	}
	r := say(answerRole, join(lead, mrkdwn.Render(a.Text, links)))
	r.footnote(append(sources, notes...)...)

	var buttons []slack.BlockElement
	var subjects, suggested []string
	for _, id := range a.Identifiers {
		if id.Subject {
			subjects = append(subjects, id.Text)
		}
		for _, name := range id.Suggestions {
			if id.Status == corpus.Unknown && a.Outcome == corpus.UnknownIdentifier && len(suggested) < 10 && len(name) < 250 && !slices.Contains(suggested, name) {
				suggested = append(suggested, name)
				buttons = append(buttons, about.button(fmt.Sprint(suggestAction, len(suggested)), name, name))
			}
		}
	}
	buttons = append(buttons, about.button(helpfulAction, "Helpful", ""), about.button(unhelpfulAction, "Not helpful", ""))
	if humans {
		buttons = append(buttons, about.button(humanAction, "Ask a human", ""))
	}
	last := &r.parts[len(r.parts)-1]
	last.blocks, r.about = append(last.blocks, slack.NewActionBlock("", buttons...)), clip(strings.Join(subjects, " "), 300)
	return r
}

func (c click) button(action, label, name string) slack.BlockElement {
	c.Name = name
	value, _ := json.Marshal(c)
	return slack.NewButtonBlockElement(action, string(value), plain(clip(label, 72)))
}

// source names a passage, with a link to its heading and its age.
func source(p corpus.Passage) string {
	label := cmp.Or(p.Title, p.Path)
	if headings := strings.Split(p.Heading, " > "); p.Heading != "" && headings[len(headings)-1] != label {
		label += " › " + headings[len(headings)-1]
	}
	if label = clip(label, 200); p.Page > 0 {
		label += fmt.Sprint(", page ", p.Page)
	}
	line := mrkdwn.Link(p.URL, label)
	if !strings.HasPrefix(line, "<") && p.Source != corpus.Curated && p.Source != corpus.CuratedPublic {
		line += " · " + mrkdwn.Code(clip(p.Path, 200))
	}
	if !p.Updated.IsZero() {
		line += " · updated " + age(time.Since(p.Updated))
	}
	return line
}

func age(d time.Duration) string {
	switch days := int(d.Hours() / 24); {
	case days < 1:
		return "today"
	case days < 60:
		return english.Plural(days, "day", "days") + " ago"
	case days < 730:
		return fmt.Sprint(days/30, " months ago")
	default:
		return fmt.Sprint(days/365, " years ago")
	}
}

// clip cuts a text to about n bytes.
func clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n], "") + "…"
}
