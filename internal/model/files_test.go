package model

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// copyOfDefault fetches the default embedder into a folder, then gives the test an empty cache and no hub.
func copyOfDefault(t *testing.T) (dir, id string) {
	t.Helper()
	dir, id = t.TempDir(), must(OpenEmbedder(t.Context(), Spec{})).ID()
	if err := Fetch(t.Context(), Spec{}, dir); err != nil {
		t.Fatal(err)
	}
	emptyCache(t)
	t.Setenv("HF_HUB_OFFLINE", "1")
	return dir, id
}

func emptyCache(t *testing.T) {
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
}

// mirror serves a folder as every model, and counts the downloads of weights.
func mirror(t *testing.T, dir string) *atomic.Int32 {
	var downloads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file := strings.SplitN(r.URL.Path, "/", 6)[5]
		if file == weightsFile {
			downloads.Add(1)
		}
		http.ServeFile(w, r, filepath.Join(dir, file))
	}))
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_TOKEN", "")
	t.Setenv("HF_HUB_OFFLINE", "")
	return &downloads
}

func put(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := writeFile(path, bytes.NewReader(content)); err != nil {
		t.Fatal(err)
	}
}

func TestFolderIsReadAsItsFilesSay(t *testing.T) {
	r := readRecorded(t)
	dir, id := copyOfDefault(t)
	if got := must(OpenEmbedder(t.Context(), Spec{Name: dir})).ID(); got != id {
		t.Errorf("the copy has the ID %q, the original %q", got, id)
	}

	prefix, rest, _ := strings.Cut(r.Passages[1], "sets")
	put(t, filepath.Join(dir, poolingFile), []byte(`{"pooling_mode_mean_tokens": true}`))
	put(t, filepath.Join(dir, promptsFile), []byte(`{"prompts": {"query": "`+prefix+`"}}`))
	e := must(OpenEmbedder(t.Context(), Spec{Name: dir}))
	if e.ID() == id {
		t.Error("the ID did not change with the pooling and the prefix")
	}
	for i, v := range append(must(e.Passages(t.Context(), r.Passages[:1])), must(e.Query(t.Context(), "sets"+rest))) {
		if got := cosine(v, r.Mean[i]); got < 0.995 {
			t.Errorf("mean of text %d: cosine %f", i, got)
		}
	}
}

func TestUnusableModelsAreRefusedByName(t *testing.T) {
	dir, _ := copyOfDefault(t)
	for _, c := range []struct{ file, old, new, want string }{
		{configFile, `"roberta"`, `"mpnet"`, `architecture "mpnet" is not supported`},
		{configFile, `"gelu"`, `"relu"`, `activation "relu"`},
		{configFile, `"num_attention_heads": 12`, `"num_attention_heads": 0`, "0 heads"},
		{configFile, `"intermediate_size": 1536`, `"intermediate_size": 1024`, "has the shape [1536 384]"},
		{poolingFile, `"pooling_mode_max_tokens": false`, `"pooling_mode_max_tokens": true`, "pooling by"},
		{modulesFile, `models.Normalize`, `models.Dense`, "Dense is not supported"},
		{tokenizerFile, `"ByteLevel"`, `"Digits"`, `"Digits" is not supported`},
		{weightsFile, `{`, `[`, "not a safetensors file"},
		{weightsFile, "\x00\x00\x00\x00\x00\x00{", "", "model.safetensors"},
	} {
		path := filepath.Join(dir, c.file)
		good := must(os.ReadFile(path))
		put(t, path, bytes.Replace(good, []byte(c.old), []byte(c.new), 1))
		_, err := OpenEmbedder(t.Context(), Spec{Name: dir})
		wantError(t, err, c.want)
		put(t, path, good)
	}
	if err := os.Truncate(filepath.Join(dir, weightsFile), 1<<20); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		dir: "cut short", t.TempDir(): "has no config.json", "../no/such": "neither a folder nor", "some/model": "HF_HUB_OFFLINE",
	} {
		_, err := OpenEmbedder(t.Context(), Spec{Name: name})
		wantError(t, err, want)
	}
}

func TestCacheIsFilledOnceAndRepaired(t *testing.T) {
	dir, _ := copyOfDefault(t)
	downloads := mirror(t, dir)
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() { must(OpenEmbedder(t.Context(), Spec{})) })
	}
	group.Wait()
	vector := func() []float32 { return must(must(OpenEmbedder(t.Context(), Spec{})).Query(t.Context(), "pool")) }
	want, f := vector(), must(locate(Spec{Name: DefaultEmbedder}))

	for _, c := range []struct {
		path      string
		downloads int32
	}{{must(f.preparedPath()), 1}, {f.path(weightsFile), 2}} {
		data := must(os.ReadFile(c.path))
		clear(data[len(data)/2:][:4096])
		put(t, c.path, data)
		if !slices.Equal(vector(), want) || downloads.Load() != c.downloads || bytes.Equal(must(os.ReadFile(c.path)), data) {
			t.Errorf("%s was not repaired, or not with %d downloads in all but %d", c.path, c.downloads, downloads.Load())
		}
	}
}

func TestWeightsAreFetchedAgainOnlyIfDamaged(t *testing.T) {
	dir, _ := copyOfDefault(t)
	downloads, spec := mirror(t, dir), Spec{Name: "some/model"}
	put(t, filepath.Join(dir, configFile), bytes.Replace(must(os.ReadFile(filepath.Join(dir, configFile))), []byte("1536"), []byte("1024"), 1))
	for i, want := range []int32{1, 1, 2} {
		if i == 2 {
			put(t, must(locate(spec)).path(weightsFile), []byte("damaged"))
		}
		_, err := OpenEmbedder(t.Context(), spec)
		if wantError(t, err, "has the shape"); downloads.Load() != want {
			t.Errorf("%d downloads after try %d, want %d", downloads.Load(), i, want)
		}
	}
}

func TestUnsupportedModelIsRefusedBeforeItsWeights(t *testing.T) {
	dir := t.TempDir()
	emptyCache(t)
	downloads := mirror(t, dir)
	_, err := OpenEmbedder(t.Context(), Spec{Name: "some/model"})
	wantError(t, err, "check the model's name")

	put(t, filepath.Join(dir, configFile), []byte(`{"model_type": "qwen3"}`))
	put(t, filepath.Join(dir, tokenizerFile), []byte(`{}`))
	_, err = OpenEmbedder(t.Context(), Spec{Name: "some/model"})
	wantError(t, err, `"qwen3" is not supported`)
	if downloads.Load() != 0 {
		t.Error("the weights were asked for")
	}
}
