package source

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Secret is the reason for leaving out keys and .env files, which no option lets in.
const Secret = "keys and .env files are never read"

// secret knows such files by name, also when they were saved as text.
func secret(file string) bool {
	name := strings.TrimSuffix(strings.ToLower(path.Base(file)), ".txt")
	return strings.HasPrefix(name, ".env.") || slices.Contains([]string{".env", ".pem", ".key"}, path.Ext(name))
}

// IsKey reports whether a file is a private key. A page that shows one among its text is not.
func IsKey(data []byte) bool {
	line, _, _ := bytes.Cut(bytes.TrimLeft(data, "\ufeff \t\r\n"), []byte("\n"))
	return bytes.HasPrefix(line, []byte("-----BEGIN ")) && bytes.Contains(line, []byte("PRIVATE KEY"))
}

// hidden reports whether a path is of a kind that tools make and people do not see.
func (w *Walker) hidden(file string) bool {
	for name := range strings.SplitSeq(file, "/") {
		tool := name == ".git" || name == "__MACOSX" || strings.HasPrefix(name, "~$") // the last is Office's lock
		if tool || !w.Hidden && (strings.HasPrefix(name, ".") || name == "node_modules") {
			return true
		}
	}
	return false
}

// chosen applies the source's patterns to a file.
func (w *Walker) chosen(file string) bool {
	return !matches(w.Exclude, file) && (len(w.Include) == 0 || matches(w.Include, file))
}

// matches reads patterns much as git does: one without an inner slash applies
// at any depth, and one that names a folder covers all in it. Case is ignored.
func matches(patterns []string, file string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool {
		p = strings.ToLower(strings.TrimSuffix(p, "/"))
		if !strings.Contains(p, "/") {
			p = "**/" + p
		}
		p = strings.TrimPrefix(strings.TrimPrefix(p, "./"), "/")
		for name := strings.ToLower(file); name != "." && name != "/"; name = path.Dir(name) {
			if doublestar.MatchUnvalidated(p, name) {
				return true
			}
		}
		return false
	})
}
