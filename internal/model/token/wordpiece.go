package token

import (
	"iter"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// bertWords cleans text and splits it at spaces, and around punctuation and Chinese characters.
func (t *Tokenizer) bertWords(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var word []byte
		more := true
		end := func() {
			if more && len(word) > 0 {
				more = yield(string(word))
			}
			word = word[:0]
		}
		add := func(r rune) {
			if t.v.Lower {
				r = unicode.ToLower(r)
			}
			alone := isPunctuation(r) || isChinese(r)
			if alone {
				end()
			}
			word = utf8.AppendRune(word, r)
			if alone {
				end()
			}
		}
		for _, r := range text {
			switch {
			case !more:
				return
			case r > ' ' && r < 0x7f:
				add(r)
			case r == ' ' || r == '\t' || r == '\n' || r == '\r':
				end()
			case r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co):
			case unicode.IsSpace(r):
				end()
			case t.v.StripAccents:
				for _, part := range norm.NFD.String(string(r)) {
					if !unicode.Is(unicode.Mn, part) {
						add(part)
					}
				}
			default:
				add(r)
			}
		}
		end()
	}
}

func isPunctuation(r rune) bool {
	if r < utf8.RuneSelf {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	return unicode.IsPunct(r)
}

// isChinese has the ranges of the library, which are not quite Unicode's.
func isChinese(r rune) bool {
	return r >= 0x3400 && (r <= 0x4dbf || r >= 0x4e00 && r <= 0x9fff || r >= 0xf900 && r <= 0xfaff ||
		r >= 0x20000 && r <= 0x2a6df || r >= 0x2a700 && r <= 0x2b81f || r >= 0x2b920 && r <= 0x2ceaf || r >= 0x2f800 && r <= 0x2fa1f)
}

// wordPieces takes the longest piece again and again. A word that cannot be covered is unknown.
func (t *Tokenizer) wordPieces(ids []int32, word string) []int32 {
	const mark, maxRunes = "##", 100
	if utf8.RuneCountInString(word) > maxRunes {
		return append(ids, t.v.Unknown)
	}
	before, key := len(ids), make([]byte, 0, 128)
	for prefix := ""; word != ""; prefix = mark {
		n := min(len(word), t.longest)
		key = append(append(key[:0], prefix...), word[:n]...)
		for ; n > 0; n-- {
			if id, ok := t.ids[string(key[:len(prefix)+n])]; ok {
				ids, word = append(ids, id), word[n:]
				break
			}
		}
		if n == 0 {
			return append(ids[:before], t.v.Unknown)
		}
	}
	return ids
}
