package chunk

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

const maxLabel = 400 // bytes of a heading, term or cell that can name something

var (
	numbering = regexp.MustCompile(`^(?:§ ?)?((?:\d+|[A-Z])(?:\.\d+)+|\d{1,2}|\(\d+\))\.?\s+`)
	aliases   = regexp.MustCompile(`,\s+|\s*\|\s*|\s+(?:/|or)\s+`)
	// A word that only says what sort of thing a name is: "Listen Directive".
	sort = regexp.MustCompile("(?i)^[`>()]* (?:directive|option|parameter|setting|property|variable|flag|function|method|class|command|" +
		"statement|attribute|element|field|macro|keyword|module|event|error|exception|hook|header)$")
	// What may follow a name that is being defined: nothing, a description, a value, arguments or a type.
	afterName = regexp.MustCompile("^[`'\"*]*(?:$|\\s*[:;=(\\[<{—–,]|\\s+-+\\s|\\.$)")
	endpoint  = regexp.MustCompile("^`?(?:(?:GET|PUT|POST|DELETE|PATCH|HEAD) +`?)?(/[\\w{}:./-]+)`?(?:$|\\s*[:—–-] )")
	call      = regexp.MustCompile(`^(?:\[[^\]]*\]|\w+) = ([A-Za-z_][\w.]*) ?\(`) // y = name (x)
	reference = regexp.MustCompile(`^\S+(?:\(\d\w*\),?|[-‐])$`)
	pattern   = regexp.MustCompile("^`?([\\w-]+(?:\\.[\\w-]+)*\\.[<{][\\w-]+[>}](?:\\.[\\w-]+)+)") // remote.<name>.url
	// A setting or a command in several words, and perhaps its arguments: "guest ok (S)", "timeout queue <ms>", "Max Jobs = N".
	phrase   = regexp.MustCompile("^`?([a-z][a-z0-9-]*(?:[ :][a-z][a-z0-9-]*){1,6})`?(?:$| ?[(<\\[{=])|^([A-Z]\\w*(?: [A-Z]\\w*){1,6}) =")
	oddFlag  = regexp.MustCompile("^`?-[^A-Za-z-]`?, ") // -8, --log-facility
	codeStem = regexp.MustCompile(`^[A-Za-z]{1,8}[-_]?\d{3,}[A-Z]?\b`)
)

// named returns the identifiers in a heading, title, term or cell. Those that
// the label is about get the given place, any others corpus.InPhrase.
func named(label string, place corpus.Place) []corpus.Name {
	label, _, _ = strings.Cut(ident.Fold(clip(label, maxLabel)), "\n")
	var names []corpus.Name
	add := func(text string, place corpus.Place) {
		if !slices.ContainsFunc(names, func(n corpus.Name) bool { return n.Text == text }) {
			names = append(names, corpus.Name{Text: text, Place: place})
		}
	}
	if m := numbering.FindStringSubmatch(label); m != nil {
		if label = label[len(m[0]):]; ident.KindOf(m[1]) == ident.Version {
			add(m[1], corpus.InPhrase) // a clause number
		}
	}
	if m := endpoint.FindStringSubmatch(label); m != nil {
		add(m[1], place)
		return names
	}
	if m := pattern.FindStringSubmatch(label); m != nil {
		add(m[1], place)
		return names
	}
	if m := call.FindStringSubmatch(label); m != nil && place == corpus.InTerm {
		add(m[1], place)
		return names
	}
	if strings.HasPrefix(label, "[-") { // a synopsis
		return nil
	}
	if m := phrase.FindStringSubmatch(label); m != nil && place == corpus.InTerm {
		words := m[1] + m[2]
		add(words, place)
		// The rest may be its arguments: "history-limit lines".
		switch first, _, _ := strings.Cut(m[1], " "); {
		case strings.Contains(words, ":") || first == "":
			return names
		case strings.Contains(first, "-"):
			add(first, place)
		case ident.KindOf(first) == ident.Word:
			add(first, corpus.InPhrase)
		}
	}
	label = oddFlag.ReplaceAllString(label, "")
	bare := unbracket(label)
	for i, alias := range aliases.Split(bare, 24) {
		text, ok := subject(alias, place)
		if !ok || i > 0 && !ident.KindOf(text).Shaped() && !strings.HasPrefix(alias, "`") {
			break
		}
		add(text, place)
		if strings.Contains(alias, ": ") || strings.Contains(alias, " - ") {
			break // the rest describes it
		}
	}
	for _, t := range ident.Find(label) {
		switch {
		case place == corpus.InCell:
		case t.Kind == ident.Code && !defines(names) && strings.HasPrefix(label[t.End:], ")") && len(label)-t.End < 3:
			add(t.Text, place) // Pool exhausted (PGX-4012)
		case place >= corpus.InHeading && (t.Kind == ident.Code || strings.Contains(bare, t.Text)):
			add(t.Text, corpus.InPhrase)
		}
	}
	return names
}

// subject returns the name that a label is about: its first token, or the one
// after a few words that say what it is ("Error PGX-4012", "class pool.Conn").
func subject(label string, place corpus.Place) (string, bool) {
	tokens := slices.Collect(ident.Scan(label))
	for i, t := range tokens[:min(4, len(tokens))] {
		rest := label[t.End:]
		ends := afterName.MatchString(rest)
		if i > 0 {
			before := label[:t.Start]
			introduced := i == 1 && !strings.HasSuffix(tokens[0].Text, "ing") || strings.Contains(before, ":") ||
				strings.HasPrefix(strings.TrimSpace(rest), "(") && place <= corpus.InTerm
			if t.Kind.Shaped() || t.Code && !tokens[0].Code {
				return t.Text, ends && t.Kind != ident.Version && (introduced || t.Kind == ident.Code && i < 3)
			}
			if t.Kind == ident.Number && len(t.Text) >= 3 && introduced && ident.Cue(tokens[i-1].Text) {
				return t.Text, true
			}
			continue
		}
		lower := !unicode.IsUpper(rune(t.Text[0]))
		switch {
		case strings.HasPrefix(rest, "/") && t.Kind != ident.Code: // a path below it
			return "", false
		case sort.MatchString(rest) && (t.Kind != ident.Word || t.Code || strings.HasSuffix(strings.ToLower(rest), "directive") || lower):
			return t.Text, true
		case t.Kind == ident.Code, t.Kind == ident.Flag:
			return t.Text, ends || t.Kind == ident.Flag || len(ident.Find(rest)) == 0 || place < corpus.InHeading
		case t.Kind == ident.Number:
			return t.Text, len(t.Text) >= 3
		case t.Kind.Shaped():
			return t.Text, ends || place == corpus.InTerm || t.Code && strings.Count(label, "`") == 2 && strings.HasSuffix(label, "`")
		case len(t.Text) < 2 || t.Text[0] > unicode.MaxASCII:
		case ends && (t.Code || lower && (place > corpus.InCell || len(tokens) == 1 && len(t.Text) > 2)), strings.HasPrefix(rest, "="), strings.HasPrefix(rest, "("),
			len(tokens) == 1 && t.Text == strings.ToUpper(t.Text) && !fields[strings.ToLower(t.Text)],
			len(tokens) == 1 && (t.Kind == ident.Hyphenated && lower || place == corpus.InTerm && !fields[strings.ToLower(t.Text)]):
			return t.Text, true
		}
	}
	return "", false
}

// fields label a part of a definition or of a man page, and define nothing.
var fields = ident.Set(`parameters returns raises yields example examples default type note notes warning since cause action
	throws description syntax context name synopsis options flags commands arguments usage environment files bugs author authors
	history license copyright diagnostics configuration overview summary symptom question answer solution fix resolution workaround faq index`)

// leading returns the name that a list item or paragraph starts with, if what follows describes it.
func leading(text string) []corpus.Name {
	text = ident.Fold(clip(text, maxLabel))
	for t := range ident.Scan(text) {
		rest := text[t.End:]
		if t.Code { // `--jobs N`: text
			_, rest, _ = strings.Cut(rest, "`")
		}
		words := 0
		for range ident.Scan(rest) {
			words++
		}
		name := t.Code || t.Kind > ident.Version || t.Kind == ident.Number && len(t.Text) >= 3 && len(t.Text) != 4
		if t.Start > 2 || !name || words == 0 || words == 1 && t.Kind != ident.Code && strings.Contains(rest, "[") || !afterName.MatchString(rest) && t.Kind != ident.Code {
			return nil
		}
		if rest[0] == '=' && !strings.Contains(rest, " ") { // an example
			return nil
		}
		if rest = strings.TrimSpace(rest); rest[0] == ',' { // aliases, or only a sentence that lists names
			label, _, ok := strings.Cut(text, ": ")
			if !ok {
				return nil
			}
			return named(label, corpus.InItem)
		}
		return []corpus.Name{{Text: t.Text, Place: corpus.InItem}}
	}
	return nil
}

// fileName returns the identifier that a file is named after, if any.
func fileName(file string) string {
	stem := corpus.Stem(file)
	if code := codeStem.FindString(stem); code != "" {
		return code
	}
	if found := ident.Find(stem); len(found) == 1 && found[0].Text == stem && found[0].Kind != ident.Version {
		return stem
	}
	return ""
}

// unbracket empties brackets, whose arguments and types are not what a label names.
func unbracket(s string) string {
	var b strings.Builder
	depth := 0
	for i, r := range s {
		if depth == 0 {
			b.WriteRune(r)
		}
		if i > 1 && strings.ContainsRune("([<{", r) {
			depth++
		} else if depth > 0 && strings.ContainsRune(")]>}", r) {
			if depth--; depth == 0 {
				b.WriteRune(r)
			}
		}
	}
	return b.String()
}

// defines reports whether any of the names is more than a part of a phrase.
func defines(names []corpus.Name) bool {
	return slices.ContainsFunc(names, func(n corpus.Name) bool { return n.Place > corpus.InPhrase })
}

// clip cuts s to at most n bytes, between characters.
func clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return strings.ToValidUTF8(s[:n], "")
}
