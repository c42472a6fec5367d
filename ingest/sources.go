package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"pinpoint/ingest/source"
	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

// ErrNoSource marks a name that no source has.
var ErrNoSource = errors.New("there is no source")

var errCurated = errors.New("that name is reserved for the reviewers' answers, which are managed on the review page; choose another")

// Source returns the source of a name.
func (s *Syncer) Source(ctx context.Context, name string) (corpus.Source, error) {
	all, err := s.Store.Sources(ctx)
	if i := named(all, name); i >= 0 {
		return all[i], err
	}
	return corpus.Source{}, cmp.Or(err, fmt.Errorf("%w named %q; `bot sources` lists them", ErrNoSource, name))
}

func named(all []corpus.Source, name string) int {
	return slices.IndexFunc(all, func(s corpus.Source) bool { return s.Name == name })
}

// lockOf names the lock that makes all who write a source's pages take turns.
func lockOf(name string) string { return "source-" + name }

func reserved(name string) bool { return name == corpus.Curated || name == corpus.CuratedPublic }

// Add stores the source at a location, or finds it by location or name, and
// applies edit, which may be nil. It reports whether the source is new.
func (s *Syncer) Add(ctx context.Context, arg string, edit func(*corpus.Source)) (src corpus.Source, added bool, err error) {
	location, err := source.Locate(arg)
	if err != nil {
		return src, false, err
	}
	unlock, err := s.Store.Lock(ctx, "sources")
	if err != nil {
		return src, false, err
	}
	defer unlock()
	all, err := s.Store.Sources(ctx)
	if err != nil {
		return src, false, err
	}
	i := slices.IndexFunc(all, func(s corpus.Source) bool { return source.Same(s.Location, location) })
	if missing := source.Exists(location); i < 0 && missing != nil {
		if i = named(all, arg); i < 0 {
			return src, false, missing
		}
	}
	if added = i < 0; added {
		src.Location = location
	} else {
		src = all[i]
	}
	before := src
	if edit != nil {
		edit(&src)
	}
	if src.Name == "" {
		src.Name = newName(all, src.Location)
	}
	switch {
	case reserved(src.Name):
		err = errCurated
	case !added && src.Name != before.Name:
		err = fmt.Errorf("%s is already the source %q; to rename it, run `bot sources remove %[2]s` first", src.Location, before.Name)
	case added && named(all, src.Name) >= 0:
		err = fmt.Errorf("another source is named %q; choose another name, or remove that one", src.Name)
	case src.Name != slug(src.Name):
		err = fmt.Errorf("%q cannot name a source; use up to %d lower-case letters, digits, dots, dashes and underscores", src.Name, maxName)
	case src.Language != "" && !slices.Contains(ident.Languages(), src.Language):
		err = fmt.Errorf("the language %q is not known; use one of %s", src.Language, strings.Join(ident.Languages(), ", "))
	case src.TokenEnv != before.TokenEnv && src.TokenEnv != "" && s.Getenv(src.TokenEnv) == "":
		// Not repeated, in case it is the token itself.
		err = errors.New("--token-env names no variable that is set; put the token in a variable and give that variable's name")
	default:
		err = source.Check(src)
	}
	if err != nil {
		return src, false, err
	}
	return src, added, s.Store.EditSource(ctx, src.Name, func(stored *corpus.Source) {
		src.Tried, src.Synced, src.Error = stored.Tried, stored.Synced, stored.Error // a sync may just have ended
		*stored = src
	})
}

const maxName = 40

func newName(all []corpus.Source, location string) string {
	names := source.Names(location)
	for n := 0; ; n++ {
		name := cmp.Or(slug(names[0]), "docs")
		if n < len(names) {
			name = cmp.Or(slug(names[n]), name)
		} else {
			name = slug(fmt.Sprintf("%.30s-%d", name, n))
		}
		if !reserved(name) && named(all, name) < 0 {
			return name
		}
	}
}

// slug makes a name that is safe as a file name and easy to type.
func slug(s string) string {
	words := strings.FieldsFunc(strings.ToLower(s), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != '.' && r != '_'
	})
	return strings.Trim(fmt.Sprintf("%.*s", maxName, strings.Join(words, "-")), "-.")
}

// SetPublic marks a source as public or internal.
func (s *Syncer) SetPublic(ctx context.Context, name string, public bool) error {
	unlock, err := s.Store.Lock(ctx, "sources")
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := s.Source(ctx, name); err != nil {
		return err
	}
	return s.Store.EditSource(ctx, name, func(src *corpus.Source) { src.Public = public })
}

// Remove forgets a source and takes its documents out of both indexes.
func (s *Syncer) Remove(ctx context.Context, name string) error {
	if reserved(name) {
		return errCurated
	}
	if _, err := s.Source(ctx, name); err != nil {
		return err
	}
	unlockPages, err := s.Store.Lock(ctx, lockOf(name))
	if err != nil {
		return err
	}
	defer unlockPages()
	unlock, err := s.Store.Lock(ctx, "sources")
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.Store.RemoveSource(ctx, name); err != nil {
		return err
	}
	return errors.Join(s.Stored(ctx), s.Store.Prune(ctx))
}
