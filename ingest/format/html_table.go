package format

import (
	"cmp"
	"strconv"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"pinpoint/internal/corpus"
)

func htmlTable(n *html.Node) []corpus.Block {
	var out []corpus.Block
	var rows []tableRow
	for part := range n.ChildNodes() {
		if part.DataAtom == atom.Caption {
			out = append(out, inside(part)...)
		}
		for tr := range part.ChildNodes() {
			if tr.DataAtom == atom.Tr {
				rows = append(rows, readRow(tr))
			}
		}
	}
	return append(out, arrange(rows, attr(n, "role") == "presentation")...)
}

func readRow(tr *html.Node) tableRow {
	r := tableRow{header: true, anchor: anchorOf(tr)}
	for td := range tr.ChildNodes() {
		if td.DataAtom != atom.Td && td.DataAtom != atom.Th {
			continue
		}
		if len(r.cells) == 0 {
			r.anchor = cmp.Or(r.anchor, anchorWithin(td))
		}
		content := inside(td)
		r.header = r.header && (td.DataAtom == atom.Th || tr.Parent.DataAtom == atom.Thead || len(content) == 0)
		cols, _ := strconv.Atoi(cmp.Or(attr(td, "colspan"), "1")) // nonsense gives 0, which spans nothing
		rows, _ := strconv.Atoi(cmp.Or(attr(td, "rowspan"), "1"))
		r.cells, r.content = append(r.cells, cell{cols: cols, rows: rows}), append(r.content, content)
	}
	return r
}
