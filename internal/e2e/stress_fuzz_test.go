package e2e

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pinpoint/bot/mrkdwn"
)

func FuzzSlackMarkup(f *testing.F) {
	for _, seed := range []string{"<!here> &lt;@U1&gt; [1] @channel", "[a](https://d.io/ok) <https://x.io|y>", "```\n<!here>\n```\n|a|b|\n|-|-|\n|`<`|*c*|", "> - 1. ![a](b) \\<", "0https://d.io https://d.io/o"} {
		f.Add(seed)
	}
	links := mrkdwn.Links{Citations: map[string]string{"[1]": "https://d.io/cited"}, Known: "See https://d.io/ok for more."}
	allowed := regexp.MustCompile(`<https://d\.io(/|/ok|/cited)?(\|[^<>]*)?>`)
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		mrkdwn.Plain(text)
		mrkdwn.Markdown(text)
		for _, part := range mrkdwn.Split(mrkdwn.Render(text, links), 200) {
			if len(part) > 200 || !utf8.ValidString(part) || strings.Contains(allowed.ReplaceAllString(part, ""), "<") {
				t.Errorf("%q has the part %q", text, part)
			}
		}
	})
}
