package format

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// wordFile returns a .docx with the given body. Its style ids are German, as Word translates them.
func wordFile(body string) []byte {
	var b bytes.Buffer
	z := zip.NewWriter(&b)
	for name, content := range map[string]string{
		"word/document.xml": "<w:document><w:body>" + body + "</w:body></w:document>",
		"word/styles.xml": `<w:styles><w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>
			<w:style w:styleId="Verzeichnis1"><w:name w:val="toc 1"/></w:style></w:styles>`,
		"word/numbering.xml": `<w:numbering><w:abstractNum w:abstractNumId="0"><w:lvl><w:numFmt w:val="decimal"/></w:lvl></w:abstractNum>
			<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>`,
	} {
		must(must(z.Create(name)).Write([]byte(content)))
	}
	must(0, z.Close())
	return b.Bytes()
}

func wordCell(properties, text string) string {
	return "<w:tc><w:tcPr>" + properties + "</w:tcPr><w:p><w:r><w:t>" + text + "</w:t></w:r></w:p></w:tc>"
}

var wordBody = `
<w:p><w:pPr><w:pStyle w:val="Verzeichnis1"/></w:pPr><w:r><w:t>Errors 1</w:t></w:r></w:p>
<w:p><w:pPr><w:pStyle w:val="berschrift1"/></w:pPr><w:bookmarkStart w:name="errors"/><w:r><w:t>Errors</w:t></w:r></w:p>
<w:p><w:r><w:t>See E</w:t><w:noBreakHyphen/></w:r><w:del><w:r><w:delText>9</w:delText></w:r></w:del><w:ins><w:r><w:t>42.</w:t></w:r></w:ins>
  <w:r><w:rPr><w:vanish/></w:rPr><w:t>Hidden</w:t></w:r></w:p>
<w:tbl><w:tr>` + wordCell("", "Area") + wordCell("", "Code") + `</w:tr>
<w:tr>` + wordCell(`<w:vMerge w:val="restart"/>`, "Pool") + wordCell("", "PGX-4012") + `</w:tr>
<w:tr>` + wordCell("<w:vMerge/>", "") + wordCell("", "PGX-4021") + `</w:tr></w:tbl>
<w:p><w:r><w:rPr><w:b/></w:rPr><w:t>Recovery</w:t></w:r></w:p>
<w:p><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr><w:r><w:t>Stop.</w:t></w:r></w:p>
<w:p><w:pPr><w:numPr><w:ilvl w:val="1"/><w:numId w:val="1"/></w:numPr></w:pPr><w:r><w:t>Wait.</w:t></w:r></w:p>
<w:p><w:r><w:rPr><w:rFonts w:ascii="Consolas"/></w:rPr><w:t>pgx stop</w:t></w:r></w:p>
<w:p><w:r><w:rPr><w:rFonts w:ascii="Consolas"/></w:rPr><w:t>pgx start</w:t></w:r></w:p>`

func TestWordKeepsTablesHeadingsAndLists(t *testing.T) {
	expect(t, outline(t, "runbook.DOCX", wordFile(wordBody)), `
h1 #errors: Errors
p: See E-42.
table: Area ¦ Code
  Pool ¦ PGX-4012
  Pool ¦ PGX-4021
h6: Recovery
item: 1.
  p: Stop.
  item: -
    p: Wait.
code: pgx stop\npgx start
`)
}

func TestOfficeLimits(t *testing.T) {
	var bomb bytes.Buffer
	z := zip.NewWriter(&bomb)
	must(z.CreateRaw(&zip.FileHeader{Name: "word/document.xml", UncompressedSize64: maxUnpacked + 1}))
	must(0, z.Close())
	for _, name := range []string{"a.docx", "a.xlsx"} {
		expect(t, outline(t, name, bomb.Bytes()), "skip: the file unpacks to over 256 MB; split it\n")
	}
	expect(t, outline(t, "a.docx", wordFile(strings.Repeat("<w:sdt>", 1000))), "skip: "+errDeep.Error()+"\n")
}

func TestWorkbookIsReadAsShown(t *testing.T) {
	f := excelize.NewFile()
	must(0, f.SetSheetName("Sheet1", "Codes"))
	for at, row := range map[string][]any{
		"B1": {"Error codes"},
		"B3": {"Code", "Meaning"},
		"B4": {42, "Disk\nfull"},
		"B6": {"007", "No config"},
	} {
		must(0, f.SetSheetRow("Codes", at, &row))
	}
	must(0, f.SetCellStyle("Codes", "B4", "B4", must(f.NewStyle(&excelize.Style{CustomNumFmt: new("00000")}))))
	must(f.NewSheet("Prices"))
	must(0, f.SetCellValue("Prices", "A1", "confidential"))
	must(0, f.SetSheetVisible("Prices", false))
	expect(t, outline(t, "codes.xlsx", must(f.WriteToBuffer()).Bytes()), `
h1: Codes
p: Error codes
table: Code ¦ Meaning
  00042 ¦ Disk full
  007 ¦ No config
`)
}
