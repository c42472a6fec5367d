package source

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"pinpoint/ingest/format"
)

// Limits on an archive, with those inside it; docs/sources.md states them for users.
const (
	maxEntries  = 200_000
	maxUnpacked = 8 << 30 // bytes of the files in a supported format
	maxNesting  = 3
	maxInner    = 1 << 30 // bytes of an archive inside another, which is held in memory
)

func isZip(name string) bool { return strings.EqualFold(path.Ext(name), ".zip") }

// An archive is a walk of a zip file. Nothing is unpacked to disk.
type archive struct {
	*Walker
	entries  int
	unpacked uint64
}

func (w *Walker) walkZip(ctx context.Context) error {
	r, err := zip.OpenReader(w.Location)
	if errors.Is(err, fs.ErrPermission) {
		return errOpen(w.Location, err)
	} else if err != nil {
		return fmt.Errorf("%s is not a whole zip archive (%w); download or export it again", w.Location, err)
	}
	defer func() { _ = r.Close() }()
	defer w.Wait()
	return (&archive{Walker: w}).walk(ctx, &r.Reader, "", 1)
}

func (a *archive) walk(ctx context.Context, r *zip.Reader, prefix string, depth int) error {
	// The sizes that an archive states can be trusted: reading past them fails.
	a.entries += len(r.File)
	for _, e := range r.File {
		if format.Supported(e.Name) && e.UncompressedSize64 <= format.MaxSize || isZip(e.Name) && e.UncompressedSize64 <= maxInner {
			a.unpacked += e.UncompressedSize64
		}
	}
	if a.entries > maxEntries || a.unpacked > maxUnpacked {
		return fmt.Errorf("%s holds over %d files or unpacks to over %d GB; split it", a.Location, maxEntries, maxUnpacked>>30)
	}
	for _, e := range r.File {
		name := strings.ReplaceAll(e.Name, `\`, "/")
		f := File{
			Path:    prefix + path.Clean("/" + name)[1:],
			Updated: e.Modified,
			Size:    int64(min(e.UncompressedSize64, 1<<62)),
			Stamp:   fmt.Sprint(e.UncompressedSize64, e.CRC32),
			Read:    func() ([]byte, error) { return readAll(e.Open()) },
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case strings.HasSuffix(name, "/") || a.hidden(f.Path) || matches(a.Exclude, f.Path):
			continue
		case e.Flags&1 != 0:
			f.Skip = "the file is encrypted; export it without a password"
		case !e.Mode().IsRegular():
			f.Skip = "it is not a regular file"
		case isZip(name) && (depth == maxNesting || f.Size > maxInner):
			f.Skip = fmt.Sprintf("the archive is over %d GB or nested over %d deep; unpack it", maxInner>>30, maxNesting)
		case isZip(name): // Notion puts each part of an export in one
			if err := a.inner(ctx, e, f.Path+"/", depth+1); err != nil {
				return err
			}
			continue
		}
		if a.chosen(f.Path) {
			a.offer(f)
		}
	}
	return nil
}

func (a *archive) inner(ctx context.Context, e *zip.File, prefix string, depth int) error {
	var r *zip.Reader
	data := bytes.NewBuffer(make([]byte, 0, e.UncompressedSize64+bytes.MinRead))
	file, err := e.Open()
	if err == nil {
		_, err = data.ReadFrom(file)
		_ = file.Close()
	}
	if err == nil {
		r, err = zip.NewReader(bytes.NewReader(data.Bytes()), int64(data.Len()))
	}
	if err != nil {
		a.Visit(File{Path: prefix, Err: err})
		return nil
	}
	return a.walk(ctx, r, prefix, depth)
}
