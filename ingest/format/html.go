package format

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pinpoint/internal/corpus"
)

// A flow turns a run of HTML nodes into blocks. Inline content gathers in line
// until a block element ends the paragraph.
type flow struct {
	out    []corpus.Block
	line   []byte
	bold   bool   // the line starts so
	anchor string // the last id seen, which opens the next block
}

// inside converts the children of n.
func inside(n *html.Node) []corpus.Block {
	var f flow
	f.children(n)
	f.flush()
	return f.out
}

func (f *flow) children(n *html.Node) {
	for c := n.FirstChild; c != nil; c = c.NextSibling {
		switch c.Type {
		case html.TextNode:
			f.write(c.Data)
		case html.ElementNode:
			f.element(c)
		}
	}
}

// write adds inline text, collapsing white space as a browser does.
func (f *flow) write(s string) {
	for i := range len(s) {
		if s[i] > ' ' {
			f.line = append(f.line, s[i])
		} else if n := len(f.line); n > 0 && f.line[n-1] > ' ' {
			f.line = append(f.line, ' ')
		}
	}
}

func (f *flow) flush() {
	if len(f.line) > 0 {
		blocks := paragraph(visible(string(f.line)))
		for i := range blocks {
			blocks[i].Bold = f.bold
		}
		f.add(blocks...)
	}
	f.line, f.bold = f.line[:0], false
}

func (f *flow) add(blocks ...corpus.Block) {
	if len(blocks) > 0 {
		blocks[0].Anchor, f.anchor = cmp.Or(blocks[0].Anchor, f.anchor), ""
		f.out = append(f.out, blocks...)
	}
}

func (f *flow) element(n *html.Node) {
	block := isBlock(n)
	if block {
		f.flush()
	}
	// Empty spans at the top of a section are its other, less readable names.
	if id := anchorOf(n); id != "" && (block || f.anchor == "" || n.DataAtom == atom.A && len(f.line) == 0) {
		f.anchor = id
	}
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		if hasClass(n.Parent, admonitions) {
			f.children(n)
		} else if s, anchor := caption(n); s != "" {
			f.add(heading(int(n.Data[1]-'0'), s, anchor))
		} else {
			f.anchor = cmp.Or(anchor, f.anchor)
		}
	case atom.Pre:
		if s := verbatim(n); n.Parent.DataAtom == atom.Body && manPage().MatchString(s) {
			f.add(parsePlain(s).Blocks...)
		} else {
			f.add(code(s, language(n))...)
		}
	case atom.Ul, atom.Ol:
		f.list(n)
	case atom.Dl:
		f.add(joinAliases(definitions(nil, n))...)
	case atom.Details:
		f.add(disclosure(n)...)
	case atom.Table:
		f.add(htmlTable(n)...)
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		f.inlineCode(n)
	case atom.B, atom.Strong:
		f.bold = f.bold || len(f.line) == 0
		f.children(n)
	case atom.Br:
		f.line = append(bytes.TrimRight(f.line, " "), '\n')
	case atom.Img:
		// A lone word is a file name or an icon, except in a cell, where it is the value.
		if alt := attr(n, "alt"); strings.Contains(alt, " ") || n.Parent.DataAtom == atom.Td {
			f.write(" " + alt + " ")
		}
	case atom.Sup:
		if r, _ := utf8.DecodeRuneInString(verbatim(n)); unicode.IsDigit(r) || r == '-' {
			f.write("^") // or else 2³² would read 232
		}
		f.children(n)
	default:
		switch {
		case block && hasClass(n, "fragment") && n.FirstChild != nil && hasClass(n.FirstChild, "line"):
			f.add(code(verbatim(n), "")...)
		case !block && hasClass(n, "badge label tag pill classifier"): // set apart by style alone
			f.write(" ")
			f.children(n)
			f.write(" ")
		default:
			f.children(n)
		}
	}
	if block {
		f.flush()
	}
}

const admonitions = "admonition alert attention callout caution danger error hint important info note seealso tip warning"

func (f *flow) inlineCode(n *html.Node) {
	for c := range n.Descendants() {
		if isBlock(c) {
			f.children(n)
			return
		}
	}
	raw := verbatim(n)
	s := squeeze(raw)
	if s == "" || raw[0] <= ' ' {
		f.write(raw[:min(1, len(raw))])
	}
	if s == "" {
		return
	}
	if before, ok := bytes.CutSuffix(f.line, []byte("`")); ok {
		f.line = before // two spans that touch are one name
	} else {
		f.write("`")
	}
	f.write(s + "`")
	if raw[len(raw)-1] <= ' ' {
		f.write(" ")
	}
}

func (f *flow) list(n *html.Node) {
	number, err := strconv.Atoi(attr(n, "start"))
	if err != nil {
		number = 1
	}
	for c := range n.ChildNodes() {
		switch {
		case c.Type == html.TextNode:
			f.write(c.Data)
		case c.DataAtom == atom.Li:
			f.flush()
			marker, content := "-", inside(c)
			if n.DataAtom == atom.Ol {
				marker = strconv.Itoa(number) + "."
				number++
			}
			f.anchor = cmp.Or(anchorOf(c), f.anchor)
			if slices.ContainsFunc(content, isHeading) { // a list used for layout
				f.add(content...)
			} else if len(content) > 0 {
				f.anchor = cmp.Or(content[0].Anchor, f.anchor)
				f.add(item(marker, content))
			}
		case c.Type == html.ElementNode:
			f.element(c)
		}
	}
}

// definitions appends the terms of a <dl>, or of a <div> that groups some.
func definitions(out []corpus.Block, n *html.Node) []corpus.Block {
	for c := range n.ChildNodes() {
		switch last := len(out) - 1; {
		case c.DataAtom == atom.Dt:
			if s, anchor := caption(c); s != "" {
				out = append(out, corpus.Block{Kind: corpus.Term, Text: s, Anchor: anchor})
			}
		case c.DataAtom == atom.Div && child(c, atom.Dt) != nil:
			out = definitions(out, c)
		case c.DataAtom == atom.Dd && last >= 0 && out[last].Kind == corpus.Term:
			out[last].Children = append(out[last].Children, inside(c)...)
		case c.Type == html.TextNode:
			out = append(out, paragraph(squeeze(c.Data))...)
		case c.Type == html.ElementNode:
			var f flow
			f.element(c)
			f.flush()
			out = append(out, f.out...)
		}
	}
	return out
}

// disclosure converts <details>, whose summary is a term for what it hides.
func disclosure(n *html.Node) []corpus.Block {
	blocks := inside(n)
	if s := child(n, atom.Summary); s == nil || len(blocks) < 2 || blocks[0].Kind != corpus.Paragraph ||
		strings.TrimSpace(verbatim(s)) == "" || slices.ContainsFunc(blocks, isHeading) {
		return blocks
	}
	return []corpus.Block{{Kind: corpus.Term, Text: squeeze(blocks[0].Text), Anchor: blocks[0].Anchor, Children: blocks[1:]}}
}

// caption returns the text and the anchor of a heading or term.
func caption(n *html.Node) (text, anchor string) {
	blocks := inside(n)
	if n.DataAtom == atom.Dt && len(blocks) == 1 && strings.Contains(blocks[0].Text, "\n") { // aliases on lines of their own
		blocks[0].Text = strings.NewReplacer(",\n", ", ", "\n", ", ").Replace(blocks[0].Text)
	}
	return flatten(blocks), anchorWithin(n)
}
