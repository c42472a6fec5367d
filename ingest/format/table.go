package format

import (
	"slices"
	"strings"

	"pinpoint/internal/corpus"
)

// A cell is a table cell that may span several columns and rows.
type cell struct {
	text       string
	cols, rows int
}

// Spans are honoured in this many columns, and repeat this many bytes, so that
// a small file cannot describe a huge table.
const maxSpan, maxRepeat = 32, 200

// A grid lays rows out in columns. It holds the cells that reach down from above.
type grid [maxSpan]cell

// row places cells. One that spans rows is repeated in each, so that every row
// can be read alone; one that spans columns stands in the first.
func (g *grid) row(cells []cell) []string {
	var row []string
	carry := func() {
		for i := len(row); i < maxSpan && g[i].rows > 0; i++ {
			row = append(row, g[i].text)
			g[i].rows--
		}
	}
	for _, c := range cells {
		carry()
		for span := 0; span == 0 || span < c.cols && len(row) < maxSpan; span++ {
			if len(row) < maxSpan {
				g[len(row)] = cell{rows: c.rows - 1}
				if len(c.text) <= maxRepeat {
					g[len(row)].text = c.text
				}
			}
			row, c.text = append(row, c.text), ""
		}
	}
	carry()
	return row
}

// A tableRow is a row whose cells may hold any blocks.
type tableRow struct {
	cells   []cell
	content [][]corpus.Block // of each cell
	header  bool
	anchor  string
}

// arrange makes a table of rows, unless they serve for layout or as entries.
func arrange(rows []tableRow, layout bool) []corpus.Block {
	var out []corpus.Block
	head, width, rich, sections := 0, 0, false, false
	for i, r := range rows {
		if r.header && head == i {
			head++
		}
		width = max(width, len(r.cells))
		for _, content := range r.content {
			for j, b := range content {
				rich = rich || j > 0 || b.Kind != corpus.Paragraph
				sections = sections || b.Kind == corpus.Heading || b.Kind == corpus.Table
			}
		}
	}
	if head == len(rows) {
		head = min(head, 1)
	}
	switch {
	case layout, head == 0 && (width == 1 || sections || rich && len(rows) == 1):
		for _, r := range rows { // a table used for layout
			out = append(out, slices.Concat(r.content...)...)
		}
	case width == 1 && rich: // each cell is an entry, named by its first paragraph
		for i, r := range rows {
			content := slices.Concat(r.content...)
			if i >= head && len(content) > 1 && content[0].Kind == corpus.Paragraph {
				content = []corpus.Block{{Kind: corpus.Term, Text: squeeze(content[0].Text), Anchor: r.anchor, Children: content[1:]}}
			}
			out = append(out, content...)
		}
	default:
		out = append(out, dataTable(rows, head)...)
	}
	return out
}

// dataTable lays out rows, the first head of which are the header. A row with an
// anchor starts another table, so that a citation can open that row.
func dataTable(rows []tableRow, head int) []corpus.Block {
	var g grid
	var header []string
	out := []corpus.Block{{Kind: corpus.Table}}
	for i, r := range rows {
		for j := range r.cells {
			r.cells[j].text = flatten(r.content[j])
		}
		row := g.row(r.cells)
		if i >= head || i > 3 {
			if r.anchor != "" && len(header) <= maxSpan {
				out = append(out, corpus.Block{Kind: corpus.Table, Anchor: r.anchor})
			}
			last := &out[len(out)-1]
			last.Rows = append(last.Rows, row)
			continue
		}
		for j, s := range row {
			if j == len(header) {
				header = append(header, s)
			} else if !strings.HasSuffix(header[j], s) {
				header[j] = strings.TrimSpace(header[j] + " " + s)
			}
		}
	}
	var tables []corpus.Block
	for _, part := range out {
		if len(part.Rows) > 0 || len(out) == 1 {
			for _, t := range table(header, part.Rows) {
				t.Anchor = part.Anchor
				tables = append(tables, t)
			}
		}
	}
	return tables
}

// namesColumns reports whether a first row that nothing marks reads like a header
// and not like the first entry, whose definition would be lost as one.
func namesColumns(row []string) bool {
	return len(row) > 0 && !slices.ContainsFunc(row, func(c string) bool { return len(c) > 80 }) &&
		(!entryName().MatchString(row[0]) || columnName().MatchString(row[0]))
}

var (
	entryName  = pattern(`^\S*\d\S*$|^--?\w|^\w+\.\w+|^[A-Z]+_[A-Z_]+$`)
	columnName = pattern(`(?i)[._](code|id|key|name|no|number)$`)
)
