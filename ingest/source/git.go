package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/storage/memory"

	"pinpoint/ingest/format"
)

// walkGit reads the latest commit from a bare, shallow clone that it then deletes.
func (w *Walker) walkGit(ctx context.Context) error {
	ref, folder, err := w.ref(ctx)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "pinpoint-git-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	remote, _, _ := unpin(w.Location)
	repo, err := clone(ctx, dir, maxCloneSize, &git.CloneOptions{
		URL: remote, Auth: w.gitAuth(), ReferenceName: ref.Name(), SingleBranch: true, Depth: 1, Tags: git.NoTags,
	})
	if errors.Is(err, errCloneSize) {
		return fmt.Errorf("the latest commit of %s is over %d GB; check out its docs and ingest that folder", remote, maxCloneSize>>30)
	}
	var tree *object.Tree
	if err == nil {
		tree, err = headTree(repo)
	}
	if err != nil {
		return w.errGit(err)
	}
	only := "" // a single file, if folder names one
	if entry, err := tree.FindEntry(folder); err == nil && entry.Mode.IsFile() {
		only, folder = entry.Name, strings.TrimSuffix(strings.TrimSuffix(folder, entry.Name), "/")
	}
	if folder != "" {
		if tree, err = tree.Tree(folder); err != nil {
			return fmt.Errorf("%s has no folder %s on %s; check the subfolder", remote, folder, ref.Name().Short())
		}
	}
	entries := object.NewTreeWalker(tree, only == "", nil)
	defer entries.Close()
	for n := 0; ctx.Err() == nil; n++ {
		name, entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return w.errGit(err)
		} else if n == maxTree {
			return fmt.Errorf("%s has over %d files and folders; name the docs with --subfolder", remote, maxTree)
		}
		if entry.Mode == filemode.Dir || w.hidden(name) || !w.chosen(name) || only != "" && name != only {
			continue
		}
		f := File{Path: name, URL: forgeURL(remote, ref.Name(), path.Join(folder, name)), Stamp: entry.Hash.String()}
		if !entry.Mode.IsFile() || entry.Mode == filemode.Symlink {
			f.Skip = "links and submodules are not followed"
		} else if format.Supported(name) && f.Stamp != w.Known[name].Stamp {
			load(&f, repo, entry.Hash)
		}
		w.offer(f)
	}
	return ctx.Err()
}

func headTree(repo *git.Repository) (*object.Tree, error) {
	head, err := repo.Head()
	if err != nil {
		return nil, err
	}
	commit, err := repo.CommitObject(head.Hash())
	if err != nil {
		return nil, err
	}
	return commit.Tree()
}

// load reads a file at once, because a repository is not safe for concurrent use.
func load(f *File, repo *git.Repository, hash plumbing.Hash) {
	if f.Size, f.Err = repo.Storer.EncodedObjectSize(hash); f.Err != nil || f.Size > format.MaxSize {
		return
	}
	var blob *object.Blob
	if blob, f.Err = repo.BlobObject(hash); f.Err == nil {
		data, err := readAll(blob.Reader())
		f.Read = func() ([]byte, error) { return data, err }
	}
}

// ref asks the server for the source's branch or tag, and returns it with the subfolder.
func (w *Walker) ref(ctx context.Context) (_ *plumbing.Reference, folder string, _ error) {
	remote, branch, folder := unpin(w.Location)
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	list, err := git.NewRemote(memory.NewStorage(), &config.RemoteConfig{URLs: []string{remote}}).
		ListContext(ctx, &git.ListOptions{Auth: w.gitAuth()})
	if err != nil {
		return nil, "", w.errGit(err)
	}
	refs := map[string]*plumbing.Reference{}
	for _, ref := range list {
		refs[ref.Name().String()] = ref
	}
	if head := refs["HEAD"]; head != nil && (branch == "" || branch == "HEAD") {
		return cmp.Or(refs[head.Target().String()], head), folder, nil
	}
	// A forge's URL does not tell where a branch with slashes ends and the folder begins.
	for name := branch; ; {
		if ref := cmp.Or(refs["refs/heads/"+name], refs["refs/tags/"+name]); ref != nil {
			return ref, folder, nil
		}
		if folder == "" {
			return nil, "", fmt.Errorf("%s has no branch or tag %q; name one with --branch", remote, cmp.Or(branch, "HEAD"))
		}
		next, rest, _ := strings.Cut(folder, "/")
		name, folder = name+"/"+next, rest
	}
}

func (w *Walker) gitAuth() transport.AuthMethod {
	if w.Token == "" || !strings.HasPrefix(w.Location, "http") {
		return nil // SSH uses the agent
	}
	user, token, ok := strings.Cut(w.Token, ":")
	if !ok {
		if user, token = "x-access-token", w.Token; strings.Contains(w.Location, "bitbucket") {
			user = "x-token-auth"
		}
	}
	return &githttp.BasicAuth{Username: user, Password: token}
}

func (w *Walker) errGit(err error) error {
	remote, _, _ := unpin(w.Location)
	remedy := "check the URL and the network"
	// These errors quote the server's reply, which could repeat the token.
	for _, refusal := range []error{transport.ErrAuthenticationRequired, transport.ErrAuthorizationFailed, transport.ErrRepositoryNotFound} {
		if errors.Is(err, refusal) {
			err, remedy = refusal, "check the URL, and "+w.tokenRemedy()
		}
	}
	return fmt.Errorf("cannot fetch %s (%.200s); %s", remote, w.mask(strings.Join(strings.Fields(err.Error()), " ")), remedy)
}

func (w *Walker) tokenRemedy() string {
	if w.TokenEnv == "" {
		return "if it needs a token, name its variable with --token-env"
	}
	return "renew the token in " + w.TokenEnv
}

func (w *Walker) mask(s string) string {
	if w.Token != "" {
		s = strings.ReplaceAll(s, w.Token[strings.LastIndexAny(w.Token, ": ")+1:], "***")
	}
	return strings.ToValidUTF8(s, "?")
}

// forgeURL returns the page that shows a file. Forges are told by their host's
// name; an unknown one gets the form that GitHub and GitLab both take.
func forgeURL(remote string, ref plumbing.ReferenceName, file string) string {
	e, err := transport.NewEndpoint(remote)
	if err != nil {
		return ""
	}
	site := "https://" + e.Host
	if strings.HasPrefix(e.Protocol, "http") {
		site = strings.TrimSuffix(remote, e.Path)
	}
	repo := strings.TrimSuffix(strings.Trim(e.Path, "/"), ".git")
	if project, wiki := strings.CutSuffix(repo, ".wiki"); wiki {
		page := strings.TrimSuffix(file, path.Ext(file))
		if strings.Contains(e.Host, "gitlab") {
			return site + "/" + project + "/-/wikis/" + escape(page)
		}
		return site + "/" + project + "/wiki/" + escape(path.Base(page))
	}
	view := "/blob/"
	switch has := func(word string) bool { return strings.Contains(e.Host, word) }; {
	case has("gitlab"):
		view = "/-/blob/"
	case has("bitbucket"):
		view = "/src/"
	case has("gitea") || has("forgejo") || has("codeberg"):
		if view = "/src/branch/"; ref.IsTag() {
			view = "/src/tag/"
		}
	}
	return site + "/" + repo + view + escape(ref.Short()+"/"+file)
}
