package format

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"pinpoint/internal/corpus"
)

// A layout recovers structure from the look of a PDF, as a reader does: large
// type is a heading, a short line over indented text is a term, and wide gaps
// divide columns.
type layout struct {
	size      float64 // of body text
	font      string
	leading   float64         // the usual distance between lines, in units of their size
	right     float64         // the right margin
	compounds map[string]bool // words that have a hyphen even within a line
}

func layOut(pages [][]pdfLine, outline map[int][]bookmark) []corpus.Block {
	sizes, fonts, leadings := map[float64]int{}, map[string]int{}, map[float64]int{1.2: 2}
	p := layout{compounds: map[string]bool{}}
	for _, page := range pages {
		for i, l := range page {
			sizes[l.size] += len(l.text)
			fonts[l.font] += len(l.text)
			if i > 0 && len(page[i-1].text) > 50 && page[i-1].y > l.y && !strings.HasSuffix(page[i-1].text, ".") {
				leadings[math.Round(20*(page[i-1].y-l.y)/l.size)/20]++
			}
			for word := range strings.FieldsSeq(l.text) {
				if strings.Contains(word, "-") {
					p.compounds[strings.TrimFunc(word, unicode.IsPunct)] = true
				}
			}
		}
	}
	p.size, p.font, p.leading = commonest(sizes), commonest(fonts), commonest(leadings)
	dropRunning(pages, p.size)
	dropIndexes(pages)
	alignPages(pages)
	p.markHeadings(pages, outline, sizes)
	lines := slices.Concat(pages...)
	if len(lines) == 0 {
		return nil
	}
	rights := make([]float64, len(lines))
	for i, l := range lines {
		rights[i] = l.right
	}
	slices.Sort(rights)
	p.right = rights[len(rights)*9/10]
	return p.blocks(lines, 0)
}

// markHeadings sets the level of lines that the outline names or that are in
// large type. The outline ranks first, and the rest by size below it.
func (p layout) markHeadings(pages [][]pdfLine, outline map[int][]bookmark, sizes map[float64]int) {
	large := slices.DeleteFunc(slices.Sorted(maps.Keys(sizes)), func(s float64) bool { return s < p.size*1.15 })
	key := func(s string) string {
		return strings.TrimLeft(strings.Map(func(r rune) rune {
			if alphanumeric(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, s), "0123456789")
	}
	outer := 0 // the level of the last heading from the outline
	for i, page := range pages {
		marks := map[string]int{}
		for _, b := range outline[i] {
			marks[key(b.title)] = b.level
		}
		delete(marks, "")
		for j := range page {
			l := &page[j]
			if len(marks) > 0 && (l.size > p.size || l.font != p.font) {
				for _, k := range []string{key(l.text), key(l.spans[0].text)} {
					// Code may repeat a topic's name, but only its title has a second column.
					if level := marks[k]; level > 0 && (!l.mono || l.size > p.size || len(l.spans) > 1) {
						l.level, outer = level, level
						delete(marks, k)
					}
				}
			}
			if rank := slices.Index(large, l.size); l.level == 0 && rank >= 0 && short(l.text, 120) {
				l.level = min(outer+len(large)-rank, minorHeading-1)
			}
		}
	}
}

func (p layout) blocks(ls []pdfLine, depth int) []corpus.Block {
	var out []corpus.Block
	for len(ls) > 0 {
		b, n := p.block(ls, depth)
		b.Anchor = "page=" + strconv.Itoa(ls[0].page)
		last := len(out) - 1
		if b.Kind == corpus.Table && last >= 0 && out[last].Kind == corpus.Table {
			if out[last].Anchor == b.Anchor {
				out[last].Rows = append(out[last].Rows, b.Rows...)
				ls = ls[n:]
				continue
			}
			b.Header = out[last].Header // continued from the page before
		}
		if b.Kind == corpus.Table && ls[0].bold && n < len(ls) && len(ls[n].spans) > 2 && ls[n].level == 0 && !ls[n].bold && ls[n].page == ls[0].page {
			b.Header, b.Rows = b.Rows[0], nil
		}
		out, ls = append(out, b), ls[n:]
	}
	return out
}

// block parses the block at the start of ls and returns how many lines it took.
func (p layout) block(ls []pdfLine, depth int) (corpus.Block, int) {
	l := ls[0]
	run := func(from int, ok func(prev, l pdfLine) bool) int {
		for from < len(ls) && ok(ls[from-1], ls[from]) {
			from++
		}
		return from
	}
	indented := func(_, o pdfLine) bool { return o.level == 0 && o.x > l.x+l.size/2 }
	if l.level > 0 {
		n := run(1, func(prev, o pdfLine) bool {
			return o.size == l.size && o.font == l.font && o.size > p.size && p.follows(prev, o) && (o.level == 0 || p.full(prev, o))
		})
		return heading(l.level, p.join(ls[:n]), ""), n
	}
	if depth < 6 { // deeper indentation is a drawing or a formula
		if m := bullet().FindStringSubmatch(l.text); m != nil && len(m[0]) < len(l.text) && !l.mono {
			n := run(1, indented)
			ls[0].cut(m[1], ls[1:n])
			return item(m[1], p.blocks(ls[:n], depth+1)), n
		}
		if first := l.spans[0].text; len(l.spans) > 1 && !l.mono && strings.Count(first, " ") < 5 && !strings.HasPrefix(l.spans[1].text, "[") {
			if len(l.spans) > 2 {
				n := run(1, func(prev, o pdfLine) bool {
					return o.page == l.page && o.level == 0 && (o.x > l.spans[1].x-l.size || len(o.spans) < 3 && p.follows(prev, o) && len(o.spans[0].text) <= len(first)+5)
				})
				return corpus.Block{Kind: corpus.Table, Rows: [][]string{p.cells(ls[:n])}}, n
			}
			n := run(1, func(prev, o pdfLine) bool { return indented(prev, o) && o.x > (l.x+l.spans[1].x)/2 })
			ls[0].cut(first, nil)
			return term(p.mend(first), p.blocks(ls[:n], depth+1)), n
		}
		names := run(1, func(prev, o pdfLine) bool {
			return math.Abs(o.x-l.x) < 2 && o.size == l.size && o.font != p.font && l.font != p.font && o.level == 0 && p.follows(prev, o)
		})
		if names <= 2*maxAliases && names < len(ls) && indented(l, ls[names]) && p.isTerm(ls[names-1], ls[names]) {
			var aliases []string
			for _, name := range ls[:names] {
				aliases = append(aliases, strings.TrimSuffix(p.mend(name.text), ","))
			}
			n := run(names, indented)
			return term(strings.Join(aliases, ", "), p.blocks(ls[names:n], depth+1)), n
		}
	}
	if l.mono && l.font != p.font {
		n := run(1, func(prev, o pdfLine) bool {
			return o.mono && o.level == 0 && o.x > l.x-l.size && (p.follows(prev, o) || o.page == l.page && o.x > l.x+2)
		})
		var text lines
		for _, o := range ls[:n] {
			text = append(text, line{int(min(40, max(0, (o.x-l.x)/(l.size*0.55)))), p.mend(o.text)})
		}
		return corpus.Block{Kind: corpus.Code, Text: text.String()}, n
	}
	n := run(1, func(prev, o pdfLine) bool {
		return o.level == 0 && p.follows(prev, o) && p.full(prev, o) && math.Abs(o.size-l.size) <= 1.5 &&
			(len(o.spans) == 1 || len(o.spans[0].text) > 30 || o.spans[1].x-o.x > 200) && !strings.HasPrefix(o.text, "•")
	})
	if n == 1 && l.bold && l.size >= p.size && l.font != p.font && short(l.text, 60) && depth == 0 {
		return heading(minorHeading, p.join(ls[:1]), ""), 1
	}
	return corpus.Block{Text: p.join(ls[:n])}, n
}

// minorHeading is the level of a bold line in ordinary size: below all others.
const minorHeading = 6

// cut removes the marker or term that starts l. What is left starts where the
// next column does, or else where the lines that hang under it do.
func (l *pdfLine) cut(prefix string, under []pdfLine) {
	if rest := strings.TrimSpace(strings.TrimPrefix(l.spans[0].text, prefix)); rest == "" && len(l.spans) > 1 {
		l.spans = l.spans[1:]
	} else if l.spans[0].text = rest; len(under) > 0 {
		l.spans[0].x = under[0].x
	}
	l.x = l.spans[0].x
	l.join()
}

// isTerm reports whether l names what the indented line next describes.
func (p layout) isTerm(l, next pdfLine) bool {
	first, _ := utf8.DecodeRuneInString(next.text)
	switch {
	case next.mono, next.font != p.font && !unicode.IsLetter(first) && first != '•' && first != '-':
		return false // an example or its result, not a description
	case strings.Count(l.text, " ") < 3 && short(l.text, 60):
		return true
	case l.font == p.font, !strings.ContainsFunc(l.text, alphanumeric), strings.HasSuffix(l.text, ":"):
		return false
	}
	return l.mono || !strings.HasSuffix(l.text, ".") && (l.bold || len(l.spans) > 1 || strings.Contains(l.text, "(") || !p.full(l, next))
}

// follows reports whether next stands directly under prev.
func (p layout) follows(prev, next pdfLine) bool {
	drop := prev.y - next.y
	return prev.page == next.page && drop > 0 && drop < max(prev.size, next.size)*p.leading*1.15
}

// full reports whether prev was broken for lack of room, so that next continues it.
func (p layout) full(prev, next pdfLine) bool {
	word, _, _ := strings.Cut(next.text, " ")
	room := p.right - prev.right - float64(len(word)+2)*next.size*0.6
	return room < 0 || strings.HasSuffix(prev.text, string(lineBreak)) ||
		!prev.mono && !next.mono && short(prev.text, 200) && strings.Count(prev.text, " ") > 2 && strings.TrimFunc(word, unicode.IsLower) == "" // a narrow column
}

// cells gathers the lines of a table row into the columns of its first line.
func (p layout) cells(ls []pdfLine) []string {
	columns := ls[0].spans
	parts := make([][]pdfLine, len(columns))
	for _, l := range ls {
		for _, s := range l.spans {
			i, _ := slices.BinarySearchFunc(columns, s.x+l.size, func(c span, x float64) int { return int(math.Copysign(1, c.x-x)) })
			parts[max(0, i-1)] = append(parts[max(0, i-1)], pdfLine{text: s.text})
		}
	}
	row := make([]string, len(columns))
	for i := range row {
		row[i] = p.join(parts[i])
	}
	return row
}

func (p layout) join(ls []pdfLine) string {
	var b strings.Builder
	for _, l := range ls {
		b.WriteString(l.text)
		if !brokenName().MatchString(l.text[max(0, len(l.text)-3):]) {
			b.WriteByte(' ')
		}
	}
	return p.mend(strings.TrimSpace(b.String()))
}

var (
	brokenName = pattern(`\S[-_]$`) // a line may break inside a flag or key
	brokenWord = pattern(`(\S*)\x{fffe} ?(\S*)`)
)

// mend rejoins words that were hyphenated. The hyphen stays in what looks like an
// identifier and in words that the document spells with one elsewhere.
func (p layout) mend(s string) string {
	if !strings.ContainsRune(s, lineBreak) {
		return s
	}
	s = replace(brokenWord(), s, func(m []string) string {
		head, tail := strings.TrimLeft(m[1], `(‘“"`), strings.TrimRightFunc(m[2], unicode.IsPunct)
		if tail == "" || strings.TrimFunc(tail, unicode.IsLower) != "" || strings.TrimFunc(head, unicode.IsLetter) != "" || p.compounds[head+"-"+tail] {
			return m[1] + "-" + m[2]
		}
		return m[1] + m[2]
	})
	return strings.ReplaceAll(s, string(lineBreak), "-")
}
