package format

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"pinpoint/internal/corpus"
)

var (
	rstField      = pattern("^:([^:`\\s](?:[^:`]|\\\\:)*):(?:\\s+|$)")
	rstOptions    = pattern(`^((?:--?|/)\w[\w-]*(?:[ =](?:<[^>]+>|[\w-]+))?(?:, (?:--?|/)\w[\w-]*(?:[ =](?:<[^>]+>|[\w-]+))?)*)\s{2,}`)
	rstReplace    = pattern(`(?m)^ *\.\. \|([^|\n]+)\| +replace:: +(.{1,200})$`)
	rstNotInID    = pattern(`[^a-z0-9]+`)
	rstLinkTarget = pattern(`\s*<[^<>]+>$`)
	rstInline     = pattern("``(.+?)``(`*)" + // 1, 2: a literal
		"|(?::([\\w.:+-]+):)?`([^`]+)`(_{0,2})" + // 3, 4, 5: a role or a link
		`|\B\*\*([^*\s](?:[^*]*[^*\s])?)\*\*\B|\B\*([^*\s](?:[^*]*[^*\s])?)\*\B` + // 6, 7: emphasis
		`|\|([^|\s][^|]*)\|_{0,2}|\\(.)`) // 8: a substitution; 9: an escape
)

// An rst parses reStructuredText as Sphinx projects write it. Go has no complete
// library for that, and none that knows directives.
type rst struct {
	levels  levels
	replace map[string]string
	anchor  string // from a label, for the next block
	scope   string // the module or class that qualifies names in anchors
	program string // likewise for options
}

func parseRST(s string) (corpus.Document, error) {
	p := rst{levels: levels{}, replace: map[string]string{}}
	if strings.Contains(s, " replace:: ") {
		for _, m := range rstReplace().FindAllStringSubmatch(s, -1) {
			p.replace[m[1]] = (&rst{}).inline(m[2])
		}
	}
	return corpus.Document{Blocks: p.blocks(splitLines(s), 0)}, nil
}

func (p *rst) blocks(ls lines, depth int) []corpus.Block {
	depth = deeper(depth)
	var out []corpus.Block
	for i := ls.skipBlank(0); i < len(ls); i = ls.skipBlank(i) {
		label := p.anchor
		p.anchor = ""
		blocks, n := p.block(ls[i:], depth)
		if len(blocks) == 0 {
			p.anchor = cmp.Or(p.anchor, label)
		} else if label != "" {
			blocks[0].Anchor = label
		}
		out, i = append(out, blocks...), i+n
	}
	return joinAliases(adopt(out))
}

// adopt handles directives without a body. Before a heading of the same name, one
// only marks that heading; before prose, that prose is its description.
func adopt(blocks []corpus.Block) []corpus.Block {
	out := blocks[:0]
	for i := 0; i < len(blocks); i++ {
		b := blocks[i]
		if b.Kind == corpus.Term && len(b.Children) == 0 {
			if i+1 < len(blocks) && isHeading(blocks[i+1]) && strings.Contains(blocks[i+1].Text, strings.Trim(b.Text, "`")) {
				continue
			}
			for ; i+1 < len(blocks) && blocks[i+1].Kind != corpus.Term && !isHeading(blocks[i+1]); i++ {
				b.Children = append(b.Children, blocks[i+1])
			}
		}
		out = append(out, b)
	}
	return out
}

// block parses the block at the start of ls and returns how many lines it took.
func (p *rst) block(ls lines, depth int) ([]corpus.Block, int) {
	l, next := ls[0], ls.at(1)
	s := l.text
	switch {
	case rule(s) && next.text != "" && ls.at(2).text == s:
		return p.section("over"+s[:1], next.text), 3
	case rule(s) && len(s) >= 4:
		return nil, 1
	case rule(next.text) && next.indent == l.indent && len(next.text) >= min(4, utf8.RuneCountInString(s)):
		return p.section(next.text[:1], s), 2
	case s == ".." || strings.HasPrefix(s, ".. ") || strings.HasPrefix(s, "__ "):
		body := ls[1:].under(l.indent)
		if s == ".." && next.text == "" { // an empty comment only separates
			return nil, 1
		}
		return p.explicit(strings.TrimSpace(s[2:]), body, depth), 1 + len(body)
	case s[0] == '+' && border(s):
		n := ls.run(func(l line) bool { return strings.HasPrefix(l.text, "+") || strings.HasPrefix(l.text, "|") })
		return p.gridTable(ls[:n], depth), n
	case s[0] == '=' && strings.Trim(s, "= ") == "" && strings.Contains(s, " "):
		return p.simpleTable(ls, depth)
	case strings.HasPrefix(s, ">>>"):
		n := ls.run(func(l line) bool { return l.text != "" })
		return code(ls[:n].String(), "pycon"), n
	case strings.HasPrefix(s, "| "):
		body := ls.hang(2)
		return paragraph(p.inline(body.String())), len(body)
	}
	if m := bullet().FindStringSubmatch(s); m != nil {
		body := ls.hang(len(m[0]))
		return []corpus.Block{item(m[1], p.blocks(body, depth))}, len(body) // even if empty: it may be a cell
	}
	if m := rstField().FindStringSubmatch(s); m != nil {
		body := ls.hang(len(m[0]))
		if len(body) > 1 && body[0].text != "" {
			body[0].indent = body.at(body.skipBlank(1)).indent
		}
		return p.field(m[1], p.blocks(body, depth)), len(body)
	}
	if m := rstOptions().FindStringSubmatch(s); m != nil {
		body := ls.hang(len(m[0]))
		return []corpus.Block{term(m[1], p.blocks(body, depth))}, len(body)
	}
	if next.text != "" && next.indent > l.indent && !strings.HasSuffix(s, "::") {
		body := ls[1:].under(l.indent)
		return []corpus.Block{term(p.inline(s), p.blocks(body, depth))}, 1 + len(body)
	}
	n := ls.run(func(o line) bool { return o.text != "" && o.indent == l.indent })
	s, literal := strings.CutSuffix(ls[:n].String(), "::")
	if !literal {
		return paragraph(p.inline(s)), n
	}
	if s != "" && s == strings.TrimSpace(s) {
		s += ":"
	}
	body := ls[n:].under(l.indent)
	return append(paragraph(p.inline(s)), code(body.String(), "")...), n + len(body)
}

func (p *rst) section(style, title string) []corpus.Block {
	if title = p.inline(title); title == "" {
		return nil
	}
	return []corpus.Block{heading(p.levels.of(style), title, rstID(title))}
}

// rstID returns the anchor that docutils makes of a title or label.
func rstID(s string) string {
	s = rstNotInID().ReplaceAllString(strings.ToLower(strings.ReplaceAll(s, "`", "")), "-")
	return strings.TrimRight(strings.TrimLeft(s, "-0123456789"), "-")
}

// field converts an entry of a field list, such as ":param int limit:".
func (p *rst) field(name string, body []corpus.Block) []corpus.Block {
	words := strings.Fields(p.inline(name))
	switch name = strings.Join(words, " "); {
	case len(body) == 0 || name == "" || oneOf(name, "tocdepth orphan nosearch"):
		return nil
	case len(words) > 1 && oneOf(words[0], "param parameter arg argument key keyword var ivar query"):
		if name = words[len(words)-1]; len(words) > 2 {
			name += " (" + strings.Join(words[1:len(words)-1], " ") + ")"
		}
	case oneOf(strings.ToLower(words[0]), "type rtype return returns raises raise default") && body[0].Kind == corpus.Paragraph:
		return slices.Concat(paragraph(name+": "+body[0].Text), body[1:]) // says something about the enclosing term
	}
	return []corpus.Block{term(name, body)}
}

// Roles whose text is prose. Any other names something, and so is code.
const proseRoles = "ref doc term abbr dfn emphasis strong sub sup guilabel menuselection numref download index title"

// inline resolves inline markup.
func (p *rst) inline(s string) string {
	if s = squeeze(s); !strings.ContainsAny(s, "`*|\\") {
		return s
	}
	return strings.TrimSpace(replace(rstInline(), s, func(m []string) string {
		switch {
		case m[1] != "":
			return "`" + m[1] + m[2] + "`"
		case m[4] != "":
			label := m[4]
			if m[3] != "" || m[5] != "" {
				label = cmp.Or(rstLinkTarget().ReplaceAllString(label, ""), strings.Trim(label, "<>"))
			}
			if m[5] != "" || oneOf(m[3], proseRoles) {
				return label
			} else if oneOf(m[3], "pep rfc") {
				return strings.ToUpper(m[3]) + " " + label
			} else if label[0] == '~' && m[3] != "" && !oneOf(m[3], "file samp code") {
				label = label[max(1, strings.LastIndex(label, ".")+1):]
			}
			return "`" + strings.TrimPrefix(label, "!") + "`"
		case m[8] != "":
			return cmp.Or(p.replace[m[8]], m[0])
		}
		return m[6] + m[7] + strings.TrimSpace(m[9])
	}))
}
