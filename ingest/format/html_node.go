package format

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// htmlTree parses s. HTML reopens each unclosed <b>, <font> and the like in every
// later paragraph, so a small page could fill the memory: that is estimated first.
func htmlTree(s string) (*html.Node, error) {
	var open []string
	copies := 0
	for tag := range strings.SplitSeq(s, "<") {
		end := strings.IndexAny(tag, "> \t\n")
		if copies += len(open); copies > 1_000_000+len(s) || len(open) > 512 {
			return nil, errDeep
		} else if end < 1 || end > 7 {
			continue
		}
		switch name := strings.ToLower(tag[:end]); name {
		case "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u":
			if tag, _, _ = strings.Cut(tag, ">"); !slices.Contains(open, name+tag[end:]+" ") {
				open = append(open, name+tag[end:]+" ")
			}
		case "td", "th":
			open = open[:0]
		default:
			if name[0] == '/' && len(open) > 0 {
				if i := slices.IndexFunc(open, func(o string) bool { return len(o) >= end && o[:end-1] == name[1:] && o[end-1] <= ' ' }); i >= 0 {
					open = slices.Delete(open, i, i+1)
				}
			}
		}
	}
	root, err := html.Parse(strings.NewReader(s))
	if err != nil {
		return nil, errDeep // the only way that reading a string fails
	}
	return root, nil
}

// anchorWithin returns the anchor of n or else the first inside it.
func anchorWithin(n *html.Node) string {
	id := anchorOf(n)
	for c := n.FirstChild; c != nil && id == ""; c = c.NextSibling {
		id = anchorWithin(c)
	}
	return id
}

func anchorOf(n *html.Node) string {
	id := attr(n, "id")
	if n.DataAtom != atom.A {
		return id
	}
	if hasClass(n, "indexterm") { // renumbered with every build
		return ""
	}
	return cmp.Or(id, attr(n, "name"))
}

// verbatim returns the text under n with its white space.
func verbatim(n *html.Node) string {
	var b []byte
	var walk func(*html.Node)
	walk = func(n *html.Node) {
		for c := n.FirstChild; c != nil; c = c.NextSibling {
			if c.Type == html.TextNode {
				b = append(b, c.Data...)
			}
			walk(c)
			ended := bytes.HasSuffix(b, []byte("\n")) || c.NextSibling != nil && strings.HasPrefix(c.NextSibling.Data, "\n")
			if c.DataAtom == atom.Br || isBlock(c) && !ended {
				b = append(b, '\n')
			}
		}
	}
	walk(n)
	return visible(string(b))
}

// language finds a code block's language in the classes that highlighters set.
func language(pre *html.Node) string {
	for _, n := range []*html.Node{child(pre, atom.Code), pre, pre.Parent, pre.Parent.Parent} {
		for class := range strings.FieldsSeq(attr(n, "class")) {
			if kind, lang, _ := strings.Cut(class, "-"); oneOf(kind, "language lang highlight") && !oneOf(lang, "default none") {
				if lang, _, _ = strings.Cut(lang, ","); lang != "" {
					return lang
				}
			}
		}
	}
	return ""
}

func isBlock(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Caption, atom.Center, atom.Dd, atom.Details,
		atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hr, atom.Label, atom.Legend, atom.Li,
		atom.Main, atom.Nav, atom.Ol, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table, atom.Td, atom.Th, atom.Tr, atom.Ul:
		return true
	}
	return false
}

func attr(n *html.Node, key string) string {
	if n != nil {
		for _, a := range n.Attr {
			if a.Key == key {
				return a.Val
			}
		}
	}
	return ""
}

// hasClass reports whether n has any class of a list separated by spaces.
func hasClass(n *html.Node, list string) bool {
	for class := range strings.FieldsSeq(attr(n, "class")) {
		if oneOf(class, list) {
			return true
		}
	}
	return false
}

func child(n *html.Node, a atom.Atom) *html.Node {
	for c := range n.ChildNodes() {
		if c.DataAtom == a {
			return c
		}
	}
	return nil
}
