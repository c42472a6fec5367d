package secret

import (
	"strings"
	"testing"
)

// The secrets are invented, and joined here so that no scanner reports this file.
var maskTests = []struct{ before, secret, after string }{
	{"PGX-4012 with ", "xoxb-" + "2417893561-4821736450912-Qm7TzK2pLw9RvB4nXc8YdH3f", " set"},
	{"token ", "ghp_" + "R8mQ2vLx7TnB4kWz9YcH3pJd6FsA1eGu5NiO", "?"},
	{"id ", "AKIA" + "Q7RZ2MXK4TVB6NWP", ""},
	{"use ", "sk-" + "proj-Zk3Vq8Lm2Xw7Rt5Yb9Nc", " here"},
	{"api_key = \"", "q8Zr2Lx7Vm4Tk9Wb3Nc6", "\""},
	{"postgres://app:", "p@ss:w0rd", "@db.internal:5432/x"},
	{"Authorization: Bearer ", "q8Zr2Lx7.Vm4Tk9Wb", "\nHost: x"},
	{"PGPASSWORD=", "hunter", " psql fails"},
	{`{"password": "`, "correct horse", `"}`},
	{"db:\n  password: ", "swordfish", "\n  port: 1"},
	{"user: bob, password: ", "swordfish", ""},
	{"my password is ", "Tr0ub4dor&3", " and it fails"},
	{"-----BEGIN RSA PRIVATE" + " KEY-----", "\nMIIEowIBAAKCAQEAq8Zr2Lx7Vm4Tk9Wb3Nc6", "\nwhy?"},
}

func TestSecretsAreMasked(t *testing.T) {
	for _, c := range maskTests {
		want := c.before + Masked + c.after
		if got := Mask(c.before + c.secret + c.after); got != want || Mask(got) != want {
			t.Errorf("got %q, then %q; want %q", got, Mask(got), want)
		}
	}
}

func TestQuestionsAreLeftAlone(t *testing.T) {
	for _, text := range []string{
		"what does PGX-4012 mean?",
		"wrong password: PGX-4012",
		"auth: ERR_TLS_HANDSHAKE_4012",
		"password_encryption = scram-sha-256",
		"FATAL: password authentication failed for user \"app\"",
		"my password is expired, what does --password do?",
		"key: pool.max_idle_time",
		"is a bearer authentication token needed for https://example.com:8080/a@b?",
		"password=${DB_PASSWORD} or password=<yours>",
		"commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
	} {
		if got := Mask(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestEveryRuleCompiles(t *testing.T) {
	if len(rules()) < 200 {
		t.Fatalf("only %d rules", len(rules()))
	}
	for _, r := range rules() {
		r.compiled()
		for _, a := range r.Allowlists {
			a.compiled()
		}
		if words := strings.Join(r.Keywords, ""); words == "" || words != strings.ToLower(words) {
			t.Errorf("%s needs keywords in lower case", r.ID)
		}
	}
}

func BenchmarkMask(b *testing.B) {
	for name, text := range map[string]string{
		"usual":   "what does PGX-4012 mean when the pool is full?",
		"keyword": "which API key does pool.max_idle need for the token?",
		"log":     strings.Repeat("12:00:01 ERROR auth token refused for key 17\n", 1400),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Mask(text)
			}
		})
	}
}
