package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	cookieName = "pinpoint"
	sessionFor = 14 * 24 * time.Hour
)

// CheckListen refuses an address that others can reach, unless there is a token. They
// can reach any address to which Slack sends events, through whatever brings those.
func CheckListen(address, token string, events bool) error {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return fmt.Errorf("BOT_LISTEN is %q; write it as host:port, such as 127.0.0.1:8080", address)
	}
	if token == "" && !loopback(host) {
		return fmt.Errorf("others can reach %s and questions are private; set BOT_ADMIN_TOKEN to a long random text, or listen on 127.0.0.1", address)
	}
	if token == "" && events {
		return errors.New("what brings Slack's events to this address can bring others, and questions are private; set BOT_ADMIN_TOKEN to a long random text")
	}
	return nil
}

func loopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

// Guard lets a request through if no other web site made it, and it has the token,
// as a bearer or by signing in. With no token it must name a loopback host, which
// a site that points its own name at this machine cannot do.
func Guard(token string, next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	signIn := parse("login")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		probe := *r
		if r.Header.Get("Origin") != "" {
			probe.Method = http.MethodPost // or reads would go unchecked
		}
		scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		switch {
		case origins.Check(&probe) != nil:
			refuse(w, http.StatusForbidden, "requests from other web sites are refused; open this address itself")
		case token == "" && !loopback((&url.URL{Host: r.Host}).Hostname()):
			refuse(w, http.StatusForbidden, "without a token only localhost is served; use that name, or set BOT_ADMIN_TOKEN")
		case token == "" && proxied(r):
			refuse(w, http.StatusForbidden, "without a token nothing is served through a proxy; set BOT_ADMIN_TOKEN")
		case token == "", strings.EqualFold(scheme, "Bearer") && same(bearer, token), signedIn(r, token), public(r):
			next.ServeHTTP(w, r)
		case strings.Contains(r.Header.Get("Accept"), "text/html"):
			r.Body = http.MaxBytesReader(w, r.Body, 1<<12)
			if !same(r.PostFormValue("token"), token) {
				render(w, http.StatusUnauthorized, signIn, view{Title: "Sign in", Data: r.PostForm.Has("token")})
				return
			}
			http.SetCookie(w, &http.Cookie{Name: cookieName, Value: session(token, time.Now().Add(sessionFor).Unix()),
				Path: "/", MaxAge: int(sessionFor.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
				Secure: strings.HasPrefix(r.Header.Get("Origin"), "https:")})
			back := url.URL{Path: "/" + strings.TrimLeft(r.URL.Path, `/\`), RawQuery: r.URL.RawQuery}
			http.Redirect(w, r, back.String(), http.StatusSeeOther)
		default:
			h.Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, "the token is missing or wrong; send BOT_ADMIN_TOKEN in the header Authorization: Bearer")
		}
	})
}

// proxied reports whether a proxy or a tunnel passed the request on. By default nginx adds no header, but speaks HTTP/1.0.
func proxied(r *http.Request) bool {
	return !r.ProtoAtLeast(1, 1) || slices.ContainsFunc([]string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip"},
		func(name string) bool { return r.Header.Get(name) != "" })
}

// public reports whether a request is for what the sign-in form needs.
func public(r *http.Request) bool {
	return r.Method == http.MethodGet && (r.URL.Path == "/static/style.css" || r.URL.Path == "/static/icon.svg")
}

func refuse(w http.ResponseWriter, status int, why string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": why})
}

// same takes a time that says nothing of either text.
func same(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return hmac.Equal(x[:], y[:])
}

// session signs an expiry, so that the cookie holds no token and every replica accepts it.
func session(token string, expires int64) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write(strconv.AppendInt(nil, expires, 10))
	return fmt.Sprintf("%d.%x", expires, mac.Sum(nil))
}

func signedIn(r *http.Request, token string) bool {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return false
	}
	stamp, _, _ := strings.Cut(cookie.Value, ".")
	expires, _ := strconv.ParseInt(stamp, 10, 64)
	return expires > time.Now().Unix() && same(cookie.Value, session(token, expires))
}
