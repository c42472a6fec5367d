package bot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strings"

	"pinpoint/bot/mrkdwn"
	"pinpoint/internal/text"
)

const (
	maxFiles = 3
	maxFile  = 10 << 20
)

// A file is an upload or a snippet. Only its ID is sure to be known.
type file struct {
	ID       string `json:"id"`
	Name     string `json:"name,omitempty"`
	Mimetype string `json:"mimetype,omitempty"`
	URL      string `json:"url_private,omitempty"`
}

// An unread is why a file was not read, in words for the asker.
type unread string

func (u unread) Error() string { return string(u) }

// read returns the lines that matter in text files, and a note on each other file.
func (b *Bot) read(ctx context.Context, files []file) (lines string, notes []string) {
	read := 0
	for _, f := range files {
		content, err := "", error(unread("I read three files at most"))
		if read < maxFiles {
			content, err = b.download(ctx, &f)
		}
		if err == nil {
			lines, read = join(lines, pick(content)), read+1
			continue
		}
		why, ok := errors.AsType[unread](err)
		if !ok {
			b.warn("cannot read a file", err)
			why = "I could not fetch it"
		}
		notes = append(notes, "I did not read "+mrkdwn.Code(clip(cmp.Or(f.Name, "a file"), 100))+": "+string(why)+".")
	}
	return lines, notes
}

func (b *Bot) download(ctx context.Context, f *file) (string, error) {
	const notText = unread("it is not a text file")
	if f.URL == "" { // a stub, as in shared channels
		err := b.api.read(ctx, "files.info", func(ctx context.Context) error {
			info, _, _, err := b.api.GetFileInfoContext(ctx, f.ID, 0, 0)
			if err == nil {
				f.Name, f.Mimetype, f.URL = cmp.Or(f.Name, info.Name), info.Mimetype, info.URLPrivate
			}
			return err
		})
		if err != nil {
			return "", err
		}
	}
	if kind, _, _ := strings.Cut(f.Mimetype, "/"); kind == "image" || kind == "video" || kind == "audio" || f.Mimetype == "application/pdf" {
		return "", notText
	}
	var body capped
	if err := b.api.GetFileContext(ctx, f.URL, &body); err != nil {
		return "", err
	}
	switch content := text.Decode(body.data.Bytes()); {
	case strings.ContainsRune(strings.Trim(content, "\x00"), 0):
		return "", notText
	case strings.Trim(content, "\x00 \t\n") == "":
		return "", unread("it is empty")
	default:
		return strings.Trim(content, "\x00"), nil
	}
}

// A capped is a buffer that stops a download at maxFile.
type capped struct{ data bytes.Buffer }

func (c *capped) Write(p []byte) (int, error) {
	if c.data.Len()+len(p) > maxFile {
		return 0, unread("it is larger than 10 MB")
	}
	return c.data.Write(p)
}
