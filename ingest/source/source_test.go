package source

import (
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
)

func TestLocate(t *testing.T) {
	for arg, want := range map[string]string{
		"https://Docs.Example.com#top":                       "https://docs.example.com/",
		"https://github.com/acme/pool/":                      "https://github.com/acme/pool.git",
		"https://github.com/acme/pool#readme":                "https://github.com/acme/pool.git",
		"https://github.com/acme/pool/tree/v2/docs/en":       "https://github.com/acme/pool.git#v2:docs/en",
		"https://github.com/acme/pool/wiki":                  "https://github.com/acme/pool.wiki.git",
		"https://gitlab.com/acme/db/pool/-/tree/main/doc?x=": "https://gitlab.com/acme/db/pool.git#main:doc",
		"https://codeberg.org/acme/pool/src/branch/main":     "https://codeberg.org/acme/pool.git#main",
		"https://git.example.com/pool.git/#:./docs/":         "https://git.example.com/pool.git#:docs",
		"git@example.com:acme/pool.git":                      "git@example.com:acme/pool.git",
		"ssh://git@example.com/pool":                         "ssh://git@example.com/pool",
		"https://hunter2@github.com/acme/pool":               "",
		"https://me:hunter2@example.com/":                    "",
		"https://me:hunter2%@example.com/":                   "",
		"https://example.com/?access_token=hunter2":          "",
		"file:///etc": "",
	} {
		got, err := Locate(arg)
		if got != want || want == "" && (err == nil || strings.Contains(err.Error(), "hunter2")) {
			t.Errorf("%s: got %q, %v", arg, got, err)
		}
	}
}

func TestPublish(t *testing.T) {
	for _, c := range [][3]string{
		{"https://x/d", "a b.md", "https://x/d/a%20b"},
		{"https://x/d/", "g/index.md", "https://x/d/g/"},
		{"https://x/d", "README.md", "https://x/d/"},
		{"https://x/d", "a#1.html", "https://x/d/a%231.html"},
		{"https://x/d", "g/a.rst", "https://x/d/g/a.html"},
		{"https://x/{page}.html", "g/README.md", "https://x/g/index.html"},
		{"https://x/{page}/", "g/a.txt", "https://x/g/a/"},
		{"https://x/{page}/", "g/index.txt", "https://x/g/"},
		{"https://x/{path}?raw", "a.md", "https://x/a.md?raw"},
		{"https://github.com/a/b/blob/main", "a.md", "https://github.com/a/b/blob/main/a.md"},
	} {
		if got := publish(c[0], c[1]); got != c[2] {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestForgeURL(t *testing.T) {
	for remote, want := range map[string]string{
		"git@github.com:a/b.git":            "https://github.com/a/b/blob/main/d/x.md",
		"https://gitlab.example/a/g/b.git":  "https://gitlab.example/a/g/b/-/blob/main/d/x.md",
		"ssh://git@bitbucket.org:22/a/b":    "https://bitbucket.org/a/b/src/main/d/x.md",
		"http://gitea.example:3000/a/b.git": "http://gitea.example:3000/a/b/src/branch/main/d/x.md",
		"https://github.com/a/b.wiki.git":   "https://github.com/a/b/wiki/x",
	} {
		if got := forgeURL(remote, plumbing.Main, "d/x.md"); got != want {
			t.Errorf("%s: got %s", remote, got)
		}
	}
}

func TestAuthHeader(t *testing.T) {
	for token, want := range map[string]string{
		"abc": "Authorization: Bearer abc", "Token abc": "Authorization: Token abc", "a:b": "Authorization: Basic YTpi", "Cookie: s=1": "Cookie: s=1",
	} {
		if name, value := authHeader(token); name+": "+value != want {
			t.Errorf("%s: got %s: %s", token, name, value)
		}
	}
}
