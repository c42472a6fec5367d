package source

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// loginText is the most bytes of text, apart from links, that a page with a password field has and is a login page.
const loginText = 600

// scan finds the links of an HTML page, and tells a login page or a folder's listing from content.
func scan(p *page, base *url.URL, data []byte) {
	words, size := sha256.New(), 0
	var in atom.Atom // the tag just opened
	var password, link, example bool
	met := map[string]bool{"": true}
	z := html.NewTokenizer(bytes.NewReader(data))
	for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
		if kind == html.TextToken && in != atom.Script && in != atom.Style {
			text := bytes.TrimSpace(z.Raw())
			if words.Write(text); !link {
				size += len(text)
			}
			if in == atom.Title {
				p.listing = bytes.HasPrefix(text, []byte("Index of /")) || bytes.HasPrefix(text, []byte("Directory listing for /"))
			}
			continue
		}
		name, more := z.TagName()
		if in = atom.Lookup(name); in == atom.A {
			link = kind == html.StartTagToken
		}
		if kind == html.EndTagToken {
			in = 0
		}
		attrs := func() map[string]string {
			all := map[string]string{}
			for more {
				var key, value []byte
				key, value, more = z.TagAttr()
				all[string(key)] = strings.TrimSpace(string(value))
			}
			return all
		}
		var target string
		switch in {
		case atom.A, atom.Area:
			if a := attrs(); !strings.Contains(a["rel"], "nofollow") { // edit links, and Sphinx's copy of each page's source
				target = a["href"]
			}
		case atom.Link:
			if a := attrs(); a["rel"] == "next" {
				target = a["href"]
			}
		case atom.Frame, atom.Iframe:
			target = attrs()["src"]
		case atom.Meta:
			if a := attrs(); strings.EqualFold(a["http-equiv"], "refresh") {
				_, target, _ = strings.Cut(a["content"], "=")
				target = strings.Trim(target, `'" `)
			}
		case atom.Base:
			if u, err := base.Parse(attrs()["href"]); err == nil {
				base = u
			}
		case atom.Input:
			password = password || strings.EqualFold(attrs()["type"], "password")
		case atom.Pre, atom.Code:
			example = true
		}
		if target, _, _ = strings.Cut(target, "#"); !met[target] {
			met[target] = true
			if u, err := base.Parse(target); err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.User == nil {
				p.memo.Links = append(p.memo.Links, tidy(u).String())
			}
		}
	}
	p.words = fmt.Sprintf("%x", words.Sum(nil))
	if password && !example && size <= loginText {
		p.Err = errors.New("it is a login page")
	}
}

// tidy drops from a URL what does not select a page: the fragment, the query of
// a static file, and the parameters that track visitors or sort a listing.
func tidy(u *url.URL) *url.URL {
	u.Fragment, u.RawFragment, u.ForceQuery = "", "", false
	static := slices.Contains([]string{".html", ".htm", ".pdf", ".md", ".txt"}, strings.ToLower(path.Ext(u.Path)))
	params := slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(param string) bool {
		key, _, _ := strings.Cut(param, "=")
		return static || strings.HasPrefix(key, "utm_") || slices.Contains([]string{"highlight", "ref", "C", "O"}, key)
	})
	u.RawQuery = strings.Join(params, "&")
	return u
}
