package ident

import "strings"

var cues = Set(`error errors err errno errcode errorcode code codes sqlstate sqlcode state status exception fault
	failure fatal warning condition rc exit http event alarm alert sku ticket clause section part`)

// Cue reports whether a word announces that a code follows, as in "error 4012" or "pgcode=23505".
func Cue(word string) bool {
	word = strings.ToLower(word)
	return cues[word] || strings.HasSuffix(word, "code") || strings.HasSuffix(word, "error") || strings.HasSuffix(word, "exception")
}

var chatter = Set(`hi hello hey thanks thank thx please pls anyone anybody someone somebody everyone folks guys
	know knows idea ideas advice mean means meaning meant explain explanation tell wondering wonder quick question
	really actually exactly just also still ever never keep keeps getting got get seeing seen see help need want
	vs versus difference between can will us s t m d ll re ve don doesn didn isn won whats ok okay yes sure like thing anything something way`)

// Chatter reports whether a word in lower case belongs to asking and not to what
// is asked. Manuals seldom use such words, so BM25 would take them for important.
func Chatter(word string) bool { return chatter[word] }

var measures = Set(`port ports pid line lines row rows records users connections requests items files times length size
	position offset limit timeout took job task pipeline build run id req req_id request_id trace trace_id span host
	hostname user version year seconds secs minutes hours days`)

// Measure reports whether a word in lower case makes the value beside it no code: "port 4012", "500 ms".
func Measure(word string) bool { return measures[word] || len(word) > 1 && units[word] }

var endings = Set(`yaml yml json toml ini conf cfg cf env log txt md sh py js mjs ts go rs c h cs java rb php sql csv xml html pem crt gz zip
	jar exe dll so bak dump service sock pid com org net io internal local example`)

// Location reports whether a dotted token ends like the name of a file or a host.
func Location(text string) bool {
	i := strings.LastIndexByte(text, '.')
	return i > 0 && endings[text[i+1:]]
}
