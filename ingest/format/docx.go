package format

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"pinpoint/internal/corpus"
)

// A docx reads WordprocessingML. The Go libraries for it are commercial or AGPL.
type docx struct {
	styles  map[string]*element
	formats map[string][]string // for each list, the number format of each level
	counts  map[string]*[9]int  // for each list, the items so far at each level
	title   string
}

func parseDOCX(ctx context.Context, data []byte) (corpus.Document, error) {
	z, err := openOffice(data, "docx")
	if err != nil {
		return corpus.Document{}, err
	}
	main := "word/document.xml"
	readPart(z, "_rels/.rels", 1, func(e *element) {
		if strings.HasSuffix(e.attr("Type"), "/officeDocument") {
			main = strings.TrimPrefix(e.attr("Target"), "/")
		}
	})
	if !strings.HasPrefix(main, "word/") {
		return corpus.Document{}, errors.New("the file is not a Word document; check its extension")
	}
	d := docx{styles: map[string]*element{}, formats: map[string][]string{}, counts: map[string]*[9]int{}}
	readPart(z, "word/styles.xml", 1, func(e *element) {
		if len(d.styles) < 10000 && len(e.children) < 100 {
			d.styles[e.attr("styleId")] = e
		}
	})
	abstract := map[string][]string{}
	readPart(z, "word/numbering.xml", 1, func(e *element) {
		if e.name == "num" {
			d.formats[e.attr("numId")] = abstract[e.val("abstractNumId")]
		}
		for _, level := range e.children {
			if id := e.attr("abstractNumId"); level.name == "lvl" {
				abstract[id] = append(abstract[id], level.val("numFmt"))
			}
		}
	})
	var blocks []corpus.Block
	visit := func(e *element) {
		must(0, ctx.Err())
		blocks = d.add(blocks, e)
	}
	readPart(z, main, 2, visit)
	readPart(z, "word/footnotes.xml", 2, visit)
	readPart(z, "word/endnotes.xml", 2, visit)
	return corpus.Document{Title: d.title, Blocks: joinAliases(joinCode(blocks))}, nil
}

// add appends the blocks of e.
func (d *docx) add(out []corpus.Block, e *element) []corpus.Block {
	switch e.name {
	case "p":
		return d.paragraph(out, e)
	case "tbl":
		return append(out, d.table(e)...)
	case "del", "moveFrom", "Fallback":
		return out
	}
	for _, c := range e.children {
		out = d.add(out, c)
	}
	return out
}

// property looks a paragraph property up in p, then in its style and that style's bases.
func (d *docx) property(p *element, path ...string) string {
	path = append([]string{"pPr"}, path...)
	value, style := p.val(path...), d.styles[p.val("pPr", "pStyle")]
	for i := 0; value == "" && style != nil && i < 10; i++ {
		value, style = style.val(path...), d.styles[style.val("basedOn")]
	}
	return value
}

func (d *docx) paragraph(out []corpus.Block, p *element) []corpus.Block {
	var r runs
	r.read(p)
	raw := visible(r.text.String())
	s, id := strings.TrimSpace(raw), p.val("pPr", "pStyle")
	style := strings.ToLower(cmp.Or(d.styles[id].val("name"), id)) // ids are translated, names are not
	level, _ := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(style, "heading")))
	if n, err := strconv.Atoi(d.property(p, "outlineLvl")); err == nil && n < 9 {
		level = n + 1
	}
	list, last := d.property(p, "numPr", "numId"), len(out)-1
	switch {
	case s == "" || strings.HasPrefix(style, "toc"):
	case style == "title" && d.title == "":
		d.title = squeeze(s)
		out = append(out, heading(1, d.title, ""))
	case level > 0:
		out = append(out, heading(min(level, minorHeading), squeeze(s), r.bookmark))
	case list != "" && list != "0":
		depth, _ := strconv.Atoi(d.property(p, "numPr", "ilvl"))
		out = nest(out, min(max(depth, 0), 8), item(d.marker(list, min(max(depth, 0), 8)), paragraph(s)))
	case !r.proportional || strings.Contains(style, "code") || strings.Contains(style, "preformatted"):
		out = append(out, code(raw, "")...)
	case style == "definition term":
		out = append(out, term(squeeze(s), nil))
	case style == "definition" && last >= 0 && out[last].Kind == corpus.Term:
		out[last].Children = append(out[last].Children, paragraph(s)...)
	case !r.regular && short(s, 80): // many authors make headings with the bold button
		out = append(out, heading(minorHeading, squeeze(s), r.bookmark))
	default:
		out = append(out, paragraph(s)...)
	}
	for _, box := range r.boxes {
		out = d.add(out, box)
	}
	return out
}

func (d *docx) marker(list string, depth int) string {
	if d.counts[list] == nil {
		d.counts[list] = new([9]int)
	}
	counts, formats := d.counts[list], d.formats[list]
	counts[depth]++
	clear(counts[depth+1:])
	if depth >= len(formats) || oneOf(formats[depth], "bullet none") {
		return "-"
	}
	return strconv.Itoa(counts[depth]) + "."
}

// nest appends b that many list levels below the end of blocks, as far as there are any.
func nest(blocks []corpus.Block, depth int, b corpus.Block) []corpus.Block {
	if last := len(blocks) - 1; depth > 0 && last >= 0 && blocks[last].Kind == corpus.Item {
		blocks[last].Children = nest(blocks[last].Children, depth-1, b)
		return blocks
	}
	return append(blocks, b)
}

// joinCode makes one block of each run of code, which Word keeps line by line.
func joinCode(blocks []corpus.Block) []corpus.Block {
	out := blocks[:0]
	for i := 0; i < len(blocks); {
		b := blocks[i]
		var text []string
		for ; i < len(blocks) && blocks[i].Kind == corpus.Code; i++ {
			text = append(text, blocks[i].Text)
		}
		if text == nil {
			i++
		} else {
			b.Text = strings.Join(text, "\n")
		}
		out = append(out, b)
	}
	return out
}

// runs gathers the text of a paragraph as it reads with all changes accepted.
type runs struct {
	text                  strings.Builder
	regular, proportional bool // some of it is not bold; is not monospaced
	bookmark              string
	boxes                 []*element
}

func (r *runs) read(e *element) {
	switch e.name {
	case "pPr", "del", "moveFrom", "Fallback":
		return
	case "txbxContent":
		r.boxes = append(r.boxes, e)
		return
	case "r":
		if e.on("rPr", "vanish") {
			return
		}
		if t := e.find("t"); t != nil && strings.TrimSpace(t.text) != "" {
			font := e.find("rPr", "rFonts").attr("ascii")
			r.regular = r.regular || !e.on("rPr", "b")
			r.proportional = r.proportional || font == "" || !monoFont().MatchString(font)
		}
	case "t":
		r.text.WriteString(e.text)
	case "tab":
		r.text.WriteByte('\t')
	case "br", "cr":
		r.text.WriteByte('\n')
	case "noBreakHyphen":
		r.text.WriteByte('-')
	case "bookmarkStart":
		if name := e.attr("name"); name != "_GoBack" {
			r.bookmark = cmp.Or(r.bookmark, name)
		}
	}
	for _, c := range e.children {
		r.read(c)
	}
}

func (d *docx) table(tbl *element) []corpus.Block {
	var rows []tableRow
	var above [maxSpan]*cell // the cell that began last in each column
	for _, tr := range unwrap(tbl, "tr") {
		row, column := tableRow{header: tr.on("trPr", "tblHeader")}, 0
		cells := unwrap(tr, "tc")
		row.cells = make([]cell, 0, len(cells)) // above points into it
		for _, tc := range cells {
			span, _ := strconv.Atoi(tc.val("tcPr", "gridSpan"))
			span = min(max(span, 1), maxSpan)
			if merge := tc.find("tcPr", "vMerge"); merge != nil && merge.attr("val") != "restart" && column < maxSpan && above[column] != nil {
				above[column].rows++
			} else {
				content := joinCode(d.add(nil, tc))
				for i, b := range content {
					if b.Level == minorHeading { // only bold
						content[i] = corpus.Block{Text: b.Text}
					}
				}
				row.cells, row.content = append(row.cells, cell{flatten(content), span, 1}), append(row.content, content)
				if column < maxSpan {
					above[column] = &row.cells[len(row.cells)-1]
				}
			}
			column += span
		}
		if tr.find("trPr", "del") == nil {
			rows = append(rows, row)
		}
	}
	if len(rows) > 1 && len(rows[0].cells) > 1 { // few authors mark the header row
		var first []string
		for _, c := range rows[0].cells {
			first = append(first, c.text)
		}
		rows[0].header = rows[0].header || namesColumns(first) && !slices.ContainsFunc(first[1:], entryName().MatchString)
	}
	return arrange(rows, false)
}

// unwrap returns the children of e that have the given name, also from within content controls.
func unwrap(e *element, name string) []*element {
	var found []*element
	for _, c := range e.children {
		if c.name == name {
			found = append(found, c)
		} else {
			found = append(found, unwrap(c, name)...)
		}
	}
	return found
}
