package text

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A Table is a sheet without its empty rows and margins. Cells are trimmed and
// stay text, so leading zeros survive. Rows may be shorter or longer than Header.
type Table struct {
	Above  []string // titles and notes that stood above the header
	Header []string // nil only if the sheet is empty
	Rows   [][]string
}

// sampleRows is how many rows decide the separator and the header.
const sampleRows = 50

// ReadTable reads CSV whose separator is a comma, semicolon, tab or bar, in any
// encoding that Decode knows.
func ReadTable(data []byte) (Table, error) {
	s := Decode(data)
	sep := ','
	if first, rest, _ := strings.Cut(s, "\n"); strings.HasPrefix(first, "sep=") && len(first) > 4 {
		sep, s = rune(first[4]), "\n"+rest // Excel's own hint
	} else {
		best := 0
		for _, c := range "\t;,|" { // on a tie the rarer character in prose wins
			rows, _ := records(s, c, sampleRows) // a wrong guess may well be malformed
			if n := agreement(rows); n > best {
				sep, best = c, n
			}
		}
	}
	rows, err := records(s, sep, -1)
	return NewTable(rows), err
}

// records reads up to limit rows, or all if limit is negative.
func records(s string, sep rune, limit int) ([][]string, error) {
	r := csv.NewReader(strings.NewReader(s))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = sep, -1, true, sep != '\t'
	var rows [][]string
	for len(rows) != limit {
		start := r.InputOffset()
		row, err := r.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, fmt.Errorf("read table: %w", err)
		}
		// A stray quote within a line is harmless, but an open one swallows the rows below.
		if raw := s[start:r.InputOffset()]; strings.Count(raw, `"`)%2 == 1 {
			if i := slices.IndexFunc(row, func(c string) bool { return strings.Contains(strings.TrimSpace(c), "\n") }); i >= 0 {
				line, _ := r.FieldPos(i)
				return rows, fmt.Errorf("the quote opened on line %d is never closed; close it or save the table again", line)
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// agreement scores a separator by how many rows share one width above 1.
func agreement(rows [][]string) int {
	count, best := map[int]int{}, 0
	for _, r := range rows {
		if len(r) > 1 {
			count[len(r)]++
			best = max(best, count[len(r)])
		}
	}
	if best*3 < len(rows) && len(rows) > 6 {
		return 0 // one column, with a comma here and there
	}
	return best
}

// NewTable finds the header among raw rows, which it modifies.
func NewTable(rows [][]string) Table {
	var kept [][]string
	for _, r := range rows {
		for i := range r {
			r[i] = strings.TrimSpace(r[i])
		}
		for len(r) > 0 && r[len(r)-1] == "" {
			r = r[:len(r)-1]
		}
		if len(r) > 0 {
			kept = append(kept, r)
		}
	}
	var t Table
	if len(kept) == 0 {
		return t
	}
	var widths []int
	for _, r := range kept[:min(len(kept), sampleRows)] {
		widths = append(widths, len(filled(r)))
	}
	slices.Sort(widths)
	for usual := widths[max(len(widths)-2, len(widths)/2)]; title(kept, usual); {
		t.Above = append(t.Above, strings.Join(filled(kept[0]), " "))
		kept = kept[1:]
	}
	margin := len(kept[0])
	for _, r := range kept {
		margin = min(margin, slices.IndexFunc(r, func(c string) bool { return c != "" }))
	}
	for i := range kept {
		kept[i] = kept[i][margin:]
	}
	t.Header, t.Rows = kept[0], kept[1:]
	return t
}

// title reports whether the first row stands above the header of a table whose
// full rows fill that many cells: it fills half at most, or is a shorter line
// such as "Exported;2024-03-01".
func title(rows [][]string, full int) bool {
	first := filled(rows[0])
	return len(first)*2 <= full || len(first) < full && len(rows) > 1 && len(filled(rows[1])) >= full &&
		len(rows[0]) < len(rows[1]) && !strings.ContainsAny(strings.Join(rows[1], ""), "0123456789._")
}

func filled(row []string) []string {
	return slices.DeleteFunc(slices.Clone(row), func(c string) bool { return c == "" })
}
