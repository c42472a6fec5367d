package source

import (
	"context"
	"errors"
	"time"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

const (
	maxCloneTime       = 30 * time.Minute
	maxCloneSize int64 = 2 << 30
	maxTree            = 1_000_000 // entries; a few folders that hold each other many times over make billions
)

var errCloneSize = errors.New("the clone is too large")

// clone makes a bare clone in dir, of at most size bytes.
func clone(ctx context.Context, dir string, size int64, options *git.CloneOptions) (*git.Repository, error) {
	ctx, cancel := context.WithTimeout(ctx, maxCloneTime)
	defer cancel()
	folder := &cappedFolder{osfs.New(dir), size}
	repo, err := git.CloneContext(ctx, filesystem.NewStorage(folder, cache.NewObjectLRUDefault()), nil, options)
	if folder.left < 0 {
		return nil, errCloneSize
	}
	return repo, err
}

// A cappedFolder limits its temporary files, which is where go-git receives a pack.
type cappedFolder struct {
	billy.Filesystem
	left int64
}

func (c *cappedFolder) TempFile(dir, prefix string) (billy.File, error) {
	f, err := c.Filesystem.TempFile(dir, prefix)
	return cappedFile{f, c}, err
}

type cappedFile struct {
	billy.File
	folder *cappedFolder
}

func (f cappedFile) Write(p []byte) (int, error) {
	if f.folder.left -= int64(len(p)); f.folder.left < 0 {
		return 0, errCloneSize
	}
	return f.File.Write(p)
}
