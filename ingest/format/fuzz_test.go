package format

import (
	"path"
	"strings"
	"testing"
)

// fuzz checks that the parser for ext never panics, which Parse would report as
// damage. Its seeds are the samples of that format.
func fuzz(f *testing.F, ext string) {
	for _, s := range samples(f) {
		if e := path.Ext(s.Name); e == ext || e == ".txt" || e == ".mdx" && ext == ".md" {
			f.Add(s.Data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if got := outline(t, "a"+ext, data); strings.HasPrefix(got, "skip: the file is damaged") {
			t.Error(got)
		}
	})
}

func FuzzMarkdown(f *testing.F) { fuzz(f, ".md") }
func FuzzHTML(f *testing.F)     { fuzz(f, ".html") }
func FuzzRST(f *testing.F)      { fuzz(f, ".rst") }
func FuzzPlain(f *testing.F)    { fuzz(f, ".txt") }
func FuzzAsciiDoc(f *testing.F) { fuzz(f, ".adoc") }
func FuzzCSV(f *testing.F)      { fuzz(f, ".csv") }
func FuzzOpenAPI(f *testing.F)  { fuzz(f, ".yaml") }

// FuzzWord varies the XML, since a varied zip archive would only fail its checksum.
func FuzzWord(f *testing.F) {
	f.Add(wordBody)
	f.Add("</unopened>")
	f.Fuzz(func(t *testing.T, body string) {
		if got := outline(t, "a.docx", wordFile(body)); strings.HasPrefix(got, "skip: ") && strings.Contains(got, "runtime error") {
			t.Error(got)
		}
	})
}

// FuzzPDFLayout varies where lines stand, five bytes to a line, without the engine.
func FuzzPDFLayout(f *testing.F) {
	f.Add([]byte("a term, its description, a row and a bullet"))
	words := []string{"PGX-4012", "•", "1.", "con\ufffe", "12", "A sentence that ends.", "-"}
	f.Fuzz(func(t *testing.T, data []byte) {
		pages := make([][]pdfLine, 3)
		for ; len(data) >= 5; data = data[5:] {
			l := pdfLine{x: float64(data[0]), y: float64(data[1]), size: float64(9 + data[2]%5), page: 1 + int(data[2]%3),
				bold: data[3]&1 > 0, mono: data[3]&2 > 0, edge: data[3]&4 > 0, font: words[data[3]>>7]}
			for i := range 1 + int(data[3]>>3&3) {
				l.spans = append(l.spans, span{text: words[(int(data[4])+i)%len(words)], x: l.x + float64(50*i)})
			}
			l.join()
			pages[l.page-1] = append(pages[l.page-1], l)
		}
		for _, b := range layOut(pages, nil) {
			if !strings.HasPrefix(b.Anchor, "page=") {
				t.Errorf("%+v has no page", b)
			}
		}
	})
}
