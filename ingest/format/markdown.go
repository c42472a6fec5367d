package format

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	mdparser "github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	mdtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"go.yaml.in/yaml/v3"

	"pinpoint/internal/corpus"
)

// parseMarkdown renders Markdown to HTML and reads that, so that a <table> or
// <dl> that an author mixes in is understood like any other.
func parseMarkdown(s string) (corpus.Document, error) {
	title, s := frontMatter(s)
	tags := newTags(s)
	s, err := commonMark(s, tags)
	if err != nil {
		return corpus.Document{}, err
	}
	md := goldmark.New(
		goldmark.WithExtensions(extension.Table, extension.DefinitionList),
		goldmark.WithParserOptions(mdparser.WithInlineParsers(util.Prioritized(&markupLimit{}, 0))),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(tags, 0))),
	)
	var page bytes.Buffer
	if err := md.Convert([]byte(s), &page); err != nil {
		return corpus.Document{}, fmt.Errorf("render Markdown: %w", err)
	}
	root, err := htmlTree("<body>" + strings.ReplaceAll(page.String(), cellBar, "|"))
	if err != nil {
		return corpus.Document{}, err
	}
	pruner{}.prune(root)
	blocks := inside(root)
	nameHeadings(blocks)
	return corpus.Document{Title: title, Blocks: blocks}, nil
}

var (
	frontStart = pattern(`^\s*(---|\+\+\+)[ \t]*\n\s*(#.*\n\s*)*["']?[\w.-]+["']?[ \t]*[:=]`)
	frontEnd   = pattern(`(?m)^(---|\+\+\+|\.\.\.)[ \t]*$`)
	frontTitle = pattern(`(?mi)^title[ \t]*[:=][ \t]*(.{1,500}(?:\n[ \t]+.+)?)`)
	headingID  = pattern(`\s*\{(?::|/\*)?\s*#([^\s}]+)[^{}]*\}$`)
)

// frontMatter cuts off YAML or TOML front matter and returns its title.
func frontMatter(s string) (title, body string) {
	start := frontStart().FindStringSubmatchIndex(s[:min(len(s), 2000)])
	if start == nil {
		return "", s
	}
	rest := s[start[3]:]
	end := frontEnd().FindStringIndex(rest[1:])
	if end == nil {
		return "", s
	}
	if m := frontTitle().FindStringSubmatch(rest[:end[0]]); m != nil && yaml.Unmarshal([]byte(m[1]), &title) != nil {
		title = m[1] // an unquoted colon, which site builders forgive
	}
	return squeeze(title), rest[1+end[1]:]
}

// nameHeadings gives each heading its {#id}, or else the anchor that GitHub makes.
func nameHeadings(blocks []corpus.Block) {
	seen := map[string]int{}
	each(blocks, func(b *corpus.Block) {
		if b.Kind != corpus.Heading {
			return
		}
		if strings.HasSuffix(b.Text, "}") {
			if m := headingID().FindStringSubmatch(b.Text); m != nil && m[0] != b.Text {
				b.Text, b.Anchor = strings.TrimSuffix(b.Text, m[0]), m[1]
			}
		}
		slug := strings.Map(func(r rune) rune {
			if r == ' ' {
				return '-'
			} else if r == '-' || r == '_' || unicode.In(r, unicode.L, unicode.N, unicode.M) {
				return unicode.ToLower(r)
			}
			return -1
		}, b.Text)
		if seen[slug]++; seen[slug] > 1 {
			slug = fmt.Sprintf("%s-%d", slug, seen[slug]-1)
		}
		b.Anchor = cmp.Or(b.Anchor, slug)
	})
}

// A markupLimit leaves the rest of a paragraph as it was typed once it has had
// more inline markup than any real one, because matching brackets and emphasis
// takes quadratic time and unbounded stack.
type markupLimit struct {
	block ast.Node
	count int
}

func (*markupLimit) Trigger() []byte { return []byte("*_[]`<!") }

func (l *markupLimit) Parse(block ast.Node, r mdtext.Reader, _ mdparser.Context) ast.Node {
	if block != l.block {
		l.block, l.count = block, 0
	}
	if l.count++; l.count <= 1000 {
		return nil
	}
	line, at := r.PeekLine()
	n := len(bytes.TrimRight(line, "\n"))
	r.Advance(n)
	return ast.NewTextSegment(at.WithStop(at.Start + n))
}
