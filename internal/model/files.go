package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"pinpoint/internal/model/bert"
	"pinpoint/internal/model/hub"
)

const (
	configFile    = "config.json"
	tokenizerFile = "tokenizer.json"
	modulesFile   = "modules.json"
	poolingFile   = "1_Pooling/config.json"
	windowFile    = "sentence_bert_config.json"
	promptsFile   = "config_sentence_transformers.json"
	weightsFile   = "model.safetensors"
)

// modelFiles ends with the weights, so a folder that has them is complete.
func modelFiles() []string {
	return []string{configFile, tokenizerFile, modulesFile, poolingFile, windowFile, promptsFile, weightsFile}
}

func optional(file string) bool {
	return file != configFile && file != tokenizerFile && file != weightsFile
}

// repository pins the default models to the files that they were tested with.
func repository(name string) *hub.Repo {
	switch name {
	case DefaultEmbedder:
		return &hub.Repo{Name: name, Revision: "9b5b096411652ec1189c68fcfb90d0a82c5b45af", Sums: map[string]string{
			configFile:    "875a866ab8bd1bdf0aa304977ce49c03c97323546ea67cb24110c00214cff984",
			tokenizerFile: "33465117406b9007673e8ba283f7f1383d9b5094df947481af60eec94ed7d7bd",
			modulesFile:   "21ddb3037a55ebf4549eb5c1dc44c3f28f10b56ec7f1335c92fd90e5b30d88ac",
			poolingFile:   "7fae3727656cff4a760964a58f1e4b31695c97c75d2e26346df32a87d494bbca",
			windowFile:    "ed20daeb5b882c3e1f116ce7b3d53e6643d11063aa9baaa31f5ae91770cfad8f",
			weightsFile:   "3b1fcdc9c5eb954f603bc386474e321505ff29c6c67f21e3aa8db3d2d1a533cf",
		}}
	case DefaultReranker:
		return &hub.Repo{Name: name, Revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a", Sums: map[string]string{
			configFile:    "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc",
			tokenizerFile: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
			weightsFile:   "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
		}}
	}
	name, revision, _ := strings.Cut(name, "@")
	return &hub.Repo{Name: name, Revision: cmp.Or(revision, "main")}
}

// A folder is where a model's files are, or will be.
type folder struct {
	dir  string
	name string    // gives away the family of the model
	repo *hub.Repo // nil for a folder of the user's
}

func cacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache folder; set HOME or XDG_CACHE_HOME: %w", err)
	}
	return filepath.Join(dir, "pinpoint", "models"), nil
}

func locate(spec Spec) (*folder, error) {
	if info, err := os.Stat(spec.Name); err == nil && info.IsDir() {
		dir, err := filepath.Abs(spec.Name)
		return &folder{dir: dir, name: filepath.Base(dir)}, err
	}
	if !regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*(@\w[\w.-]*)?$`).MatchString(spec.Name) {
		return nil, errors.New("it is neither a folder nor a Hugging Face name such as OWNER/MODEL")
	}
	cache, err := cacheDir()
	repo := repository(spec.Name)
	repo.Progress = spec.Progress
	return &folder{filepath.Join(cache, strings.ReplaceAll(repo.Name, "/", "--")+"@"+repo.Revision), repo.Name, repo}, err
}

func (f *folder) path(file string) string { return filepath.Join(f.dir, file) }

// complete names a file that is missing.
func (f *folder) complete() error {
	for _, file := range modelFiles() {
		if _, err := os.Stat(f.path(file)); err != nil && (!optional(file) || f.repo != nil && f.repo.Sums[file] != "") {
			return fmt.Errorf("the folder has no %s", file)
		}
	}
	return nil
}

// intact checks the files against their known checksums.
func (f *folder) intact() bool {
	for file := range f.repo.Sums {
		if f.repo.Check(file, f.path(file)) != nil {
			return false
		}
	}
	return true
}

// ensure downloads the files unless they are there and usable. One process does it while others wait.
func (f *folder) ensure(ctx context.Context, usable func() error) error {
	if f.repo == nil {
		if err := f.complete(); err != nil {
			return err
		}
		return usable()
	}
	ready := func() bool { return f.complete() == nil && f.intact() && usable() == nil }
	if ready() {
		return nil
	}
	if err := os.MkdirAll(f.dir, 0o755); err != nil {
		return err
	}
	lock := flock.New(f.path(".lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return fmt.Errorf("wait for another download: %w", err)
	}
	defer func() { _ = lock.Unlock() }()
	if ready() {
		return nil
	}
	f.repo.Pin(ctx, configFile)
	for _, file := range modelFiles() {
		if f.repo.Sums[file] != "" && f.repo.Check(file, f.path(file)) == nil {
			continue
		}
		if file == weightsFile && f.repo.Sums == nil { // the largest file is fetched only if it can help
			if err := usable(); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, bert.ErrDamaged) {
				return err
			}
		}
		if err := f.repo.Get(ctx, file, f.dir); err != nil && (!optional(file) || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	return usable()
}

// Fetch copies a model's files into dir, which can then be a Spec's Name on a
// machine without a network. An empty Name means the default embedder.
func Fetch(ctx context.Context, spec Spec, dir string) error {
	spec.Name = cmp.Or(spec.Name, DefaultEmbedder)
	m, err := load(ctx, spec)
	if err != nil {
		return err
	}
	for _, file := range modelFiles() {
		data, err := os.Open(m.folder.path(file))
		switch {
		case file == promptsFile: // the new folder's name may not tell the family
			prompts, _ := json.Marshal(map[string]any{"prompts": map[string]string{"query": m.QueryPrefix, "passage": m.PassagePrefix}})
			err = writeFile(filepath.Join(dir, file), strings.NewReader(string(prompts)))
		case err == nil:
			err = writeFile(filepath.Join(dir, file), data)
		case errors.Is(err, fs.ErrNotExist):
			err = os.RemoveAll(filepath.Join(dir, file)) // of a model that was there before
		}
		_ = data.Close()
		if err != nil {
			return fmt.Errorf("copy the model %s: %w", spec.Name, err)
		}
	}
	return nil
}

// writeFile replaces a file in one step.
func writeFile(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.Name()) }()
	_, err = io.Copy(f, content)
	if err = cmp.Or(err, f.Close(), os.Chmod(f.Name(), 0o644)); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
