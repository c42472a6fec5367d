package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/djherbis/times"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"pinpoint/internal/text"
)

// A folder is a walk of the file system.
type folder struct {
	*Walker
	root string // without links
	data fs.FileInfo
}

func (w *Walker) walkFolder(ctx context.Context) error {
	root, err := filepath.EvalSymlinks(w.Location)
	var info fs.FileInfo
	if err == nil {
		info, err = os.Stat(root)
	}
	if err != nil {
		return errOpen(w.Location, err)
	}
	data, _ := os.Stat(w.Data)
	f := folder{w, root, data}
	if info.Mode().IsRegular() && isZip(w.Location) {
		return w.walkZip(ctx)
	} else if !info.IsDir() {
		f.file(filepath.Base(w.Location), root, info)
		return nil
	}
	return f.walk(ctx, "", f.inherited())
}

func errOpen(location string, err error) error {
	return fmt.Errorf("cannot open %s (%w); check the path, and that it is mounted and readable", location, cause(err))
}

func (f folder) abs(rel string) string { return filepath.Join(f.root, filepath.FromSlash(rel)) }

func (f folder) walk(ctx context.Context, dir string, rules []gitignore.Pattern) error {
	entries, err := os.ReadDir(f.abs(dir))
	if err == nil {
		rules, err = f.rules(f.abs(dir), rules) // without its rules, a folder could give away what they hide
	}
	if err != nil && dir == "" {
		return errOpen(f.Location, err)
	} else if err != nil {
		f.Visit(File{Path: dir + "/", Err: cause(err)})
		return nil
	}
	for _, entry := range entries {
		rel := path.Join(dir, entry.Name())
		if f.hidden(rel) || matches(f.Exclude, rel) || ignored(rules, f.abs(rel), entry.IsDir()) {
			continue
		}
		target, skip := f.abs(rel), ""
		if entry.Type()&fs.ModeSymlink != 0 {
			target, skip = f.follow(rel, rules)
		}
		if skip != "" {
			f.Visit(File{Path: rel, Skip: skip})
			continue
		}
		switch info, err := os.Stat(target); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, fs.ErrNotExist): // deleted just now
		case err != nil && entry.IsDir():
			f.Visit(File{Path: rel + "/", Err: cause(err)})
		case err != nil:
			f.Visit(File{Path: rel, Err: cause(err)})
		case os.SameFile(info, f.data):
		case info.IsDir():
			if err := f.walk(ctx, rel, rules); err != nil {
				return err
			}
		case f.chosen(rel):
			f.file(rel, target, info)
		}
	}
	return nil
}

func (f folder) file(rel, target string, info fs.FileInfo) {
	file := File{Path: rel, Updated: info.ModTime(), Size: info.Size(), Stamp: stamp(info)}
	file.Read = func() ([]byte, error) { return readAll(os.Open(target)) }
	if !info.Mode().IsRegular() {
		file.Skip = "it is not a regular file"
	}
	f.offer(file)
}

// follow returns where a link leads, or why it is not followed.
func (f folder) follow(rel string, rules []gitignore.Pattern) (target, skip string) {
	target, err := filepath.EvalSymlinks(f.abs(rel))
	if err != nil {
		return "", "the link leads nowhere"
	}
	to, err := filepath.Rel(f.root, target)
	if err != nil || !filepath.IsLocal(to) {
		return "", "the link leads outside the folder; ingest its target as a source of its own"
	}
	to = filepath.ToSlash(to)
	if version, rest, _ := strings.Cut(to, "/"); strings.HasPrefix(version, "..") && rest == rel {
		return target, "" // how Kubernetes mounts a ConfigMap
	}
	if info, err := os.Stat(target); err == nil && info.IsDir() {
		return "", "the link leads to a folder, which is read under its own name"
	}
	for dir := path.Dir(to); dir != "." && err == nil; dir = path.Dir(dir) {
		rules, err = f.rules(f.abs(dir), rules)
	}
	if err != nil || f.hidden(to) || secret(to) || matches(f.Exclude, to) || ignored(rules, target, false) {
		return "", "the link leads to a file that is left out"
	}
	return target, ""
}

// stamp is empty for a file so new that another edit could get the same time.
// It takes the inode's time too, because copying and unpacking restore the other.
func stamp(info fs.FileInfo) string {
	changed := info.ModTime()
	if t := times.Get(info); t.HasChangeTime() {
		changed = t.ChangeTime()
	}
	tick := 50 * time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	if time.Since(changed).Abs() < tick {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), changed.UnixNano())
}

// rules adds those of a folder's .gitignore.
func (f folder) rules(dir string, rules []gitignore.Pattern) ([]gitignore.Pattern, error) {
	data, err := os.ReadFile(filepath.Join(dir, ".gitignore"))
	if f.Hidden || errors.Is(err, fs.ErrNotExist) {
		return rules, nil
	}
	rules = slices.Clip(rules)
	for line := range strings.SplitSeq(text.Decode(data), "\n") {
		if strings.TrimSpace(line) != "" && line[0] != '#' {
			rules = append(rules, gitignore.ParsePattern(line, split(dir)))
		}
	}
	return rules, err
}

// inherited returns the rules of the repository around the root. If they ignore
// the root itself, as they do built docs, the user's choice of it prevails.
func (f folder) inherited() (rules []gitignore.Pattern) {
	var above []string
	for dir := f.root; ; above = append(above, dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			break
		}
		if dir == filepath.Dir(dir) {
			return nil
		}
		dir = filepath.Dir(dir)
	}
	for _, dir := range slices.Backward(above) {
		rules, _ = f.rules(dir, rules) // as git does, pass over one that cannot be read
	}
	if ignored(rules, f.root, true) {
		return nil
	}
	return rules
}

func ignored(rules []gitignore.Pattern, file string, isDir bool) bool {
	return len(rules) > 0 && gitignore.NewMatcher(rules).Match(split(file), isDir)
}

func split(file string) []string {
	return strings.FieldsFunc(file, func(r rune) bool { return r == filepath.Separator })
}
