package chunk

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

const (
	maxBody    = 1300 // bytes: about 300 tokens of prose
	minBody    = 100  // not cut further, even if a long lead overflows the window
	maxHeading = 160
	maxLead    = 320
)

// A piece is a paragraph, item, row or code block.
type piece struct {
	text       string
	head, foot string // a table's header or a code fence, repeated in each passage
	anchor     string
	tight      bool          // no blank line between it and its like
	names      []corpus.Name // defined here, though the piece has no passage of its own
}

func fenced(b corpus.Block) piece {
	fence := "```"
	if strings.Contains(b.Text, fence) {
		fence = "````"
	}
	return piece{text: strings.Trim(b.Text, "\n"), head: fence + clip(b.Lang, 20) + "\n", foot: "\n" + fence, anchor: b.Anchor}
}

func (u *unit) add(p piece) {
	if strings.Trim(p.text, " \t\n|-") != "" {
		u.pieces = append(u.pieces, p)
	}
}

func (u *unit) size() int {
	n := 0
	for i := range u.pieces {
		n += cost(u.pieces, i)
	}
	return n
}

// joins reports whether piece i continues the list or table before it.
func joins(pieces []piece, i int) bool {
	return i > 0 && pieces[i].tight && pieces[i-1].tight && pieces[i].head == pieces[i-1].head
}

func cost(pieces []piece, i int) int {
	if p := pieces[i]; !joins(pieces, i) {
		return len(p.head) + len(p.text) + len(p.foot) + 2
	}
	return len(pieces[i].text) + 1
}

// pack returns the passages of a unit.
func (u *unit) pack(title string, fits func(string) bool) []corpus.Chunk {
	path := u.path
	for len(path) > 1 && len(title)+len(strings.Join(path, " > ")) > maxLead {
		path = path[1:]
	}
	lead := title
	for _, heading := range path {
		if key := ident.Key(heading); !strings.HasSuffix(ident.Key(lead), key) || ident.KindOf(heading) == ident.Flag { // said already
			lead += " > " + heading
		}
	}
	lead += "\n"
	var chunks []corpus.Chunk
	var emit func(pieces []piece, limit int)
	emit = func(pieces []piece, limit int) {
		for _, group := range groups(pieces, limit) {
			text := lead + strings.ReplaceAll(strings.ToValidUTF8(render(group), ""), "\x00", "")
			if fits != nil && limit > minBody && !fits(text) {
				emit(group, min(limit, len(text)-len(lead))*2/3)
				continue
			}
			chunk := corpus.Chunk{Heading: strings.Join(u.path, " > "), Anchor: u.anchor, Text: text, Defines: slices.Clip(u.names)}
			if len(chunks) > 0 || u.anchor == "" {
				chunk.Anchor = cmp.Or(group[0].anchor, u.anchor)
			}
			for _, p := range group {
				chunk.Defines = append(chunk.Defines, p.names...)
			}
			chunks = append(chunks, chunk)
		}
	}
	emit(u.pieces, maxBody)
	return chunks
}

// groups fills passages evenly, so that the last is no scrap.
func groups(whole []piece, limit int) [][]piece {
	var u unit
	for _, p := range whole {
		room := max(limit-len(p.head)-len(p.foot), minBody)
		if strings.HasPrefix(p.text, "|") && limit == maxBody {
			room *= 2 // a row stays whole if the window allows
		}
		for _, text := range split(p.text, room) {
			p.text = text
			u.pieces = append(u.pieces, p)
			p.names = nil
		}
	}
	var all [][]piece
	left := u.size()
	for pieces := u.pieces; len(pieces) > 0; {
		target := left / ((left + limit - 1) / limit)
		n, size := 1, cost(pieces, 0)
		// A lone heading or term stays with its text, even past the limit.
		for n < len(pieces) && (size < target && size+cost(pieces, n) <= limit || size < limit/10) {
			size += cost(pieces, n)
			n++
		}
		all, pieces, left = append(all, pieces[:n]), pieces[n:], max(left-size, 1)
	}
	return all
}

// split cuts a text into even parts of at most limit bytes, at the best break near each cut.
func split(text string, limit int) []string {
	var parts []string
	for len(text) > limit {
		n := (len(text) + limit - 1) / limit
		end := min(limit, len(text)/n+limit/8)
		for end > 1 && !utf8.RuneStart(text[end]) {
			end--
		}
		for _, sep := range []string{"\n\n", ".\n", ". ", "。", "\n", " "} {
			if i := strings.LastIndex(text[end/2:end], sep); i >= 0 {
				end = end/2 + i + len(sep)
				break
			}
		}
		parts, text = append(parts, strings.TrimRight(text[:end], " \n")), text[end:]
	}
	return append(parts, text)
}

func render(pieces []piece) string {
	var b strings.Builder
	for i, p := range pieces {
		switch {
		case joins(pieces, i):
			b.WriteString("\n")
		case i > 0:
			b.WriteString("\n\n" + p.head)
		default:
			b.WriteString(p.head)
		}
		b.WriteString(p.text + p.foot)
	}
	return b.String()
}
