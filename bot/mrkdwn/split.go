package mrkdwn

import (
	"strings"
	"unicode/utf8"
)

// Split cuts what Render wrote into parts of at most limit bytes, between lines
// where it can. Code that is cut is closed, and opened again in the next part.
func Split(text string, limit int) (parts []string) {
	const room = 2 * len(fence+"\n")
	var part string
	code := false
	flush := func() {
		if opened, ok := strings.CutSuffix(part, fence+"\n"); code && ok {
			part = opened
		} else if code {
			part += fence
		}
		if strings.TrimSpace(part) != "" {
			parts = append(parts, strings.Trim(part, "\n"))
		}
		if part = ""; code {
			part = fence + "\n"
		}
	}
	for line := range strings.SplitSeq(text, "\n") {
		if closes := code && line == fence; !closes && len(part)+len(line) > limit-room {
			flush()
		}
		for len(line) > limit-room-1 {
			at := cut(line, limit-room-1)
			part, line = part+line[:at]+"\n", line[at:]
			flush()
		}
		if part += line + "\n"; line == fence {
			code = !code
		}
	}
	flush()
	return parts
}

// cut returns where to break a long line: never in a character, an entity or a
// link, and best after a space outside inline code.
func cut(line string, limit int) int {
	space, anywhere := 0, limit
	link, entity, code := false, false, false
	for i := 1; i <= limit; i++ {
		c := line[i-1]
		link, entity, code = c == '<' || link && c != '>', c == '&' || entity && c != ';', code != (c == '`')
		if !link && !entity && utf8.RuneStart(line[i]) {
			if anywhere = i; c == ' ' && !code {
				space = i
			}
		}
	}
	if space > limit/2 {
		return space
	}
	return anywhere
}
