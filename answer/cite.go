package answer

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	// Code is matched too, so that it is passed over.
	citation = regexp.MustCompile("(?s)```.*?(?:```|$)|`[^`\n]*`|( ?)\\[(\\d{1,2}(?:\\s*[,;–-]\\s*\\d{1,2})*)\\]")
	number   = regexp.MustCompile(`\d+`)
)

// cite writes each citation as [N], and removes those of passages past n. It
// returns the text, the numbers cited and the citations removed.
func cite(text string, n int) (cleaned string, cited []int, bad []string) {
	var b strings.Builder
	last := 0
	for _, m := range citation.FindAllStringSubmatchIndex(text, -1) {
		if m[4] < 0 {
			continue
		}
		var good, wrong []string
		for _, digits := range number.FindAllString(text[m[4]:m[5]], -1) {
			if i, _ := strconv.Atoi(digits); i >= 1 && i <= n {
				good, cited = append(good, fmt.Sprintf("[%d]", i)), append(cited, i)
			} else {
				wrong = append(wrong, "["+digits+"]")
			}
		}
		if glued := m[2] == m[3] && m[0] > 0 && 'a' <= text[m[0]-1]|0x20 && text[m[0]-1]|0x20 <= 'z'; glued && good == nil || text[m[4]] == '0' {
			continue // argv[7], or the range [0, 9]
		}
		b.WriteString(text[last:m[0]])
		if bad, last = append(bad, wrong...), m[1]; good != nil {
			b.WriteString(text[m[2]:m[3]] + strings.Join(good, ""))
		}
	}
	return b.String() + text[last:], cited, bad
}
