package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const top = "../../"

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// pages returns the manual, by path.
func pages(t *testing.T) map[string]string {
	docs, _ := filepath.Glob(top + "docs/*.md")
	front, _ := filepath.Glob(top + "*.md")
	all := map[string]string{}
	for _, path := range append(docs, front...) {
		all[path] = read(t, path)
	}
	return all
}

// matches returns the first group of each match, sorted and once each.
func matches(pattern, text string) (found []string) {
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, m[1])
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func TestEachCommandHasARowWithItsFlags(t *testing.T) {
	page := read(t, top+"docs/commands.md")
	var visit func(*cobra.Command)
	visit = func(parent *cobra.Command) {
		for _, c := range parent.Commands() {
			rows := matches("(?m)^\\| `"+c.CommandPath()+"(?: [^a-z`]+)?` \\|.*\\|(.*)\\|$", page)
			if len(rows) != 1 {
				t.Errorf("docs/commands.md has %d rows for %s", len(rows), c.CommandPath())
				continue
			}
			var own []string
			c.LocalFlags().VisitAll(func(f *pflag.Flag) { own = append(own, f.Name) })
			listed := slices.DeleteFunc(matches("`--([a-z-]+)", rows[0]), func(name string) bool { return c.InheritedFlags().Lookup(name) != nil })
			if !slices.Equal(own, listed) {
				t.Errorf("%s takes %q, and docs/commands.md lists %q", c.CommandPath(), own, listed)
			}
			visit(c)
		}
	}
	visit(root())
}

func TestCommandsInTheDocsExist(t *testing.T) {
	for path, page := range pages(t) {
		code := strings.Join(matches("(?s)```\\w*\n(.*?)```", page), "")
		for _, line := range append(matches("`bot ([^`]+)`", page), matches(`(?m)(?:^|\$ |cmd/|&& )bot ([^#|&\n]+)`, code)...) {
			line, _, _ = strings.Cut(regexp.MustCompile(`"[^"]*"`).ReplaceAllString(line, "text"), " -- ")
			cmd := root()
			cmd.InitDefaultCompletionCmd()
			c, _, err := cmd.Find(strings.Fields(line))
			if err != nil {
				t.Errorf("%s: bot %s: %v", path, line, err)
				continue
			}
			for _, name := range matches(`(?:^| )--([a-z-]+)`, line) {
				if name != "help" && c.Flag(name) == nil {
					t.Errorf("%s: %s takes no --%s", path, c.CommandPath(), name)
				}
			}
		}
	}
}

func TestSettingsAreThoseOfTheExampleAndTheDocs(t *testing.T) {
	const setting = `\b((?:BOT|SLACK|OPENAI|HF)_[A-Z_]*[A-Z])\b`
	used := "HF_ENDPOINT HF_TOKEN HF_HUB_OFFLINE" // the hub's client reads its own
	if err := new(settings).read(func(name string) string { used += " " + name; return "" }); err != nil {
		t.Fatal(err)
	}
	want := matches(setting, used)
	if got := matches(`(?m)^# (\w+)=`, read(t, top+".env.example")); !slices.Equal(got, want) {
		t.Errorf(".env.example has\n%q, want\n%q", got, want)
	}
	if got := matches(setting, read(t, top+"docs/commands.md")); !slices.Equal(got, want) {
		t.Errorf("docs/commands.md has\n%q, want\n%q", got, want)
	}
	for path, page := range pages(t) {
		for _, name := range matches(setting, page) {
			if !slices.Contains(want, name) {
				t.Errorf("%s: there is no setting %s", path, name)
			}
		}
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	for path, page := range pages(t) {
		prose := regexp.MustCompile("(?s)```.*?```|`[^`]*`").ReplaceAllString(page, "")
		for _, link := range matches(`\]\(([^:)\s]+)\)`, prose) {
			file, anchor, _ := strings.Cut(link, "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which is missing", path, link)
			} else if anchor != "" && !slices.ContainsFunc(matches(`(?m)^#+ (.+)$`, read(t, target)), func(heading string) bool {
				return regexp.MustCompile(`[^\w-]`).ReplaceAllString(strings.ReplaceAll(strings.ToLower(heading), " ", "-"), "") == anchor
			}) {
				t.Errorf("%s links to %s, which is no heading", path, link)
			}
		}
	}
}
