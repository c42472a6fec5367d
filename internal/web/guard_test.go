package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestOnlyLoopbackNeedsNoToken(t *testing.T) {
	for address, ok := range map[string]bool{
		"127.0.0.1:80": true, "localhost:80": true, "[::1]:80": true,
		":80": false, "0.0.0.0:80": false, "[::]:80": false, "192.0.2.1:80": false, "localhost.example:80": false, "8080": false,
	} {
		if err := CheckListen(address, "", false); (err == nil) != ok {
			t.Errorf("%s: got %v", address, err)
		}
	}
	if err := CheckListen(":80", "token", true); err != nil {
		t.Error(err)
	}
	if CheckListen("127.0.0.1:80", "", true) == nil {
		t.Error("Slack's events reach loopback, which has no token")
	}
}

func TestAProxyThatAddsNoHeaderNeedsTheToken(t *testing.T) {
	w, r := httptest.NewRecorder(), httptest.NewRequest("GET", "http://127.0.0.1:8080/", nil)
	r.ProtoMinor = 0
	if Guard("", http.NotFoundHandler()).ServeHTTP(w, r); w.Code != 403 {
		t.Errorf("got %d", w.Code)
	}
}

func TestGuard(t *testing.T) {
	cookie := func(token string, lasts time.Duration) string {
		return "Cookie: " + cookieName + "=" + session(token, time.Now().Add(lasts).Unix())
	}
	for _, c := range []struct {
		token, request, headers string
		want                    int
	}{
		{"", "GET localhost:8080", "", 200},
		{"", "POST [::1]:8080", "", 200},
		{"", "POST 127.0.0.1:8080", "Origin: http://127.0.0.1:8080", 200},
		{"", "GET 127.0.0.1:8080", "Sec-Fetch-Site: cross-site", 200}, // a link, as in the digest
		{"", "GET localhost:8080", "X-Forwarded-For: 192.0.2.1", 403},
		{"", "GET localhost:8080", "Via: 1.1 proxy", 403},
		{"key", "GET localhost:8080", "X-Forwarded-For: 192.0.2.1\nAuthorization: Bearer key", 200},
		{"", "GET other.example:8080", "", 403},
		{"", "GET 127.0.0.1.other.example", "", 403},
		{"", "GET localhost:8080", "Origin: https://other.example", 403},
		{"", "POST localhost:8080", "Origin: http://localhost:3000", 403},
		{"", "POST localhost:8080", "Origin: null", 403},
		{"", "POST localhost:8080", "Sec-Fetch-Site: same-site", 403},
		{"key", "GET localhost:8080", "", 401},
		{"key", "GET bot.example", "Accept: text/html", 401},
		{"key", "GET bot.example", "Authorization: Bearer ", 401},
		{"key", "GET bot.example", "Authorization: Bearer ke", 401},
		{"key", "POST bot.example", "Authorization: bearer key", 200},
		{"key", "GET bot.example", cookie("key", time.Hour), 200},
		{"key", "GET bot.example", cookie("key", -time.Hour), 401},
		{"key", "GET bot.example", cookie("old key", time.Hour), 401},
		{"key", "POST bot.example", cookie("key", time.Hour) + "\nOrigin: https://other.example", 403},
	} {
		method, host, _ := strings.Cut(c.request, " ")
		r := httptest.NewRequest(method, "http://"+host+"/", nil)
		for line := range strings.Lines(c.headers) {
			name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
			r.Header.Set(name, value)
		}
		w, passed := httptest.NewRecorder(), false
		Guard(c.token, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { passed = true })).ServeHTTP(w, r)
		if w.Code != c.want || passed != (c.want == 200) {
			t.Errorf("%+v: got %d, passed %v", c, w.Code, passed)
		}
	}
}
