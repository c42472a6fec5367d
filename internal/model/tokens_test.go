package model

import (
	"os"
	"slices"
	"strings"
	"testing"

	"pinpoint/internal/model/token"
)

// The tokenizers are tested here, where the real vocabularies can be had.
func tokenizers(t testing.TB) map[string]*token.Tokenizer {
	return map[string]*token.Tokenizer{
		"BPE":       must(load(t.Context(), Spec{Name: DefaultEmbedder})).tokenizer,
		"WordPiece": must(load(t.Context(), Spec{Name: DefaultReranker})).tokenizer,
		"Unigram":   token.New(must(token.Parse(must(os.ReadFile("testdata/unigram.json"))))),
	}
}

func TestTokensMatchPython(t *testing.T) {
	r := readRecorded(t)
	for kind, tokenizer := range tokenizers(t) {
		for i, text := range r.Texts {
			if got, want := tokenizer.Encode(text, 512), r.Tokens[kind].IDs[i]; !slices.Equal(got, want) {
				t.Errorf("%s %q:\n got %v\nwant %v", kind, text, got, want)
			}
		}
		for _, pair := range r.Tokens[kind].Pairs {
			got, second := tokenizer.Pair(tokenizer.Split(pair.Texts[0], 512), tokenizer.Split(pair.Texts[1], 512), 32)
			if !slices.Equal(got, pair.IDs) || second != pair.Second {
				t.Errorf("%s %q:\n got %v, %d\nwant %v, %d", kind, pair.Texts, got, second, pair.IDs, pair.Second)
			}
		}
	}
}

func FuzzTokenizers(f *testing.F) {
	for _, text := range append(readRecorded(f).Texts, "[CLS] [SEP] <s> </s>", "\xff\xc3 \xe2\x96", strings.Repeat("é", 1<<19), strings.Repeat("\x80", 3000)) {
		f.Add(text)
	}
	all := tokenizers(f)
	f.Fuzz(func(t *testing.T, text string) {
		const window = 24
		for kind, tokenizer := range all {
			ids, more := tokenizer.Encode(text, window), tokenizer.Split(text, 1000)
			inner := ids[1 : len(ids)-1]
			if len(ids) > window || !slices.Equal(inner, more[:len(inner)]) || tokenizer.Fits(text, window) != (len(inner) == len(more)) {
				t.Errorf("%s cut %v to %v, and Fits says %v", kind, more, ids, tokenizer.Fits(text, window))
			}
			if slices.Contains(more, ids[0]) || slices.Contains(more, ids[len(ids)-1]) {
				t.Errorf("%s made a special token from text: %v", kind, more)
			}
		}
	})
}
