package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"pinpoint/internal/corpus"
)

const (
	maxPages     = 20000
	maxPDFMemory = 1 << 30
)

var (
	errEncrypted = errors.New("the file is encrypted; save a copy without a password")
	errScanned   = errors.New("the PDF has no text, only images as in a scan; run OCR on it first")
)

// pdfEngine compiles PDFium, Chrome's PDF reader, from WebAssembly when the first
// PDF is met. That needs no cgo, and confines a damaged file to an instance that
// has bounded memory, sees no files and can be stopped.
var pdfEngine = sync.OnceValues(func() (pdfium.Pool, error) {
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(context.Background(), min(2, runtime.GOMAXPROCS(0))),
		MaxTotal: 2,
		FSConfig: wazero.NewFSConfig(),
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(maxPDFMemory >> 16).
			WithCloseOnContextDone(true), // halves the speed, but a loop in PDFium would else stall the garbage collector
	})
})

func parsePDF(ctx context.Context, data []byte) (corpus.Document, error) {
	if !bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")) {
		return corpus.Document{}, errors.New("the file is not a PDF; check its extension")
	}
	pool, err := pdfEngine()
	if err != nil {
		return corpus.Document{}, fmt.Errorf("%w: %w", ErrReader, err)
	}
	engine, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return corpus.Document{}, fmt.Errorf("%w: %w", ErrReader, err)
	}
	stop := context.AfterFunc(ctx, func() { _ = engine.Kill() })
	defer func() {
		if stop() {
			_ = engine.Close()
		}
	}()
	file, err := engine.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return corpus.Document{}, errEncrypted
	}
	r := pdfReader{engine, must(file, err).Document}
	count := must(r.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: r.doc})).PageCount
	if count > maxPages {
		return corpus.Document{}, fmt.Errorf("the PDF has over %d pages; split it", maxPages)
	}
	pages, size, blank := make([][]pdfLine, count), 0, 0
	var scans []int
	for i := range pages {
		var scanned bool
		if pages[i], scanned = r.page(i); scanned {
			scans = append(scans, i+1)
		}
		for _, l := range pages[i] {
			size += len(l.text)
		}
		if size > maxText {
			return corpus.Document{}, errLarge("has text of", maxText)
		}
		if len(pages[i]) == 0 {
			blank++
		}
	}
	blocks := layOut(pages, r.outline())
	if len(blocks) == 0 || blank*10 > count*9 { // a scan may have a typed cover or page numbers
		return corpus.Document{}, errScanned
	}
	doc := corpus.Document{Title: r.title(), Blocks: blocks}
	if scans != nil {
		return doc, fmt.Errorf("%w: it has only an image, as in a scan, on page %s; run OCR on it", ErrPartial, ranges(scans))
	}
	return doc, nil
}

// ranges writes rising numbers as "1, 3-5", up to ten runs of them.
func ranges(numbers []int) string {
	var runs []string
	for i := 0; i < len(numbers); i++ {
		if len(runs) == 10 {
			return fmt.Sprintf("%s and %d more", strings.Join(runs, ", "), len(numbers)-i)
		}
		first := i
		for i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			i++
		}
		if runs = append(runs, fmt.Sprint(numbers[first])); i > first {
			runs[len(runs)-1] += fmt.Sprint("-", numbers[i])
		}
	}
	return strings.Join(runs, ", ")
}

type pdfReader struct {
	pdfium.Pdfium
	doc references.FPDF_DOCUMENT
}

var draftTitle = pattern(`(?i)^(untitled|\(?anonymous|microsoft word - )|\.(docx?|dvi|pdf|tex|indd|fm|odt)$`)

func (r pdfReader) title() string {
	meta, err := r.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: r.doc, Tag: "Title"})
	if err != nil || draftTitle().MatchString(meta.Value) {
		return ""
	}
	return squeeze(visible(meta.Value))
}

// A bookmark is an entry of the outline.
type bookmark struct {
	title string
	level int
}

// outline returns the bookmarks of each page, counted from 0. It stops at a
// fixed number, because a damaged outline may be a loop.
func (r pdfReader) outline() map[int][]bookmark {
	marks, left := map[int][]bookmark{}, 3*maxPages
	var walk func(parent *references.FPDF_BOOKMARK, level int)
	walk = func(parent *references.FPDF_BOOKMARK, level int) {
		b := must(r.FPDFBookmark_GetFirstChild(&requests.FPDFBookmark_GetFirstChild{Document: r.doc, Bookmark: parent})).Bookmark
		for ; b != nil && left > 0 && level < minorHeading; left-- {
			title, err1 := r.FPDFBookmark_GetTitle(&requests.FPDFBookmark_GetTitle{Bookmark: *b})
			dest, err2 := r.FPDFBookmark_GetDest(&requests.FPDFBookmark_GetDest{Document: r.doc, Bookmark: *b})
			if err1 == nil && err2 == nil && dest.Dest != nil {
				if page, err := r.FPDFDest_GetDestPageIndex(&requests.FPDFDest_GetDestPageIndex{Document: r.doc, Dest: *dest.Dest}); err == nil {
					marks[page.Index] = append(marks[page.Index], bookmark{title.Title, level})
				}
			}
			walk(b, level+1)
			b = must(r.FPDFBookmark_GetNextSibling(&requests.FPDFBookmark_GetNextSibling{Document: r.doc, Bookmark: *b})).Bookmark
		}
	}
	walk(nil, 1)
	return marks
}
