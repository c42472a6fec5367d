// Package token turns text into the ids that Hugging Face's tokenizers library
// gives, for the three kinds of tokenizer that BERT-family models use.
//
// It differs in two ways. The names of special tokens, such as [SEP], are
// ordinary text. And a word longer than maxWord bytes is taken in parts.
package token

import (
	"iter"
	"slices"
	"unicode/utf8"
)

const maxWord = 1024

// A Vocabulary is what a tokenizer is made from, in a form that is quick to store and load.
type Vocabulary struct {
	Kind        string // WordPiece, BPE or Unigram
	Size        int
	Pieces      []string // by id; BPE needs none
	Unknown     int32
	First, Last int32 // what a text is put between
	Doubled     bool  // Last stands twice between a pair, and the second text has no type of its own

	Lower, StripAccents bool      // WordPiece
	Bytes               []int32   // BPE: the id of each byte
	Merges              []int32   // BPE: left, right and result of each, best first
	Scores              []float64 // Unigram: by id
	CharMap             []byte    // Unigram: SentencePiece's normaliser
}

// A Tokenizer is safe for concurrent use.
type Tokenizer struct {
	v       *Vocabulary
	ids     map[string]int32
	longest int // piece, in bytes
	merges  map[[2]int32]int32
	penalty float64 // the score of an unknown character

	words  func(text string) iter.Seq[string]
	pieces func(ids []int32, word string) []int32
}

// New returns the tokenizer of a vocabulary from Parse.
func New(v *Vocabulary) *Tokenizer {
	t := &Tokenizer{v: v}
	if v.Kind == "BPE" {
		t.initBPE()
		return t
	}
	t.ids = make(map[string]int32, len(v.Pieces))
	for id, piece := range v.Pieces {
		if piece != "" {
			t.ids[piece] = int32(id)
			t.longest = max(t.longest, len(piece))
		}
	}
	t.words, t.pieces = t.bertWords, t.wordPieces
	if v.Kind == "Unigram" {
		t.words, t.pieces, t.penalty = t.unigramWords, t.unigramPieces, slices.Min(v.Scores)-10
	}
	return t
}

// Split returns the first ids of text, at most limit, without special tokens.
func (t *Tokenizer) Split(text string, limit int) []int32 {
	ids := make([]int32, 0, min(limit, len(text)/3)+8)
	for word := range t.words(text) {
		for len(word) > 0 && len(ids) < limit {
			n := min(len(word), maxWord)
			for n < len(word) && n > maxWord-utf8.UTFMax && !utf8.RuneStart(word[n]) {
				n--
			}
			if t.v.Kind == "WordPiece" { // has a cap of its own
				n = len(word)
			}
			ids, word = t.pieces(ids, word[:n]), word[n:]
		}
		if len(ids) >= limit {
			return ids[:limit]
		}
	}
	return ids
}

// Fits reports whether Encode would keep all of text.
func (t *Tokenizer) Fits(text string, window int) bool {
	if len(text) <= window-2 && t.v.Kind != "Unigram" { // whose normaliser can lengthen a text
		return true
	}
	return len(t.Split(text, window-1)) <= window-2
}

// Encode returns a model's input for text, cut to the window.
func (t *Tokenizer) Encode(text string, window int) []int32 {
	return slices.Concat([]int32{t.v.First}, t.Split(text, window-2), []int32{t.v.Last})
}

// Pair joins two results of Split, cutting the longer first. Tokens from second on have type 1.
func (t *Tokenizer) Pair(a, b []int32, window int) (ids []int32, second int) {
	between := []int32{t.v.Last}
	if t.v.Doubled {
		between = append(between, t.v.Last)
	}
	if room := window - 2 - len(between); len(a)+len(b) > room {
		short := min(len(a), len(b), room/2)
		if len(a) > len(b) {
			a, b = a[:room-short], b[:short]
		} else {
			a, b = a[:short], b[:room-short]
		}
	}
	ids = slices.Concat([]int32{t.v.First}, a, between, b, []int32{t.v.Last})
	if t.v.Doubled {
		return ids, len(ids)
	}
	return ids, len(a) + 2
}
