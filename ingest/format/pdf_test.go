package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

// pdfFile returns a PDF of the given content streams, with fonts R (roman), B
// (bold) and M (monospaced). trailer is added to the trailer's dictionary.
func pdfFile(trailer string, pages ...string) []byte {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", ""}
	var kids strings.Builder
	for _, content := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", len(objects)+1)
		objects = append(objects, fmt.Sprintf("<</Type/Page/Parent 2 0 R/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	const font = "<</Type/Font/Subtype/Type1/Encoding/WinAnsiEncoding/BaseFont/"
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]/MediaBox[0 0 612 792]/Resources<</Font<</R %sHelvetica>>/B %[3]sHelvetica-Bold>>/M %[3]sCourier>>>>>>>>",
		len(pages), &kids, font)
	b, xref := bytes.NewBufferString("%PDF-1.4\n"), bytes.NewBufferString("0000000000 65535 f \n")
	for i, o := range objects {
		fmt.Fprintf(xref, "%010d 00000 n \n", b.Len())
		fmt.Fprintf(b, "%d 0 obj\n%s\nendobj\n", i+1, o)
	}
	fmt.Fprintf(b, "xref\n0 %d\n%strailer\n<</Size %[1]d/Root 1 0 R%[3]s>>\nstartxref\n%d\n%%%%EOF", len(objects)+1, xref, trailer, b.Len())
	return b.Bytes()
}

// show sets text at a position; font is a name and a size, such as "R 10".
func show(font string, x, y int, text string) string {
	return fmt.Sprintf("BT /%s Tf %d %d Td (%s) Tj ET\n", font, x, y, text)
}

func TestPDFStructure(t *testing.T) {
	first := show("B 16", 72, 700, "Settings") +
		show("M 10", 72, 670, "-r") + show("M 10", 72, 658, "--max-retries") +
		show("R 10", 100, 646, "How often the client tries again before it gives up and reports a failed con-") +
		show("R 10", 100, 634, "nection. It waits longer each time; the first wait is set by the flag --retry-") +
		show("R 10", 100, 622, "delay.")
	second := show("R 10", 100, 700, "Zero means never.") +
		show("R 10", 72, 670, "E4012") + show("R 10", 150, 670, "Disk full.") +
		show("B 10", 72, 640, "Code") + show("B 10", 150, 640, "Meaning") + show("B 10", 300, 640, "Fix") +
		show("R 10", 72, 625, "PGX-4012") + show("R 10", 150, 625, "The pool is") + show("R 10", 300, 625, "Raise it.") +
		show("R 10", 150, 613, "exhausted.") +
		show("R 10", 72, 580, "1. Run this:") + show("M 10", 90, 560, "pgx stop") + show("M 10", 90, 548, "pgx start")
	expect(t, outline(t, "a.pdf", pdfFile("", first, second)), `
h1 #page=1: Settings
term #page=1: -r, --max-retries
  p #page=1: How often the client tries again before it gives up and reports a failed connection. It waits longer each time; the first wait is set by the flag --retry-delay.
  p #page=2: Zero means never.
term #page=2: E4012
  p #page=2: Disk full.
table #page=2: Code ¦ Meaning ¦ Fix
  PGX-4012 ¦ The pool is exhausted. ¦ Raise it.
item #page=2: 1.
  p #page=2: Run this:
  code #page=2: pgx stop\npgx start
`)
}

// manualPage documents one code, between a running header and footer.
func manualPage(n int) string {
	return show("R 9", 72, 750, "Pgx manual") + show("B 10", 72, 700, fmt.Sprint("PGX-", 4000+n)) +
		show("R 10", 90, 688, fmt.Sprintf("This is raised when check number %d fails.", 7*n)) +
		show("R 9", 290, 40, fmt.Sprintf("Page %d of 50", n))
}

func TestPDFIsCitedByPageWithoutHeadersAndFooters(t *testing.T) {
	var pages []string
	var want strings.Builder
	for n := 1; n <= 50; n++ {
		pages = append(pages, manualPage(n))
		fmt.Fprintf(&want, "term #page=%d: PGX-%d\n  p #page=%[1]d: This is raised when check number %[3]d fails.\n", n, 4000+n, 7*n)
	}
	expect(t, outline(t, "a.pdf", pdfFile("", pages...)), want.String())
}

func TestUnreadablePDFsAreSkippedWithAReason(t *testing.T) {
	image := "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
	key := strings.Repeat("k", 32)
	for reason, data := range map[string][]byte{
		"scan":      pdfFile("", image),
		"encrypted": pdfFile("/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O("+key+")/U("+key+")>>", manualPage(1)),
		"damaged":   pdfFile("", manualPage(1))[:40],
	} {
		if got := outline(t, "a.pdf", data); !strings.HasPrefix(got, "skip: ") || !strings.Contains(got, reason) {
			t.Errorf("got %q, want a skip for %q", got, reason)
		}
	}
}

func TestStoppedPDFsFreeTheirReaders(t *testing.T) {
	must(pdfEngine())
	long := pdfFile("", strings.Repeat(manualPage(1), 20_000))
	for range 4 { // more than there are readers
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err := Parse(ctx, "a.pdf", long)
		if cancel(); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v", err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := Parse(ctx, "a.pdf", pdfFile("", manualPage(1))); err != nil {
		t.Error(err)
	}
}
