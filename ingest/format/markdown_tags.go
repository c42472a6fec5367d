package format

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
)

const (
	htmlTags = "a abbr article aside b big blockquote br caption center cite code col colgroup dd del details div dl dt em " +
		"figcaption figure font h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p pre q s samp section small span strike " +
		"strong sub summary sup table tbody td tfoot th thead tr tt u ul var wbr"
	titleAttributes = "title label caption summary text"
	nameAttributes  = "name path query body header param"
)

var (
	tagPattern   = pattern(`<!--(?s:.*?)(?:-->|$)|<(/?)([A-Za-z][\w.:-]*)((?:\s(?:"[^"]*"|'[^']*'|\{[^{}]*\}|[^<>])*?)?)(/?)>`)
	closingTag   = pattern(`</([A-Za-z][\w.:-]*)\s*>`)
	tagAttribute = pattern(`([\w-]+)=(?:"([^"]*)"|'([^']*)')`)
)

// tags sorts what stands in angle brackets in Markdown: HTML is kept, an MDX
// component gives way to its content, and a placeholder such as <name> is text.
type tags struct {
	closed map[string]bool   // names that have a closing tag somewhere
	terms  map[string][]bool // for each open component, whether it began a term
}

func newTags(source string) *tags {
	t := &tags{closed: map[string]bool{}, terms: map[string][]bool{}}
	for _, m := range closingTag().FindAllStringSubmatch(source, -1) {
		t.closed[m[1]] = true
	}
	return t
}

// RegisterFuncs makes t goldmark's renderer of raw HTML.
func (t *tags) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	render := func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		var raw []byte
		switch n := n.(type) {
		case *ast.RawHTML:
			raw = n.Segments.Value(source)
		case *ast.HTMLBlock:
			if raw = n.Lines().Value(source); n.HasClosure() {
				raw = append(raw, n.ClosureLine.Value(source)...)
			}
		}
		_, err := w.WriteString(tagPattern().ReplaceAllStringFunc(string(raw), t.rewrite))
		return ast.WalkSkipChildren, err
	}
	r.Register(ast.KindRawHTML, render)
	r.Register(ast.KindHTMLBlock, render)
}

func (t *tags) rewrite(tag string) string {
	if strings.HasPrefix(tag, "<!--") {
		return ""
	}
	m := tagPattern().FindStringSubmatch(tag)
	name, lower := m[2], strings.ToLower(m[2])
	switch {
	case t.component(m):
		return t.expand(m)
	case oneOf(lower, "br hr img wbr p li td th tr dt dd"):
		return tag
	case m[4] == "/" && oneOf(lower, htmlTags+" path use circle rect"): // HTML ignores the slash
		return "<" + name + m[3] + "></" + name + ">"
	case oneOf(lower, htmlTags) && (t.closed[name] || strings.Contains(m[3], "=")),
		t.closed[name] && oneOf(name, "script style iframe svg video audio picture nav button label form main header footer"),
		strings.Contains(m[3], "=") && oneOf(name, "input source link meta"):
		return tag
	}
	return html.EscapeString(tag)
}

// component reports whether the tag m is written and used like a JSX component.
func (t *tags) component(m []string) bool {
	name := m[2]
	return name != "" && name[0] <= 'Z' && (name != strings.ToUpper(name) || !oneOf(strings.ToLower(name), htmlTags)) &&
		(t.closed[name] || m[4] == "/")
}

// expand turns a component that names something, such as <Param name="limit">,
// into a term. Of any other only the title is kept.
func (t *tags) expand(m []string) string {
	open := t.terms[m[2]]
	if m[1] == "/" {
		if len(open) == 0 {
			return ""
		}
		if t.terms[m[2]] = open[:len(open)-1]; open[len(open)-1] {
			return "</details>"
		}
		return ""
	}
	name := attributes(m[3], nameAttributes)
	if m[4] == "/" {
		if name += attributes(m[3], titleAttributes); name == "" && strings.Count(m[3], `="`) > 1 {
			return html.EscapeString(m[0]) // more likely XML that lost its fence
		}
		return " " + html.EscapeString(attributes(m[3], nameAttributes+" "+titleAttributes+" description")) + " "
	}
	t.terms[m[2]] = append(open, name != "")
	if name == "" {
		return html.EscapeString(attributes(m[3], titleAttributes)) + " "
	}
	if kind := attributes(m[3], "type"); kind != "" {
		name += " (" + kind + ")"
	}
	value := attributes(m[3], "default")
	if value != "" {
		value = "<p>Default: " + html.EscapeString(value) + "</p>"
	}
	return t.term(name) + value
}

// term opens a term, which "</details>" closes.
func (t *tags) term(name string) string {
	t.closed["details"], t.closed["summary"] = true, true
	return "<details><summary>" + html.EscapeString(name) + "</summary>"
}

// componentLine expands a line that is one component tag, or returns nil.
func (t *tags) componentLine(line string) *string {
	if m := tagPattern().FindStringSubmatch(line); m != nil && m[0] == line && t.component(m) {
		return new(strings.TrimSpace(t.expand(m)))
	}
	return nil
}

// attributes returns the values that tag gives to the listed attributes.
func attributes(tag, list string) string {
	var values []string
	for _, m := range tagAttribute().FindAllStringSubmatch(tag, -1) {
		if oneOf(m[1], list) {
			values = append(values, m[2]+m[3])
		}
	}
	return strings.Join(values, " ")
}
