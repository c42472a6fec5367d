package bot

import (
	"cmp"
	"slices"
	"strings"

	"pinpoint/internal/ident"
	"pinpoint/internal/secret"
)

const (
	maxTyped = 4000 // bytes that are searched as they stand
	maxShort = 600
	maxLine  = 400
	maxLines = 6
)

var (
	// A line of a private key is no longer known as one once it is picked alone.
	blob   = pattern(`^\s*[\w+/=]{40,}\s*$`)
	clock  = pattern(`\d\d:\d\d:\d\d`)
	colour = pattern("\x1b\\[[0-9;]*[A-Za-z]")
)

// pick returns a short text whole, and of a long one the lines that matter, masked:
// the gravest, among those the ones with a code, and the latest of any that repeat.
func pick(text string) string {
	if text = colour().ReplaceAllString(text, ""); len(text) <= maxShort {
		return secret.Mask(strings.TrimSpace(text))
	}
	type line struct {
		text       string
		at, weight int
	}
	var best []line
	top := 0
	seen := map[string]bool{}
	for at, whole := range slices.Backward(strings.Split(text, "\n")) {
		weight := 3 * gravity(whole)
		if weight+2 < top || strings.TrimSpace(whole) == "" || blob().MatchString(whole) {
			continue
		}
		names, bonus := "", 0
		for _, t := range ident.Find(clip(whole, 10*maxLine)) {
			if t.Kind == ident.Code {
				names, bonus = names+t.Text, 2
			} else {
				bonus = max(bonus, 1)
			}
		}
		shape := names + strings.Map(withoutDigits, whole)
		if weight += bonus; weight >= top && !seen[shape] {
			best, top, seen[shape] = append(best, line{whole, at, weight}), weight, true
		}
	}
	best = slices.DeleteFunc(best, func(l line) bool { return l.weight < top })
	if len(best) > maxLines { // the first trouble is often the cause, and the last is what was noticed
		best = slices.Delete(best, maxLines/2, len(best)-maxLines/2)
	}
	slices.SortFunc(best, func(a, b line) int { return cmp.Compare(a.at, b.at) })
	picked := make([]string, len(best))
	for i, l := range best {
		picked[i] = excerpt(secret.Mask(clip(strings.TrimSpace(l.text), 64<<10)))
	}
	return join(picked...)
}

func gravity(line string) int {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(line, w) })
	}
	switch line = strings.ToLower(line); {
	case strings.HasPrefix(strings.TrimSpace(line), "at "), has(" info ", "[info]", "=info", `"info"`, " debug ", "[debug]", "=debug", `"debug"`):
		return 0 // stack frames and routine lines, whatever they name
	case has("error", "fatal", "panic", "exception", "critical", "severe", "firing", "[err", " err "):
		return 2
	case has("warn", "fail", "denied", "refused", "timeout", "timed out", "invalid", "cannot", "unable"):
		return 1
	}
	return 0
}

func withoutDigits(r rune) rune {
	if '0' <= r && r <= '9' {
		return -1
	}
	return r
}

// excerpt cuts a long line around its first code.
func excerpt(line string) string {
	if len(line) > maxLine {
		tokens := ident.Find(line)
		if i := slices.IndexFunc(tokens, func(t ident.Token) bool { return t.Kind == ident.Code }); i >= 0 {
			line = strings.ToValidUTF8(line[max(0, min(tokens[i].Start-maxLine/2, len(line)-maxLine)):], "")
		}
	}
	return clip(line, maxLine)
}

// shorten keeps of a long paste the words around it, and the lines that matter.
func shorten(typed string) string {
	if len(typed) <= maxTyped {
		return typed
	}
	var words []string
	if pieces := strings.Split(typed, "```"); len(pieces) > 2 {
		words = []string{pieces[0], pieces[len(pieces)-1]}
	} else {
		lines := strings.Split(typed, "\n")
		words = slices.DeleteFunc([]string{lines[0], lines[len(lines)-1]}, clock().MatchString)
	}
	for i := range words {
		words[i] = clip(strings.TrimSpace(words[i]), maxTyped/2)
	}
	return join(append(slices.Compact(words), pick(typed))...)
}
