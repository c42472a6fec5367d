package format

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pinpoint/internal/corpus"
)

// pattern compiles expr on first use, which keeps process start cheap.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// oneOf reports whether word is in a list separated by spaces.
func oneOf(word, list string) bool {
	for at := 0; word != ""; {
		i := strings.Index(list[at:], word)
		if i < 0 {
			break
		}
		start, end := at+i, at+i+len(word)
		if (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return !strings.Contains(word, " ")
		}
		at = start + 1
	}
	return false
}

// squeeze makes one line of s, with single spaces.
func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

// capital gives a lower-case ASCII keyword as a label: "note" becomes "Note".
func capital(s string) string {
	if s == "" {
		return ""
	}
	return strings.ToUpper(s[:1]) + strings.ToLower(s[1:])
}

// paragraph returns s as a paragraph, or nothing if it is blank.
func paragraph(s string) []corpus.Block {
	if s = strings.TrimSpace(s); s == "" {
		return nil
	}
	return []corpus.Block{{Text: s}}
}

// code returns s as a code block, or nothing if it is blank.
func code(s, lang string) []corpus.Block {
	if s = strings.TrimLeft(strings.TrimRight(s, " \t\n"), "\n"); s == "" {
		return nil
	}
	return []corpus.Block{{Kind: corpus.Code, Text: s, Lang: lang}}
}

func heading(level int, s, anchor string) corpus.Block {
	return corpus.Block{Kind: corpus.Heading, Level: level, Text: s, Anchor: anchor}
}

func term(s string, description []corpus.Block) corpus.Block {
	return corpus.Block{Kind: corpus.Term, Text: s, Children: description}
}

// item returns a list item; any marker but a number or letter becomes "-".
func item(marker string, content []corpus.Block) corpus.Block {
	if !strings.ContainsAny(marker, ".)") || strings.Trim(marker, "#.") == "" {
		marker = "-"
	}
	return corpus.Block{Kind: corpus.Item, Text: marker, Children: content}
}

// table returns the rows that are not blank as a table, or nothing. A header
// without rows is kept as a row.
func table(header []string, rows [][]string) []corpus.Block {
	if rows = slices.DeleteFunc(rows, blankRow); blankRow(header) {
		header = nil
	} else if len(rows) == 0 {
		header, rows = nil, [][]string{header}
	}
	if len(rows) == 0 {
		return nil
	}
	return []corpus.Block{{Kind: corpus.Table, Header: header, Rows: rows}}
}

func blankRow(row []string) bool {
	return !slices.ContainsFunc(row, func(c string) bool { return c != "" })
}

func isHeading(b corpus.Block) bool { return b.Kind == corpus.Heading }

// each calls f on every block, parents first.
func each(blocks []corpus.Block, f func(*corpus.Block)) {
	for i := range blocks {
		f(&blocks[i])
		each(blocks[i].Children, f)
	}
}

// flatten gives blocks as one line, for a table cell or a term.
func flatten(blocks []corpus.Block) string {
	var parts []string
	each(blocks, func(b *corpus.Block) {
		if b.Kind == corpus.Code {
			parts = append(parts, "`"+b.Text+"`")
			return
		}
		parts = append(append(parts, b.Text), b.Header...)
		for _, row := range b.Rows {
			parts = append(parts, row...)
		}
	})
	return squeeze(strings.Join(parts, " "))
}

// maxAliases is how many terms may share a description. A longer run of bare
// terms is an index.
const maxAliases = 12

// joinAliases merges each run of terms without a description into the term that
// ends the run. Terms that nothing describes become paragraphs.
func joinAliases(blocks []corpus.Block) []corpus.Block {
	out := blocks[:0]
	for i := 0; i < len(blocks); i++ {
		start := i
		for i < len(blocks) && blocks[i].Kind == corpus.Term && len(blocks[i].Children) == 0 {
			i++
		}
		if start < i && i < len(blocks) && blocks[i].Kind == corpus.Term && i-start < maxAliases {
			for _, alias := range slices.Backward(blocks[start:i]) {
				blocks[i].Text = strings.TrimSuffix(alias.Text, ",") + ", " + blocks[i].Text
				if alias.Anchor != "" {
					blocks[i].Anchor = alias.Anchor
				}
			}
			start = i
		}
		for _, bare := range blocks[start:i] {
			out = append(out, corpus.Block{Text: bare.Text, Anchor: bare.Anchor})
		}
		if i < len(blocks) {
			out = append(out, blocks[i])
		}
	}
	return out
}

// replace replaces each match of re in s by what f makes of its groups. It takes
// long text in pieces, since every unclosed mark is followed to the end of one.
func replace(re *regexp.Regexp, s string, f func(groups []string) string) string {
	const piece = 4096
	var b strings.Builder
	for groups := make([]string, re.NumSubexp()+1); s != ""; {
		n, end := len(s), 0
		if n > piece {
			n = cmp.Or(strings.LastIndex(s[:piece], ". ")+1, piece)
		}
		for _, m := range re.FindAllStringSubmatchIndex(s[:n], -1) {
			for i := range groups {
				groups[i] = s[max(m[2*i], 0):max(m[2*i+1], 0)]
			}
			b.WriteString(s[end:m[0]])
			b.WriteString(f(groups))
			end = m[1]
		}
		b.WriteString(s[end:n])
		s = s[n:]
	}
	return b.String()
}
