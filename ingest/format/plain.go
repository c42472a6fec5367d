package format

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"pinpoint/internal/corpus"
)

var (
	rstSign      = pattern("(?m)^ *\\.\\. ([\\w:-]+::( |$)|_[^:\n]+:)|:[a-z]+:`[^`\n]+`|(^|\\s)``[^`\\s][^`\n]*``")
	markdownSign = pattern("(?ms)^#{1,3} \\S[^\n]*\n\n.*^(```\\w*$|#{2,3} \\S[^\n]*\n\n)")
	asciiDocSign = pattern(`(?m)^(\[source[,\]]|(include|ifn?def)::\S+\[|[^\s.][^\n]*::\n\t\S)`)
	titleLabel   = pattern(`(?i)^(title|subject):\s+`)
	bullet       = pattern(`^([-*+•◦▪‣●]|\d{1,3}[.)]|\(?[a-z#]\)|\(\d{1,3}\)|[a-z#]\.)(?:\s+|$)`)
	numbered     = pattern(`^(\d{1,3}(?:\.\d{1,3})*)\.?\s+\p{Lu}`)
	// A name or a list of options, a gap, and a description on the same line.
	columns = pattern(`^(--?\w\S*(?:,? \S+){0,4}?|\S*[^\s.,;?!])(?:\t|\s{2})\s*\S`)
	// The start of an entry such as "E42: disk full".
	entry = pattern(`^\S+(:| [-–—=]) `)
	// A line of names with commas between, which may go on in the next.
	nameList  = pattern(`^(?:[^\s,]*[=_A-Z-][^\s,]*,\s*)+(?:[^\s,]*[^\s,.:])?$`)
	lowerWord = pattern(`^[a-z]+[.,]?(?: |$)`)
	// A name in several words with a note in brackets: "guest ok (S)".
	setting  = pattern(`^[a-z][a-z0-9 :-]+ [(<\[][^ ]+[)>\]]$`)
	manPage  = pattern(`(?m)^NAME\n +\S`)
	manTitle = pattern(`^(\S+\(\d\w*\))\s.*\)$`)
	boxes    = strings.NewReplacer("│", "|", "─", "-", "┌", "+", "┬", "+", "┐", "+", "├", "+", "┼", "+", "┤", "+", "└", "+", "┴", "+", "┘", "+")
	// The hyphen that a typesetter puts where it breaks a word.
	hyphenated = pattern(`‐\n *(\S+) *`)
)

// parseTxt reads a .txt file, which may hold a markup language.
func parseTxt(s string) (corpus.Document, error) {
	switch {
	case (strings.Contains(s, "::") || strings.Contains(s, "[source")) && asciiDocSign().MatchString(s):
		return parseAsciiDoc(s)
	case (strings.Contains(s, ".. ") || strings.Contains(s, "`")) && rstSign().MatchString(s):
		return parseRST(s)
	case strings.Contains(s, "## ") && markdownSign().MatchString(s):
		return parseMarkdown(s)
	}
	return parsePlain(s), nil
}

// parsePlain finds the structure that people give to text by layout alone.
func parsePlain(s string) corpus.Document {
	if strings.Contains(s, "‐\n") {
		s = hyphenated().ReplaceAllStringFunc(s, func(m string) string {
			rest := strings.TrimPrefix(m, "‐\n")
			return strings.TrimSpace(rest) + "\n" + rest[:len(rest)-len(strings.TrimLeft(rest, " "))]
		})
	}
	ls := alignFlags(splitLines(boxes.Replace(s)))
	ls = ls[ls.skipBlank(0):]
	var doc corpus.Document
	p := plain{levels{}}
	first, next := ls.at(0), ls.at(ls.skipBlank(1))
	if label := titleLabel().FindString(first.text); label != "" && next.text != "" {
		doc.Title = squeeze(first.text[len(label):])
	} else if m := manTitle().FindStringSubmatch(first.text); m != nil && next.text != "" {
		doc.Title = strings.ToLower(m[1])
	} else if next.text != "" && (ls[1].text == "" && next.indent <= first.indent+1 || rule(ls[1].text)) &&
		short(first.text, 120) && !rule(first.text) && !bullet().MatchString(first.text) {
		doc.Title = squeeze(first.text)
	}
	if doc.Title != "" {
		doc.Blocks, ls = []corpus.Block{heading(p.levels.of("title"), doc.Title, "")}, ls[1:]
	}
	doc.Blocks = append(doc.Blocks, p.blocks(ls, 0)...)
	return doc
}

type plain struct{ levels levels }

func (p plain) blocks(ls lines, depth int) []corpus.Block {
	var out []corpus.Block
	for i := ls.skipBlank(0); i < len(ls); i = ls.skipBlank(i) {
		l, rest := ls[i], ls[i:]
		if rule(l.text) {
			i++
		} else if style := headingStyle(ls, i); depth == 0 && style != "" {
			out = append(out, heading(p.levels.of(style), squeeze(l.text), ""))
			i++
		} else if n := rest.run(barred); n > 1 {
			out = append(out, barTable(rest[:n])...)
			i += n
		} else if m := bullet().FindStringSubmatch(l.text); m != nil && len(m[0]) < len(l.text) {
			body := rest.hang(len(m[0]))
			out = append(out, item(m[1], p.blocks(body, deeper(depth))))
			i += len(body)
		} else if name := defined(rest); name != "" {
			body := rest.hang(len(l.text) - len(strings.TrimSpace(l.text[len(name):])))
			out = append(out, term(name, p.blocks(body, deeper(depth))))
			i += len(body)
		} else if n := terms(rest); n > 0 {
			body := rest[n:].under(l.indent)
			name := strings.NewReplacer(",\n", ", ", "\n", ", ").Replace(rest[:n].String())
			out = append(out, term(squeeze(name), p.blocks(body, deeper(depth))))
			i += n + len(body)
		} else {
			n := 1
			for n < len(rest) && !startsBlock(rest[n:]) {
				n++
			}
			out = append(out, paragraph(rest[:n].String())...)
			i += n
		}
	}
	return out
}

// startsBlock reports whether the first line ends the paragraph above it.
func startsBlock(ls lines) bool {
	s := ls[0].text
	return s == "" || rule(s) || barred(ls[0]) || bullet().MatchString(s) || entry().MatchString(s) ||
		defined(ls) != "" && (!lowerWord().MatchString(s) || column(ls.at(1).text) != "") ||
		!strings.Contains(s, " ") && terms(ls) > 0
}

// defined is column for the first line, unless its gap is only that of justified prose.
func defined(ls lines) string {
	s, next := ls[0].text, ls.at(1)
	name := column(s)
	if name == "" {
		return ""
	}
	narrow := !strings.HasPrefix(s[len(name):], "\t") && !strings.HasPrefix(s[len(name):], "     ")
	goesOn := next.indent == ls[0].indent && lowerWord().MatchString(next.text) && column(next.text) == ""
	sentence := strings.Contains(name, " ") && strings.HasSuffix(name, ".") && !strings.HasSuffix(name, "..")
	if narrow && (name[0] == '(' || sentence || goesOn) {
		return ""
	}
	if name[0] == '-' || strings.Trim(name[1:], "abcdefghijklmnopqrstuvwxyz-()0123456789") != "" || strings.ContainsAny(name[len(name)-1:], "0123456789") {
		return name
	}
	if narrow && (strings.Count(s, "  ") > 2 || len(s) >= 55 && (next.text == "" || next.indent <= ls[0].indent)) {
		return ""
	}
	return name
}

// column returns the name that s describes in a second column, if it does.
func column(s string) string {
	if !gapped(s) {
		return ""
	}
	if m := columns().FindStringSubmatch(s[:min(len(s), 200)]); m != nil && strings.ContainsFunc(m[1], alphanumeric) {
		return m[1]
	}
	return ""
}

// gapped reports whether s has room for columns.
func gapped(s string) bool { return strings.Contains(s, "  ") || strings.Contains(s, "\t") }

func alphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// terms returns how many lines at the start are terms over an indented description.
func terms(ls lines) int {
	n := 1
	for n < maxAliases && ls.at(n).indent == ls[0].indent && strings.HasSuffix(ls[n-1].text, ",") && nameList().MatchString(ls[n-1].text) && ls.at(n).text != "" {
		n++
	}
	if next := ls.at(n); next.text != "" && next.indent >= ls[0].indent+2 && (n > 1 || nameList().MatchString(ls[0].text)) {
		return n
	}
	n = 1
	for n < maxAliases && ls.at(n).indent == ls[0].indent && strings.HasPrefix(ls.at(n).text, "-") && ls[0].text[0] == '-' {
		n++
	}
	s, next := ls[n-1].text, ls.at(n)
	few := s[0] == '-' || strings.Count(s, " ") < 3 && !strings.HasSuffix(s, ":") || setting().MatchString(s)
	if next.text == "" && few {
		next = ls.at(n + 1)
	}
	if next.text == "" || next.indent < ls[0].indent+2 || !short(strings.TrimSuffix(s, ":"), 100) ||
		!few && strings.Count(s, " ") > 9 || strings.ContainsAny(s[len(s)-1:], "{([\\") || s[0] == '<' {
		return 0
	}
	return n
}

// short reports whether s could be a title: not long, and not a sentence or part of one.
func short(s string, limit int) bool {
	return s != "" && utf8.RuneCountInString(s) <= limit && strings.ContainsFunc(s, alphanumeric) &&
		(!strings.ContainsAny(s[len(s)-1:], ".,;:") || strings.HasSuffix(s, "...")) && !strings.HasSuffix(s, "。")
}

// headingStyle tells how line i is marked as a heading, if it is.
func headingStyle(ls lines, i int) string {
	s, above, below := ls[i].text, ls.at(i-1).text, ls.at(i+1).text
	if above != "" && !rule(above) || !short(strings.TrimSuffix(s, ":"), 100) {
		return ""
	}
	if rule(below) && len(below) >= 3 && len(below) < 2*len(s)+8 {
		return below[:1]
	}
	if m := numbered().FindStringSubmatch(s); m != nil {
		dots := strings.Count(m[1], ".")
		step := dots == 0 && (!titleCase(s) || bullet().MatchString(ls.at(i+2).text) || bullet().MatchString(ls.at(i-2).text))
		if below == "" && !step && short(s, 80) {
			return "number" + strings.Repeat(".", dots)
		}
		return ""
	}
	if ls[i].indent < 4 && capitals(s) && !capitals(below) && column(s) == "" && !bullet().MatchString(s) &&
		!strings.ContainsAny(s, `=*;|<>{}\[`) && (terms(ls[i:]) == 0 || !strings.ContainsAny(s, "_0123456789")) {
		return "capitals"
	}
	return ""
}

func capitals(s string) bool {
	upper := 0
	for _, r := range s {
		if unicode.IsUpper(r) {
			upper++
		} else if unicode.IsLetter(r) {
			return false
		}
	}
	return upper >= 3
}

// titleCase reports whether every long word of s starts with a capital.
func titleCase(s string) bool {
	for word := range strings.FieldsSeq(s) {
		if r, _ := utf8.DecodeRuneInString(word); len(word) > 4 && unicode.IsLower(r) {
			return false
		}
	}
	return true
}

// barred reports whether l is a row or a border of a table drawn with bars.
func barred(l line) bool {
	return strings.HasPrefix(l.text, "|") && strings.Count(l.text, "|") > 2 || border(l.text)
}

func border(s string) bool {
	return len(s) > 4 && (s[0] == '+' || s[0] == '|') && strings.Trim(s, "+|-=: ") == "" && strings.ContainsAny(s, "-=")
}

// barTable reads a table with one row to a line or, if rules part its rows, to a band of lines.
func barTable(ls lines) []corpus.Block {
	var header []string
	var rows [][]string
	rules := 0
	for _, l := range ls {
		if border(l.text) {
			rules++
		}
	}
	for i, l := range ls {
		if border(l.text) {
			if header == nil && len(rows) == 1 && i < len(ls)-1 {
				header, rows = rows[0], nil
			}
			continue
		}
		row := strings.Split(strings.TrimSuffix(l.text[1:], "|"), "|")
		wrapped := len(rows) > 0 && !border(ls[i-1].text) && len(row) == len(rows[len(rows)-1]) && (rules > 3 || squeeze(row[0]) == "")
		if !wrapped {
			rows = append(rows, make([]string, len(row)))
		}
		for j, cell := range row {
			if last := rows[len(rows)-1]; len(last[j]) < 4096 {
				last[j] = strings.TrimSpace(last[j] + " " + squeeze(cell))
			} else if squeeze(cell) != "" {
				rows = append(rows, row) // too tall to be one row
				break
			}
		}
	}
	return table(header, rows)
}
