package chunk

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pinpoint/ingest/format"
	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

func cut(t testing.TB, path, text string, fits func(string) bool) corpus.Page {
	t.Helper()
	doc, err := format.Parse(t.Context(), path, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return Cut(path, doc, fits)
}

const manPage = `TOOL(1)          General Commands          TOOL(1)

NAME
       tool - does things

OPTIONS
       MaxUse=, KeepFree=,
       MaxFiles=
           Limits on the size of the jour‐
           nal.

EXIT CODES
       ┌─────┬───────────┬────────────────┐
       │Code │ Name      │ Description    │
       ├─────┼───────────┼────────────────┤
       │217  │ EXIT_USER │ Failed to find │
       │     │           │ the user.      │
       ├─────┼───────────┼────────────────┤
       │218  │ EXIT_CAPS │ Failed to drop │
       └─────┴───────────┴────────────────┘

INDEX
       MaxUse=
           tool(1), other.conf(5)
`

// Each chunk is written as the names that it defines, or "-".
func TestOneDefinitionPerPassage(t *testing.T) {
	for _, tt := range []struct{ name, path, text, want string }{
		{"headings keep their subsections", "a.md", "# Errors\nIntro.\n## PGX-4012: Full\nText.\n### Fix\nDo it.\n## Error PGX-4021\nText.", "- | PGX-4012 | PGX-4021"},
		{"code in brackets", "a.md", "# Errors\n## Pool exhausted (PGX-4012)\nText.", "PGX-4012"},
		{"file name", "errors/E0382.md", "A value was moved.\n```\n# not a heading\n```", "E0382"},
		{"list items", "a.md", "# Flags\n- `--max-retries N`: how often.\n- `--dry-run`: only check.\n- Anything else is an error.", "- | --max-retries | --dry-run"},
		{"paragraphs", "a.txt", "Known errors are these.\n\nPGX-4012: the pool is full.\n\nPGX-4021: the certificate is bad.", "PGX-4012 | PGX-4021"},
		{"rows with a symbol", "a.md", "# T\n|Code|Name|\n|-|-|\n|23505|unique_violation|\n|23503|foreign_key_violation|", "23505 unique_violation | 23503 foreign_key_violation"},
		{"key in the second column", "a.md", "# T\n|Problem|Code|See|\n|-|-|-|\n|Pool is full|PGX-4012|PGX-4021|\n|Bad key file|PGX-4021|PGX-4099|", "PGX-4012 | PGX-4021"},
		{"terms with aliases", "a.html", "<h1>Tool</h1><dl><dt>-j N</dt><dt>--jobs=N</dt><dd>Run in parallel.</dd><dt>sslsni</dt><dd>Send the name.</dd></dl>", "-j --jobs | sslsni"},
		{"signature", "a.md", "# API\n## `pool.open(size[, max_wait])`\n- `size` {number} How many.\n\nOpens a pool.", "pool.open size"},
		{"a word that says the sort", "a.md", "# Core\n## Listen Directive\nText.\n## QSA|qsappend\nText.", "Listen | QSA"},
		{"placeholders", "a.md", "# Keys\n## `remote.<name>.url`\nText.\n## `%T`\nText.", "remote.<name>.url | %T"},
		{"man page", "a.txt", manPage, "tool | MaxUse KeepFree MaxFiles | tool | 217 EXIT_USER | 218 EXIT_CAPS"},
		{"man page in HTML", "a.html", "<pre>" + manPage + "</pre>", "tool | MaxUse KeepFree MaxFiles | tool | 217 EXIT_USER | 218 EXIT_CAPS"},
		{"bold names over their text", "a.md", "# Options\n**max_idle** (integer)\n\nHow many.\n\n**Example**\n\nSet 4.\n\n**max_open**\n\n**max_conns**\n\nAt most.\n\n**Next steps**\n\nRestart.", "- | max_idle | max_open max_conns"},
		{"a row over its text", "a.html", "<h1>Options</h1><table><tr><td>max_idle<td>Type: int</table><p>How many.<table><tr><td>port<td>Type: int</table><p>Where.", "max_idle | port"},
		{"files over their content", "a.md", "# Setup\n`pool_a`\n```\nx\n```\n`pool_b`\n```\ny\n```", "-"},
		{"a program's help", "a.md", "# Run\n```\nFlags:\n  -a, --attach list   Attach to streams\n      --cap-add list  Add a capability\n  -8, --syslog        Log to the system\n```", "-a --attach | --cap-add | --syslog"},
		{"a command in several lines", "a.md", "# Run\n```sh\nrun \\\n  --name  my pool \\\n  --size  4 MB\n```", "-"},
		{"names in several words", "a.txt", "OPTIONS\n   guest ok (S)\n\n      No password is needed.\n\n   history-limit lines\n      How many are kept.\n\n   Max Jobs = N\n      At once.", "guest ok | history-limit lines history-limit | Max Jobs"},
		{"justified text", "a.txt", "OPTIONS\n   --no-cache\n      (TLS)  Turns off the cache. By default\n      all  transfers use it.\n\n      Also  turns off\n      the other one.", "--no-cache"},
		{"a number in brackets", "a.md", "# Codes\n## (5) POOL_BUSY\nText.\n## (6) POOL_LOCKED\nText.", "POOL_BUSY | POOL_LOCKED"},
		{"XHTML", "a.xhtml", `<head><script src="a.js"/></head><h1>Codes</h1><iframe src="b"/><h2>PGX-4012</h2><p>Full.</p>`, "PGX-4012"},
		{"an index of links", "a.html", `<h1>All</h1><p>Look.<dl><dt>a_b<dd><a href="x">Pools</a><dt>c_d<dd><a href="x">Pools</a><dt>e_f<dd><a href="y">Logs</a></dl>`, "-"},
		{"fields that are links", "a.html", `<h1>API</h1><dl><dt>pool_open()<dd><p>Opens a pool of the given size.<dl><dt>Returns<dd><a href="c">Conn</a><dt>Raises<dd><a href="e">Busy</a><dt>Type<dd><a href="f">Pools</a></dl></dl>`, "pool_open"},
		{"bold codes with a fix each", "a.md", "# Codes\n**PGX-4012**\n\nFull.\n\n**What to do**\n\nWait.\n\n**PGX-4021**\n\nDenied.\n\n**What to do**\n\nLog in.", "PGX-4012 | PGX-4021"},
		{"bold codes with words of their own", "a.md", "# Codes\n**PGX-4012** Pool is full\n\n**PGX-4021** Bad login name\n\nAsk us.\n\n**PGX-5001** No route found\n\nWait.", "PGX-4012 | PGX-4021 | PGX-5001"},
		{"rows with anchors are no aliases", "a.html", "<h1>Codes</h1><table><tr id=a><td>PGX-4012<td>Pool full<tr id=b><td>PGX-4021<td>Bad login</table><p>Note.<table><tr id=c><td>PGX-5001<td>No route</table><p>Wait.", "PGX-4012 | PGX-4021 | PGX-5001"},
		{"a listing of files", "a.md", "# Run\n```\n-rw-r--r--  1 me me 10 Jan 12 a\n-rwxr-xr-x  1 me me 20 Jan 12 b\n```", "-"},
		{"a flag that starts a line of prose", "a.txt", "OPTIONS\n   -a, --all\n       Shows all, unless\n\n       --force is given.  See below.\n\n       More on all.", "-a --all"},
		{"example values", "a.md", "# Tuning\nTry:\n- max_idle=4\n- max_open=1h", "-"},
		{"an index defines nothing", "a.md", "# Index\n- PGX-4012\n- PGX-4021\n\n`a.b`, `c.d` and more.", "-"},
	} {
		var got []string
		for _, c := range cut(t, tt.path, tt.text, nil).Chunks {
			var names []string
			for _, n := range c.Defines {
				if n.Place > corpus.InPhrase {
					names = append(names, n.Text)
				}
			}
			if got = append(got, strings.Join(names, " ")); names == nil {
				got[len(got)-1] = "-"
			}
		}
		if got := strings.TrimPrefix(strings.Join(got, " | "), "- | "); got != strings.TrimPrefix(tt.want, "- | ") {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

func TestRowsStayWholeUnderTheirHeader(t *testing.T) {
	for _, key := range []string{"PGX-%04d", "the case of %d"} {
		table := "# Codes\n\n| Code | Cause | Fix |\n|---|---|---|\n"
		for i := range 300 {
			table += fmt.Sprintf("| "+key+" | cause %[1]d | fix %[1]d |\n", i)
		}
		row := fmt.Sprintf("| "+key+" | cause 250 | fix 250 |", 250)
		chunks := cut(t, "a.md", table, nil).Chunks
		i := slices.IndexFunc(chunks, func(c corpus.Chunk) bool { return strings.Contains(c.Text, row) })
		if i < 0 || !strings.Contains(chunks[i].Text, "| Code | Cause | Fix |\n|---|") {
			t.Errorf("%q is in no passage with its header", row)
		}
	}
}

func TestPassagesFitTheWindowAndKeepHeadingAndAnchor(t *testing.T) {
	text := "# Guide\n## Setup\n### Long part\n" + strings.Repeat("One more sentence of prose. ", 200) + "\n```sh\n" + strings.Repeat("echo step\n", 200) + "```\n"
	all := ""
	for _, c := range cut(t, "a.md", text, func(s string) bool { return len(s) < 400 }).Chunks {
		if len(c.Text) >= 400 || c.Heading != "Setup > Long part" || c.Anchor != "long-part" || strings.Count(c.Text, "```")%2 != 0 {
			t.Fatalf("%+v", c)
		}
		all += c.Text
	}
	if a, b := strings.Count(all, "One more sentence of prose."), strings.Count(all, "echo step"); a != 200 || b != 200 {
		t.Errorf("%d sentences and %d lines of 200 each are left", a, b)
	}
}

func FuzzCut(f *testing.F) {
	for _, seed := range []string{"# A\n## `x.y`\n## `x.z`\ntext", "- `a`: b\n  - c_d: e", "|a|b|\n|-|-|\n|E100||", "PGX-1,\n\nPGX-200: x\n\nterm\n: one"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := format.Parse(t.Context(), "a.md", []byte(text))
		if err != nil {
			return
		}
		all := ""
		for _, c := range Cut("a.md", doc, nil).Chunks {
			if all += c.Text; !utf8.ValidString(c.Text) || strings.Contains(c.Text, "\x00") {
				t.Fatalf("%q cannot be stored", c.Text)
			}
			if slices.ContainsFunc(c.Defines, func(n corpus.Name) bool { return n.Text == "" || strings.Contains(n.Text, "\n") }) {
				t.Fatalf("bad names %v", c.Defines)
			}
		}
		for _, b := range doc.Blocks {
			if b.Kind == corpus.Paragraph && len(b.Text) < maxBody && !strings.Contains(ident.Key(all), strings.Trim(ident.Key(" "+b.Text), ".")) {
				t.Fatalf("%q is lost", b.Text)
			}
		}
	})
}
