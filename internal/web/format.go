package web

import (
	"fmt"
	"html/template"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"pinpoint/internal/corpus"
	"pinpoint/logs"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"explain": logs.Explain, "diagnoses": logs.Diagnoses, "assumed": logs.Assumed, "standalone": logs.Standalone,
		"ago": ago, "styled": styled, "count": english.Plural, "link": link, "thread": thread,
		"words": func(v any) string { return strings.ReplaceAll(fmt.Sprint(v), "_", " ") },
		"inc":   func(n int) int { return n + 1 },
	}
}

func ago(t time.Time) string {
	switch d := time.Since(t); {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%d min ago", d/time.Minute)
	case d < 24*time.Hour:
		return fmt.Sprintf("%d h ago", d/time.Hour)
	case d < 30*24*time.Hour:
		return english.Plural(int(d.Hours()/24), "day", "days") + " ago"
	}
	return t.Format("2 Jan 2006")
}

// styled shows the code and bold text of Markdown. Links, images and HTML stay text.
func styled(markdown string) template.HTML {
	marks := regexp.MustCompile("(?s)```[^\n`]*\n(.*?)```|`([^`\n]+)`|\\*\\*([^*\n]+)\\*\\*")
	return template.HTML(marks.ReplaceAllStringFunc(template.HTMLEscapeString(markdown), func(span string) string {
		if span[0] == '*' {
			return marks.ReplaceAllString(span, "<b>$3</b>")
		}
		return marks.ReplaceAllString(span, "<code>$1$2</code>")
	}))
}

// link returns an address if it is one of the web, since sources and documents can name any other.
func link(address string) string {
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	return address
}

// thread returns the address of a question in Slack, or "".
func thread(e corpus.Entry) string {
	if e.Channel == "" || e.Message == "" {
		return ""
	}
	ts, _, _ := strings.Cut(e.Message, "-") // a clicked suggestion has a suffix
	u := url.URL{Scheme: "https", Host: "slack.com", Path: "/archives/" + e.Channel + "/p" + strings.ReplaceAll(ts, ".", "")}
	if e.Thread != "" && e.Thread != ts {
		u.RawQuery = url.Values{"thread_ts": {e.Thread}, "cid": {e.Channel}}.Encode()
	}
	return u.String()
}
