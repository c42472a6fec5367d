package chunk

import (
	"slices"
	"strings"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

// table makes a unit of each row that defines something, and packs the others. All keep the header.
func (c *cutter) table(u *unit, b corpus.Block) {
	var header string
	if len(b.Header) > 0 {
		header = row(b.Header) + "\n|" + strings.Repeat("---|", len(b.Header)) + "\n"
	}
	if len(b.Rows) == 0 || len(header) > maxBody/2 {
		u.add(piece{text: row(b.Header), anchor: b.Anchor})
		header = ""
	}
	names := rowNames(b.Rows)
	for i, cells := range b.Rows {
		p := piece{text: row(cells), head: header, anchor: b.Anchor, tight: true}
		if names[i] != nil {
			c.open(u, names[i][0].Text, b.Anchor, names[i]).add(p)
		} else {
			u.add(p)
		}
	}
}

// rowNames returns what each row defines. The key is the first column that is
// mostly distinct identifiers; a second name may stand right beside it, as a
// code and its symbol do. Columns further off refer to other rows.
func rowNames(rows [][]string) [][]corpus.Name {
	names := make([][]corpus.Name, len(rows))
	for col := range 4 {
		first := column(rows, col, corpus.InCell)
		if first == nil {
			continue
		}
		second := column(rows, col+1, corpus.InItem)
		for i := range rows {
			if names[i] = first[i]; second != nil && first[i] != nil && second[i] != nil && shape(first[i]) != shape(second[i]) {
				names[i] = append(names[i], second[i]...)
			}
		}
		break
	}
	return names
}

func shape(names []corpus.Name) ident.Kind { return ident.KindOf(names[0].Text) }

// column returns the names in each cell of a column, or nil if it is no column of names.
func column(rows [][]string, col int, place corpus.Place) [][]corpus.Name {
	names := make([][]corpus.Name, len(rows))
	distinct := map[string]bool{}
	for i, cells := range rows {
		if col >= len(cells) {
			continue
		}
		found := named(cells[col], corpus.InCell)
		if found == nil && col == 0 && strings.HasPrefix(cells[0], "`") {
			found = leading(cells[0])
		}
		// Away from the first column, numbers and words are values.
		found = slices.DeleteFunc(found, func(n corpus.Name) bool {
			return n.Place == corpus.InPhrase || col > 0 && (ident.KindOf(n.Text) <= ident.Version || len(cells[col]) > len(n.Text)+2)
		})
		for _, n := range found {
			names[i] = append(names[i], corpus.Name{Text: n.Text, Place: place})
			distinct[n.Text] = true
		}
	}
	if 2*len(distinct) < len(rows) && (col > 0 || len(distinct) < 5) || len(distinct) == 0 {
		return nil
	}
	return names
}

var cellText = strings.NewReplacer("\n", " ", "|", `\|`)

func row(cells []string) string {
	var b strings.Builder
	for _, cell := range cells {
		b.WriteString("| " + cellText.Replace(cell) + " ")
	}
	return b.String() + "|"
}
