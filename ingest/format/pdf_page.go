package format

import (
	"math"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// A pdfLine is a line of print. Lengths are in points, and y grows upwards.
type pdfLine struct {
	text        string
	spans       []span // the pieces of text between wide gaps
	x, right, y float64
	size        float64
	font        string // of the first word
	bold, mono  bool   // from the first word to the last
	edge        bool   // near the top or bottom of the page
	page        int    // from 1
	level       int    // above 0 for a heading
}

type span struct {
	text string
	x    float64
	gap  float64 // before it
}

// lineBreak is PDFium's sign for a hyphen that ends a line.
const lineBreak = '\ufffe'

// page returns the lines of page i, in the order of the file. Calls into the
// engine are the cost, so positions are asked per word and fonts per line.
func (r pdfReader) page(i int) (lines []pdfLine, scanned bool) {
	handle := must(r.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: r.doc, Index: i})).Page
	page := requests.Page{ByReference: &handle}
	height := must(r.FPDF_GetPageHeight(&requests.FPDF_GetPageHeight{Page: page})).Height
	t := must(r.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})).TextPage
	chars := r.chars(t)
	scanned = len(chars) < 100 && r.pictured(page, height) // a scan may bear a typed footer
	var cos, sin float64                                   // the direction of the current line
	var words []int                                        // the middle of each of its words, as punctuation may be in another font
	finish := func() {
		for _, w := range []int{len(words) - 1, 1, len(words) / 2} {
			if n := len(lines) - 1; w > 0 && w < len(words) && (lines[n].bold || lines[n].mono) {
				_, bold, mono := r.font(t, words[w])
				lines[n].bold, lines[n].mono = lines[n].bold && bold, lines[n].mono && mono
			}
		}
		words = words[:0]
	}
	for at := 0; at < len(chars); at++ {
		if unicode.IsSpace(chars[at]) {
			continue
		}
		start := at
		for at+1 < len(chars) && !unicode.IsSpace(chars[at+1]) && chars[at] != lineBreak {
			at++
		}
		o := must(r.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: t, Index: start}))
		x, y := o.X*cos+o.Y*sin, o.Y*cos-o.X*sin
		if n := len(lines); n == 0 || math.Abs(y-lines[n-1].y) > lines[n-1].size*0.6 || x < lines[n-1].x-lines[n-1].size && !rightToLeft(chars[start]) {
			finish()
			m := must(r.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: t, Index: start})).Matrix
			sin, cos = math.Sincos(math.Atan2(float64(m.B), float64(m.A)))
			x, y = o.X*cos+o.Y*sin, o.Y*cos-o.X*sin
			size := must(r.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: t, Index: start})).FontSize
			l := pdfLine{x: x, right: math.Inf(-1), y: y, page: i + 1, edge: cos < 0.9 || y < height*0.2 || y > height*0.8}
			l.size = max(1, math.Round(2*math.Abs(size)*math.Hypot(float64(m.C), float64(m.D)))/2)
			l.font, l.bold, l.mono = r.font(t, start)
			lines = append(lines, l)
		}
		l := &lines[len(lines)-1]
		word := string(chars[start : at+1])
		if n := len(l.spans); n == 0 || x-l.right > l.size*0.95 || len(l.spans[n-1].text) > 1000 {
			l.spans = append(l.spans, span{word, x, x - l.right})
		} else {
			l.spans[n-1].text += " " + word
		}
		b := must(r.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: t, Index: at})).Rect
		l.right = max(float64(b.Left)*cos, float64(b.Right)*cos) + max(float64(b.Top)*sin, float64(b.Bottom)*sin)
		words = append(words, (start+at)/2)
	}
	finish()
	must(r.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: t}))
	must(r.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: handle}))
	for i := range lines {
		lines[i].join()
	}
	return lines, scanned
}

// pictured reports whether images, whole or in strips, fill a third of a page's height.
func (r pdfReader) pictured(page requests.Page, height float64) bool {
	var filled float64
	for i := range min(must(r.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})).Count, 1000) {
		object := must(r.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})).PageObject
		kind, err := r.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})
		if err != nil || kind.Type != enums.FPDF_PAGEOBJ_IMAGE && kind.Type != enums.FPDF_PAGEOBJ_FORM {
			continue
		}
		if b, err := r.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object}); err == nil {
			filled += float64(b.Top - b.Bottom)
		}
	}
	return filled > height/3
}

func rightToLeft(r rune) bool { return unicode.In(r, unicode.Arabic, unicode.Hebrew) }

// join sets the text of l from its spans.
func (l *pdfLine) join() {
	parts := make([]string, len(l.spans))
	for i := range l.spans {
		l.spans[i].text = visible(l.spans[i].text)
		parts[i] = l.spans[i].text
	}
	l.text = strings.Join(parts, " ")
	// Gaps that are all alike are justified text, not columns.
	if n := len(l.spans); n > 4 && math.Abs(l.spans[2].gap-l.spans[3].gap) < 0.3 && math.Abs(l.spans[3].gap-l.spans[n-1].gap) < 0.3 && strings.Count(l.text, " ") < n+2 {
		l.spans = []span{{text: l.text, x: l.x}}
	}
}

// chars returns a page's characters, by the index that PDFium knows them by.
func (r pdfReader) chars(t references.FPDF_TEXTPAGE) []rune {
	count := must(r.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: t})).Count
	if count <= 0 {
		return nil
	}
	chars := []rune(must(r.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: t, Count: count})).Text)
	if len(chars) != count { // the text leaves out some odd characters
		chars = make([]rune, count)
		for i := range chars {
			chars[i] = rune(must(r.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: t, Index: i})).Unicode)
		}
	}
	for i, c := range chars {
		switch {
		case c == 2:
			chars[i] = lineBreak
		case c == '\uf0b7' || c == '\uf0a7': // Word's bullets, from symbol fonts
			chars[i] = '•'
		case c < ' ' || c == 0x7f || unicode.Is(unicode.Cs, c):
			chars[i] = ' '
		}
	}
	return chars
}

var (
	boldFont = pattern(`(?i)bold|black|heavy|demi|-medi$|-mediital|cmbx|cmb10|sfbx`)
	monoFont = pattern(`(?i)mono|monl|courier|consol|menlo|typewriter|code|cm(sl)?tt|sftt|txtt|t1xtt`)
)

func (r pdfReader) font(t references.FPDF_TEXTPAGE, i int) (name string, bold, mono bool) {
	f, err := r.FPDFText_GetFontInfo(&requests.FPDFText_GetFontInfo{TextPage: t, Index: i})
	if err != nil { // some fonts have no name
		return "", false, false
	}
	const fixedPitch = 1
	return f.FontName, boldFont().MatchString(f.FontName), f.Flags&fixedPitch != 0 || monoFont().MatchString(f.FontName)
}
