package format

import (
	"cmp"
	"strings"

	"pinpoint/internal/corpus"
	"pinpoint/internal/text"
)

var (
	rstDirective = pattern(`^([\w:.+-]+?) ?::(?:\s+(.*))?$`)
	rstName      = pattern(`[\w.-]+`)
)

// Directives by what becomes of them. One that is not listed and has an argument
// is a project's own kind of object, such as "setting".
const (
	objects = "option cmdoption envvar confval describe object function method class attribute property data exception " +
		"decorator classmethod staticmethod macro member type var struct enum"
	codeDirectives = "code code-block sourcecode parsed-literal doctest testcode testoutput console math prompt ipython productionlist"
	muteDirectives = "toctree contents index meta highlight include literalinclude image role default-role default-domain " +
		"tabularcolumns sectionauthor moduleauthor codeauthor sectnum testsetup testcleanup cssclass rst-class todo title"
	wrapDirectives = "only ifconfig container figure hlist grid tabs tab-set glossary compound epigraph"
	noteDirectives = admonitions + " topic sidebar rubric table tab tab-item group-tab dropdown card grid-item-card centered " +
		"versionadded versionchanged versionremoved deprecated deprecated-removed availability impl-detail audit-event"
)

// explicit converts what follows "..": a label, footnote, directive or comment.
func (p *rst) explicit(s string, body lines, depth int) []corpus.Block {
	if strings.HasPrefix(s, "_") && strings.HasSuffix(s, ":") && len(body) == 0 {
		p.anchor = rstID(s)
		return nil
	}
	if strings.HasPrefix(s, "[") {
		return paragraph(p.inline(s + " " + body.String()))
	}
	m := rstDirective().FindStringSubmatch(s)
	if m == nil {
		return nil
	}
	name, arg := strings.ToLower(m[1][strings.LastIndex(m[1], ":")+1:]), m[2]
	var more lines // further lines of the argument
	if arg != "" && !oneOf(name, codeDirectives) {
		more = body[:body.run(func(l line) bool { return l.text != "" && !rstField().MatchString(l.text) })]
	}
	options, body := directiveOptions(body[len(more):])
	switch {
	case oneOf(name, muteDirectives):
		return nil
	case oneOf(name, codeDirectives):
		if len(body) == 0 {
			return code(arg, "")
		}
		return append(paragraph(p.inline(options["caption"])), code(body.String(), arg)...)
	case name == "raw":
		doc, _ := parseHTML(body.String()) // a script or other output format has no text for us
		return doc.Blocks
	case name == "module" || name == "currentmodule":
		p.scope = arg + "."
		return append(paragraph(p.inline(options["synopsis"])), p.blocks(body, depth)...)
	case name == "program":
		p.program = strings.ReplaceAll(arg, " ", "-") + "-"
		return nil
	case name == "list-table" || name == "csv-table":
		return append(paragraph(p.inline(arg)), p.listTable(name, options, body, depth)...)
	case oneOf(name, wrapDirectives) || arg == "" && !oneOf(name, noteDirectives):
		return p.blocks(body, depth)
	case oneOf(name, noteDirectives) || strings.HasPrefix(name, "auto"):
		lead := p.inline(arg + " " + more.String())
		if name != "admonition" && oneOf(name, admonitions+" deprecated availability") || strings.HasPrefix(name, "version") {
			lead = strings.Replace(capital(name), "Version", "Version ", 1) + ": " + lead
		}
		return append(paragraph(lead), p.blocks(body, depth)...)
	}
	return p.object(name, arg, more, options, body, depth)
}

// directiveOptions cuts the field list off the start of a directive's body.
func directiveOptions(body lines) (map[string]string, lines) {
	options := map[string]string{}
	for len(body) > 0 {
		m := rstField().FindStringSubmatch(body[0].text)
		if m == nil || strings.Contains(m[1], " ") {
			break
		}
		value := body.hang(len(m[0]))
		options[m[1]], body = squeeze(value.String()), body[len(value):]
	}
	return options, body
}

// object converts a directive that defines something, with the anchor that Sphinx gives it.
func (p *rst) object(kind, arg string, more lines, options map[string]string, body lines, depth int) []corpus.Block {
	signature, id := arg, rstName().FindString(arg)
	if len(more) > 0 && len(more) < maxAliases*2 && oneOf(kind, objects) {
		signature = strings.NewReplacer("\\\n", " ", ",\n", ", ", "\n", ", ").Replace(arg + "\n" + more.String())
		more = nil
	}
	t := term(squeeze(signature), paragraph(p.inline(more.String())))
	scope := p.scope
	switch kind {
	case "option", "cmdoption":
		t.Anchor = "cmdoption-" + p.program + strings.TrimLeft(id, "-")
	case "envvar", "confval":
		t.Anchor = kind + "-" + id
	case "class", "exception", "function", "method", "attribute", "property", "data", "decorator", "classmethod", "staticmethod":
		if strings.HasPrefix(arg, id+"(") || arg == id {
			t.Anchor = scope + id
			p.scope = t.Anchor + "."
		}
	}
	for _, key := range []string{"type", "default", "value"} {
		if options[key] != "" {
			t.Children = append(t.Children, paragraph(capital(key)+": "+p.inline(options[key]))...)
		}
	}
	t.Children = append(t.Children, p.blocks(body, depth)...)
	p.scope = scope
	return []corpus.Block{t}
}

func (p *rst) listTable(kind string, options map[string]string, body lines, depth int) []corpus.Block {
	var rows [][]string
	if kind == "csv-table" {
		t, err := text.ReadTable([]byte(options["header"] + "\n" + body.String()))
		if err != nil {
			return code(body.String(), "csv")
		}
		rows = append([][]string{{strings.Join(t.Above, " ")}, t.Header}, t.Rows...)
		if len(t.Above) == 0 {
			rows = rows[1:]
		}
		for _, row := range rows {
			for i := range row {
				row[i] = p.inline(row[i])
			}
		}
	} else {
		for _, r := range p.blocks(body, depth) {
			row := []string{r.Text}
			if r.Kind == corpus.Item {
				row = nil
			}
			for _, c := range r.Children {
				if c.Kind == corpus.Item {
					c.Text = ""
				}
				row = append(row, flatten([]corpus.Block{c}))
			}
			rows = append(rows, row)
		}
	}
	if len(rows) > 0 && cmp.Or(options["header"], options["header-rows"], "0") != "0" {
		return table(rows[0], rows[1:])
	}
	return table(nil, rows)
}
