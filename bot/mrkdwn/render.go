package mrkdwn

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const (
	fence     = "```"
	zeroWidth = "\u200b"
)

// special matches what plain text cannot simply be escaped for: a citation, an
// address, a call to the channel, and a word that Slack would take for a style.
var special = regexp.MustCompile(`\[\d+\]|(?:https?://|www\.)\S*[^\s.,;:!?)]|@(?:here|channel|everyone)\b|(?:\B[*~]|\b_)\S*[^\s.,;:!?)]`)

// Links decides what may become a link. Any other address is shown as code, so
// that one made up by an LLM is neither clicked nor fetched by Slack.
type Links struct {
	Citations map[string]string // addresses by marker, such as "[1]"
	Known     string            // a text that holds the other addresses allowed
}

// Render turns Markdown into mrkdwn that pings nobody.
func Render(markdown string, links Links) string {
	r := renderer{[]byte(markdown), links}
	parser := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()
	return r.blocks(parser.Parse(text.NewReader(r.source)), "\n\n")
}

type renderer struct {
	source []byte
	Links
}

func (r renderer) blocks(parent ast.Node, gap string) string {
	var parts []string
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if part := r.block(n); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, gap)
}

func (r renderer) block(n ast.Node) string {
	switch n := n.(type) {
	case *ast.Heading:
		return "*" + r.inline(n) + "*"
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		return fenced(string(n.Lines().Value(r.source)))
	case *ast.HTMLBlock:
		raw := string(n.Lines().Value(r.source))
		if n.HasClosure() {
			raw += string(n.ClosureLine.Value(r.source))
		}
		return r.text(strings.TrimSpace(raw))
	case *ast.ThematicBreak:
		return "———"
	case *ast.Blockquote:
		return indent(r.blocks(n, "\n\n"), "> ", "> ")
	case *ast.List:
		var items []string
		for item := n.FirstChild(); item != nil; item = item.NextSibling() {
			marker := "• "
			if n.IsOrdered() {
				marker = fmt.Sprint(n.Start+len(items), ". ")
			}
			items = append(items, indent(r.blocks(item, "\n"), marker, "    "))
		}
		return strings.Join(items, "\n")
	case *east.Table:
		return r.table(n)
	}
	return r.inline(n)
}

func fenced(code string) string {
	for strings.Contains(code, fence) {
		code = strings.ReplaceAll(code, fence, "``"+zeroWidth+"`")
	}
	return fence + "\n" + Escape(strings.TrimRight(code, "\n")) + "\n" + fence
}

// indent prefixes all lines but those of code, which Slack would show with the prefix.
func indent(text, first, rest string) string {
	if strings.HasPrefix(text, fence) {
		text = "\n" + text
	}
	lines, code := strings.Split(text, "\n"), false
	for i, line := range lines {
		if line == fence {
			code = !code
		} else if !code {
			lines[i], first = first+line, rest
		}
	}
	return strings.Join(lines, "\n")
}

// table returns a grid if it is narrow, and else a record for each row.
func (r renderer) table(t *east.Table) string {
	widths := make([]int, len(t.Alignments))
	var rows [][]ast.Node
	total := 0
	for row := t.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []ast.Node
		for cell := row.FirstChild(); cell != nil && len(cells) < len(widths); cell = cell.NextSibling() {
			grow := max(0, utf8.RuneCountInString(r.raw(cell))+2-widths[len(cells)])
			widths[len(cells)], total = widths[len(cells)]+grow, total+grow
			cells = append(cells, cell)
		}
		rows = append(rows, cells)
	}
	var out []string
	if total <= 72 || len(rows) == 1 {
		for _, cells := range rows {
			line := ""
			for i, cell := range cells {
				line += fmt.Sprintf("%-*s", widths[i], r.raw(cell))
			}
			out = append(out, strings.TrimRight(line, " "))
		}
		return fenced(strings.Join(out, "\n"))
	}
	for _, cells := range rows[1:] {
		var lines []string
		for i, cell := range cells {
			if name, value := r.raw(rows[0][i]), r.inline(cell); name != "" && value != "" {
				lines = append(lines, "*"+r.text(name)+":* "+value)
			} else if value != "" {
				lines = append(lines, value)
			}
		}
		out = append(out, strings.Join(lines, "\n"))
	}
	return strings.Join(out, "\n\n")
}

func (r renderer) inline(parent ast.Node) string {
	var out, plain strings.Builder // the parser cuts plain text at every bracket and star
	write := func(markup string) {
		out.WriteString(r.text(plain.String()) + markup)
		plain.Reset()
	}
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.CodeSpan:
			write(Code(r.raw(n)))
		case *ast.Emphasis:
			if literal, ok := r.notEmphasis(n); ok {
				plain.WriteString(literal)
			} else if n.Level == 1 {
				write("_" + r.inline(n) + "_")
			} else {
				write("*" + r.inline(n) + "*")
			}
		case *ast.Link:
			write(r.link(string(n.Destination), r.raw(n)))
		case *ast.AutoLink:
			plain.Write(n.Label(r.source))
		default:
			plain.WriteString(r.raw(n))
		}
	}
	write("")
	return out.String()
}

// notEmphasis returns __init__ and the middle of 2*3*4 as they were written.
func (r renderer) notEmphasis(n *ast.Emphasis) (string, bool) {
	first, ok := n.FirstChild().(*ast.Text)
	if !ok {
		return "", false
	}
	start, inner := first.Segment.Start-n.Level, r.raw(n)
	mark := string(r.source[start:first.Segment.Start])
	inWord := start > 0 && util.IsAlphaNumeric(r.source[start-1])
	return mark + inner + mark, inWord || mark == "__" && !strings.Contains(inner, " ")
}

// raw returns the text of a node without its styles.
func (r renderer) raw(n ast.Node) string {
	switch n := n.(type) {
	case *ast.Text:
		value := string(n.Value(r.source))
		if !n.IsRaw() {
			value = entity.ReplaceAllStringFunc(string(util.UnescapePunctuations([]byte(value))), html.UnescapeString)
		}
		if n.SoftLineBreak() || n.HardLineBreak() {
			value += "\n"
		}
		return value
	case *ast.RawHTML:
		return string(n.Segments.Value(r.source))
	case *ast.AutoLink:
		return string(n.Label(r.source))
	}
	var out strings.Builder
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		out.WriteString(r.raw(child))
	}
	return out.String()
}

// entity demands the semicolon, so that "a&copy=1" stays.
var entity = regexp.MustCompile(`&#?\w+;`)

func (r renderer) text(plain string) string {
	var out strings.Builder
	end := 0
	plain = strings.ReplaceAll(plain, "`", "ˋ")
	for _, m := range special.FindAllStringIndex(plain, -1) {
		out.WriteString(Escape(plain[end:m[0]]))
		switch found := plain[m[0]:m[1]]; found[0] {
		case '[':
			out.WriteString(Link(r.Citations[found], found))
		case '@':
			out.WriteString("@" + zeroWidth + found[1:])
		case 'h', 'w':
			out.WriteString(r.link(found, ""))
		default:
			out.WriteString(Code(found))
		}
		end = m[1]
	}
	return out.String() + Escape(plain[end:])
}

// knows reports whether an address stands in Known. The start of one will do, but not of a name in it.
func (l Links) knows(url string) bool {
	for _, after := range strings.Split(l.Known, url)[1:] {
		if strings.Count(url, "/") > 2 && strings.HasSuffix(url, "/") || !nameGoesOn.MatchString(after) {
			return true
		}
	}
	return false
}

var nameGoesOn = regexp.MustCompile(`^\.?[\pL\pN@_-]`)

func (r renderer) link(url, label string) string {
	switch web := strings.HasPrefix(url, "http"); {
	case web && r.knows(url):
		return Link(url, cmp.Or(label, url))
	case label == "" || label == url:
		return Code(url)
	case web:
		return r.text(label) + " (" + Code(url) + ")"
	}
	return r.text(label)
}
