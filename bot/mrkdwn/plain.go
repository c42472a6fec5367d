// Package mrkdwn reads and writes Slack's markup, which is not Markdown.
package mrkdwn

import (
	"cmp"
	"regexp"
	"strings"

	"pinpoint/internal/ident"
)

var (
	token = regexp.MustCompile(`<[^<>\n]+>`)
	// An underscore that wraps a single word may be part of a name, such as _id_ or __init__.
	styled   = regexp.MustCompile(`(^|[\s(])(?:\*([\pL\pN-][^*\n]*)\*|~([\pL\pN-][^~\n]*)~|_([\pL\pN-][^\n]*?[ .-][^\n]*?[^\s_])_)($|[\s).,:;?!])`)
	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
	escape   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

// Plain returns what a person typed, without what Slack and their keyboard made
// of it. Mentions of people are dropped.
func Plain(text string) string { return read(text, false) }

// Markdown is Plain for text that will be shown again: it keeps where links lead.
func Markdown(text string) string { return read(text, true) }

func read(text string, links bool) string {
	text = token.ReplaceAllStringFunc(text, func(t string) string {
		target, label, _ := strings.Cut(t[1:len(t)-1], "|")
		switch {
		case strings.HasPrefix(target, "!date"), strings.HasPrefix(target, "#"):
			return label
		case strings.HasPrefix(target, "@"), strings.HasPrefix(target, "!"):
			return ""
		case links && !strings.HasSuffix(target, label):
			return "[" + label + "](" + target + ")"
		}
		return cmp.Or(label, strings.TrimPrefix(strings.TrimPrefix(target, "mailto:"), "tel:"))
	})
	pieces := strings.Split(text, "`")
	for i := 0; i < len(pieces); i += 2 { // the others are code
		pieces[i] = styled.ReplaceAllString(pieces[i], "$1$2$3$4$5")
	}
	return strings.TrimSpace(ident.Fold(unescape.Replace(strings.Join(pieces, "`"))))
}

// Escape makes text that can neither link nor ping, in a text object marked verbatim.
func Escape(text string) string { return escape.Replace(text) }

// Link returns a link, or the label alone unless the address is one for a browser.
func Link(url, label string) string {
	label = Escape(strings.Join(strings.Fields(label), " "))
	if !strings.HasPrefix(url, "https://") && !strings.HasPrefix(url, "http://") || len(url) > 1000 {
		return label
	}
	url = strings.NewReplacer("&", "&amp;", "<", "%3C", ">", "%3E", "|", "%7C", " ", "%20", "\n", "", "`", "%60").Replace(url)
	return "<" + url + "|" + label + ">"
}

// Code returns text as inline code. Slack has no way to write a backtick there, so a look-alike stands in.
func Code(text string) string {
	return "`" + Escape(strings.NewReplacer("`", "ˋ", "\n", " ").Replace(text)) + "`"
}
