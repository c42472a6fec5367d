package token

import (
	"iter"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// byteAlphabet returns the printable character that stands for each byte in a BPE vocabulary.
func byteAlphabet() (alphabet [256]string) {
	next := rune(256)
	for b := range rune(256) {
		alphabet[b] = string(b)
		if b <= ' ' || b >= 0x7f && b <= 0xa0 || b == 0xad {
			alphabet[b] = string(next)
			next++
		}
	}
	return alphabet
}

func (t *Tokenizer) initBPE() {
	t.words, t.pieces = bpeWords, t.bpePieces
	t.merges = make(map[[2]int32]int32, len(t.v.Merges)/3)
	for i := 0; i < len(t.v.Merges); i += 3 {
		t.merges[[2]int32(t.v.Merges[i:])] = int32(i)
	}
}

// bpeWords splits as GPT-2's pattern does, whose look-ahead package regexp lacks:
//
//	's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
func bpeWords(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			n := bpeWord(text)
			if !yield(text[:n]) {
				return
			}
			text = text[n:]
		}
	}
}

func bpeWord(text string) int {
	if text[0] == '\'' {
		for _, suffix := range []string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"} {
			if strings.HasPrefix(text, suffix) {
				return len(suffix)
			}
		}
	}
	start := 0
	if text[0] == ' ' && len(text) > 1 {
		start = 1
	}
	r, _ := utf8.DecodeRuneInString(text[start:])
	kind, last := class(r), 0
	for i, r := range text[start:] {
		if class(r) != kind {
			if kind == ' ' && last > 0 { // the last space goes with what follows
				return last
			}
			return start + i
		}
		last = start + i
	}
	return len(text)
}

func class(r rune) byte {
	switch {
	case unicode.IsLetter(r):
		return 'a'
	case unicode.IsSpace(r):
		return ' '
	case unicode.IsNumber(r):
		return '0'
	}
	return '.'
}

// bpePieces starts from bytes and applies the best merge until none is left.
func (t *Tokenizer) bpePieces(ids []int32, word string) []int32 {
	const none = math.MaxInt32
	start := len(ids)
	for i := range len(word) {
		ids = append(ids, t.v.Bytes[word[i]])
	}
	parts := ids[start:]
	rank := func(i int) int32 {
		if r, ok := t.merges[[2]int32(parts[i:])]; ok {
			return r
		}
		return none
	}
	ranks := make([]int32, 0, 32)
	for i := range len(parts) - 1 {
		ranks = append(ranks, rank(i))
	}
	for len(ranks) > 0 {
		best := slices.Min(ranks)
		if best == none {
			break
		}
		i := slices.Index(ranks, best)
		parts, ranks = slices.Replace(parts, i, i+2, t.v.Merges[best+2]), slices.Delete(ranks, i, i+1)
		for j := max(0, i-1); j <= i && j < len(ranks); j++ {
			ranks[j] = rank(j)
		}
	}
	return ids[:start+len(parts)]
}
