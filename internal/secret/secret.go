// Package secret masks the keys, tokens and passwords that people paste.
//
// The rules are those of gitleaks, copied whole (gitleaks.toml, under
// gitleaks.LICENSE), and a few of our own in the same form (chat.toml). The
// gitleaks library compiles every rule before its first use; here the files are
// read on the first call, and a rule is compiled when its keyword first appears.
package secret

//go:generate sh -c "install -m 644 $(go mod download -json github.com/zricethezav/gitleaks/v8@v8.30.1 | jq -r .Dir)/config/gitleaks.toml ."

import (
	_ "embed"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

// Masked stands in the place of a secret.
const Masked = "[redacted]"

var (
	//go:embed gitleaks.toml
	gitleaksRules []byte
	//go:embed chat.toml
	chatRules []byte
)

// Mask returns the text with every secret replaced by Masked. Masking twice changes nothing.
func Mask(text string) string {
	lower := strings.ToLower(text)
	var spans [][2]int
	for _, r := range rules() {
		if containsAny(lower, r.Keywords) {
			spans = append(spans, r.find(text)...)
		}
	}
	if spans == nil {
		return text
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	var out strings.Builder
	end := 0
	for i, span := range spans {
		if i == 0 || span[0] > end {
			out.WriteString(text[end:span[0]] + Masked)
		}
		end = max(end, span[1])
	}
	return out.String() + text[end:]
}

type rule struct {
	ID, Regex, Path string
	Entropy         float64
	SecretGroup     int
	Keywords        []string
	Allowlists      []*allowlist
	compiled        func() *regexp.Regexp
}

type allowlist struct {
	RegexTarget, Condition string
	Regexes, Stopwords     []string
	compiled               func() *regexp.Regexp
}

var rules = sync.OnceValue(func() []*rule {
	var theirs, ours struct {
		Allowlist, Names allowlist
		Rules            []*rule
	}
	if toml.Unmarshal(gitleaksRules, &theirs) != nil || toml.Unmarshal(chatRules, &ours) != nil {
		panic("secret: the embedded rules are not TOML")
	}
	// A message has no path, so what depends on one does not apply.
	all := slices.DeleteFunc(append(theirs.Rules, ours.Rules...), func(r *rule) bool { return r.Path != "" })
	for _, r := range all {
		r.Allowlists = slices.DeleteFunc(r.Allowlists, func(a *allowlist) bool { return a.Condition == "AND" })
		r.Allowlists = append(r.Allowlists, &theirs.Allowlist)
		if strings.HasPrefix(r.ID, "generic-") {
			r.Allowlists = append(r.Allowlists, &ours.Names)
		}
		// This prefix only widens the match, at fifty times the cost; find widens it instead.
		r.compiled = lazy(strings.ReplaceAll(r.Regex, `[\w.-]{0,50}?`, ""))
		for _, a := range r.Allowlists {
			a.compiled = lazy(a.Regexes...)
		}
	}
	return all
})

func lazy(patterns ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?:" + strings.Join(patterns, ")|(?:") + ")")
	})
}

// find returns where the rule's secrets start and end.
func (r *rule) find(text string) (spans [][2]int) {
	for _, m := range r.compiled().FindAllStringSubmatchIndex(text, -1) {
		group := r.SecretGroup
		for g := 1; group == 0 && 2*g < len(m); g++ {
			if m[2*g+1] > m[2*g] {
				group = g
			}
		}
		from, to := m[2*group], m[2*group+1]
		secret := text[from:to]
		before := text[max(0, m[0]-50):m[0]]
		match := before[strings.LastIndexAny(before, " \t\n\"'")+1:] + text[m[0]:m[1]]
		allowed := func(a *allowlist) bool { return a.allows(secret, match) }
		if entropy(secret) >= r.Entropy && !strings.HasPrefix(secret, Masked) && !slices.ContainsFunc(r.Allowlists, allowed) {
			spans = append(spans, [2]int{from, to})
		}
	}
	return spans
}

func (a *allowlist) allows(secret, match string) bool {
	if a.RegexTarget == "" {
		match = secret
	}
	return len(a.Regexes) > 0 && a.compiled().MatchString(match) || containsAny(strings.ToLower(secret), a.Stopwords)
}

func containsAny(text string, words []string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(text, w) })
}

// entropy is Shannon's, in bits per byte.
func entropy(s string) (bits float64) {
	var counts [256]float64
	for i := range len(s) {
		counts[s[i]]++
	}
	for _, n := range counts {
		if p := n / float64(len(s)); p > 0 {
			bits -= p * math.Log2(p)
		}
	}
	return bits
}
