package audit

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pinpoint/internal/ident"
	"pinpoint/internal/text"
)

// maxBytes limits a file, and the days of a Slack export taken together.
const maxBytes = 256 << 20

var errTooLarge = fmt.Errorf("it is larger than %d MB; audit a part of it", maxBytes>>20)

// Read returns the questions in a file of lines, JSON or CSV, or in a Slack
// export, zipped or not. Column names the column or field; "" finds it by its usual names.
func Read(path, column string) ([]string, error) {
	questions, err := read(path, column)
	questions = slices.DeleteFunc(questions, func(q string) bool { return strings.TrimSpace(q) == "" })
	if err == nil && len(questions) == 0 {
		err = errors.New("it holds no questions; give text lines, JSON Lines, CSV or a Slack export")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot audit %s: %w", path, err)
	}
	return questions, nil
}

func read(path, column string) ([]string, error) {
	info, err := os.Stat(path)
	ext := strings.ToLower(filepath.Ext(path))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("there is no such file; check the path")
	case err != nil:
		return nil, err
	case info.IsDir():
		return readExport(os.DirFS(path))
	case ext == ".zip":
		archive, err := zip.OpenReader(path)
		if err != nil {
			return nil, fmt.Errorf("%w; download the export again", err)
		}
		defer func() { _ = archive.Close() }()
		return readExport(archive)
	}
	data, err := readFile(os.DirFS(filepath.Dir(path)), filepath.Base(path), maxBytes)
	if err != nil {
		return nil, err
	}
	s := strings.TrimSpace(text.Decode(data))
	if first, rest, _ := strings.Cut(s, "\n"); strings.HasPrefix(first, "```") && strings.Count(rest, "```") == 1 {
		s = strings.TrimSpace(strings.TrimSuffix(rest, "```")) // copied from a chat
	}
	first, _, _ := strings.Cut(s, "\n")
	switch {
	case strings.ContainsRune(s, 0):
		return nil, errors.New("it is not text; save it as CSV, or with one question to a line")
	case s == "":
		return nil, nil
	case strings.Contains(ext, "json") || strings.ContainsRune("{[", rune(s[0])) && (json.Valid([]byte(first)) || json.Valid([]byte(s))):
		return readJSON(s, column)
	}
	return readTable(s, column, ext == ".csv" || ext == ".tsv" || column != "")
}

func readFile(files fs.FS, name string, limit int) ([]byte, error) {
	f, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	if info, err := f.Stat(); err == nil && info.Size() > int64(limit) {
		return nil, errTooLarge
	}
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if len(data) > limit {
		return nil, errTooLarge
	}
	return data, err
}

// pick returns the places of the question among names: one, or a ticket's subject and body.
func pick(names []string, column string) (places []int) {
	find := func(wanted ...string) []int {
		for _, w := range wanted {
			if i := slices.IndexFunc(names, func(name string) bool { return ident.Key(name) == ident.Key(w) }); i >= 0 {
				return []int{i}
			}
		}
		return nil
	}
	if column != "" {
		return find(column)
	}
	if places = find("question", "questions", "question text", "query"); places != nil {
		return places
	}
	return append(find("subject", "title", "summary"), find("text", "message", "body", "description", "content")...)
}

func join(row []string, places []int) string {
	var parts []string
	for _, i := range places {
		if i < len(row) {
			parts = append(parts, row[i])
		}
	}
	return strings.Join(parts, "\n")
}

func unclear(names []string) error {
	return fmt.Errorf("the question could be in any of %.200q; name one with --column", strings.Join(names, ", "))
}

// readTable reads a table that has a column of questions, or else plain lines unless a table is expected.
func readTable(s, column string, expected bool) (questions []string, err error) {
	lines := strings.Split(s, "\n")
	for i, line := range lines[:min(len(lines), 10)] {
		if strings.ContainsAny(line, "?,;|\t") {
			break
		}
		if pick([]string{line}, column) != nil { // under a lone heading, commas are part of the questions
			if !expected {
				return lines[i+1:], nil
			}
			s = "sep=\x1f\n" + strings.Join(lines[i:], "\n")
			break
		}
	}
	t, err := text.ReadTable([]byte(s))
	places := pick(t.Header, column)
	switch {
	case places == nil && !expected:
		return lines, nil
	case err != nil:
		return nil, err
	case places == nil && len(t.Header) == 1 && column == "":
		t.Rows, places = append(t.Rows, t.Header), []int{0}
	case places == nil:
		return nil, unclear(t.Header)
	}
	for _, row := range t.Rows {
		if !slices.Equal(row, t.Header) || len(t.Header) == 1 { // joined files repeat the header
			questions = append(questions, join(row, places))
		}
	}
	return questions, nil
}

// readJSON reads values one after another. Each is a question, an object that holds one, or a list of those.
func readJSON(s, column string) (questions []string, err error) {
	decoder := json.NewDecoder(strings.NewReader(s))
	for {
		var value any
		start := int(decoder.InputOffset())
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return questions, nil
		}
		list, ok := value.([]any)
		if !ok {
			list = []any{value}
		}
		if err != nil {
			err = fmt.Errorf("this is not JSON (%w); correct or remove it", err)
		}
		for i := 0; i < len(list) && err == nil; i++ {
			var q string
			q, err = question(list[i], column)
			questions = append(questions, q)
		}
		if err != nil {
			start = len(s) - len(strings.TrimSpace(s[start:]))
			return nil, fmt.Errorf("line %d: %w", 1+strings.Count(s[:start], "\n"), err)
		}
	}
}

func question(value any, column string) (string, error) {
	object, ok := value.(map[string]any)
	if !ok {
		s, _ := value.(string)
		return s, nil
	}
	if object["type"] == "message" && object["ts"] != nil {
		return slackQuestion(object), nil
	}
	names := slices.Sorted(maps.Keys(object))
	places := pick(names, column)
	if places == nil {
		return "", unclear(names)
	}
	row := make([]string, len(names))
	for i, name := range names {
		row[i], _ = object[name].(string)
	}
	return join(row, places), nil
}

// slackQuestion returns the text of a message in which a person starts a thread or could have.
func slackQuestion(m map[string]any) string {
	s, _ := m["text"].(string)
	thread, _ := m["thread_ts"].(string)
	if m["bot_id"] != nil || m["subtype"] != nil && m["subtype"] != "file_share" || thread != "" && thread != m["ts"] {
		return ""
	}
	// Mentions and addresses look like identifiers. Slack also makes a link of a key such as pool.info.
	var b strings.Builder
	for s != "" {
		plain, rest, _ := strings.Cut(s, "<")
		var markup string
		markup, s, _ = strings.Cut(rest, ">")
		target, label, _ := strings.Cut(markup, "|")
		if !strings.Contains(target, "://") {
			label = ""
		}
		b.WriteString(plain + label)
	}
	return html.UnescapeString(b.String())
}

// readExport reads the files CHANNEL/2027-01-31.json, at any depth.
func readExport(files fs.FS) (questions []string, err error) {
	left := maxBytes
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if day, _ := filepath.Match("[0-9][0-9][0-9][0-9]-??-??.json", entry.Name()); !day {
			return nil
		}
		data, err := readFile(files, name, left)
		if err != nil {
			return err
		}
		left -= len(data)
		more, err := readJSON(strings.TrimSpace(text.Decode(data)), "")
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		questions = append(questions, more...)
		return nil
	})
	return questions, err
}
