package format

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"

	"pinpoint/internal/corpus"
)

var (
	adocHeading   = pattern(`^(={1,6}|#{1,6}) +(\S.*?)(?: +=+)?$`)
	adocAttribute = pattern(`^:(!?[\w-]+!?):(?:\s+(.*))?$`)
	adocMacro     = pattern(`^(?:ifn?def|ifeval|endif|include|image|toc|video|audio)::\S*\[.*\]$`)
	adocOnlyIf    = pattern(`^ifn?def::\S+?\[(.+)\]$`)
	adocID        = pattern(`^\[\[([^,\]]+)|^\[[\w-]*(?:\.[\w-]+)*#([\w:-]+)|\bid=["']?([\w:.-]+)`)
	adocAnchor    = pattern(`\[\[([A-Za-z_:][\w:.-]*)(?:,[^\]]*)?\]\]`)
	adocItem      = pattern(`^(\*{1,5}|-|\.{1,5}|\d+\.|<\d+>)\s+(\S.*)$`)
	adocTerm      = pattern(`^(\S.*?)(:{2,4}|;;)(?:\s+(\S.*))?$`)
	adocReference = pattern(`\{([\w-]+)\}`)
	adocNotInID   = pattern(`[^\pL\pN_ .-]`)
	adocInline    = pattern("`\\+(.+?)\\+`|``(.+?)``|`([^`]+)`" + // 1-3: code
		`|<<([^,>]+)(?:,\s*([^>]*))?>>` + // 4, 5: a cross reference
		`|\b(link:|xref:|mailto:|image:|kbd:|btn:|menu:|pass:|footnote:|anchor:|indexterm:|https?://)([^\s\[]*)\[([^\]]*)\]` + // 6-8: a macro
		`|\*\*(.+?)\*\*|\B\*([^*\s](?:[^*]*[^*\s])?)\*\B|\b_([^_\s](?:[^_]*[^_\s])?)_\b|\+\+\+?(.+?)\+\+\+?|\B\+([^+\s]+)\+\B` + // 9-13: emphasis
		`|\[\.[\w.-]+\]#([^#]+)#|\\([*_{<+])|\(\(\(.*?\)\)\)`) // 14: a role; 15: an escape; an index term
)

// An adoc parses AsciiDoc. Go's one library for it is unmaintained and slow.
type adoc struct {
	attributes map[string]string
	title      string
	expanded   int // bytes that attribute references have added
}

func parseAsciiDoc(s string) (corpus.Document, error) {
	p := adoc{attributes: map[string]string{"nbsp": " ", "sp": " ", "zwsp": "", "empty": "", "plus": "+", "vbar": "|",
		"lt": "<", "gt": ">", "amp": "&", "asterisk": "*", "startsb": "[", "endsb": "]", "idprefix": "_", "idseparator": "_"}}
	title, s := frontMatter(s)
	blocks := p.blocks(splitLines(s), 0)
	if len(blocks) > 0 && blocks[0].Text == p.title { // its attributes are set below it
		p.title = p.substitute(p.title)
		blocks[0].Text = p.title
	}
	return corpus.Document{Title: cmp.Or(p.title, title), Blocks: blocks}, nil
}

func (p *adoc) blocks(ls lines, depth int) []corpus.Block {
	var out []corpus.Block
	for ls = ls[ls.skipBlank(0):]; len(ls) > 0; ls = ls[ls.skipBlank(0):] {
		var blocks []corpus.Block
		blocks, ls = p.block(ls, nil, deeper(depth))
		out = append(out, blocks...)
	}
	return joinAliases(out)
}

// block parses one block with the anchor, style and title above it, and returns
// the lines that remain. open holds the markers of the lists around it.
func (p *adoc) block(ls lines, open []string, depth int) ([]corpus.Block, lines) {
	var anchor, style string
	var out []corpus.Block
	for ; len(ls) > 0; ls = ls[1:] {
		s := ls[0].text
		if m := adocOnlyIf().FindStringSubmatch(s); m != nil {
			s, ls[0].text = m[1], m[1]
		}
		if m := adocAttribute().FindStringSubmatch(s); m != nil {
			p.attributes[m[1]] = p.substitute(m[2])
		} else if attributeList(s) {
			if m := adocID().FindStringSubmatch(s); m != nil {
				anchor = p.substitute(m[1] + m[2] + m[3])
			}
			if s[1] != '[' {
				style += s[1:len(s)-1] + ","
			}
			if len(style) > 1000 {
				style = ""
			}
		} else if len(s) > 1 && s[0] == '.' && s[1] != '.' && s[1] != ' ' {
			out = append(out, paragraph(p.inline(s[1:]))...)
		} else if s != "" && !ignored(s) && !oneOf(s, "+ ''' <<<") {
			break
		}
	}
	if len(ls) == 0 {
		return out, nil
	}
	if kind, _, _ := strings.Cut(style, ","); kind == strings.ToUpper(kind) && oneOf(strings.ToLower(kind), admonitions) {
		out = append(out, paragraph(capital(kind))...)
	}
	blocks, ls := p.content(ls, style, open, depth)
	if out = append(out, blocks...); len(out) > 0 && anchor != "" {
		out[0].Anchor = anchor
	}
	return out, ls
}

func attributeList(s string) bool {
	return len(s) > 2 && s[0] == '[' && s[len(s)-1] == ']' && (s[1] != '[' || strings.Index(s, "]]") == len(s)-2) && !strings.Contains(s, "] ")
}

// ignored reports whether s is a comment or a directive that has no text.
func ignored(s string) bool {
	return strings.HasPrefix(s, "//") && !strings.HasPrefix(s, "////") || strings.HasSuffix(s, "]") && adocMacro().MatchString(s)
}

// delimiter returns the line that would close a block opened by s, or "".
func delimiter(s string) string {
	switch {
	case strings.HasPrefix(s, "```"):
		return "```"
	case s == "--", len(s) >= 4 && strings.Contains("-.=*_+/", s[:1]) && strings.Trim(s, s[:1]) == "",
		len(s) >= 4 && strings.Contains("|,:", s[:1]) && strings.Trim(s[1:], "=") == "":
		return s
	}
	return ""
}

func (p *adoc) content(ls lines, style string, open []string, depth int) ([]corpus.Block, lines) {
	s, under := ls[0].text, ls.at(1).text
	kind, lang, _ := strings.Cut(style, ",")
	lang, _, _ = strings.Cut(strings.TrimSpace(lang), ",")
	if end := delimiter(s); end != "" {
		body := ls[1:]
		body = body[:body.run(func(l line) bool { return l.text != end })]
		rest := ls[min(len(ls), len(body)+2):]
		switch {
		case s[0] == '/' || kind == "comment":
			return nil, rest
		case s[0] == '+':
			doc, _ := parseHTML(body.String()) // other passthroughs have no text for us
			return doc.Blocks, rest
		case s[0] == '`':
			return code(body.String(), s[3:]), rest
		case s[0] == '-' && s != "--" || s[0] == '.' || kind == "source":
			return code(p.substitute(body.String()), lang), rest
		case s[0] != '=' && s[1] == '=':
			return p.table(s[0], body, style, depth), rest
		}
		return p.blocks(body, depth), rest
	}
	if m := adocHeading().FindStringSubmatch(s); m != nil {
		return p.heading(len(m[1]), m[2]), ls[1:]
	}
	if level := strings.IndexAny("=-~^", under[:min(1, len(under))]); level >= 0 && rule(under) && len(under) > 3 && max(len(under)-len(s), len(s)-len(under)) <= 1 && short(s, 100) {
		return p.heading(level+1, s), ls[2:]
	}
	if marker, _, _ := listEntry(s); marker != "" && kind != "source" {
		return p.list(ls, open, depth)
	}
	n := 1 + ls[1:].run(func(l line) bool { return continues(l, open) })
	if ls[0].indent > 0 && open == nil || kind == "source" {
		return code(ls[:n].String(), lang), ls[n:]
	}
	return p.paragraph(ls[:n]), ls[n:]
}

// continues reports whether l belongs to the paragraph above it.
func continues(l line, open []string) bool {
	if l.text == "" || l.text == "+" || delimiter(l.text) != "" || attributeList(l.text) {
		return false
	}
	marker, _, _ := listEntry(l.text)
	return marker == "" || open == nil
}

func (p *adoc) paragraph(ls lines) []corpus.Block {
	var kept []string
	for _, l := range ls {
		if !ignored(l.text) {
			kept = append(kept, strings.TrimSuffix(l.text, " +"))
		}
	}
	return paragraph(p.inline(strings.Join(kept, " ")))
}

func (p *adoc) heading(level int, raw string) []corpus.Block {
	s := p.inline(raw)
	if s == "" {
		return nil
	}
	if level == 1 {
		p.title = cmp.Or(p.title, s)
	}
	words := strings.FieldsFunc(adocNotInID().ReplaceAllString(strings.ToLower(s), ""), func(r rune) bool { return r == ' ' || r == '.' || r == '-' })
	prefix, separator := p.attributes["idprefix"], p.attributes["idseparator"]
	id := prefix[:min(len(prefix), 20)] + strings.Join(words, separator[:min(len(separator), 1)])
	return []corpus.Block{heading(level, s, cmp.Or(inlineAnchor(raw), id))}
}

func inlineAnchor(s string) string {
	if m := adocAnchor().FindStringSubmatch(s); m != nil {
		return m[1]
	}
	return ""
}

// substitute expands references to attributes.
func (p *adoc) substitute(s string) string {
	if !strings.Contains(s, "{") {
		return s
	}
	return replace(adocReference(), s, func(m []string) string {
		value, ok := p.attributes[m[1]]
		if p.expanded += len(value); p.expanded > maxText {
			panic(refusal{errLarge("expands to", maxText)})
		} else if !ok {
			return m[0]
		}
		return value
	})
}

func (p *adoc) inline(s string) string {
	if s = p.substitute(s); strings.Contains(s, "[[") {
		s = adocAnchor().ReplaceAllString(s, "")
	}
	return squeeze(html.UnescapeString(adocMarkup(s, 0)))
}

func adocMarkup(s string, depth int) string {
	if depth > 2 || !strings.ContainsAny(s, "`<[*_+\\(") {
		return s
	}
	return replace(adocInline(), s, func(m []string) string {
		switch text := m[1] + m[2] + m[3]; {
		case text != "":
			if inner := strings.Trim(text, "*"); len(inner) == len(text)-2 && text[0] == '*' && inner != "" { // bold code
				text = inner
			}
			return "`" + text + "`"
		case m[4] != "":
			return cmp.Or(adocMarkup(m[5], depth+1), m[4])
		case m[6] == "anchor:" || m[6] == "indexterm:" || m[6] == "image:":
			return ""
		case m[6] == "footnote:":
			return " (" + m[8] + ")"
		case m[6] == "menu:":
			return m[7] + " > " + m[8]
		case m[6] != "" && m[8] == "":
			return strings.TrimPrefix(strings.TrimPrefix(m[6], "link:"), "xref:") + m[7]
		}
		return adocMarkup(strings.TrimSuffix(m[8], "^")+m[9]+m[10]+m[11]+m[14], depth+1) + m[12] + m[13] + m[15]
	})
}
