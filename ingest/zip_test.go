package ingest

import (
	"archive/zip"
	"fmt"
	"strings"
	"testing"
)

// zipped returns an archive of files, and of empty entries with the given headers.
func (r *rig) zipped(files map[string]string, raw ...*zip.FileHeader) string {
	var b strings.Builder
	z := zip.NewWriter(&b)
	for name, content := range files {
		w, err := z.Create(name)
		r.must(err)
		_, err = w.Write([]byte(content))
		r.must(err)
	}
	for _, h := range raw {
		_, err := z.CreateRaw(h)
		r.must(err)
	}
	r.must(z.Close())
	return b.String()
}

func TestArchives(t *testing.T) {
	r := newRig(t, nil)
	deep := r.zipped(map[string]string{"3.zip": r.zipped(map[string]string{"4.zip": ""})})
	files := map[string]string{
		`SPACE\page_1.html`: "<p>Wiki.", "../up.md": "Up.", "caf\xe9.md": "Old name.", "__MACOSX/a.md": "Junk.", ".env": "A=b",
		"Part-1.zip": r.zipped(map[string]string{"note.md": "Note."}), "2.zip": deep,
	}
	r.write(map[string]string{"Export.ZIP": r.zipped(files,
		&zip.FileHeader{Name: "locked.md", Flags: 1}, &zip.FileHeader{Name: "huge.md", UncompressedSize64: 1 << 40}, &zip.FileHeader{Name: "cut.md", UncompressedSize64: 9})})
	src := r.add(r.path("Export.ZIP"), nil)
	r.skipped(r.expect(src, "+Part-1.zip/note.md +SPACE/page_1.html +café.md +up.md"),
		map[string]string{"locked.md": "encrypted", "huge.md": "over 128 MB", "cut.md": "cannot be read", "2.zip/3.zip/4.zip": "nested"})

	var bomb []*zip.FileHeader
	for i := range 100 {
		bomb = append(bomb, &zip.FileHeader{Name: fmt.Sprint(i, ".md"), UncompressedSize64: 100 << 20})
	}
	for want, archive := range map[string]string{"unpacks to over": r.zipped(nil, bomb...), "not a whole zip": r.zipped(files)[:100]} {
		r.write(map[string]string{"Export.ZIP": archive})
		if report := r.expect(src, "!"); !strings.Contains(report.Error, want) {
			t.Errorf("want %q, got %s", want, report.Error)
		}
	}
	delete(files, "../up.md")
	files[`SPACE\page_1.html`] = "<p>Wika."
	r.write(map[string]string{"Export.ZIP": r.zipped(files)})
	r.expect(src, "-up.md ~SPACE/page_1.html")
}
