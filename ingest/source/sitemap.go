package source

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/xml"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/temoto/robotstxt"
	"golang.org/x/net/html/charset"
)

const maxSitemaps = 2 // levels of indexes above a sitemap

// readRobots sets the crawl's rules, and returns the places where a sitemap may be.
func (c *crawl) readRobots(ctx context.Context) (sitemaps []*url.URL, _ error) {
	data, status, err := c.download(ctx, c.start.ResolveReference(&url.URL{Path: "/robots.txt"}))
	if status == 0 || status >= 500 || status == http.StatusTooManyRequests { // the rules are unknown, not absent
		return nil, c.errSite(err)
	}
	robots, err := robotstxt.FromBytes(data)
	if err != nil {
		robots = &robotstxt.RobotsData{}
	}
	if c.robots = robots.FindGroup(agent); c.robots.CrawlDelay > politeDelay {
		c.pace = time.NewTicker(min(c.robots.CrawlDelay, time.Minute))
	}
	for _, place := range append(robots.Sitemaps, escape(c.scope)+"sitemap.xml", "/sitemap.xml") {
		if u, err := c.start.Parse(place); err == nil {
			sitemaps = append(sitemaps, u)
		}
	}
	return sitemaps, nil
}

// download returns a file of the site, which need not be in scope.
func (c *crawl) download(ctx context.Context, u *url.URL) (data []byte, status int, _ error) {
	resp, err := c.get(ctx, u, c.sameSite)
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return nil, resp.StatusCode, errStatus(resp.StatusCode)
	}
	if data, err = readAll(resp.Body, nil); err != nil {
		return nil, 0, err
	}
	if bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		data, err = readAll(gzip.NewReader(bytes.NewReader(data)))
	}
	return data, resp.StatusCode, err
}

func isSitemap(path string) bool {
	return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".xml")
}

// readSitemap queues the pages of a sitemap, or of the sitemaps in an index.
func (c *crawl) readSitemap(ctx context.Context, u *url.URL, depth int) error {
	if !c.sameSite(u) || c.seen["sitemap "+u.RequestURI()] || depth > maxSitemaps || c.requests > maxPages {
		return nil
	}
	c.seen["sitemap "+u.RequestURI()] = true
	c.requests++
	data, _, err := c.download(ctx, u)
	if err != nil {
		return err
	}
	var sitemap struct {
		Pages    []string `xml:"url>loc"`
		Sitemaps []string `xml:"sitemap>loc"`
	}
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = charset.NewReaderLabel
	if err := decoder.Decode(&sitemap); err != nil {
		return err
	}
	if len(sitemap.Pages)+len(sitemap.Sitemaps) == 0 && depth == 0 {
		return errors.New("it lists no pages") // a login or maintenance page may pass for XML
	}
	for _, loc := range sitemap.Pages {
		if page, err := u.Parse(strings.TrimSpace(loc)); err == nil {
			// The rest of a large site is no news, unless the user named this very sitemap.
			if _, inScope := c.key(page); inScope || isSitemap(c.start.Path) {
				c.meet(tidy(page))
			}
		}
	}
	for _, loc := range sitemap.Sitemaps {
		if child, err := u.Parse(strings.TrimSpace(loc)); err == nil {
			if err := c.readSitemap(ctx, child, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}
