// Package format parses files into the one document model, corpus.Document.
//
// Parsers keep whatever tells where something is defined (headings, terms,
// table cells, list items, anchors) and drop what is not content. They do not
// decide what an identifier is: the chunker does, once for all formats.
package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"pinpoint/internal/corpus"
	"pinpoint/internal/text"
)

// Version changes whenever the same bytes may parse differently, so that
// stored documents are parsed again.
const Version = 3

// Limits on one file; docs/formats.md states them for users.
const (
	MaxSize     = 128 << 20 // bytes of any file
	maxText     = 32 << 20  // bytes of a file in a text format
	maxUnpacked = 256 << 20 // bytes that a file may expand to
	maxParts    = 1_500_000 // lines, table cells and tags of a text, each of which can take 1 KB of memory
	maxDepth    = 100       // levels of nested lists, quotes and definitions
	maxTime     = 5 * time.Minute
)

// ErrUnsupported marks a file that is not documentation in a known format, such
// as JSON that is not OpenAPI.
var ErrUnsupported = errors.New("the file is not in a supported format")

// ErrReader is no fault of the file, which may well be read later.
var ErrReader = errors.New("the PDF reader could not start")

// ErrPartial comes with a document that lacks a part of its file.
var ErrPartial = errors.New("only a part of the file is indexed")

var (
	errEmpty  = errors.New("the file has no text")
	errBinary = errors.New("the file holds binary data, not text; check its extension or save it as UTF-8")
	errDeep   = errors.New("the file is nested too deeply; flatten its structure")
	errParts  = errors.New("the file has over 1.5 million lines, table cells and tags; split it")
	errSlow   = fmt.Errorf("reading the file took over %.0f minutes; split it", maxTime.Minutes())
)

func errLarge(what string, limit int) error {
	return fmt.Errorf("the file %s over %d MB; split it", what, limit>>20)
}

// A refusal is the panic with which a recursive parser unwinds to Parse.
type refusal struct{ error }

// must unwinds to Parse, which reports the file as damaged.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type parser func(ctx context.Context, data []byte) (corpus.Document, error)

func parserFor(name string) parser {
	switch strings.ToLower(path.Ext(name)) {
	case ".md", ".markdown", ".mdown", ".mdx":
		return textual(parseMarkdown)
	case ".html", ".htm", ".xhtml":
		return textual(parseHTML)
	case ".rst", ".rest":
		return textual(parseRST)
	case ".txt", ".text":
		return textual(parseTxt)
	case ".pdf":
		return parsePDF
	case ".docx":
		return parseDOCX
	case ".xlsx", ".xlsm":
		return parseXLSX
	case ".csv", ".tsv":
		return textual(parseCSV)
	case ".adoc", ".asciidoc":
		return textual(parseAsciiDoc)
	case ".json", ".yaml", ".yml":
		return parseOpenAPI
	}
	return nil
}

// Supported reports whether Parse knows the extension of name.
func Supported(name string) bool { return parserFor(name) != nil }

// Parse reads data in the format that the extension of name gives, in any case.
// An error is one sentence that tells users why the file, or with ErrPartial a part
// of it, is skipped; or else the error of ctx. Parse never panics.
func Parse(ctx context.Context, name string, data []byte) (corpus.Document, error) {
	parse := parserFor(name)
	switch {
	case parse == nil:
		return corpus.Document{}, ErrUnsupported
	case ctx.Err() != nil:
		return corpus.Document{}, ctx.Err()
	case len(data) > MaxSize:
		return corpus.Document{}, errLarge("is", MaxSize)
	case len(bytes.TrimSpace(data)) == 0:
		return corpus.Document{}, errors.New("the file is empty")
	}
	ctx, cancel := context.WithTimeoutCause(ctx, maxTime, errSlow)
	defer cancel()

	// Libraries take no context and may panic on damaged files, so they run aside.
	var doc corpus.Document
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			switch p := recover().(type) {
			case nil:
			case refusal:
				err = p.error
			default:
				err = fmt.Errorf("the file is damaged (%s); save it again", strings.SplitN(fmt.Sprint(p), "\n", 2)[0])
			}
			done <- err
		}()
		doc, err = parse(ctx, data)
		doc.Blocks = withUsage(doc.Blocks)
	}()
	select {
	case <-ctx.Done():
		return corpus.Document{}, context.Cause(ctx)
	case err := <-done:
		if err == nil && len(doc.Blocks) == 0 {
			err = errEmpty
		}
		if err != nil && !errors.Is(err, ErrPartial) {
			return corpus.Document{}, err
		}
		return doc, err
	}
}

// textual adapts a parser of decoded text.
func textual(parse func(string) (corpus.Document, error)) parser {
	return func(_ context.Context, data []byte) (corpus.Document, error) {
		s, err := decode(data)
		if err != nil {
			return corpus.Document{}, err
		}
		if strings.Count(s, "\n")+strings.Count(s, "|")+strings.Count(s, "<") > maxParts {
			return corpus.Document{}, errParts
		}
		return parse(s)
	}
}

func decode(data []byte) (string, error) {
	if len(data) > maxText {
		return "", errLarge("is", maxText)
	}
	s := text.Decode(data)
	controls := 0
	for i := range len(s) {
		if c := s[i]; c < '\a' || c > '\r' && c < 0x1a {
			controls++
		}
	}
	if controls*100 > len(s) { // a stray one does not make a page binary
		return "", errBinary
	}
	if strings.Contains(s, "\x1b[") {
		s = colour().ReplaceAllString(s, "")
	}
	return visible(s), nil
}

var colour = pattern(`\x1b\[[\d;]*m`) // in text pasted from a terminal

// visible removes characters that show as nothing yet would split an identifier.
// Joiners stay, because Persian and Indic spelling needs them.
func visible(s string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case 0, '\u00ad', '\u200b', '\u2060', '\ufeff':
			return -1
		case '\u00a0':
			return ' '
		}
		return r
	}, s)
}
