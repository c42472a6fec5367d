package mrkdwn

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestPlain(t *testing.T) {
	for _, c := range [][2]string{
		{"<@UBOT> why <http://db.host|db.host>?", "why db.host?"},
		{"code <tel:4012-555-1234|4012-555-1234> or <tel:23505>", "code 4012-555-1234 or 23505"},
		{"<https://a.io/?x=1&amp;y=2> <mailto:a@b.io|a@b.io> <#C1|ops> <!here>", "https://a.io/?x=1&y=2 a@b.io ops"},
		{"a &lt;b&gt; &amp;lt; &copy;", "a <b> &lt; &copy;"},
		{"—max-retries “pool.max_idle” PGX‑4012", `--max-retries "pool.max_idle" PGX-4012`},
		{"is *PGX-4012* like _pool.max_idle_?", "is PGX-4012 like pool.max_idle?"},
		{"__init__ **/*.log `*a b*` 12:30:45", "__init__ **/*.log `*a b*` 12:30:45"},
	} {
		if got := Plain(c[0]); got != c[1] {
			t.Errorf("Plain(%q) = %q, want %q", c[0], got, c[1])
		}
	}
}

var links = Links{Citations: map[string]string{"[1]": "https://d.io/a?b&c#d|e"}, Known: "see https://d.io/ok"}

func TestRender(t *testing.T) {
	long := strings.Repeat("long ", 15) + "text"
	for _, c := range [][2]string{
		{"# Fix\n**Raise** *it* [1] [2], `argv[1]`", "*Fix*\n\n*Raise* _it_ <https://d.io/a?b&amp;c#d%7Ce|[1]> [2], `argv[1]`"},
		{"```bash\n# note\nrm **/*.log __init__ C:\\new <a>\n```", "```\n# note\nrm **/*.log __init__ C:\\new &lt;a&gt;\n```"},
		{"x <!here> <@U123> a > b @channel `<!here>`", "x &lt;!here&gt; &lt;@U123&gt; a &gt; b @\u200bchannel `&lt;!here&gt;`"},
		{"<!channel> &lt;!here&gt;", "&lt;!channel&gt; &lt;!here&gt;"},
		{"x &lt;!here&gt; \\<@U1\\>", "x &lt;!here&gt; &lt;@U1&gt;"},
		{"__init__ and max_idle_time, 2*3*4, \\*.log.", "`__init__` and max_idle_time, 2*3*4, `*.log`."},
		{"[a](https://d.io/ok) [b](https://x.io/?q=1) ![c](https://x.io) [d](!here) https://x.io.", "<https://d.io/ok|a> b (`https://x.io/?q=1`) c d `https://x.io`."},
		{"https://d.i https://d.io", "`https://d.i` <https://d.io|https://d.io>"},
		{"3. a\n   - b\n4. c\n   ```\n   d\n   ```", "3. a\n    • b\n4. c\n```\nd\n```"},
		{"> a\n>\n> b", "> a\n> \n> b"},
		{"|Code|Fix|\n|-|-|\n|`E1`|wait|", "```\nCode  Fix\nE1    wait\n```"},
		{"|Code|Fix|\n|-|-|\n|`E1`|" + long + "|", "*Code:* `E1`\n*Fix:* " + long},
		{"````\n```\n````", "```\n``\u200b`\n```"},
	} {
		if got := Render(c[0], links); got != c[1] {
			t.Errorf("Render(%q)\n got %q\nwant %q", c[0], got, c[1])
		}
	}
}

func TestAnyTextArrivesWholeAndHarmless(t *testing.T) {
	pieces := []string{"word ", "größe", "\n", "\n\n", "\n```\n", "`", "*", "_", "<!here>", "<@U1>", "&", "&lt;", "[1]", "](", "[", "> ", "- ",
		"|a|b|\n|-|-|\n", "https://d.io/ok ", strings.Repeat("é<", 90)}
	link := regexp.MustCompile(`<https://[^<>\n]*>`)
	bare := func(s string) string { return strings.NewReplacer("\n", "", " ", "", "`", "").Replace(s) }
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var markdown string
		for range random.IntN(80) {
			markdown += pieces[random.IntN(len(pieces))]
		}
		whole := Render(markdown, links)
		parts := Split(whole, 200)
		for _, part := range parts {
			if len(part) > 200 || !utf8.ValidString(part) || strings.Count("\n"+strings.ReplaceAll(part, "\n", "\n\n")+"\n", "\n```\n")%2 != 0 ||
				strings.Contains(link.ReplaceAllString(part, ""), "<") {
				t.Fatalf("%q has the part %q", markdown, part)
			}
		}
		if got := bare(strings.Join(parts, "")); got != bare(whole) {
			t.Fatalf("%q became %q", whole, parts)
		}
	}
}
