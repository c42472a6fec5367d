package format

import (
	"cmp"
	"strings"

	"pinpoint/internal/corpus"
)

var (
	flagName = pattern(`^--?[A-Za-z0-9][\w.-]*[\w]?(?:$|[ ,=\[<])`)
	// A line of `ls -l`, or one whose first symbol would be taken for a bullet.
	notUsage = pattern(`^(?:-[-rwxsStT]{9}|[*+] )`)
	// Where a short flag leads some lines, the others leave room for one.
	shortFlag = pattern(`^-\w, --`)
)

// withUsage reads as text those code blocks that are a list of options, as a
// program's --help prints it. Many references are nothing else.
func withUsage(blocks []corpus.Block) []corpus.Block {
	var out []corpus.Block
	done := 0
	for at, b := range blocks {
		if b.Kind != corpus.Code || !gapped(b.Text) {
			blocks[at].Children = withUsage(b.Children)
		} else if ls := splitLines(b.Text); listsOptions(ls, b.Lang) {
			list := plain{}.blocks(alignFlags(ls), 1)
			for i := range list {
				list[i].Anchor = cmp.Or(list[i].Anchor, b.Anchor)
			}
			out, done = append(append(out, blocks[done:at]...), list...), at+1
		}
	}
	if done == 0 {
		return blocks
	}
	return append(out, blocks[done:]...)
}

// listsOptions looks for different names with words beside them: two flags, or very many of any kind.
func listsOptions(ls lines, lang string) bool {
	if lang != "" && !oneOf(lang, "text txt plain plaintext none console shell sh bash shell-session") {
		return false
	}
	names, flags := map[string]bool{}, 0
	for _, l := range ls {
		if notUsage().MatchString(l.text) {
			return false
		}
		name := column(l.text)
		if name == "" || names[name] {
			continue
		}
		if rest := strings.TrimSpace(l.text[len(name):]); strings.Contains(rest, " ") && rest[0] != '#' && !strings.ContainsAny(rest[len(rest)-1:], `\;{|`) && !strings.Contains(rest, "  ") {
			if names[name] = true; flagName().MatchString(name) {
				flags++
			}
		}
	}
	return flags >= 2 && 6*flags >= len(ls) || len(names) >= 100 && 20*len(names) >= len(ls)
}

// alignFlags keeps a long flag from being read as part of the description above it.
func alignFlags(ls lines) lines {
	margins := map[int]bool{}
	for _, l := range ls {
		if strings.HasPrefix(l.text, "-") && shortFlag().MatchString(l.text) && column(l.text) != "" {
			margins[l.indent] = true
		}
	}
	for i, l := range ls {
		if margins[l.indent-4] && strings.HasPrefix(l.text, "--") && defined(ls[i:]) != "" {
			ls[i].indent -= 4
		}
	}
	return ls
}
