package ident

import (
	"slices"
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	for _, tt := range []struct{ text, want string }{
		{"what does PGX-4012.", "PGX-4012"},
		{"why ERR_CONN_4012?", "ERR_CONN_4012"},
		{"broken since v2.14.1.", "v2.14.1"},
		{"set pool.max_idle=5 and --max-retries, or -v", "pool.max_idle --max-retries -v"},
		{"error[E4012]: see std::mem::swap", "E4012 std::mem::swap"},
		{"PGX-4012是什么错误", "PGX-4012"},
		{"call open() with `fsync`", "open fsync"},
		{"—max-retries and “pool.max_idle” and PGX‑4012", "--max-retries pool.max_idle PGX-4012"},
		{"pool.\u200bmax_idle, ＰＧＸ－４０１２", "pool.max_idle PGX-4012"},
		{"a well-known problem, e.g. on 64-bit APIs—like utf8—after 500ms or -1 on 2027-01-02", ""},
	} {
		var got []string
		for _, token := range Find(Fold(tt.text)) {
			got = append(got, token.Text)
		}
		if strings.Join(got, " ") != tt.want {
			t.Errorf("%q: got %q, want %q", tt.text, got, tt.want)
		}
	}
}

func TestKey(t *testing.T) {
	for _, tt := range []struct {
		a, b string
		same bool
	}{
		{"PGX-4012", "pgx 4012", true},
		{"pool.max_idle", "poolMaxIdle", true},
		{"v2.14.1", "2.14.1", true},
		{"2.14.1", "21.4.1", false},
		{"PGX-4012", "PGX-4021", false},
	} {
		if same := Key(tt.a) == Key(tt.b); same != tt.same {
			t.Errorf("%s and %s: same is %v", tt.a, tt.b, same)
		}
	}
}

func TestTwins(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"PGX-4012", "PGX-4021"}: true, {"PGX-4012", "E4012"}: true, {"23505", "23503"}: true,
		{"pool.max_idle", "pool.max_lifetime"}: true, {"--cpu-prof", "--cpu-prof-dir"}: true,
		{"PGX-4012", "pgx4012"}: false, {"PGX-4012", "pool.max_size"}: false, {"pool.max_idle", "tls.ca_file"}: false,
	} {
		if Twins(pair[0], pair[1]) != want {
			t.Errorf("%v: want %v", pair, want)
		}
	}
}

func TestTerms(t *testing.T) {
	for _, tt := range []struct{ lang, text, want string }{
		{"en", "the pools of pool.max_idle", "pool poolmaxidle maxidle pool max idl"},
		{"en", "PGX-4012", "pgx4012 pgx 4012"},
		{"de", "die Größen", "gross"},
		{"ru", "пулы соединений", "пул соединен"},
		{"none", "the pools", "the pools"},
		{"en", "连接池", "连 接 连接 池 接池"},
	} {
		if got := strings.Join(NewAnalyzer(tt.lang).Terms(tt.text), " "); got != tt.want {
			t.Errorf("%s %q: got %q, want %q", tt.lang, tt.text, got, tt.want)
		}
	}
}

func FuzzScan(f *testing.F) {
	for _, seed := range []string{"PGX-4012.", "--a--b ---c", "`x`()", "a::b._c__d", "连接池-4", "\xff-é́", "v1. 1.v"} {
		f.Add(seed, "PGX-4021")
	}
	f.Fuzz(func(t *testing.T, text, other string) {
		end := 0
		for token := range Scan(text) {
			if token.Start < end || token.Text == "" || text[token.Start:token.End] != token.Text {
				t.Fatalf("%+v after %d", token, end)
			}
			if end = token.End; Twins(token.Text, token.Text) {
				t.Fatalf("%q is its own twin", token.Text)
			}
			Twins(token.Text, other)
		}
		if slices.Contains(NewAnalyzer("en").Terms(text), "") {
			t.Fatal("an empty term")
		}
	})
}
