package corpus

import (
	"path"
	"strings"
	"time"
)

// A Page is a document as it is stored: cut into chunks, under the key (Source, Path).
type Page struct {
	Source   string
	Path     string
	Title    string
	URL      string
	Language string
	Updated  time.Time // when its author last changed it
	Stamp    string    // a cheap sign of change, such as size and time or an ETag
	Hash     string    // of the content and of all that decides how it is cut
	Skip     string    // why it could not be read; it then has no chunks
	Chunks   []Chunk
	Mentions []string // the identifiers in its text, each once
}

// A Chunk is the unit of search. It holds at most one definition.
type Chunk struct {
	Heading string // the path of headings, joined by " > "
	Anchor  string
	Text    string // one line of title and headings, then the body in Markdown
	Defines []Name // several when a definition has aliases
}

// Prose returns how many bytes of the body are outside code blocks.
func (c Chunk) Prose() int {
	n := 0
	for i, part := range strings.Split(Passage{Text: c.Text}.Body(), "```") {
		n += len(part) * (1 - i%2)
	}
	return n
}

// A Name is an identifier in the place that defines it.
type Name struct {
	Text  string
	Place Place
}

// A Place is where a name stands. A greater place makes a surer definition.
type Place uint8

// The places that define a name.
const (
	InPhrase  Place = iota + 1 // among the other words of a heading or title
	InItem                     // at the start of a list item or paragraph
	InCell                     // as a cell that leads a table row
	InTerm                     // as the term of a definition list or directive
	InHeading                  // as a heading
	InTitle                    // as the title or file name
	InCurated                  // as the subject of a reviewer's answer
)

// A Passage is a stored chunk with what a citation needs.
type Passage struct {
	ID      int64     `json:"-"`
	Source  string    `json:"source"`
	Path    string    `json:"path"`
	Title   string    `json:"title"`
	Heading string    `json:"heading"`
	Page    int       `json:"page,omitempty"` // of a PDF
	URL     string    `json:"url"`            // opens the very heading; empty if the source is not published
	Text    string    `json:"text"`
	Updated time.Time `json:"updated,omitzero"`
}

// Body returns the text without its leading line of title and headings.
func (p Passage) Body() string {
	_, body, _ := strings.Cut(p.Text, "\n")
	return body
}

// Stem returns the name that a file gives its page. An index is named by its folder.
func Stem(file string) string {
	file = strings.TrimSuffix(file, path.Ext(file))
	file = strings.TrimSuffix(file, ".rst") // Sphinx keeps sources as .rst.txt
	if dir, base := path.Split(file); dir != "" && (base == "index" || base == "README") {
		file = dir
	}
	return path.Base(file)
}
