package token

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

const wordStart = '▁'

// unigramWords normalises text and splits it at spaces, marking the start of each word.
func (t *Tokenizer) unigramWords(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var word []byte
		more := true
		add := func(s string) {
			for _, r := range s {
				space := unicode.IsSpace(r)
				if (space || r == wordStart) && len(word) > 0 {
					more, word = more && yield(string(word)), word[:0]
				}
				if !space && r != wordStart && len(word) == 0 {
					word = utf8.AppendRune(word, wordStart)
				}
				if !space {
					word = utf8.AppendRune(word, r)
				}
			}
		}
		for state := -1; text != "" && more; {
			var cluster string
			cluster, text, _, state = uniseg.FirstGraphemeClusterInString(text, state)
			if mapped, ok := t.mapped(cluster); ok && len(cluster) < 6 {
				add(mapped)
				continue
			}
			for _, r := range cluster {
				mapped, _ := t.mapped(string(r))
				add(mapped)
			}
		}
		add(" ")
	}
}

// mapped looks up the shortest prefix of s in the character map, and returns s
// if there is none. The map is the size of a double-array trie, the trie, and
// the replacements, each ended by a zero.
func (t *Tokenizer) mapped(s string) (string, bool) {
	size := binary.LittleEndian.Uint32(t.v.CharMap)
	trie, replacements := t.v.CharMap[4:4+size], t.v.CharMap[4+size:]
	unit := func(i uint32) uint32 {
		if i >= size/4 {
			return 0
		}
		return binary.LittleEndian.Uint32(trie[4*i:])
	}
	offset := func(u uint32) uint32 { return u >> 10 << (u & (1 << 9) >> 6) }
	node := offset(unit(0))
	for i := 0; i < len(s) && s[i] != 0; i++ {
		node ^= uint32(s[i])
		u := unit(node)
		if u&(1<<31|0xff) != uint32(s[i]) {
			break
		}
		node ^= offset(u)
		if u>>8&1 == 1 {
			replacement, _, _ := bytes.Cut(replacements[min(int(unit(node)&^(1<<31)), len(replacements)):], []byte{0})
			return string(replacement), true
		}
	}
	return s, false
}

// unigramPieces finds the likeliest pieces by the Viterbi algorithm. A run of unknown characters is one token.
func (t *Tokenizer) unigramPieces(ids []int32, word string) []int32 {
	type path struct {
		score float64
		size  int // of the last piece; 0 if there is no path
		id    int32
	}
	best := make([]path, len(word)+1)
	for start := range word {
		_, first := utf8.DecodeRuneInString(word[start:])
		for end := start + first; end <= min(len(word), start+max(first, t.longest)); end++ {
			if end < len(word) && !utf8.RuneStart(word[end]) {
				continue
			}
			p := path{best[start].score + t.penalty, end - start, t.v.Unknown}
			if id, ok := t.ids[word[start:end]]; ok {
				p.score, p.id = best[start].score+t.v.Scores[id], id
			} else if p.size > first {
				continue
			}
			if best[end].size == 0 || p.score > best[end].score {
				best[end] = p
			}
		}
	}
	before := len(ids)
	for end := len(word); end > 0; end -= best[end].size {
		if id := best[end].id; id != t.v.Unknown || len(ids) == before || ids[len(ids)-1] != id {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[before:])
	return ids
}
