package format

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pinpoint/internal/corpus"
)

var (
	errScript     = errors.New("the page gets its text from scripts; ingest the files that it is built from")
	errNavigation = errors.New("the page has no text besides navigation")
)

var selfClosed = []func() *regexp.Regexp{pattern(`<script\b[^<>]*/>`), pattern(`<iframe\b[^<>]*/>`), pattern(`<textarea\b[^<>]*/>`), pattern(`<title\s*/>`)}

// parseHTML reads the main content of a page.
func parseHTML(s string) (corpus.Document, error) {
	for _, tag := range selfClosed { // XHTML closes them so, and in HTML they would take the rest of the page
		s = tag().ReplaceAllString(s, "")
	}
	root, err := htmlTree(s)
	if err != nil {
		return corpus.Document{}, err
	}
	var title string
	var scripts bool
	var mains []*html.Node
	for n := range root.Descendants() {
		switch {
		case n.DataAtom == atom.Title && n.Namespace == "" && title == "":
			title = squeeze(verbatim(n))
		case n.DataAtom == atom.Script:
			scripts = true
		case isMain(n) && !insideMain(n):
			mains = append(mains, n)
		}
	}
	var blocks []corpus.Block
	for _, n := range mains {
		pruner{page: true, main: true}.prune(n)
		blocks = append(blocks, inside(n)...)
	}
	if len(blocks) == 0 {
		pruner{page: true}.prune(root)
		blocks = inside(root)
	}
	switch {
	case scripts && (len(blocks) == 0 || len(blocks) == 1 && placeholder().MatchString(blocks[0].Text)):
		return corpus.Document{}, errScript
	case len(blocks) == 0:
		return corpus.Document{}, errNavigation
	}
	return corpus.Document{Title: pageTitle(title, blocks), Blocks: blocks}, nil
}

var placeholder = pattern(`(?i)^.{0,60}\b(loading|redirecting|please wait|(enable|requires?) javascript)\b.{0,80}$`)

func isMain(n *html.Node) bool { return n.DataAtom == atom.Main || attr(n, "role") == "main" }

func insideMain(n *html.Node) bool {
	for a := range n.Ancestors() {
		if isMain(a) {
			return true
		}
	}
	return false
}

// pageTitle removes the site's name from a <title>.
func pageTitle(title string, blocks []corpus.Block) string {
	if i := slices.IndexFunc(blocks, isHeading); i >= 0 {
		h := strings.ReplaceAll(blocks[i].Text, "`", "")
		if rest, ok := strings.CutPrefix(title, h); ok && (rest == "" || strings.HasPrefix(rest, " - ") || strings.HasPrefix(rest, " :: ")) {
			return h
		}
		if site, ok := strings.CutSuffix(title, " "+h); ok && strings.TrimRight(site, "|—–·»:-") != site {
			return h
		}
	}
	for _, sep := range []string{" | ", " — ", " · ", " – "} {
		if i := strings.LastIndex(title, sep); i > 0 {
			return title[:i]
		}
	}
	return title
}

// A pruner removes what is not content. A name such as "sidebar" is never enough
// alone, since wrappers and real content carry such names too: the element must
// also be mostly links, or short and outside the main content.
type pruner struct {
	page bool // a web page, and not HTML that an author put into Markdown
	main bool // inside the element that the page marks as its content
}

// A tally describes what is left of an element.
type tally struct {
	text, linked, terms    int // bytes of text, of that inside links, and of the rest inside <dt>s
	links, fragments       int // links, and those to the same page
	pointers, descriptions int // <dd>s that are only a link, and the others
	title, heading         bool
	cut                    bool // something inside was navigation
}

// prune works from the leaves up, so one pass is enough.
func (p pruner) prune(n *html.Node) tally {
	var t tally
	p.main = p.main || n.DataAtom == atom.Article
	var next *html.Node
	for c := n.FirstChild; c != nil; c = next {
		next = c.NextSibling
		if c.Type == html.TextNode {
			t.text += len(strings.TrimSpace(c.Data))
			continue
		}
		if c.Type != html.ElementNode || control(c) {
			t.cut = t.cut || c.DataAtom == atom.Nav
			n.RemoveChild(c)
			continue
		}
		sub := p.prune(c)
		if isBlock(c) && !sub.title && p.navigation(c, sub) {
			t.cut = true
			n.RemoveChild(c)
			continue
		}
		t = tally{t.text + sub.text, t.linked + sub.linked, t.terms + sub.terms, t.links + sub.links, t.fragments + sub.fragments,
			t.pointers + sub.pointers, t.descriptions + sub.descriptions, t.title || sub.title, t.heading || sub.heading, t.cut || sub.cut}
	}
	switch n.DataAtom {
	case atom.H1:
		t.title = true
	case atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		t.heading = true
	case atom.Dt:
		t.terms = t.text - t.linked
	case atom.Dd:
		if t.pointers, t.descriptions = 0, 1; t.text-t.linked-t.terms < 2*t.links {
			t.pointers, t.descriptions = 1, 0
		}
	case atom.A:
		href := attr(n, "href")
		if href == "" || n.FirstChild != nil && n.FirstChild.Data == href { // an address spelled out is text
			break
		}
		if t.text < 12 && mark(strings.TrimSpace(verbatim(n)), href) {
			for n.FirstChild != nil { // its id may be the heading's only anchor
				n.RemoveChild(n.FirstChild)
			}
			return tally{}
		}
		t.linked, t.links = t.text, 1
		if href[0] == '#' {
			t.fragments = 1
		}
	}
	return t
}

// mark reports whether a link's label is a permalink sign or the like.
func mark(label, href string) bool {
	return oneOf(label, "[source] [src] [docs] [edit]") ||
		label != "" && strings.Contains(href, "#") && strings.Trim(label, "¶#§🔗⚓◆↩\ufe0e\ufe0f\uf0c1 ") == ""
}

// control reports whether n is never content, whatever it holds.
func control(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Svg, atom.Iframe, atom.Noframes,
		atom.Nav, atom.Select, atom.Dialog, atom.Title, atom.Annotation:
		return true
	case atom.Button: // unless it opens an accordion, and so is its title
		return attr(n, "aria-controls") == "" && !oneOf(n.Parent.Data, "h1 h2 h3 h4 h5 h6 dt summary")
	}
	return len(n.Attr) > 0 && (n.Parent.DataAtom == atom.Dt && hasClass(n, "category category-def") || // "Function:" before a name
		oneOf(attr(n, "role"), "navigation search contentinfo menu menubar toolbar") ||
		hasClass(n, "headerlink hash-link sr-only visually-hidden screen-reader-text skip-link linenos lineno material-icons mw-editsection"))
}

// Words in the class or id of page furniture, and of what often is.
const (
	furniture = "breadcrumb breadcrumbs cookie cookies consent feedback footer masthead metadata navbar navfooter navheader " +
		"navpath pager pagination topbar topnav announcement"
	sections = "section sect1 sect2 sect3 sect4 chapter appendix part refentry refsect1"
	suspects = "banner contents header index indexdiv indextable menu nav navigation related shortcontents sidebar " +
		"sphinxsidebar sidenav subnav tabs toc toctree skip"
)

// navigation reports whether the block element n, which holds no <h1>, is furniture.
func (p pruner) navigation(n *html.Node, t tally) bool {
	list := n.DataAtom == atom.Ul || n.DataAtom == atom.Ol
	bare := t.linked*10 >= t.text*9 && !t.heading // nothing but links
	if list && bare && t.links >= 3 && t.fragments == t.links && n.Parent.DataAtom != atom.Li {
		return true // the page's own table of contents
	}
	if p.page && n.DataAtom == atom.Dl && n.Parent.DataAtom != atom.Dd && t.pointers >= 3 && t.descriptions == 0 && t.terms < 25*t.pointers+t.linked/2 {
		return true // an index, and not the fields of a definition or questions answered by links
	}
	if !p.page || !list && !oneOf(n.Data, "div aside header footer table td dl form p") {
		return false
	}
	if !p.main && bare && t.links >= 5 && n.DataAtom != atom.P && n.Parent.DataAtom != atom.Li {
		return true
	}
	certain := n.DataAtom == atom.Footer || !p.main && (n.DataAtom == atom.Header && !t.heading || attr(n, "role") == "banner")
	suspect := n.DataAtom == atom.Aside || n.DataAtom == atom.Header
	names := attr(n, "class")
	if !hasClass(n, sections) { // a section's id is made from its title
		names += " " + attr(n, "id")
	}
	names = strings.ToLower(names)
	for word := range strings.FieldsFuncSeq(names, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if oneOf(word, furniture) {
			certain = certain || !p.main && !t.heading // with a heading, it is a wrapper such as "with-footer"
			suspect = true
		}
		suspect = suspect || oneOf(word, suspects)
	}
	if strings.Contains(names, "table") && !strings.Contains(names, "of") && !strings.Contains(names, "index") {
		return false // "table-contents" and "table-header" are parts of a table
	}
	linky := t.links > 0 && t.linked*10 >= t.text*8 || (t.links >= 3 || t.fragments >= 2) && t.linked*5 >= t.text*2
	return certain && t.text-t.linked < 600 || (certain || suspect) && (linky || t.cut && t.text < 30)
}
