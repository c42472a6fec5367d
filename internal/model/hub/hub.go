// Package hub downloads files from Hugging Face, once.
package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// A Repo is one revision of a model on the hub.
type Repo struct {
	Name, Revision string
	Sums           map[string]string // SHA-256 by file; if set, the repository has no other files
	Progress       io.Writer         // may be nil
	Patience       time.Duration     // how long the hub may be silent; 0 means 30 s
}

const attempts = 3

// limit returns the most bytes that a file may have, so that a reply without end cannot fill the disk.
func limit(file string) int64 {
	if strings.HasSuffix(file, ".safetensors") {
		return 4 << 30
	}
	return 64 << 20
}

// A statusError is the hub's refusal.
type statusError int

func (s statusError) Error() string {
	if s == http.StatusUnauthorized || s == http.StatusForbidden || s == http.StatusNotFound {
		return fmt.Sprintf("the hub answered %d: check the model's name, and set HF_TOKEN if it is private", int(s))
	}
	return fmt.Sprintf("the hub answered %d", int(s))
}

func (s statusError) Is(target error) bool {
	return target == fs.ErrNotExist && s == http.StatusNotFound
}

func (r *Repo) request(ctx context.Context, method, file string) (*http.Request, error) {
	if offline := strings.ToLower(os.Getenv("HF_HUB_OFFLINE")); offline == "1" || offline == "true" || offline == "yes" || offline == "on" {
		return nil, errors.New("HF_HUB_OFFLINE forbids downloading it")
	}
	endpoint := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	req, err := http.NewRequestWithContext(ctx, method, endpoint+"/"+r.Name+"/resolve/"+r.Revision+"/"+file, nil)
	if err != nil {
		return nil, errors.New("HF_ENDPOINT is not a URL")
	}
	if token := os.Getenv("HF_TOKEN"); token != "" {
		req.Header.Set("Authorization", "Bearer "+token) // not passed on to other domains
	}
	req.Header.Set("Accept-Encoding", "identity")
	return req, nil
}

func (r *Repo) patience() time.Duration { return cmp.Or(r.Patience, 30*time.Second) }

// Pin replaces a branch by its commit, if the hub tells it, so that all files are of one revision.
func (r *Repo) Pin(ctx context.Context, file string) {
	if r.pinned() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, r.patience())
	defer cancel()
	req, err := r.request(ctx, http.MethodHead, file)
	if err != nil {
		return
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if resp, err := client.Do(req); err == nil { // Get reports failures
		_ = resp.Body.Close()
		if commit := (Repo{Revision: resp.Header.Get("X-Repo-Commit")}); commit.pinned() {
			r.Revision = commit.Revision
		}
	}
}

func (r *Repo) pinned() bool { return regexp.MustCompile(`^[0-9a-f]{40}$`).MatchString(r.Revision) }

// Get downloads a file into dir, where it appears only when whole. A broken
// download is resumed. The caller keeps other processes out of dir. The error
// for a file that the repository lacks is fs.ErrNotExist.
func (r *Repo) Get(ctx context.Context, file, dir string) error {
	if r.Sums != nil && r.Sums[file] == "" {
		return fs.ErrNotExist
	}
	path := filepath.Join(dir, file)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	part := path + "." + r.Revision + ".part"
	if !r.pinned() {
		_ = os.Remove(part) // the branch may have moved
	}
	for attempt := 1; ; attempt++ {
		again, err := r.download(ctx, file, part)
		if err == nil {
			if err = r.Check(file, part); err == nil {
				return os.Rename(part, path)
			}
			again = os.Remove(part) == nil
		}
		if !again || attempt == attempts || ctx.Err() != nil {
			return fmt.Errorf("download %s: %w", file, err)
		}
		time.Sleep(r.patience() / 100 << attempt)
	}
}

// Check compares the file at path with its known checksum, if there is one.
func (r *Repo) Check(file, path string) error {
	if r.Sums[file] == "" {
		return nil
	}
	sum, err := Sum(path)
	if err == nil && sum != r.Sums[file] {
		return errors.New("its checksum is wrong")
	}
	return err
}

// Sum returns a file's SHA-256.
func Sum(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	h := sha256.New()
	_, err = io.Copy(h, f)
	return hex.EncodeToString(h.Sum(nil)), err
}

// download appends what part still lacks, and says whether another try could help.
func (r *Repo) download(ctx context.Context, file, part string) (again bool, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(r.patience(), func() { cancel(fmt.Errorf("the hub sent nothing for %v", r.patience())) })
	defer watchdog.Stop()
	req, err := r.request(ctx, http.MethodGet, file)
	if err != nil {
		return false, err
	}
	m := &meter{name: r.Name, out: r.Progress, alive: func() { watchdog.Reset(r.patience()) }}
	if info, err := os.Stat(part); err == nil && info.Size() > 0 {
		m.done = info.Size()
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", m.done))
	}
	resp, err := http.DefaultClient.Do(req)
	if u, ok := errors.AsType[*url.Error](err); ok {
		// An unreachable hub is not tried again: a question may be waiting.
		return false, fmt.Errorf("reach %s: %w", req.URL.Host, cmp.Or(context.Cause(ctx), u.Err))
	}
	defer func() { _ = resp.Body.Close() }()
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	switch status := resp.StatusCode; status {
	case http.StatusPartialContent:
	case http.StatusOK:
		flags, m.done = os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0
	case http.StatusRequestedRangeNotSatisfiable:
		return os.Remove(part) == nil, statusError(status)
	default:
		return status == http.StatusTooManyRequests || status >= 500, statusError(status)
	}
	f, err := os.OpenFile(part, flags, 0o644)
	if err != nil {
		return false, err
	}
	m.total = m.done + resp.ContentLength
	defer m.end()
	if _, err = io.Copy(io.MultiWriter(f, m), http.MaxBytesReader(nil, resp.Body, limit(file)-m.done)); err != nil {
		if _, large := errors.AsType[*http.MaxBytesError](err); large {
			return false, errors.Join(fmt.Errorf("it is over %d MB; check the model's name and HF_ENDPOINT", limit(file)>>20), f.Close(), os.Remove(part))
		}
		err = cmp.Or(context.Cause(ctx), err)
	}
	return true, cmp.Or(err, f.Sync(), f.Close())
}
