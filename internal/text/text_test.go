package text

import (
	"fmt"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	long := strings.Repeat("x", 2000)
	for in, want := range map[string]string{
		"\xef\xbb\xbfa\r\nb\rc":            "a\nb\nc",
		"\xff\xfea\x00\xe9\x00":            "aé",
		"\xfe\xff\x00a\x00\xe9":            "aé",
		"\x93caf\xe9\x94":                  "“café”",
		long + "é":                         long + "é",
		long + "\xe9":                      long + "é",
		"<meta charset=shift_jis>\x93\xfa": "<meta charset=shift_jis>日",
	} {
		if got := Decode([]byte(in)); got != want {
			t.Errorf("Decode(%.30q) = %.30q, want %.30q", in, got, want)
		}
	}
}

func TestReadTable(t *testing.T) {
	const clean = `["Code" "Text"] [["007" "a, b"] ["42" "c"]]`
	for in, want := range map[string]string{
		"Code,Text\n007,\"a, b\"\n42,c":                   "[] " + clean,
		"Code, Text\n007, \"a, b\"\n42, c":                "[] " + clean,
		"Code;Text\r\n007;a, b\r\n;\r\n\r\n42;c\r\n":      "[] " + clean,
		"\tCode\tText\t\n\t007\ta, b\t\n\t42\tc\t":        "[] " + clean,
		"sep=|\nCode|Text\n007|a, b\n42|c":                "[] " + clean,
		"Codes, all\nMarch;\n\nCode;Text\n007;a, b\n42;c": `["Codes, all" "March"] ` + clean,
		"Code,Text\n\n007,\"a, b\"\n\n42,c":               "[] " + clean,
		"Code,Text\n007,a,b,c,d\n42,c":                    `[] ["Code" "Text"] [["007" "a" "b" "c" "d"] ["42" "c"]]`,
		"Made,today\nA,B,C\n1,2,3":                        `["Made today"] ["A" "B" "C"] [["1" "2" "3"]]`,
		"Code\n007":                                       `[] ["Code"] [["007"]]`,
		"\n":                                              `[] [] []`,
		"Code,Text\n007,\"a\n42,c":                        "the quote opened on line 2 is never closed; close it or save the table again",
	} {
		table, err := ReadTable([]byte(in))
		got := fmt.Sprintf("%q %q %q", table.Above, table.Header, table.Rows)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("ReadTable(%q)\n got %s\nwant %s", in, got, want)
		}
	}
}
