package format

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/tools/txtar"

	"pinpoint/internal/corpus"
)

var update = flag.Bool("update", false, "rewrite the .want files in testdata")

// outline parses a file and writes the result, or the error, one block to a line.
func outline(t testing.TB, name string, data []byte) string {
	doc, err := Parse(t.Context(), name, data)
	if err != nil {
		return "skip: " + err.Error() + "\n"
	}
	var b strings.Builder
	if doc.Title != "" {
		fmt.Fprintf(&b, "title: %s\n", doc.Title)
	}
	var write func([]corpus.Block, string)
	write = func(blocks []corpus.Block, indent string) {
		for _, x := range blocks {
			label := []string{"p", fmt.Sprint("h", x.Level), "code " + x.Lang, "item", "term", "table"}[x.Kind]
			if label = strings.TrimSpace(label); x.Anchor != "" {
				label += " #" + x.Anchor
			}
			s := strings.ReplaceAll(x.Text, "\n", `\n`) + strings.Join(x.Header, " ¦ ")
			fmt.Fprintf(&b, "%s%s\n", indent, strings.TrimSpace(label+": "+s))
			for _, row := range x.Rows {
				fmt.Fprintf(&b, "%s  %s\n", indent, strings.TrimSpace(strings.Join(row, " ¦ ")))
			}
			write(x.Children, indent+"  ")
		}
	}
	write(doc.Blocks, "")
	return b.String()
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if want = strings.TrimPrefix(want, "\n"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

// samples returns the input files in testdata.
func samples(t testing.TB) []txtar.File {
	var files []txtar.File
	for _, path := range must(filepath.Glob("testdata/*.txtar")) {
		files = append(files, must(txtar.ParseFile(path)).Files...)
	}
	if len(files) == 0 {
		t.Fatal("no samples")
	}
	return slices.DeleteFunc(files, func(f txtar.File) bool { return strings.HasSuffix(f.Name, ".want") })
}

// In the archives of testdata, each file is followed by what it parses to.
func TestGolden(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/*.txtar")) {
		var fresh txtar.Archive
		files := must(txtar.ParseFile(path)).Files
		for i, f := range files {
			if strings.HasSuffix(f.Name, ".want") {
				continue
			}
			got := outline(t, f.Name, f.Data)
			fresh.Files = append(fresh.Files, f, txtar.File{Name: f.Name + ".want", Data: []byte(got)})
			if !*update {
				t.Run(f.Name, func(t *testing.T) { expect(t, got, string(files[i+1].Data)) })
			}
		}
		if *update {
			must(0, os.WriteFile(path, txtar.Format(&fresh), 0o644))
		}
	}
}

func TestFilesAsPeopleSaveThemGiveTheCleanResult(t *testing.T) {
	for _, f := range samples(t) {
		// The first accent comes late, where a decoder that samples the start misses it.
		clean := bytes.ReplaceAll(f.Data, []byte("Too old"), []byte("Tôo “old”"))
		if strings.HasSuffix(f.Name, ".md") {
			clean = append(clean, "\n"+strings.Repeat("x ", 600)+"café\n"...)
		}
		crlf := bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))
		want := outline(t, f.Name, clean)
		if strings.HasSuffix(f.Name, ".md") && !strings.Contains(want, "café") {
			t.Errorf("%s: a late accent was garbled", f.Name)
		}
		for form, data := range map[string][]byte{
			"BOM and CRLF": append([]byte("\ufeff"), crlf...),
			"colour codes": append([]byte("\x1b[0m"), clean...),
			"CR":           bytes.ReplaceAll(clean, []byte("\n"), []byte("\r")),
			"UTF-16LE":     must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)),
			"UTF-16BE":     must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(clean)),
			"Windows-1252": must(charmap.Windows1252.NewEncoder().Bytes(crlf)),
		} {
			t.Run(f.Name+" "+form, func(t *testing.T) { expect(t, outline(t, strings.ToUpper(f.Name), data), want) })
		}
	}
}

func TestUnreadableFilesAreSkippedWithAReason(t *testing.T) {
	var laughs, unclosed strings.Builder
	for i := range 400 {
		fmt.Fprintf(&unclosed, "<b id=%d>", i)
	}
	laughs.WriteString("openapi: 3.0.0\ninfo: {}\nx0: &x0 [ha]\n")
	for i := range 40 {
		fmt.Fprintf(&laughs, "x%d: &x%[1]d [*x%d, *x%[2]d]\n", i+1, i)
	}
	laughs.WriteString("definitions: {a: {example: *x40}}")
	for _, c := range []struct{ name, data, reason string }{
		{"a.md", "", "empty"},
		{"a.pdf", " \n", "empty"},
		{"a.txt", "\ufeff\n", "no text"},
		{"a.txt", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "binary"},
		{"a.exe", "MZ", "not in a supported format"},
		{"a.md", strings.Repeat("x", maxText+1), "over 32 MB"},
		{"a.pdf", "<html>Sign in</html>", "not a PDF"},
		{"a.docx", "\xd0\xcf\x11\xe0\xa1\xb1", "encrypted"},
		{"a.xlsx", "Code,Meaning", "not a .xlsx"},
		{"a.html", strings.Repeat("<div>", 1000) + "x", "too deeply"},
		{"a.html", "<p>" + unclosed.String() + strings.Repeat("<p>x", 10_000), "too deeply"},
		{"a.md", strings.Repeat("> ", 1000) + "x", "too deeply"},
		{"a.md", strings.Repeat("|a", 300) + "\n" + strings.Repeat("|-", 300), "256 columns"},
		{"a.rst", strings.Repeat("- ", 1000) + "x", "too deeply"},
		{"a.txt", strings.Repeat("- ", 1000) + "x", "too deeply"},
		{"a.json", `{"openapi":"3.0","a":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + "}", "too deeply"},
		{"a.yaml", laughs.String(), "references expand"},
		{"a.adoc", ":a: ha\n" + strings.Repeat(":a: {a}{a}\n", 40), "expands to"},
	} {
		if got := outline(t, c.name, []byte(c.data)); !strings.HasPrefix(got, "skip: ") || !strings.Contains(got, c.reason) {
			t.Errorf("%s %.20q: got %.100q, want a skip for %q", c.name, c.data, got, c.reason)
		}
	}
}

func TestEndlessInlineMarkupStaysText(t *testing.T) {
	for _, mark := range []string{"[", "*a ", "![", "<a ", "[a](", "**_"} {
		if got := outline(t, "a.md", []byte("x "+strings.Repeat(mark, 50_000)+" PGX-4012")); !strings.HasSuffix(got, "PGX-4012\n") {
			t.Errorf("%q repeated: got %.80q", mark, got)
		}
	}
}

func TestCancelledParseReturnsTheContextsError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Parse(ctx, "a.md", []byte("x")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestDeepHeadingKeepsItsOwnAnchor(t *testing.T) {
	var page strings.Builder
	for i := 1; i <= 50; i++ {
		fmt.Fprintf(&page, "## Step %d\nText %[1]d.\n", i)
	}
	if got := outline(t, "a.md", []byte(page.String())); !strings.Contains(got, "h2 #step-40: Step 40\np: Text 40.\n") {
		t.Errorf("got:\n%s", got)
	}
}
