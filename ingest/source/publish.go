package source

import (
	"net/url"
	"path"
	"slices"
	"strings"
)

// publish returns the address of a file under a base URL. Site generators drop
// the extension of Markdown and serve an index page as its folder, Sphinx makes
// HTML, and all else is served as it is. A base with {path} or {page}, the path
// without its extension, says otherwise.
func publish(base, file string) string {
	file = escape(file)
	ext := strings.ToLower(path.Ext(file))
	page := file[:len(file)-len(ext)]
	dir, name := path.Split(page)
	index := slices.Contains([]string{"index", "_index", "readme"}, strings.ToLower(name))
	if index {
		page = dir + "index"
	}
	if strings.Contains(base, "{") {
		if index && !strings.Contains(base, "{page}.") {
			base = strings.NewReplacer("{page}/", dir, "{page}", dir).Replace(base)
		}
		return strings.NewReplacer("{path}", file, "{page}", page).Replace(base)
	}
	base = strings.TrimSuffix(base, "/") + "/"
	switch markdown := ext == ".md" || ext == ".mdx" || ext == ".markdown"; {
	case strings.Contains(base, "/blob/"), strings.Contains(base, "/src/branch/"): // a forge shows the files themselves
	case markdown && index:
		return base + dir
	case markdown:
		return base + page
	case ext == ".rst" || ext == ".adoc" || ext == ".asciidoc":
		return base + page + ".html"
	}
	return base + file
}

func escape(file string) string { return (&url.URL{Path: file}).EscapedPath() }
