package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"pinpoint/ingest/format"
)

const (
	agent          = "Pinpoint"
	politeDelay    = 200 * time.Millisecond
	requestTimeout = 2 * time.Minute
	maxRedirects   = 10
)

// A page is what came of asking for a URL.
type page struct {
	File           // where its redirects ended
	asked   string // the path asked for
	memo    memo   // with all its links
	words   string // the sum of its visible text, if it is HTML
	listing bool
	leaves  string // where it redirects to, if that is out of scope
	down    bool   // Err may well be the whole site's
}

// connect readies the client, and returns what ends it.
func (c *crawl) connect() func() {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConnsPerHost, t.ResponseHeaderTimeout = parallel, 30*time.Second
	c.client = &http.Client{
		Transport: t,
		Timeout:   requestTimeout,
		// Each hop is a request of our own, so that scope, pace and token are decided anew.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if ip, _ := netip.ParseAddr(c.start.Hostname()); !ip.IsLoopback() && c.start.Hostname() != "localhost" {
		c.pace = time.NewTicker(politeDelay)
	}
	return t.CloseIdleConnections
}

// get follows the redirects that allow lets through. The response's Request has the last URL.
func (c *crawl) get(ctx context.Context, u *url.URL, allow func(*url.URL) bool) (*http.Response, error) {
	for hops, retries := 0, 0; hops <= maxRedirects; {
		resp, err := c.request(ctx, u)
		if err != nil {
			return nil, err
		}
		next, _ := resp.Location()
		seconds, unset := strconv.Atoi(resp.Header.Get("Retry-After"))
		busy := resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode == http.StatusServiceUnavailable && unset == nil
		switch {
		case resp.StatusCode/100 == 3 && next != nil && allow(tidy(next)):
			_ = resp.Body.Close()
			u, hops = next, hops+1
		case busy && retries < 3 && seconds <= 60:
			_ = resp.Body.Close()
			select {
			case <-ctx.Done():
			case <-time.After(time.Duration(max(seconds, 1<<retries)) * time.Second):
			}
			retries++
		default:
			return resp, nil
		}
	}
	return nil, errors.New("it redirects in a circle")
}

func (c *crawl) request(ctx context.Context, u *url.URL) (*http.Response, error) {
	if c.pace != nil {
		select {
		case <-ctx.Done():
		case <-c.pace.C:
		}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	if c.start.Scheme == "https" {
		req.URL.Scheme = "https" // an old link must not expose the token
	}
	req.Header.Set("User-Agent", agent)
	if c.Token != "" && strings.EqualFold(u.Host, c.start.Host) {
		req.Header.Set(authHeader(c.Token))
	}
	key, _ := c.key(u)
	if m := c.memo(key); m.ETag != "" {
		req.Header.Set("If-None-Match", m.ETag)
	} else if m.Modified != "" {
		req.Header.Set("If-Modified-Since", m.Modified)
	}
	resp, err := c.client.Do(req)
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = errors.New(c.mask(e.Err.Error()))
	}
	return resp, err
}

// authHeader reads a token as "Name: value", "Scheme credentials", "user:password" or a bearer token.
func authHeader(token string) (name, value string) {
	if name, value, ok := strings.Cut(token, ": "); ok {
		return name, value
	}
	if strings.Contains(token, " ") {
		return "Authorization", token
	}
	if user, password, ok := strings.Cut(token, ":"); ok {
		req := http.Request{Header: http.Header{}}
		req.SetBasicAuth(user, password)
		return "Authorization", req.Header.Get("Authorization")
	}
	return "Authorization", "Bearer " + token
}

func errStatus(code int) error {
	return fmt.Errorf("the server answers %d %s", code, http.StatusText(code))
}

// fetch changes nothing in the crawl, so that several may run at once.
func (c *crawl) fetch(ctx context.Context, u *url.URL) (p page) {
	p.asked, _ = c.key(u)
	p.Path = p.asked
	resp, err := c.get(ctx, u, func(next *url.URL) bool {
		key, _ := c.key(next)
		return key == p.asked || c.refuse(next) == ""
	})
	if err != nil {
		p.Err, p.down = err, true
		return p
	}
	defer func() { _ = resp.Body.Close() }()
	u = resp.Request.URL
	p.Path, _ = c.key(u)
	p.URL = u.String()
	switch next, _ := resp.Location(); {
	case resp.StatusCode == http.StatusOK:
		c.read(&p, resp)
	case resp.StatusCode == http.StatusNotModified && c.memo(p.Path).Sum != "":
		p.memo, p.Stamp = c.memo(p.Path), c.Known[p.Path].Stamp
		p.Updated, _ = http.ParseTime(p.memo.Modified)
	case resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusGone:
		p.Skip = errStatus(resp.StatusCode).Error()
	case resp.StatusCode/100 == 3 && next != nil:
		next.RawQuery, next.User = "", nil
		p.leaves = next.String()
		p.Skip = "it redirects to " + p.leaves + ", which is not crawled"
		if resp.StatusCode != http.StatusMovedPermanently && resp.StatusCode != http.StatusPermanentRedirect {
			p.Skip, p.Err = "", errors.New(p.Skip) // only for now, as to a login
		}
	default:
		p.Err, p.down = errStatus(resp.StatusCode), resp.StatusCode >= 500 || resp.StatusCode == http.StatusTooManyRequests
	}
	return p
}

func (c *crawl) read(p *page, resp *http.Response) {
	kind, params, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	if p.Name = nameFor(kind, resp); !format.Supported(p.Name) {
		p.Skip = "the format " + cmp.Or(kind, path.Ext(p.Name)) + " is not supported"
		return
	}
	data, err := []byte(nil), errLarge
	if resp.ContentLength <= format.MaxSize {
		data, err = readAll(resp.Body, nil)
	}
	if p.Err = err; err != nil {
		return
	}
	// Servers call any file UTF-8, so only another claim is news to the parser.
	if enc, name := charset.Lookup(params["charset"]); enc != nil && name != "utf-8" && strings.HasPrefix(kind, "text/") && !utf8.Valid(data) {
		data, _ = enc.NewDecoder().Bytes(data)
	}
	p.Size, p.Read = int64(len(data)), func() ([]byte, error) { return data, nil }
	p.memo.Sum = fmt.Sprintf("%.16x", sha256.Sum256(data))
	p.Updated, _ = http.ParseTime(resp.Header.Get("Last-Modified"))
	// Servers make both validators from a time in seconds, which a second edit could share.
	if now, _ := http.ParseTime(resp.Header.Get("Date")); p.Updated.IsZero() || now.Sub(p.Updated).Abs() >= 2*time.Second {
		p.memo.ETag, p.memo.Modified = resp.Header.Get("ETag"), resp.Header.Get("Last-Modified")
	}
	if path.Ext(p.Name) == ".html" {
		scan(p, resp.Request.URL, data)
	}
}

// nameFor returns a file name whose extension gives the format of a response.
func nameFor(kind string, resp *http.Response) string {
	name := path.Base(resp.Request.URL.Path)
	if _, params, _ := mime.ParseMediaType(resp.Header.Get("Content-Disposition")); params["filename"] != "" {
		name = params["filename"]
	}
	if kind == "text/html" || kind == "application/xhtml+xml" {
		return name + ".html"
	}
	if format.Supported(name) || kind == "text/plain" && path.Ext(name) != "" {
		return name
	}
	return name + map[string]string{
		"application/pdf": ".pdf", "application/json": ".json", "application/yaml": ".yaml",
		"text/markdown": ".md", "text/csv": ".csv", "text/plain": ".txt",
	}[kind]
}
