package format

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
)

// openOffice opens the zip archive that a Word or Excel file is. Its declared
// sizes can be trusted, since archive/zip reads no further.
func openOffice(data []byte, ext string) (*zip.Reader, error) {
	if bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) {
		return nil, fmt.Errorf("the file is encrypted or in the old Office format; save it as .%s without a password", ext)
	}
	z, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("the file is damaged or not a .%s file; save it again", ext)
	}
	var size uint64
	for _, f := range z.File {
		if size += min(f.UncompressedSize64, maxUnpacked+1); size > maxUnpacked {
			return nil, errLarge("unpacks to", maxUnpacked)
		}
	}
	return z, nil
}

// An element is an XML element, without namespaces. Its methods accept nil.
type element struct {
	name, text string
	attrs      []xml.Attr
	children   []*element
}

// maxElements bounds what one paragraph or table holds in memory.
const maxElements = 5_000_000

// readPart calls visit for each element at the given depth of a part, where the
// root has depth 0, so that only one is in memory at a time. A part may be missing.
func readPart(z *zip.Reader, name string, depth int, visit func(*element)) {
	f, err := z.Open(name)
	if err != nil {
		return
	}
	defer func() { _ = f.Close() }()
	var open []*element
	for d, held := xml.NewDecoder(f), 0; ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) && len(open) == 0 {
			return
		}
		switch t := must(token, err).(type) {
		case xml.StartElement:
			if held++; len(open) > 3*maxDepth {
				panic(refusal{errDeep})
			} else if held > maxElements {
				panic(refusal{errors.New("a table in the file is too large; split it")})
			}
			open = append(open, &element{name: t.Name.Local, attrs: t.Attr})
		case xml.CharData:
			if n := len(open); n > 0 && open[n-1].text == "" {
				open[n-1].text = string(t)
			}
		case xml.EndElement:
			e := open[len(open)-1]
			if open = open[:len(open)-1]; len(open) == depth {
				visit(e)
				held = 0
			} else if len(open) > depth {
				open[len(open)-1].children = append(open[len(open)-1].children, e)
			}
		}
	}
}

// find follows a path of child names.
func (e *element) find(path ...string) *element {
	if e == nil || len(path) == 0 {
		return e
	}
	for _, c := range e.children {
		if c.name == path[0] {
			return c.find(path[1:]...)
		}
	}
	return nil
}

func (e *element) attr(name string) string {
	if e != nil {
		for _, a := range e.attrs {
			if a.Name.Local == name {
				return a.Value
			}
		}
	}
	return ""
}

// val returns the value of the property at path.
func (e *element) val(path ...string) string { return e.find(path...).attr("val") }

// on reports whether the switch at path is set.
func (e *element) on(path ...string) bool {
	return e.find(path...) != nil && !oneOf(e.val(path...), "0 false off")
}
