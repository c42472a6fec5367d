package ingest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
	"pinpoint/internal/store/storetest"
)

func TestARefusedPassageHoldsUpNoOther(t *testing.T) {
	r := newRig(t, numbered(300))
	r.server.fail(func(inputs []string) int {
		if slices.ContainsFunc(inputs, func(s string) bool { return strings.Contains(s, "number 7.") }) {
			return http.StatusBadRequest
		}
		return 0
	})
	src := r.add(r.dir, nil)
	if got := r.sync(src); got.Embedded != 299 || got.Unembedded != 1 || !strings.Contains(got.EmbedError, "Page 7") {
		t.Errorf("%d embedded, %d not: %s", got.Embedded, got.Unembedded, got.EmbedError)
	}
	r.server.fail(nil)
	r.restart("first")
	if got := r.sync(src); got.Embedded != 1 || got.EmbedError != "" {
		t.Errorf("once it is taken, %d embedded: %s", got.Embedded, got.EmbedError)
	}
}

func TestScannedPagesAreNamedOnEverySync(t *testing.T) {
	const text, scan = "BT /F 9 Tf 9 50 Td (The pool is full.) Tj ET", "99 0 0 99 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI"
	pdf := "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Kids[3 0 R 5 0 R 7 0 R 9 0 R 11 0 R]/Count 5" +
		"/MediaBox[0 0 99 99]/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj\n"
	for i, page := range []string{text, scan, scan, " ", scan} {
		pdf += fmt.Sprintf("%d 0 obj <</Type/Page/Parent 2 0 R/Contents %d 0 R>> endobj\n%[2]d 0 obj <</Length %d>> stream\n%s\nendstream endobj\n", 3+2*i, 4+2*i, len(page), page)
	}
	r := newRig(t, map[string]string{"a.pdf": pdf + "trailer <</Root 1 0 R>>\n%%EOF"})
	src := r.add(r.dir, nil)
	for _, edits := range []string{"+a.pdf", ""} {
		r.skipped(r.expect(src, edits), map[string]string{"a.pdf": "on page 2-3, 5;"})
	}
	if size, err := r.Store.SourceSize(t.Context(), src.Name); err != nil || size.Documents != 1 || !strings.Contains(r.text(), "The pool is full.") {
		t.Errorf("%+v, %v: %s", size, err, r.text())
	}
}

func TestOddTextIsStoredSmallAndReadable(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		r := rigOn(t, s, map[string]string{
			"long.md":  "# " + strings.Repeat("word ", 2000) + "\n\nThe pool.",
			"nul.json": `{"openapi": "3.0.0", "paths": {"/a": {"get": {"summary": "The\u0000 pool", "description": "It is\u0000 full."}}}}`,
		})
		r.expect(r.add(r.dir, func(s *corpus.Source) { s.BaseURL = "https://docs.example.com" }), "+long.md +nul.json")
		passages, err := s.Passages(t.Context(), []int64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16})
		if r.must(err); len(passages[2].URL) > 100 || !strings.Contains(fmt.Sprint(passages), "It is full.") {
			t.Errorf("got %.200v", passages)
		}
	})
}

func TestAFileOfCountlessPartsIsSkipped(t *testing.T) {
	r := newRig(t, map[string]string{"a.md": "The pool.", "cells.md": "|a|\n|-|\n" + strings.Repeat("|c|\n", 600_000), "tags.html": strings.Repeat("<p>x", 1_600_000)})
	r.skipped(r.expect(r.add(r.dir, nil), "+a.md"), map[string]string{"cells.md": "split it", "tags.html": "split it"})
}
