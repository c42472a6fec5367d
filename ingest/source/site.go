package source

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/temoto/robotstxt"
)

// Limits on a crawl; docs/sources.md states them for users.
const (
	maxPages    = 100_000
	maxFailures = 20 // in a row, after which the site is taken to be down
	maxSegments = 30 // of a path; a relative link that always resolves makes endless ones
	parallel    = 4
)

// A crawl is a walk of a site: breadth first from the start page, then through
// the sitemaps, and last through the pages known from before. So a page is
// removed when its server says that it is gone, never for want of a link.
type crawl struct {
	*Walker
	start  *url.URL
	scope  string // the path of the start URL's folder, with both slashes
	client *http.Client
	robots *robotstxt.Group
	pace   *time.Ticker // nil for no delay

	queue    []*url.URL
	seen     map[string]bool   // URLs met, by key
	done     map[string]bool   // paths visited
	sums     map[string]string // paths by the sum of their content
	requests int
	failures int
}

// A memo is the stamp of a web page. With the links that the page was the first
// to offer, a crawl can go on from a page that has not changed.
type memo struct {
	Sum      string
	ETag     string   `json:",omitempty"`
	Modified string   `json:",omitempty"`
	Links    []string `json:",omitempty"`
}

func (c *crawl) memo(path string) (m memo) {
	_ = json.Unmarshal([]byte(c.Known[path].Stamp), &m) // without one, the page is fetched whole
	return m
}

func (w *Walker) walkSite(ctx context.Context) error {
	start, err := url.Parse(w.Location)
	if err != nil {
		return err
	}
	c := &crawl{Walker: w, start: start, scope: scopeOf(start.Path), seen: map[string]bool{}, done: map[string]bool{}, sums: map[string]string{}}
	defer c.connect()()
	sitemaps, err := c.readRobots(ctx)
	if err != nil {
		return err
	}
	if isSitemap(start.Path) {
		if err := c.readSitemap(ctx, start, 0); err != nil {
			return fmt.Errorf("cannot read the sitemap %s (%w); check the URL, and %s", start, err, w.tokenRemedy())
		}
		sitemaps = nil
	} else if err := c.begin(ctx); err != nil {
		return err
	}
	if err := c.drain(ctx); err != nil {
		return err
	}
	for _, u := range sitemaps {
		_ = c.readSitemap(ctx, u, 0) // most sites have none, and known pages are asked for anyway
	}
	if err := c.drain(ctx); err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(w.Known)) {
		if u, err := url.Parse(w.Known[path].URL); err == nil {
			c.meet(u)
		}
	}
	return c.drain(ctx)
}

// scopeOf takes "/docs" and "/docs/3.12" for folders, and "/docs/a.html" for a page in one.
func scopeOf(start string) string {
	if ext := strings.ToLower(path.Ext(start)); len(ext) > 2 && strings.Trim(ext[1:], "abcdefghijklmnopqrstuvwxyz") == "" {
		start = path.Dir(start)
	}
	if strings.HasPrefix(path.Base(start), "sitemap") { // a folder of sitemaps holds no pages
		start = path.Dir(start)
	}
	return strings.TrimSuffix(start, "/") + "/"
}

func (c *crawl) sameSite(u *url.URL) bool {
	return (u.Scheme == "https" || u.Scheme == "http") && u.User == nil &&
		strings.TrimPrefix(strings.ToLower(u.Host), "www.") == strings.TrimPrefix(c.start.Host, "www.")
}

// key returns the path of a URL in scope, which is the one its file would have
// in the folder behind the site. For any other it returns the URL, without a
// query that might hold a secret.
func (c *crawl) key(u *url.URL) (key string, inScope bool) {
	clean := path.Clean("/" + u.Path)
	rel, ok := strings.CutPrefix(strings.TrimSuffix(clean, "/")+"/", c.scope)
	if !ok || !c.sameSite(u) {
		return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String(), false
	}
	if rel == "" || strings.HasSuffix(u.Path, "/") {
		rel += "index.html"
	}
	if rel = strings.TrimSuffix(rel, "/"); u.RawQuery != "" {
		rel += "?" + u.RawQuery
	}
	return rel, true
}

// meet queues a URL or reports why it is not fetched. It reports whether the URL is new.
func (c *crawl) meet(u *url.URL) bool {
	key, _ := c.key(u)
	if c.seen[key] {
		return false
	}
	c.seen[key] = true
	if reason := c.refuse(u); reason != "" {
		c.Visit(File{Path: key, Skip: reason})
	} else {
		c.queue = append(c.queue, u)
	}
	return true
}

func (c *crawl) refuse(u *url.URL) string {
	key, inScope := c.key(u)
	switch ext := strings.ToLower(path.Ext(u.Path)); {
	case !inScope:
		return "the link leads outside " + c.start.Host + c.scope
	case !c.robots.Test(u.RequestURI()):
		return "robots.txt forbids it; allow the user agent " + agent + " there"
	case matches(c.Exclude, key):
		return "it is excluded"
	case secret(u.Path):
		return Secret
	case ext != "" && strings.Contains(assets, ext+" "):
		return "the format " + ext + " is not supported"
	case strings.Count(key, "/") > maxSegments || len(key) > 2000:
		return "the address is too long to be a real page's"
	}
	return ""
}

// assets are not worth a request.
const assets = ".png .jpg .jpeg .gif .svg .webp .ico .mp3 .mp4 .webm .css .woff .woff2 .zip .gz .tgz .bz2 .xz .exe .msi .dmg .deb .rpm .jar .iso "

// begin fetches the start page, whose failure is the site's.
func (c *crawl) begin(ctx context.Context) error {
	if !c.robots.Test(c.start.RequestURI()) {
		return fmt.Errorf("robots.txt forbids %s; allow the user agent %s there", c.start, agent)
	}
	p := c.fetch(ctx, c.start)
	switch {
	case p.leaves != "":
		return fmt.Errorf("%s redirects to %s; ingest that address if the docs are there, or else %s", c.start, p.leaves, c.tokenRemedy())
	case p.down:
		return c.errSite(p.Err)
	case p.Err != nil:
		return fmt.Errorf("cannot read %s (%w); %s", c.start, p.Err, c.tokenRemedy())
	case c.sameEverywhere(ctx, p):
		return fmt.Errorf("%s shows one page at every address, as for a login or maintenance; try later, and %s", c.start, c.tokenRemedy())
	}
	c.seen[p.asked] = true
	c.take(p)
	return nil
}

func (c *crawl) errSite(err error) error {
	return fmt.Errorf("cannot read %s (%w); check the URL, and that the site is up", c.start, err)
}

// sameEverywhere reports whether a changed start page has also taken the place of the other pages.
func (c *crawl) sameEverywhere(ctx context.Context, start page) bool {
	if start.words == "" || start.memo.Sum == c.memo(start.Path).Sum {
		return false
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Known)), func(path string) bool { return path == start.Path })
	for i := 0; i < len(others); i += len(others)/5 + 1 {
		if u, err := url.Parse(c.Known[others[i]].URL); err != nil || c.fetch(ctx, u).words != start.words {
			return false
		}
	}
	return len(others) > 0
}

// drain fetches a few pages at a time, and takes them in the queue's order so that crawls repeat.
func (c *crawl) drain(ctx context.Context) error {
	for len(c.queue) > 0 {
		pages := make([]page, min(parallel, len(c.queue)))
		if c.requests += len(pages); c.requests > maxPages || len(c.queue) > 10*maxPages {
			return fmt.Errorf("%s has over %d pages; start from a folder of it, or leave some out with --exclude", c.start, maxPages)
		}
		var wg sync.WaitGroup
		for i := range pages {
			wg.Go(func() { pages[i] = c.fetch(ctx, c.queue[i]) })
		}
		wg.Wait()
		c.queue = c.queue[len(pages):]
		for _, p := range pages {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if c.take(p); !p.down {
				c.failures = 0
			} else if c.failures++; c.failures == maxFailures {
				return c.errSite(p.Err)
			}
		}
	}
	return nil
}

// take visits a fetched page and queues its links.
func (c *crawl) take(p page) {
	switch {
	case p.asked == p.Path:
	case p.Err != nil: // to a login page, perhaps
		p.Path = p.asked
	default:
		c.Visit(File{Path: p.asked, Skip: "it redirects to " + p.Path})
	}
	if c.done[p.Path] {
		return
	}
	c.seen[p.Path], c.done[p.Path] = true, true
	if p.Err != nil || p.Skip != "" {
		c.Visit(p.File)
		return
	}
	p.memo.Links = slices.DeleteFunc(p.memo.Links, func(link string) bool {
		u, err := url.Parse(link)
		return err != nil || isSitemap(c.start.Path) || !c.meet(u)
	})
	if p.Stamp == "" {
		stamp, _ := json.Marshal(p.memo)
		p.Stamp = string(stamp)
	}
	switch first, again := c.sums[p.memo.Sum]; {
	case !c.chosen(p.Path):
		p.Skip = "it is excluded"
	case p.listing:
		p.Skip = "it only lists a folder"
	case again:
		p.Skip = "it is the same page as " + first
	default:
		c.sums[p.memo.Sum] = p.Path
	}
	c.Visit(p.File)
}
