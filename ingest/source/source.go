// Package source lists the files of a folder, a zip archive, a git repository
// or a web site. It neither parses nor stores them.
package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"pinpoint/ingest/format"
	"pinpoint/internal/corpus"
)

// A File is one thing that a source holds. It has Read, Skip or Err, unless
// its Stamp is the known one.
type File struct {
	Path    string // with slashes, relative to the source; a folder's ends in one
	Name    string // its extension gives the format; empty means Path
	URL     string
	Updated time.Time
	Size    int64
	Stamp   string // changes whenever the content does; empty if that cannot be told
	Read    func() ([]byte, error)
	Skip    string // why it is left out
	Err     error  // why it could not be looked at; what is stored of it stays
}

// A Known page is one that an earlier walk found.
type Known struct {
	URL   string
	Stamp string // empty if the page must be read again
}

// A Walker lists one source.
type Walker struct {
	corpus.Source
	Token string           // the value of Source.TokenEnv
	Data  string           // the data folder, which is no part of a source that holds it
	Known map[string]Known // by path
	// Visit gets each file in turn. Read may be called from any goroutine until Walk returns.
	Visit func(File)
	// Wait returns when no Read is outstanding.
	Wait func()
}

// Walk visits every file. After an error the list is incomplete.
func (w *Walker) Walk(ctx context.Context) error {
	if w.TokenEnv != "" && w.Token == "" {
		return fmt.Errorf("the variable %s is not set; put the source's token in it", w.TokenEnv)
	}
	switch {
	case IsGit(w.Location):
		return w.walkGit(ctx)
	case Remote(w.Location):
		return w.walkSite(ctx)
	}
	return w.walkFolder(ctx)
}

// Revision returns a value that changes when the source does, at far less cost
// than a sync. It is empty for a site, and when a repository does not answer.
func (w Walker) Revision(ctx context.Context) string {
	if IsGit(w.Location) {
		if ref, _, err := w.ref(ctx); err == nil {
			return ref.String()
		}
	}
	if Remote(w.Location) {
		return ""
	}
	sum := sha256.New()
	if info, err := os.Stat(w.Location); err == nil && !info.IsDir() {
		return fmt.Sprint(stamp(info), info.ModTime())
	}
	w.Visit = func(f File) {
		if f.Skip == "" {
			_, _ = fmt.Fprintln(sum, f.Path, f.Stamp, f.Updated.UnixNano(), f.Err)
		}
	}
	err := w.walkFolder(ctx)
	return fmt.Sprintf("%x %v", sum.Sum(nil), err)
}

// offer visits a file of a folder, archive or repository, with a reason if it cannot be read.
func (w *Walker) offer(f File) {
	switch ext := strings.ToLower(path.Ext(f.Path)); {
	case f.Skip != "" || f.Err != nil:
	case secret(f.Path):
		f.Skip = Secret
	case isZip(f.Path):
		f.Skip = "an archive is read only as a source of its own; pass it to `bot ingest`"
	case ext == "":
		f.Skip = "files without an extension are not read"
	case !format.Supported(f.Path):
		f.Skip = "the format " + ext + " is not supported"
	case f.Size > format.MaxSize:
		f.Skip = errLarge.Error()
	}
	if w.BaseURL != "" {
		f.URL = publish(w.BaseURL, f.Path)
	}
	w.Visit(f)
}

var errLarge = fmt.Errorf("the file is over %d MB; split it", format.MaxSize>>20)

// readAll reads and closes a file that may be larger than it claimed.
func readAll(r io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, cause(err)
	}
	defer func() { _ = r.Close() }()
	data, err := io.ReadAll(io.LimitReader(r, format.MaxSize+1))
	if len(data) > format.MaxSize {
		return nil, errLarge
	}
	return data, cause(err)
}

// cause drops the operation and path from an error, since reports name the file anyway.
func cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
