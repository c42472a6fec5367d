package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// ErrDamaged says that a database holds what was never written to it.
var ErrDamaged = errors.New("the store is damaged; `bot doctor` names the file and the remedy")

var errDisk = errors.New("the data folder's disk is full or failing; free some space and try again")

// Explain adds the cause and the remedy to an error of the disk or of a damaged database.
func Explain(err error) error {
	if err == nil || errors.Is(err, ErrDamaged) || errors.Is(err, errDisk) {
		return err
	}
	switch code := codeOf(err); {
	case code == codes.SQLITE_CORRUPT, strings.Contains(err.Error(), "converting NULL"): // no column may be NULL
		return fmt.Errorf("%w (%w)", ErrDamaged, err)
	case code == codes.SQLITE_FULL, code == codes.SQLITE_IOERR, errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EFBIG):
		return fmt.Errorf("%w (%w)", errDisk, err)
	}
	return err
}

// zeroed reports whether a text holds the zeros of a lost sector, which SQLite does not notice.
func zeroed(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.IndexByte(text, 0) >= 0 })
}

// codeOf returns SQLite's primary result code, or 0.
func codeOf(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

func (s *Store) errFile(name string) error {
	if name == "index" {
		return fmt.Errorf("%s is damaged; stop the bot, delete that file and run `bot ingest`", s.file(name))
	}
	return fmt.Errorf("%s is damaged or missing; move the data folder aside, then run `bot restore` or start afresh", s.file(name))
}

// errOpen advises giving a file up only if it is damaged.
func (s *Store) errOpen(name string, err error) error {
	if code := codeOf(err); code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB || errors.Is(err, ErrDamaged) {
		return s.errFile(name)
	} else if code == codes.SQLITE_CANTOPEN || code == codes.SQLITE_READONLY {
		return fmt.Errorf("cannot write %s (%w); check its permissions and the disk's free space", s.file(name), err)
	}
	return fmt.Errorf("cannot open %s: %w", s.file(name), Explain(err))
}
