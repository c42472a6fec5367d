package answer

import (
	"slices"
	"strings"
	"testing"

	"pinpoint/internal/corpus"
)

func TestCite(t *testing.T) {
	for text, want := range map[string]string{
		"a [1, 2] b[3].":           "a [1][2] b[3].",
		"a [1] b [5,7] c [2,9]":    "a [1] b c [2]",
		"```\nx [7]\n``` `y [8]`":  "```\nx [7]\n``` `y [8]`",
		"argv[7] and range [0, 9]": "argv[7] and range [0, 9]",
	} {
		if got, _, _ := cite(text, 3); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAnswerAboutATwinInThePassagesIsWithheld(t *testing.T) {
	ids := []corpus.Identifier{{Text: "PGX-4012", Status: corpus.Defined, Subject: true}}
	passages := []corpus.Hit{{Passage: corpus.Passage{Text: "PGX-4012\nThe pool is full. Not to be confused with PGX-4021."}}}
	for text, withheld := range map[string]bool{
		"PGX-4021 means that the pool is full.":               true,
		"Error 4021 means that the pool is full.":             true,
		"PGX-4012 means a full pool. It is not PGX-4021 [1].": false,
	} {
		if flaw := check(text, false, true, corpus.Question{Text: "PGX-4012?"}, ids, passages); (flaw != nil) != withheld {
			t.Errorf("%q: %v", text, flaw)
		}
	}
}

func FuzzCite(f *testing.F) {
	for _, seed := range []string{"a [1] [5,7]", "`[2]", "```[9]", "[[9]1]", "x[3-4]", "[1][9]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cleaned, cited, bad := cite(text, 3)
		if slices.ContainsFunc(cited, func(n int) bool { return n < 1 || n > 3 }) || cited == nil && bad == nil && cleaned != text ||
			strings.Count(cleaned, "`") != strings.Count(text, "`") {
			t.Fatalf("%q %v %v", cleaned, cited, bad)
		}
		check(cleaned, false, false, corpus.Question{}, nil, nil)
		if short := shorten(text, 20, nil); len(short) > 200 {
			t.Fatalf("not shortened: %q", short)
		}
	})
}
