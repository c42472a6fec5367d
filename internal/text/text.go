// Package text reads text files and tables as people save them.
package text

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// Decode returns data as UTF-8 with "\n" line ends and no byte order mark.
// What is not UTF-8 is read by its mark (UTF-16), by its HTML declaration, or
// as Windows-1252.
func Decode(data []byte) string {
	if !utf8.Valid(data) { // DetermineEncoding alone would judge by the first 1,024 bytes
		enc, _, _ := charset.DetermineEncoding(data, "")
		data, _ = enc.NewDecoder().Bytes(data) // decoders replace bad bytes and do not fail
	}
	s := strings.TrimPrefix(string(data), "\ufeff")
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}
