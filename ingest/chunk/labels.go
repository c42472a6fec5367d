package chunk

import (
	"slices"
	"strings"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

const maxAliases = 8 // labels or headings in a row that may share a description

// withTerms finds the definition list that an author made without one: a name on
// a line of its own, in bold or in a table of one row, over the blocks that describe it.
func withTerms(blocks []corpus.Block) []corpus.Block {
	if !slices.ContainsFunc(blocks, func(b corpus.Block) bool { return label(b) != "" }) {
		return blocks
	}
	var out []corpus.Block
	terms, bold := 0, map[string]int{}
	for _, b := range blocks {
		if b.Bold {
			bold[b.Text]++
		}
	}
	for rest := blocks; len(rest) > 0; {
		n := 0
		for n < len(rest) && label(rest[n]) != "" && (n == 0 || alone(rest[n-1]) && alone(rest[n])) {
			n++
		}
		end := n
		for n > 0 && end < len(rest) && !ends(rest[end], bold) {
			end++
		}
		prose := slices.ContainsFunc(rest[n:end], func(b corpus.Block) bool { return b.Kind != corpus.Code })
		if n > maxAliases || end == n || !prose && !rest[0].Bold { // an index, or a file's name over its content
			end = max(end, 1)
			out, rest = append(out, rest[:end]...), rest[end:]
			continue
		}
		out, rest, terms = append(out, asTerm(rest[:n], rest[n:end])), rest[end:], terms+1
	}
	if terms < 2 {
		return blocks
	}
	return out
}

// asTerm joins labels and their description. A table is never one of several labels.
func asTerm(labels, description []corpus.Block) corpus.Block {
	term := corpus.Block{Kind: corpus.Term, Anchor: labels[0].Anchor, Children: description}
	if labels[0].Kind == corpus.Table {
		row := labels[0].Rows[0]
		term.Text, term.Children = row[0], append([]corpus.Block{{Text: strings.Join(row[1:], "; ")}}, description...)
		return term
	}
	var names []string
	for _, b := range labels {
		names = append(names, b.Text)
	}
	term.Text = strings.Join(names, ", ")
	return term
}

// label returns the text of a block that does nothing but name an identifier.
func label(b corpus.Block) string {
	text := b.Text
	if b.Kind == corpus.Table && b.Header == nil && len(b.Rows) == 1 && len(b.Rows[0]) > 1 {
		text, b.Bold = b.Rows[0][0], true
	} else if b.Kind != corpus.Paragraph {
		return ""
	}
	if !terse(text) || !b.Bold && strings.ContainsAny(text, " \n") {
		return ""
	}
	names := named(text, corpus.InTerm)
	if !defines(names) || strings.Contains(strings.TrimSuffix(text, ":"), ": ") {
		return ""
	}
	name := names[0].Text
	if kind := ident.KindOf(name); kind > ident.Version && !ident.Location(name) || b.Bold && kind != ident.Number && name == strings.ToLower(name) {
		return text
	}
	return ""
}

// alone reports whether a label says nothing of its own, so that it may be an alias of the next.
func alone(b corpus.Block) bool {
	return b.Kind == corpus.Paragraph && len(strings.Fields(unbracket(b.Text))) < 3
}

// terse reports whether a text is too short, and too little like one, to be a sentence.
func terse(text string) bool {
	return text != "" && len(text) <= maxLabel && !strings.HasSuffix(text, ".") && strings.Count(unbracket(text), " ") < 10
}

// ends reports whether a block starts something else. "Fix" in bold does not, nor any bold line that recurs.
func ends(b corpus.Block, bold map[string]int) bool {
	first, _, _ := strings.Cut(b.Text, " ")
	return label(b) != "" || b.Bold && bold[b.Text] < 2 && terse(b.Text) && !strings.Contains(b.Text, ":") && !fields[strings.ToLower(first)]
}
