package format

import (
	"cmp"
	"errors"
	"strings"
)

// cellBar stands for a "|" inside a table cell until the table is parsed.
const cellBar = "\U000F007C"

var (
	fenceLine     = pattern("^(?:(?:>|[-*+] |\\d+[.)] ) *)*(`{3,}|~{3,})([^`]*)$")
	mystLine      = pattern(`^\{([a-z][\w:-]*)\}\s*(.*)$`)
	calloutLine   = pattern(`^(?:!!!|\?\?\?\+?|===|:::+)\s*\{?([A-Za-z][\w-]*)?\}?\s*(.*)$`)
	alertLine     = pattern(`^> *\[!(\w+)\][+-]?`)
	moduleLine    = pattern(`^(import\s+(.*\sfrom\s+)?['"].*['"];?$|import\s+\{[\w\s,]*$|export\s+(const|default|function)\s)`)
	templateLine  = pattern(`^(\{\{[<%][^{}]*[>%]\}\}|\{%[^{}]*%\}|\{:[^{}]*\}|\{/\*.*\*/\}|\[TOC\])$`)
	containerMark = pattern(`^(?:(?:>|[-*+:]\s|\d+[.)]\s)\s*){100}`)
	linkLine      = pattern(`^ *\[[^\]]+\]: *\S`)
	cellCode      = pattern("\\\\\\||`[^`]*`")
)

// commonMark rewrites what site builders add to Markdown (callouts, tabs, MDX,
// template tags) as standard Markdown. Their indented content would otherwise
// be taken for code.
func commonMark(s string, tags *tags) (string, error) {
	type container struct{ indent, strip int } // strip is -1 until its first line is seen
	var open []container
	var directives []struct{ fence, end string }
	var out []string
	var fence string // of the code block we are in
	var script bool  // within an MDX import or export
	for raw := range strings.SplitSeq(s, "\n") {
		l := newLine(raw)
		if l.text == "" {
			out, script = append(out, ""), false
			continue
		}
		for len(open) > 0 && fence == "" && l.indent <= open[len(open)-1].indent {
			open, out = open[:len(open)-1], append(out, "")
		}
		indent := l.indent
		for i := range open {
			if open[i].strip < 0 {
				open[i].strip = l.indent - open[i].indent
			}
			indent -= open[i].strip
		}
		if len(open) > maxDepth || len(l.text) > maxDepth && containerMark().MatchString(l.text) {
			return "", errDeep
		}
		pad := strings.Repeat(" ", max(indent, 0))
		if len(open) > 0 {
			raw = pad + strings.TrimLeft(raw, " \t")
		}
		// set replaces the line with a block of its own; what is indented below belongs to it.
		set := func(block string) {
			raw, open = "\n"+pad+block+"\n", append(open, container{l.indent, -1})
		}
		switch first, last := l.text[0], len(directives)-1; {
		case fence != "":
			if t := strings.TrimLeft(l.text, "> "); strings.HasPrefix(t, fence) && strings.Trim(t, fence[:1]) == "" {
				fence = ""
			}
		case script || indent == 0 && (first == 'i' || first == 'e') && (len(out) == 0 || out[len(out)-1] == "") && moduleLine().MatchString(l.text):
			raw, script = "", true
		case last >= 0 && l.text == directives[last].fence:
			raw, directives = "\n"+pad+directives[last].end+"\n", directives[:last]
		case strings.Contains(l.text, "```") || strings.Contains(l.text, "~~~"):
			m := fenceLine().FindStringSubmatch(l.text)
			if m == nil {
				break
			}
			switch d := mystLine().FindStringSubmatch(m[2]); {
			case d != nil && oneOf(d[1], admonitions):
				set(callout(d[1], d[2]))
				directives = append(directives, struct{ fence, end string }{m[1], ""})
			case d != nil && oneOf(d[1][strings.LastIndex(d[1], ":")+1:], objects):
				set(tags.term(d[2]))
				directives = append(directives, struct{ fence, end string }{m[1], "</details>"})
			default:
				fence = m[1]
			}
		case first == '!' || first == '?' || first == ':' || strings.HasPrefix(l.text, `=== "`):
			if m := calloutLine().FindStringSubmatch(l.text); m != nil {
				set(callout(m[1], m[2]))
			}
		case first == '>' && alertLine().MatchString(l.text):
			m := alertLine().FindStringSubmatch(l.text)
			raw = pad + "> " + capital(m[1]) + ":" + l.text[len(m[0]):]
		case first == '<':
			if t := tags.componentLine(l.text); t != nil {
				set(*t)
			}
		case strings.HasPrefix(l.text, "[^"): // a footnote, not a link definition
			raw = pad + `\` + l.text
		case first == '[' && len(out)%100 == 99 && linkLine().MatchString(l.text) && linkLine().MatchString(out[len(out)-1]):
			raw = "\n" + raw // goldmark takes quadratic time over an unbroken run of these
		case (first == '{' || first == '[') && templateLine().MatchString(l.text):
			if n := len(out) - 1; n >= 0 && strings.HasPrefix(out[n], "#") && !strings.HasSuffix(out[n], "}") && headingID().MatchString(l.text) {
				out[n] += " " + l.text
			}
			raw = pad + cmp.Or(attributes(l.text, titleAttributes), attributes(l.text, nameAttributes))
		case strings.Contains(l.text, "|"):
			if strings.Count(l.text, "|") > maxColumns && strings.Trim(l.text, "|-: ") == "" {
				return "", errors.New("a table has over 256 columns; split it")
			}
			if first == '|' {
				raw = cellCode().ReplaceAllStringFunc(raw, protectBars)
			}
		}
		out = append(out, raw)
	}
	return strings.Join(out, "\n"), nil
}

const maxColumns = 256

// protectBars keeps escaped bars, and bars in code, from ending a cell.
func protectBars(s string) string {
	if strings.HasSuffix(s, "| `") || strings.HasPrefix(s, "` |") { // between a stray backtick and the next cell's
		return s
	}
	return strings.ReplaceAll(strings.ReplaceAll(s, `\|`, cellBar), "|", cellBar)
}

// callout gives the line that opens a note or tab.
func callout(kind, title string) string {
	title = strings.Trim(title, `"[] `)
	if kind == "" || title == "" {
		return capital(kind) + title
	}
	return capital(kind) + ": " + title
}
