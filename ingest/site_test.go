package ingest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"pinpoint/internal/corpus"
)

// A site serves pages with ETags. A page such as "301 /new" or "503" is that status.
type site struct {
	*httptest.Server
	mu    sync.Mutex
	pages map[string]string // "*" takes the place of all
	sent  []string          // the paths whose bodies were sent
	auth  map[string]bool   // the Authorization headers seen
}

func newSite(t *testing.T, pages map[string]string) *site {
	s := &site{pages: pages, auth: map[string]bool{}}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.auth[r.Header.Get("Authorization")] = true
		body := s.pages[r.URL.RequestURI()]
		if s.pages["*"] != "" && r.URL.Path != "/login" {
			body = strings.ReplaceAll(s.pages["*"], "PATH", r.URL.Path)
		}
		word, rest, _ := strings.Cut(body, " ")
		etag := `"` + digest([]byte(body)) + `"`
		switch status, _ := strconv.Atoi(word); {
		case body == "":
			http.NotFound(w, r)
		case status > 0:
			w.Header().Set("Location", rest)
			w.WriteHeader(status)
		case r.Header.Get("If-None-Match") == etag:
			w.WriteHeader(http.StatusNotModified)
		default:
			s.sent = append(s.sent, r.URL.Path)
			w.Header().Set("ETag", etag)
			w.Header().Set("Content-Type", "text/html")
			_, _ = w.Write([]byte(body))
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) set(path, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages[path], s.sent = body, nil
}

func linking(text string, links ...string) string {
	html := "<p>" + text + "</p><nav>"
	for _, link := range links {
		html += fmt.Sprintf("<a href=%q>link</a>", link)
	}
	return html
}

func TestTheCrawlReportsWhatBecameOfEachURL(t *testing.T) {
	r := newRig(t, nil)
	other := newSite(t, map[string]string{"/": "<p>Other."})
	s := newSite(t, map[string]string{
		"/robots.txt": "User-agent: *\nDisallow: /docs/private\nSitemap: /maps.xml",
		"/maps.xml":   "<sitemapindex><sitemap><loc>/map.xml</loc></sitemap></sitemapindex>",
		"/map.xml":    "<urlset><url><loc>/docs/orphan.html</loc></url><url><loc>/blog/</loc></url></urlset>",
		"/docs":       "301 /docs/",
		"/docs/": linking("Home.", "a.html#one", "a.html#two", "a.html?utm_source=x", "#top", "old", "../blog/", other.URL+"/", "app.html",
			"private.html", "missing.html", "logo.png", "away", "circle", "copy.html", "mailto:a@example.com", "view?id=2", "%2e%2e/blog/x"),
		"/docs/a.html": linking("A.", "index.html", "./"), "/docs/old": "301 /docs/new%20one/", "/docs/new%20one/": "<p>New.",
		"/docs/app.html": `<div id="root"></div><script src="app.js"></script>`, "/docs/private.html": "<p>Private.",
		"/docs/away": "301 " + other.URL + "/", "/docs/circle": "302 /docs/circle", "/docs/copy.html": linking("A.", "index.html", "./"),
		"/docs/orphan.html": "<p>Orphan.", "/docs/view?id=2": "<p>Two.", "/blog/": "<p>Blog.",
	})
	r.env["TOKEN"] = "hunter2"
	src := r.add(s.URL+"/docs", func(s *corpus.Source) { s.TokenEnv = "TOKEN" })
	want := map[string]string{
		"old": "redirects to new one/index.html", s.URL + "/blog/": "outside", other.URL + "/": "outside", "app.html": "scripts", "private.html": "robots.txt",
		"missing.html": "404", "logo.png": ".png", "away": "not crawled", "circle": "circle", "copy.html": "same page as a.html",
	}
	r.skipped(r.expect(src, "+a.html +index.html +new one/index.html +orphan.html +view?id=2"), want)
	r.skipped(r.expect(src, ""), want)
	if got := r.pages(src)["new one/index.html"].URL; got != s.URL+"/docs/new%20one/" {
		t.Errorf("cited as %s", got)
	}
	if len(other.auth) > 0 || len(s.auth) != 1 || !s.auth["Bearer hunter2"] {
		t.Errorf("the site saw %v, the other host %v", s.auth, other.auth)
	}

	s.set("/sitemaps/all.xml", s.pages["/map.xml"])
	src = r.add(s.URL+"/sitemaps/all.xml", nil)
	r.expect(src, "+blog/index.html +docs/orphan.html")
	s.set("*", "<p>Back soon.</p>")
	r.expect(src, "!")
}

func TestUnchangedPagesAreNotSentAgainYetTheirLinksAreFollowed(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]string{"/": linking("Home.", "a"), "/a": linking("A.", "b")})
	src := r.add(s.URL, nil)
	r.expect(src, "+a +index.html")
	s.set("/b", "<p>B.")
	if r.expect(src, "+b"); !slices.Equal(s.sent, []string{"/b"}) {
		t.Errorf("sent %v", s.sent)
	}
}

func TestAGonePageIsRemovedButAFailingSiteIsKept(t *testing.T) {
	r := newRig(t, nil)
	const login = `<form><p>Please sign in to PATH.<input type=password></form>`
	s := newSite(t, map[string]string{"/": linking("Home.", "a", "b", "c"), "/a": "<p>A.", "/b": "<p>B.", "/c": "<p>C.", "/login": login})
	src := r.add(s.URL, nil)
	r.expect(src, "+a +b +c +index.html")
	s.set("/a", "")
	r.expect(src, "-a")
	before := r.text()
	for _, path := range []string{"*", "/b"} {
		faults := []string{"503", "401", "403", "302 /login", "302 http://sso.invalid/?state=hunter2", login}
		if path == "*" {
			faults = append(faults, "404", `<p>Back soon.<input type=hidden value="PATH">`, "<script>app()</script>")
		}
		for _, fault := range faults {
			s.set(path, fault)
			if report := r.expect(src, "!"); r.text() != before || strings.Contains(fmt.Sprint(report), "hunter2") {
				t.Errorf("after %s on %s: %s, %+v", fault, path, r.text(), report)
			}
		}
		s.set("*", "")
	}
	s.set("/b", "<p>B.")
	s.set("/", linking("Home without links."))
	r.expect(src, "~index.html")
	s.Close()
	r.expect(src, "!")
	r.holds(src, "b c index.html")
}

func TestTheCrawlKeepsToTheSitesPace(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	var mu sync.Mutex
	var times []time.Time
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		switch times = append(times, time.Now()); {
		case req.URL.Path == "/robots.txt":
			_, _ = w.Write([]byte("User-agent: Pinpoint\nCrawl-delay: 0.3"))
		case len(times) == 2:
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			_, _ = w.Write([]byte(linking(req.URL.Path, "a", "b")))
		}
	}))
	defer s.Close()
	r.expect(r.add(s.URL, nil), "+a +b +index.html")
	if took := times[len(times)-1].Sub(times[0]); took < time.Duration(len(times)-1)*300*time.Millisecond {
		t.Errorf("%d requests in %v", len(times), took)
	}
}

func TestACrawledFolderEqualsTheFolder(t *testing.T) {
	files := map[string]string{
		"index.html": linking("Home.", "guide/index.html", "notes.md"), "notes.md": "# Notes\n\nGröße.",
		"guide/index.html": linking("Guide.", "caf%C3%A9.html"), "guide/café.html": "<h1>Caf\xe9</h1><p>Open.",
	}
	const want = "+guide/café.html +guide/index.html +index.html +notes.md"
	r := newRig(t, files)
	r.expect(r.add(r.dir, nil), want)
	s := httptest.NewServer(http.StripPrefix("/v1.2", http.FileServer(http.Dir(r.dir))))
	defer s.Close()
	report := r.sync(r.add(s.URL+"/v1.2/index.html", nil))
	if slices.Sort(report.Sources[0].Added); "+"+strings.Join(report.Sources[0].Added, " +") != want || report.Embedded != 0 {
		t.Errorf("%+v\n%s", report, r.text())
	}
}
