// Package chunk cuts a document into passages.
//
// It first gathers blocks into units: one for each section, and one for each
// term, list item or table row that defines an identifier, since twins that
// share a passage cannot be told apart. A definition keeps its own subsections
// ("Cause", "Fix"). Each unit is then packed into as few passages as fit.
package chunk

import (
	"cmp"
	"slices"
	"strings"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

// Version changes whenever the same document would be cut differently.
const Version = 5

// A unit is a run of text that belongs together.
type unit struct {
	path   []string // headings
	anchor string
	names  []corpus.Name
	pieces []piece
}

// A cutter holds the units of a document, in the order in which they begin.
type cutter struct{ units []*unit }

func (c *cutter) open(parent *unit, heading, anchor string, names []corpus.Name) *unit {
	u := &unit{path: slices.Clip(parent.path), anchor: cmp.Or(anchor, parent.anchor), names: names}
	if heading != "" {
		u.path = append(u.path, oneLine(heading))
	}
	c.units = append(c.units, u)
	return u
}

// Cut returns a page with its path, title, chunks and mentions. No chunk is
// longer than fits allows, if that is given.
func Cut(path string, doc corpus.Document, fits func(string) bool) corpus.Page {
	blocks, title, anchor := doc.Blocks, doc.Title, ""
	if len(blocks) > 0 && isTitle(blocks, title) {
		title, anchor, blocks = blocks[0].Text, blocks[0].Anchor, blocks[1:]
	}
	names := named(title, corpus.InTitle)
	lead := oneLine(title)
	if name := fileName(path); name != "" {
		names = append(names, corpus.Name{Text: name, Place: corpus.InTitle})
		if !strings.Contains(ident.Key(title), ident.Key(name)) && (title == "" || len(name) < 10) {
			lead = strings.TrimSuffix(name+" > "+lead, " > ")
		}
	}
	page := corpus.Page{Path: path, Title: cmp.Or(oneLine(title), corpus.Stem(path))}

	var c cutter
	root := c.open(&unit{}, "", anchor, names)
	c.sections(root, blocks)
	if !slices.ContainsFunc(c.units, func(u *unit) bool { return len(u.pieces) > 0 }) && title != "" {
		root.add(piece{text: title})
	}
	seen := map[string]bool{}
	for _, u := range c.units {
		for _, chunk := range u.pack(cmp.Or(lead, page.Title), fits) {
			page.Chunks = append(page.Chunks, chunk)
			for _, t := range ident.Find(ident.Fold(chunk.Text)) {
				if t.Kind > ident.Version && !seen[t.Text] {
					seen[t.Text] = true
					page.Mentions = append(page.Mentions, t.Text)
				}
			}
		}
	}
	return page
}

// isTitle reports whether the first block is a heading over the whole document.
func isTitle(blocks []corpus.Block, title string) bool {
	first := blocks[0]
	if first.Kind != corpus.Heading {
		return false
	}
	alone := !slices.ContainsFunc(blocks[1:], func(b corpus.Block) bool { return b.Kind == corpus.Heading && b.Level <= first.Level })
	if title == "" {
		return alone && first.Level <= 2
	}
	return strings.Contains(ident.Key(title), ident.Key(first.Text)) && (alone || !defines(named(first.Text, corpus.InHeading)))
}

// sections gives u the blocks before the first heading, and a unit to each section after.
func (c *cutter) sections(u *unit, blocks []corpus.Block) {
	isHeading := func(b corpus.Block) bool { return b.Kind == corpus.Heading }
	n := slices.IndexFunc(blocks, isHeading)
	if n < 0 {
		n = len(blocks)
	}
	c.blocks(u, withTerms(blocks[:n]), "")
	var aliases []corpus.Name
	var signatures []piece
	last := u // the unit that a small subsection of a definition may join
	for blocks = blocks[n:]; len(blocks) > 0; blocks = blocks[n:] {
		h := blocks[0]
		n = 1
		for n < len(blocks) && (!isHeading(blocks[n]) || blocks[n].Level > h.Level) {
			n++
		}
		names := append(aliases, named(h.Text, corpus.InHeading)...)
		if n == 1 && len(blocks) > 1 && len(signatures) < maxAliases { // headings in a row share the text below
			aliases, signatures = names, append(signatures, piece{text: h.Text})
			continue
		}
		own := defines(names)
		if !own && defines(u.names) {
			names = append(names, u.names...)
		}
		at := len(c.units)
		sub := c.open(u, h.Text, h.Anchor, names)
		if sub.pieces = signatures; n == 1 || len(h.Text) > maxHeading {
			sub.add(piece{text: h.Text})
		}
		aliases, signatures = nil, nil
		c.sections(sub, blocks[1:n])
		if own || !defines(u.names) {
			continue
		}
		if last.size()+sub.size()+len(h.Text) > maxBody || len(c.units) > at+1 {
			last = sub
			continue
		}
		last.add(piece{text: "## " + h.Text, anchor: h.Anchor})
		last.pieces, c.units = append(last.pieces, sub.pieces...), c.units[:at]
	}
}

// blocks adds blocks to u, except for the definitions among them, which get units of their own.
func (c *cutter) blocks(u *unit, blocks []corpus.Block, indent string) {
	for i, b := range blocks {
		switch b.Kind {
		case corpus.Code:
			u.add(fenced(b))
		case corpus.Table:
			c.table(u, b)
		case corpus.Item:
			c.item(u, b, indent)
		case corpus.Term:
			c.term(u, b)
		default:
			if names := leading(b.Text); indent == "" && standsAlone(names, u) && listed(blocks, i) {
				c.open(u, names[0].Text, b.Anchor, names).add(piece{text: b.Text})
			} else {
				u.add(piece{text: indent + b.Text, anchor: b.Anchor})
			}
		}
	}
}

// listed reports whether a paragraph is one of several in a row that each start with a name.
func listed(blocks []corpus.Block, i int) bool {
	return slices.ContainsFunc([]int{i - 1, i + 1}, func(j int) bool {
		return j >= 0 && j < len(blocks) && (blocks[j].Kind == corpus.Paragraph || blocks[j].Kind == corpus.Term && blocks[i].Bold) && leading(blocks[j].Text) != nil
	})
}

func (c *cutter) term(u *unit, b corpus.Block) {
	if names := named(b.Text, corpus.InTerm); defines(names) && describes(b.Children) {
		if strings.HasSuffix(b.Anchor, "."+names[0].Text) { // API references anchor a member by its full name
			names = append(names, corpus.Name{Text: b.Anchor, Place: corpus.InTerm})
		}
		u = c.open(u, fullest(names), b.Anchor, names)
	}
	u.add(piece{text: b.Text, anchor: b.Anchor})
	c.blocks(u, b.Children, "")
}

// describes reports whether blocks hold a word of their own. An index has only references, such as "tool.conf(5)".
func describes(blocks []corpus.Block) bool {
	return slices.ContainsFunc(blocks, func(b corpus.Block) bool {
		for word := range strings.FieldsSeq(b.Text) {
			if b.Kind != corpus.Paragraph || !reference.MatchString(word) {
				return true
			}
		}
		return len(b.Rows) > 0 || describes(b.Children)
	})
}

func (c *cutter) item(u *unit, b corpus.Block, indent string) {
	p, children := piece{text: indent + cmp.Or(b.Text, "-"), anchor: b.Anchor, tight: true}, b.Children
	if len(children) > 0 && children[0].Kind == corpus.Paragraph {
		text := children[0].Text
		p.names, p.anchor, children = leading(text), cmp.Or(p.anchor, children[0].Anchor), children[1:]
		if p.names == nil && len(children) > 0 && len(ident.Find(text)) == 1 && len(strings.Fields(text)) == 1 {
			p.names = named(text, corpus.InItem) // the description is nested below the name
		}
		if p.text += " " + text; standsAlone(p.names, u) {
			u, indent = c.open(u, fullest(p.names), p.anchor, p.names), ""
			p.text, p.names = text, nil
		}
	}
	u.add(p)
	c.blocks(u, children, indent+"  ")
}

// standsAlone reports whether an item needs its own passage. A plain word, or a
// parameter of the function being defined, is clearer where it is.
func standsAlone(names []corpus.Name, in *unit) bool {
	return slices.ContainsFunc(names, func(n corpus.Name) bool {
		kind := ident.KindOf(n.Text)
		return kind != ident.Word && (kind != ident.Name || strings.Contains(n.Text, "_") || !defines(in.names))
	})
}

// fullest returns the name to head a definition with: --jobs, not -j.
func fullest(names []corpus.Name) string {
	return names[max(0, slices.IndexFunc(names, func(n corpus.Name) bool { return len(n.Text) > 2 }))].Text
}

func oneLine(s string) string { return clip(strings.Join(strings.Fields(s), " "), maxHeading) }
