package format

import (
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	gtext "github.com/yuin/goldmark/text"

	"pinpoint/internal/corpus"
)

func parseMarkdown(s string) (corpus.Document, error) {
	var doc corpus.Document
	src := []byte(s)
	err := ast.Walk(goldmark.DefaultParser().Parse(gtext.NewReader(src)), func(n ast.Node, enter bool) (ast.WalkStatus, error) {
		if enter && n.Type() == ast.TypeBlock && n.Lines().Len() > 0 {
			b := corpus.Block{Text: string(n.Lines().Value(src))}
			if h, ok := n.(*ast.Heading); ok {
				b.Kind, b.Level = corpus.Heading, h.Level
			}
			doc.Blocks = append(doc.Blocks, b)
		}
		return ast.WalkContinue, nil
	})
	return doc, err
}
