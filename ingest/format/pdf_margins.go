package format

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// dropRunning removes running headers and footers. These are the outermost lines
// at a height where most pages have their number or repeat a neighbour's text.
// Judging by height catches headers that change with each topic; and no digits
// are ignored, so a manual with one code at the top of each page keeps its codes.
func dropRunning(pages [][]pdfLine, bodySize float64) {
	type slot struct{ lines, repeats int }
	for range 2 { // a header may have two lines
		outer := make([][]*pdfLine, len(pages))
		for i, page := range pages {
			outer[i] = outermost(page, bodySize)
		}
		slots := map[int]slot{}
		for i := range pages {
			for _, l := range outer[i] {
				s := slots[l.slot()]
				s.lines++
				for j := max(0, i-2); j < min(len(pages), i+3); j++ {
					if j != i && slices.ContainsFunc(outer[j], l.echoes) {
						s.repeats++
						break
					}
				}
				slots[l.slot()] = s
			}
		}
		for i := range pages {
			for _, l := range outer[i] {
				if s := slots[l.slot()]; s.repeats*3 >= s.lines*2 && s.repeats >= min(3, len(pages)) {
					l.text = ""
				}
			}
			pages[i] = slices.DeleteFunc(pages[i], func(l pdfLine) bool { return l.text == "" })
		}
	}
}

func (l *pdfLine) slot() int { return int(math.Round(l.y / 2)) }

// outermost returns the lines in ordinary type at the very top and bottom of a page.
func outermost(page []pdfLine, bodySize float64) []*pdfLine {
	top, bottom := math.Inf(-1), math.Inf(1)
	for _, l := range page {
		top, bottom = max(top, l.y), min(bottom, l.y)
	}
	var lines []*pdfLine
	for i := range page {
		if l := &page[i]; l.edge && l.size < bodySize*1.25 && (l.y > top-2 || l.y < bottom+2) && len(lines) < 8 {
			lines = append(lines, l)
		}
	}
	return lines
}

// echoes reports whether l and a line of another page have the same text, or
// both have their page's number.
func (l *pdfLine) echoes(other *pdfLine) bool {
	if l.slot() != other.slot() {
		return false
	}
	theirs := strings.Fields(other.text)
	theirs = theirs[:min(len(theirs), 30)]
	for word := range strings.FieldsFuncSeq(l.text, func(r rune) bool { return r == ' ' || r == '/' }) {
		if n, err := strconv.Atoi(word); err == nil && n <= l.page+1 {
			want := strconv.Itoa(n + other.page - l.page)
			if slices.ContainsFunc(theirs, func(w string) bool { return w == want || strings.HasPrefix(w, want+"/") }) {
				return true
			}
		}
	}
	return l.text == other.text
}

var pageReference = pattern(`(?:\. ?\. ?\. ?\.|,) ?(\d{1,5}|[ivxl]{1,6})$`)

// dropIndexes removes tables of contents and indexes, which name everything and
// explain nothing: pages on which most lines end in a reference to a page.
func dropIndexes(pages [][]pdfLine) {
	for i, page := range pages {
		references := 0
		for _, l := range page {
			if m := pageReference().FindStringSubmatch(l.text[max(0, len(l.text)-16):]); m != nil {
				if n, _ := strconv.Atoi(m[1]); n <= len(pages) {
					references++
				}
			}
		}
		if references >= 5 && references*2 > len(page) {
			pages[i] = nil
		}
	}
}

// alignPages shifts even pages to the margins of odd ones, so that indentation
// can be followed from one page to the next.
func alignPages(pages [][]pdfLine) {
	starts := [2]map[int]int{{}, {}}
	for i, page := range pages {
		for _, l := range page {
			starts[i%2][int(math.Round(l.x))]++
		}
	}
	overlap := func(shift int) (n int) {
		for x, count := range starts[1] {
			n += min(count, starts[0][x+shift]+starts[0][x+shift+1])
		}
		return n
	}
	best, most := 0, overlap(0)*3/2+20
	for shift := -90; shift <= 90; shift++ {
		if n := overlap(shift); n > most {
			best, most = shift, n
		}
	}
	for i := 1; i < len(pages); i += 2 {
		for j := range pages[i] {
			l := &pages[i][j]
			l.x, l.right = l.x+float64(best), l.right+float64(best)
			for k := range l.spans {
				l.spans[k].x += float64(best)
			}
		}
	}
}

// commonest returns the key with the highest count, and the least of those that tie.
func commonest[K cmp.Ordered](counts map[K]int) (best K) {
	most := 0
	for k, n := range counts {
		if n > most || n == most && k < best {
			best, most = k, n
		}
	}
	return best
}
