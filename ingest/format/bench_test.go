package format

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

const benchProse = "The pool has no free connection, so the request waits and then fails. Raise the limit, or look for " +
	"a transaction that was left open by a client. The server logs the oldest one every minute."

// benchFile returns a reference of n error codes in the format of ext.
func benchFile(ext string, n int) []byte {
	repeat := func(head, entry string) string {
		b := []byte(head)
		for i := range n {
			b = fmt.Appendf(b, entry, i, benchProse)
		}
		return string(b)
	}
	switch ext {
	case "docx":
		return wordFile(repeat("", `<w:p><w:pPr><w:pStyle w:val="berschrift1"/></w:pPr><w:r><w:t>PGX-%d</w:t></w:r></w:p><w:p><w:r><w:t>%s</w:t></w:r></w:p>`))
	case "xlsx":
		f := excelize.NewFile()
		for i := range n {
			must(0, f.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &[]any{fmt.Sprint("PGX-", i), fmt.Sprint(benchProse, i)}))
		}
		return must(f.WriteToBuffer()).Bytes()
	case "pdf":
		pages := make([]string, n/10)
		for i := range n {
			y := 600 - i%10*44
			pages[i/10] += show("B 10", 72, y, fmt.Sprint("PGX-", i)) + show("R 10", 90, y-12, benchProse[:95]) + show("R 10", 90, y-24, benchProse[95:])
		}
		return pdfFile("", pages...)
	}
	return []byte(map[string]func() string{
		"md": func() string { return repeat("", "## PGX-%d\n\n%s See `pool.max_idle` and [this](a.md).\n\n") },
		"html": func() string {
			return repeat("<main><dl>", "<dt id=e%d><code>PGX-%[1]d</code></dt><dd><p>%s</p></dd>\n")
		},
		"rst":  func() string { return repeat("", ".. describe:: PGX-%d\n\n   %s See ``pool.max_idle``.\n\n") },
		"txt":  func() string { return repeat("", "PGX-%d\n    %s\n\n") },
		"adoc": func() string { return repeat("", "PGX-%d::\n%s See `pool.max_idle`.\n\n") },
		"csv":  func() string { return repeat("Code,Meaning\n", "PGX-%d,%q\n") },
		"yaml": func() string {
			return repeat("openapi: 3.0.0\npaths:\n", "  /p%d:\n    get:\n      responses:\n        429:\n          description: %s\n")
		},
	}[ext]())
}

// BenchmarkParse reports speed and peak heap for a reference of 1,000 codes (100
// PDF pages) and of ten times that. Word and Excel files count by their
// unpacked size, since this text compresses far better than real text.
func BenchmarkParse(b *testing.B) {
	for ext := range strings.FieldsSeq("md html rst txt adoc csv yaml docx xlsx pdf") {
		for _, n := range []int{1000, 10_000} {
			b.Run(fmt.Sprint(ext, "/", n), func(b *testing.B) {
				data := benchFile(ext, n)
				parse := func() { must(Parse(b.Context(), "a."+ext, data)) }
				must(Parse(b.Context(), "a."+ext, benchFile(ext, 10))) // compile patterns and PDFium
				peak := peakHeap(parse)
				size := int64(len(data))
				if z, err := openOffice(data, ext); err == nil {
					size = 0
					for _, f := range z.File {
						size += int64(f.UncompressedSize64)
					}
				}
				b.SetBytes(size)
				for b.Loop() {
					parse()
				}
				b.ReportMetric(float64(size)/1e6, "size-MB")
				b.ReportMetric(float64(peak)/1e6, "peak-MB")
			})
		}
	}
}

// peakHeap returns how far the heap grows while f runs, garbage included.
func peakHeap(f func()) uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	heap := func() uint64 {
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	runtime.GC()
	base, done := heap(), make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	for peak := base; ; peak = max(peak, heap()) {
		select {
		case <-done:
			return max(peak, heap()) - base
		case <-time.After(200 * time.Microsecond):
		}
	}
}
