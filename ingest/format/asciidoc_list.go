package format

import (
	"slices"
	"strconv"
	"strings"

	"pinpoint/internal/corpus"
)

// listEntry splits the first line of a list item or, if name is set, of a definition.
func listEntry(s string) (marker, name, text string) {
	if m := adocItem().FindStringSubmatch(s); m != nil {
		if c := m[1][0]; c == '<' || c >= '0' && c <= '9' {
			return "1.", "", m[2]
		}
		return m[1], "", m[2]
	}
	if strings.Contains(s, "::") || strings.Contains(s, ";;") {
		if m := adocTerm().FindStringSubmatch(s); m != nil && strings.Count(m[1], "`")%2 == 0 && !ignored(s) {
			return m[2], m[1], m[3]
		}
	}
	return "", "", ""
}

// list parses the entries that share the first one's marker. Any other marker
// that is not yet open starts a nested list.
func (p *adoc) list(ls lines, open []string, depth int) ([]corpus.Block, lines) {
	var out []corpus.Block
	own, _, _ := listEntry(ls[0].text)
	open, depth = append(slices.Clip(open), own), deeper(depth)
	for {
		marker, name, text := listEntry(ls.at(ls.skipBlank(0)).text)
		if marker != own {
			return joinAliases(out), ls
		}
		ls = ls[ls.skipBlank(0):]
		if next := ls.at(ls.skipBlank(1)); text == "" && continues(next, open) && !adocHeading().MatchString(next.text) {
			ls = ls[ls.skipBlank(1)-1:] // a description may stand below a blank line
		}
		n := 1 + ls[1:].run(func(l line) bool { return continues(l, open) })
		ls[0].text = text
		content := p.paragraph(ls[:n])
		for ls = ls[n:]; len(ls) > 0; {
			var more []corpus.Block
			next := ls.skipBlank(0)
			if inner, _, _ := listEntry(ls.at(next).text); inner != "" && !slices.Contains(open, inner) {
				more, ls = p.list(ls[next:], open, depth)
			} else if ls.at(next).text == "+" || next == 0 && inner == "" && !adocID().MatchString(ls[0].text) {
				more, ls = p.block(ls, open, depth)
			} else {
				break
			}
			content = append(content, more...)
		}
		switch {
		case name != "":
			out = append(out, corpus.Block{Kind: corpus.Term, Text: p.inline(name), Anchor: inlineAnchor(name), Children: content})
		case strings.HasSuffix(own, "."):
			out = append(out, item(strconv.Itoa(len(out)+1)+".", content))
		default:
			out = append(out, item("-", content))
		}
	}
}

var (
	// What may stand before a cell's bar: a span or repeat, an alignment, a style.
	cellSpec = pattern(`(?:^|\s)(?:(\d+)?(?:\.(\d+))?([+*]))?[<^>]?(?:\.[<^>])?([adehlms])?$`)
	colsSpec = pattern(`cols=(?:"([^"]*)"|'([^']*)'|([\d*]+))`)
)

// table parses the body of a table whose cells are divided by sep.
func (p *adoc) table(sep byte, body lines, style string, depth int) []corpus.Block {
	body = slices.DeleteFunc(body, func(l line) bool { return ignored(l.text) })
	body = body[body.skipBlank(0):]
	source := strings.ReplaceAll(body.String(), `\|`, cellBar)
	if sep != '|' || strings.Contains(style, "format=") && !strings.Contains(style, "psv") {
		doc, err := parseCSV(body.String())
		if err != nil {
			return code(body.String(), "")
		}
		return doc.Blocks
	}
	width := columnCount(style)
	if width == 0 {
		width = max(1, strings.Count(body.at(0).text, "|")-strings.Count(body.at(0).text, `\|`))
	}
	var rows []tableRow
	var reach [maxSpan]int // how many rows, from the first, each column is filled for
	var spec []string
	column, parts := width, strings.Split(source, "|")
	for i, part := range parts {
		own := spec
		spec = make([]string, 5)
		tail := part[max(0, len(part)-16):]
		if m := cellSpec().FindStringSubmatch(tail); m != nil && i < len(parts)-1 && (i == 0 || m[0] != tail || tail != strings.TrimSpace(tail)) {
			spec, part = m, strings.TrimSuffix(part, m[0])
		}
		if i == 0 {
			continue
		}
		for ; column >= width || column < maxSpan && reach[column] >= len(rows); column++ {
			if column >= width {
				rows, column = append(rows, tableRow{}), -1
			}
		}
		c := cell{cols: 1, rows: 1}
		if n, err := strconv.Atoi(own[1]); err == nil {
			c.cols = min(max(n, 1), maxSpan)
		}
		if n, err := strconv.Atoi(own[2]); err == nil {
			c.rows = min(max(n, 1), maxSpan)
		}
		for range c.cols {
			if column < maxSpan {
				reach[column] = len(rows) + c.rows - 1
			}
			column++
		}
		text := splitLines(strings.ReplaceAll(strings.TrimSpace(part), cellBar, "|"))
		content := p.paragraph(text)
		if len(text) > 1 {
			content = p.blocks(text, depth)
		}
		row := &rows[len(rows)-1]
		if len(row.cells) == 0 {
			row.anchor = inlineAnchor(part)
		}
		row.cells, row.content = append(row.cells, c), append(row.content, content)
	}
	if len(rows) > 0 && !strings.Contains(style, "noheader") {
		rows[0].header = strings.Contains(style, "header") || len(body) > 2 && body[1].text == "" && strings.Count(body[0].text, "|") >= width
	}
	return arrange(rows, false)
}

// columnCount reads an attribute such as cols="1,2*3", or returns 0.
func columnCount(style string) int {
	m := colsSpec().FindStringSubmatch(style)
	if m == nil {
		return 0
	}
	spec := m[1] + m[2] + m[3]
	if n, err := strconv.Atoi(spec); err == nil {
		return min(max(n, 0), maxColumns)
	}
	count := 0
	for _, column := range strings.FieldsFunc(spec, func(r rune) bool { return r == ',' || r == ';' }) {
		times, _, repeated := strings.Cut(strings.TrimSpace(column), "*")
		if n, _ := strconv.Atoi(times); repeated {
			count += min(max(n, 1), maxColumns) - 1
		}
		count++
	}
	return count
}
