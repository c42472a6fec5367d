package format

import (
	"strings"

	"pinpoint/internal/corpus"
)

// A drawnRow gathers the lines of each cell of a table drawn in characters.
type drawnRow []lines

func (r *drawnRow) add(cells []string) {
	for i, c := range cells {
		if i == len(*r) {
			*r = append(*r, nil)
		}
		(*r)[i] = append((*r)[i], newLine(c))
	}
}

// finish appends the row to rows, if it has begun, and starts another.
func (p *rst) finish(rows [][]string, r *drawnRow, depth int) [][]string {
	if len(*r) == 0 {
		return rows
	}
	var row []string
	for _, c := range *r {
		row = append(row, flatten(p.blocks(c, depth)))
	}
	*r = nil
	return append(rows, row)
}

// gridTable reads a table with a border around every cell.
func (p *rst) gridTable(ls lines, depth int) []corpus.Block {
	var header []string
	var rows [][]string
	var row drawnRow
	var above []rune // the last border
	for _, l := range ls {
		if l.text[0] == '+' || strings.HasSuffix(l.text, "-+") {
			if !border(l.text) { // a cell with text runs through it
				cells := strings.Split(strings.ReplaceAll(l.text[1:], "+", "|"), "|")
				for i := range cells {
					if rule(cells[i]) {
						cells[i] = ""
					}
				}
				row.add(cells[:max(1, len(cells)-1)])
			}
			rows, above = p.finish(rows, &row, depth), []rune(l.text)
			if strings.Contains(l.text, "==") && header == nil && len(rows) > 0 {
				header, rows = rows[0], rows[1:]
			}
			continue
		}
		// A bar divides cells only under a corner, unless wide characters have shifted it.
		chars := []rune(l.text)
		var cells []string
		for i, start := 1, 1; i <= len(chars); i++ {
			if i == len(chars) && start < i || i < len(chars) && chars[i] == '|' && (len(chars) != len(above) || above[i] == '+' || above[i] == '|') {
				cells, start = append(cells, string(chars[start:i])), i+1
			}
		}
		row.add(cells)
	}
	return table(header, p.finish(rows, &row, depth))
}

// simpleTable reads a table whose columns are marked by runs of "=", and returns
// how many lines it took.
func (p *rst) simpleTable(ls lines, depth int) ([]corpus.Block, int) {
	var starts []int
	for i, c := range ls[0].text {
		if c == '=' && (i == 0 || ls[0].text[i-1] == ' ') {
			starts = append(starts, i)
		}
	}
	var header []string
	var rows [][]string
	var row drawnRow
	n := 1
	for ; n < len(ls) && (ls[n].text == "" || ls[n].indent >= ls[0].indent); n++ {
		l := ls[n]
		if l.text != "" && strings.Trim(l.text, "= ") == "" {
			if rows = p.finish(rows, &row, depth); ls.at(n+1).text == "" {
				n++
				break
			} else if header == nil && len(rows) > 0 {
				header, rows = rows[0], rows[1:]
			}
			continue
		}
		if strings.Trim(l.text, "- ") == "" {
			continue
		}
		chars := []rune(strings.Repeat(" ", l.indent-ls[0].indent) + l.text)
		var cells []string
		for i, start := 0, 0; start < len(chars); i++ {
			end := len(chars)
			if i+1 < len(starts) {
				end = min(end, max(start, starts[i+1]))
			}
			for end > start && end < len(chars) && chars[end-1] != ' ' { // never cut a word
				end++
			}
			cells, start = append(cells, string(chars[start:end])), end
		}
		if strings.TrimSpace(cells[0]) != "" {
			rows = p.finish(rows, &row, depth)
		}
		row.add(cells)
	}
	return table(header, p.finish(rows, &row, depth)), n
}
