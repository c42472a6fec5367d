package answer

import (
	"regexp"
	"slices"
	"strings"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

// A flaw is why an answer is withheld whole: what remains after cutting a step out may be dangerous.
type flaw struct {
	reason string // for the asker
	what   string // for the log; it may be a twin or a hostile link
}

var (
	link = regexp.MustCompile("(?i)(?:\\b[a-z][a-z0-9+]+://|\\bwww\\.|\\bmailto:|\\]\\(\\s*//)[^\\s<>()\\[\\]`\"'|]+")
	// What a good answer may bring by itself: examples, file names, standards and everyday commands.
	exampleHost = regexp.MustCompile(`(?i)^[a-z+]+://(?:[^/@]*@)?(?:localhost|127\.0\.0\.1|(?:[\w-]+\.)*example\.(?:com|org|net))(?::\d+)?(?:/|$)`)
	// The endings are fewer than ident.Location's, which would let an invented public host through.
	example = regexp.MustCompile(`(?i)^(?:my|your|some|new|old|foo|bar|test|sample)[-_.]|example|` +
		`\.(?:ya?ml|json|toml|ini|conf|cfg|env|log|txt|md|sh|py|js|ts|go|rs|sql|csv|xml|pem|crt|key|gz|zip|dump|service|sock|pid|internal|local)$|` +
		`^(?:utf|sha|iso|aes|rfc|tls|http|x86|base|md|rsa|int|uint|float)[-_]?\d|^0x|^\d{4}-\d\d-\d\d`)
	command = regexp.MustCompile("(?:^|[`|;&$]|sudo)\\s*(?:ls|cat|grep|tail|head|find|ps|kill|df|du|curl|wget|ping|ssh|tar|chmod|chown|mkdir|cp|mv|ss|" +
		"netstat|lsof|dig|openssl|systemctl|journalctl|docker|kubectl|helm|git|apt|apt-get|pip|npm)\\s[^`]*$")
)

// technical reports whether a token is a code, key or flag, and not just a name such as GitHub.
func technical(t ident.Token) bool {
	return t.Kind == ident.Code || t.Kind == ident.Flag || t.Kind == ident.Dotted || t.Kind == ident.Name && (t.Code || strings.Contains(t.Text, "_"))
}

// keys returns every spelling-free token of the texts, with the tails and heads of dotted ones.
func keys(texts ...string) map[string]bool {
	all := map[string]bool{}
	for _, text := range texts {
		for t := range ident.Scan(ident.Fold(text)) {
			all[ident.Key(t.Text)] = true
			for _, tail := range ident.Tails(t.Text) {
				all[ident.Key(tail)], all[ident.Key(strings.TrimSuffix(t.Text, tail))] = true, true
			}
		}
	}
	return all
}

// check returns the first flaw of an answer, or nil.
func check(text string, cut, cited bool, q corpus.Question, ids []corpus.Identifier, passages []corpus.Hit) *flaw {
	if cut {
		return &flaw{reason: "it was cut short"}
	}
	var docs string
	for _, h := range passages {
		docs += h.Text + "\n" + h.URL + "\n"
	}
	given := docs + q.Text + "\n" + strings.Join(q.History, "\n")
	for _, id := range ids {
		given += "\n" + id.Text
	}
	text = ident.Fold(text)
	links := link.FindAllString(given, -1)
	for _, url := range link.FindAllString(text, -1) {
		same := func(known string) bool { return trimLink(known) == trimLink(url) }
		if !slices.ContainsFunc(links, same) && !exampleHost.MatchString(trimLink(url)) {
			return &flaw{"it held a link that is not in the docs", url}
		}
	}
	text = link.ReplaceAllString(text, "")
	if name := invented(text, given); name != "" {
		return &flaw{"it named a code, key or flag that is not in the docs it was given", name}
	}
	if twin := astray(text, subjects(ids, corpus.Defined, corpus.Mentioned), keys(q.Text)); twin != "" {
		return &flaw{"it was about another identifier", twin}
	}
	if !cited && !grounded(text, docs) {
		return &flaw{reason: "it cited nothing and had little in common with the docs"}
	}
	return nil
}

func trimLink(url string) string {
	url, _, _ = strings.Cut(url, "#")
	return strings.TrimRight(url, ".,:;!?*_/")
}

// invented returns the first identifier of a text that it was not given.
func invented(text, given string) string {
	known, documented := keys(given), ident.Find(ident.Fold(given))
	for _, t := range ident.Find(text) {
		if !technical(t) || known[ident.Key(t.Text)] || example.MatchString(t.Text) {
			continue
		}
		before := text[:t.Start]
		line := before[strings.LastIndexByte(before, '\n')+1:]
		twin := slices.ContainsFunc(documented, func(d ident.Token) bool { return technical(d) && ident.Twins(d.Text, t.Text) })
		value := strings.HasSuffix(strings.TrimRight(line, ` "'`), "=") || strings.HasSuffix(line, "<") || strings.HasSuffix(line, "/")
		// In a code block, a name that is not being set is a variable, a table or a call of the example.
		local := strings.Count(before, "```")%2 == 1 && t.Kind >= ident.Dotted &&
			(strings.TrimSpace(line) != "" || !strings.ContainsAny(text[t.End:min(t.End+2, len(text))], "=:"))
		tails := ident.Tails(t.Text)
		method := len(tails) > 0 && known[ident.Key(tails[0])] && (known[ident.Key(strings.TrimSuffix(t.Text, tails[0]))] || strings.HasPrefix(text[t.End:], "("))
		if !method && (twin || !value && !local && (t.Kind == ident.Code || !command.MatchString(line))) {
			return t.Text
		}
	}
	return ""
}

// astray returns the twin that an answer leads with, if it never names what was
// asked, or gives the twin the first word.
func astray(text string, asked []corpus.Identifier, question map[string]bool) string {
	said := keys(text)
	for _, id := range asked {
		prev := ""
		family, number := ident.Family(id.Text)
		for t := range ident.Scan(text) {
			key, name := ident.Key(t.Text), t.Text
			if t.Kind == ident.Number {
				name = family + name
			}
			if key == ident.Key(id.Text) || key == number || slices.Contains(ident.Tails(id.Text), t.Text) && t.Kind.Shaped() {
				break
			}
			wanted := question[key] || slices.ContainsFunc(asked, func(a corpus.Identifier) bool { return ident.Key(a.Text) == key })
			twin := (technical(t) || t.Kind == ident.Number && ident.Cue(prev)) && ident.Twins(id.Text, name)
			if prev = t.Text; !wanted && twin && (ident.IsCode(id.Text) || !said[ident.Key(id.Text)]) {
				return t.Text
			}
		}
	}
	return ""
}

// grounded reports whether half the words of a text are in the docs.
func grounded(text, docs string) bool {
	analyzer := ident.NewAnalyzer("")
	have, terms, n := analyzer.Terms(docs), analyzer.Terms(text), 0
	for _, term := range terms {
		if slices.Contains(have, term) {
			n++
		}
	}
	return 2*n >= len(terms) && n > 0
}
