package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/mitchellh/go-wordwrap"
	"golang.org/x/term"

	"pinpoint/internal/corpus"
)

func printJSON(v any) error {
	e := json.NewEncoder(os.Stdout)
	e.SetEscapeHTML(false)
	return e.Encode(v)
}

// printTable aligns the cells of a text, which tabs part.
func printTable(text string) error {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(w, printable(text))
	return cmp.Or(err, w.Flush())
}

// printable keeps a document or a question from sending commands to the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, s)
}

// styled returns text in an ANSI style on a terminal, and plain when piped.
func styled(style, text string) string {
	if os.Getenv("NO_COLOR") != "" || !term.IsTerminal(int(os.Stdout.Fd())) {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func bold(text string) string { return styled("1", text) }
func dim(text string) string  { return styled("2", text) }

// brief returns the start of a text, on one line.
func brief(text string, n int) string {
	runes := []rune(strings.Join(strings.Fields(printable(text)), " "))
	if len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return string(runes)
}

func label(p corpus.Passage) string {
	text := brief(strings.TrimSuffix(p.Title+" > "+p.Heading, " > "), 120)
	if p.Page > 0 {
		text += fmt.Sprint(", page ", p.Page)
	}
	return text
}

var quoteLead = regexp.MustCompile(`(?m)^\*\*(.+)\*\*( \[\d\])$`)

// laidOut wraps the prose of Markdown for a terminal and makes its headings bold. Piped, it stays as it is.
func laidOut(markdown string) string {
	width, _, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width < 20 {
		return markdown
	}
	lines, code := strings.Split(markdown, "\n"), false
	for i, line := range lines {
		marks, title, _ := strings.Cut(line, " ")
		switch {
		case strings.HasPrefix(strings.TrimSpace(line), "```"):
			code = !code
		case code, strings.HasPrefix(line, "|"), quoteLead.MatchString(line):
		case marks != "" && strings.Trim(marks, "#") == "":
			lines[i] = bold(title)
		default:
			lines[i] = wordwrap.WrapString(line, uint(min(width, 100)))
		}
	}
	return strings.Join(lines, "\n")
}

func showAnswer(w io.Writer, a corpus.Answer) {
	text := quoteLead.ReplaceAllString(laidOut(printable(a.Text)), bold("$1")+"$2") + "\n"
	for i, c := range a.Citations {
		if i == 0 {
			text += "\n"
		}
		text += fmt.Sprintf("[%d] %s  %s\n", c.N, label(c.Passage), dim(printable(cmp.Or(c.URL, c.Path))))
	}
	_, _ = io.WriteString(w, text)
}

func showResult(w io.Writer, r corpus.Result) {
	var text string
	for _, id := range r.Identifiers {
		text += bold(id.Text) + ": " + string(id.Status)
		if id.Asked != "" {
			text += ", assumed for " + id.Asked
		}
		if len(id.Suggestions) > 0 {
			text += "; nearest: " + strings.Join(id.Suggestions, ", ")
		}
		text += "\n"
	}
	if r.Rewrite != "" {
		text += "Also searched: " + brief(r.Rewrite, 500) + "\n"
	}
	for i, h := range r.Hits {
		why := strings.ReplaceAll(fmt.Sprintf("bm25 %d, vector %d, fused %d, rerank %d", h.Ranks.BM25, h.Ranks.Vector, h.Ranks.Fused, h.Ranks.Rerank), " 0", " -")
		if h.Defines != "" {
			why = "defines " + h.Defines + "; " + why
		}
		text += fmt.Sprintf("\n%d. %s  %s\n   %s\n   %s\n", i+1, bold(label(h.Passage)), dim(printable(cmp.Or(h.URL, h.Path))), dim(why), brief(h.Body(), 160))
	}
	if len(r.Hits) == 0 {
		text += "No passage matches.\n"
	}
	_, _ = io.WriteString(w, strings.TrimPrefix(text, "\n"))
}
