package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// A package may import its own subpackages and siblings, and those of the rows below.
var layers = [][]string{
	{"cmd/bot"},
	{"bot", "internal/web", "internal/api", "internal/mcp", "internal/eval", "internal/doctor", "internal/monitor"},
	{"internal/app"},
	{"answer"},
	{"retrieval"},
	{"ingest"},
	{"logs"},
	{"internal/store", "internal/model"},
	{"internal/ident", "internal/corpus", "internal/text", "internal/secret", "internal/testenv"},
}

func TestImportsPointDownward(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}}|{{.Doc}}|{{join .Imports " "}}`, "pinpoint/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	place := func(path string) (int, string) {
		for i, row := range layers {
			if j := slices.IndexFunc(row, func(top string) bool { return strings.HasPrefix(path+"/", "pinpoint/"+top+"/") }); j >= 0 {
				return i, row[j]
			}
		}
		return -1, ""
	}
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(line, "|")
		path, doc, imports := fields[0], fields[1], strings.Fields(fields[len(fields)-1])
		if len(imports) == 0 {
			continue // only tests
		}
		row, top := place(path)
		if row < 0 || doc == "" {
			t.Errorf("%s needs a row in layers and a package comment", path)
		}
		for _, imported := range imports {
			if other, otherTop := place(imported); other >= 0 && other <= row && otherTop != top {
				t.Errorf("%s imports %s", path, imported)
			}
		}
	}
}
