package format

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/xuri/excelize/v2"

	"pinpoint/internal/corpus"
	"pinpoint/internal/text"
)

// maxCells bounds a workbook, counting the empty cells to the left of filled ones.
const maxCells = 10_000_000

func parseCSV(s string) (corpus.Document, error) {
	t, err := text.ReadTable([]byte(s))
	return corpus.Document{Blocks: sheet(t)}, err
}

// parseXLSX reads each visible sheet as Excel shows it, so that a number
// formatted as 00000 keeps its zeros.
func parseXLSX(ctx context.Context, data []byte) (corpus.Document, error) {
	if _, err := openOffice(data, "xlsx"); err != nil {
		return corpus.Document{}, err
	}
	// With both limits alike, nothing is unpacked to temporary files.
	book := must(excelize.OpenReader(bytes.NewReader(data), excelize.Options{
		UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: maxUnpacked, ShortDatePattern: "yyyy-mm-dd"}))
	defer func() { _ = book.Close() }()
	var doc corpus.Document
	cells, size := 0, 0
	for _, name := range book.GetSheetList() {
		it, err := book.Rows(name)
		if shown, _ := book.GetSheetVisible(name); err != nil || !shown { // a chart has no rows
			continue
		}
		var rows [][]string
		for it.Next() && ctx.Err() == nil {
			row := must(it.Columns())
			for i := range row {
				row[i] = visible(row[i])
				size += len(row[i]) // cells may share one long string
			}
			if cells += len(row); cells > maxCells {
				return doc, fmt.Errorf("the workbook has over %d cells; split it", maxCells)
			} else if size > maxText {
				return doc, errLarge("has text of", maxText)
			}
			if len(row) > 0 {
				rows = append(rows, row)
			}
		}
		must(0, it.Error())
		if blocks := sheet(text.NewTable(rows)); len(blocks) > 0 {
			doc.Blocks = append(append(doc.Blocks, heading(1, name, "")), blocks...)
		}
	}
	return doc, ctx.Err()
}

func sheet(t text.Table) []corpus.Block {
	rows := append([][]string{t.Header}, t.Rows...)
	for _, row := range rows {
		for i, c := range row {
			if strings.ContainsAny(c, "\n\t") {
				row[i] = squeeze(c)
			}
		}
	}
	blocks := paragraph(strings.Join(t.Above, "\n"))
	if namesColumns(t.Header) {
		return append(blocks, table(t.Header, t.Rows)...)
	}
	return append(blocks, table(nil, rows)...)
}
