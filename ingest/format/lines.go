package format

import (
	"math"
	"strings"
	"unicode/utf8"
)

// A line is a line of a format in which indentation is structure.
type line struct {
	indent int    // in columns
	text   string // trimmed; empty for a blank line
}

func newLine(s string) line {
	var l line
	for ; s != "" && (s[0] == ' ' || s[0] == '\t' || s[0] == '\f'); s = s[1:] {
		switch s[0] {
		case ' ':
			l.indent++
		case '\t':
			l.indent += 8 - l.indent%8
		}
	}
	l.text = strings.TrimSpace(s)
	return l
}

type lines []line

func splitLines(s string) lines {
	ls := make(lines, 0, strings.Count(s, "\n")+1)
	for raw := range strings.SplitSeq(s, "\n") {
		ls = append(ls, newLine(raw))
	}
	return ls
}

// at returns line i, which is blank beyond the ends.
func (ls lines) at(i int) line {
	if i < 0 || i >= len(ls) {
		return line{}
	}
	return ls[i]
}

// skipBlank returns the index of the first line from i on that has text, or len(ls).
func (ls lines) skipBlank(i int) int {
	for i < len(ls) && ls[i].text == "" {
		i++
	}
	return i
}

// run returns how many lines at the start satisfy ok.
func (ls lines) run(ok func(line) bool) int {
	n := 0
	for n < len(ls) && ok(ls[n]) {
		n++
	}
	return n
}

// under returns the lines at the start that are indented more than indent.
func (ls lines) under(indent int) lines {
	n := ls.run(func(l line) bool { return l.text == "" || l.indent > indent })
	for n > 0 && ls[n-1].text == "" {
		n--
	}
	return ls[:n]
}

// hang returns the first line without its marker, which is that many bytes long,
// and the lines indented under it. It changes ls.
func (ls lines) hang(marker int) lines {
	body := ls[1:].under(ls[0].indent)
	ls[0] = line{ls[0].indent + utf8.RuneCountInString(ls[0].text[:marker]), strings.TrimSpace(ls[0].text[marker:])}
	if next := body.at(0); next.text != "" && next.indent < ls[0].indent {
		ls[0].indent = next.indent
	}
	return ls[:1+len(body)]
}

// String joins the lines without the indentation that they share.
func (ls lines) String() string {
	margin := math.MaxInt
	for _, l := range ls {
		if l.text != "" {
			margin = min(margin, l.indent)
		}
	}
	var b strings.Builder
	for i, l := range ls {
		if i > 0 {
			b.WriteByte('\n')
		}
		if l.text != "" {
			b.WriteString(strings.Repeat(" ", l.indent-margin))
			b.WriteString(l.text)
		}
	}
	return b.String()
}

// rule reports whether s is one punctuation mark repeated, as under a title.
func rule(s string) bool {
	return len(s) >= 2 && strings.Contains("=-~^\"'`#*+_:.<>", s[:1]) && strings.Trim(s, s[:1]) == "" && s != "::" && s != ".."
}

// deeper counts one more level of nesting, and unwinds to Parse past the limit.
func deeper(depth int) int {
	if depth >= maxDepth {
		panic(refusal{errDeep})
	}
	return depth + 1
}

// levels numbers heading styles in the order in which they first appear.
type levels map[string]int

func (l levels) of(style string) int {
	if l[style] == 0 {
		l[style] = len(l) + 1
	}
	return l[style]
}
