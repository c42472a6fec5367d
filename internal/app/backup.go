package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"pinpoint/internal/store"
)

// Backup writes a backup. It refuses an empty store, which means that the settings point to the wrong one.
func (a *App) Backup(ctx context.Context, w io.Writer) (store.RowCounts, error) {
	if empty, err := a.Store.Empty(ctx); empty || err != nil {
		return nil, cmp.Or(err, errors.New("the store is empty, so there is nothing to back up; check BOT_DATA or BOT_DATABASE_URL"))
	}
	return a.Store.Backup(ctx, w)
}

// BackupFile writes a backup that only its owner can read. The file appears whole or not at all.
func (a *App) BackupFile(ctx context.Context, path string, overwrite bool) (store.RowCounts, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file; give a name such as pinpoint.backup", path)
	} else if err == nil && !overwrite {
		return nil, fmt.Errorf("%s exists; choose another name, or add --force to replace it", path)
	}
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return nil, fmt.Errorf("cannot write %s (%w); choose a folder that you may write to", path, errors.Unwrap(err))
	}
	defer func() { _ = os.Remove(f.Name()) }()
	counts, err := a.Backup(ctx, f)
	if err = cmp.Or(err, f.Sync(), f.Close()); err != nil {
		return nil, err
	}
	return counts, os.Rename(f.Name(), path)
}

// Restore fills the store from a backup, and builds the searches so that no question has to.
func (a *App) Restore(ctx context.Context, r io.Reader, overwrite bool) (store.RowCounts, error) {
	if empty, err := a.Store.Empty(ctx); err != nil || !empty && !overwrite {
		return nil, cmp.Or(err, errors.New("the store is not empty; add --force to replace all of it, or restore to a new one"))
	}
	counts, err := a.Store.Restore(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := a.Index.CatchUp(ctx); err != nil {
		return nil, fmt.Errorf("the backup is restored, but the searches are not built (%w); run `bot doctor`", err)
	}
	return counts, nil
}
