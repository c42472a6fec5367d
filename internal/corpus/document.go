// Package corpus holds the types that every layer shares: documents and their
// passages on the way in, questions and their answers on the way out.
package corpus

// A Document is what every format is parsed into, so that definitions, anchors
// and table headers are worked out once, by the chunker.
type Document struct {
	Title  string // from metadata such as front matter or <title>; may be empty
	Blocks []Block
}

// A Kind tells what a Block is.
type Kind uint8

// The kinds of block, with the fields that each uses.
const (
	Paragraph Kind = iota // Text
	Heading               // Text, Level
	Code                  // Text verbatim, Lang
	Item                  // one list item: Children, and Text is its marker ("-" or "3.")
	Term                  // Text is a defined term (aliases joined by ", "), Children its description
	Table                 // Header (may be nil), Rows
)

// A Block is one piece of a Document. Its text is plain, with escapes and
// entities resolved, except that inline code stands in backticks and a link to
// an absolute URL keeps only its label.
type Block struct {
	Kind     Kind
	Bold     bool // a paragraph that starts in bold
	Level    int  // 1 is the outermost heading
	Text     string
	Lang     string
	Anchor   string // URL fragment that opens this block, without "#": "max-idle", "page=12"
	Header   []string
	Rows     [][]string
	Children []Block
}
