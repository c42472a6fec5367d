package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"pinpoint/internal/model/bert"
	"pinpoint/internal/model/token"
)

// maxWindow bounds the cost of a text, which grows with the square of its length.
const maxWindow = 512

// A description is what a model's small files say.
type description struct {
	Config                     bert.Config
	Vocabulary                 *token.Vocabulary
	Window                     int
	Pooling                    string // first or mean; empty if the model does not say
	QueryPrefix, PassagePrefix string
}

// describe reads the small files, and refuses what is not implemented.
func (f *folder) describe() (d description, err error) {
	var (
		modules []struct{ Type string }
		pooling map[string]any
		window  struct {
			Tokens int `json:"max_seq_length"`
		}
		prompts struct{ Prompts map[string]string }
	)
	into := func(v any) func([]byte) error { return func(data []byte) error { return json.Unmarshal(data, v) } }
	for _, part := range []struct {
		file  string
		parse func([]byte) error
	}{
		{configFile, func(data []byte) (err error) { d.Config, err = bert.ParseConfig(data); return }},
		{tokenizerFile, func(data []byte) (err error) { d.Vocabulary, err = token.Parse(data); return }},
		{modulesFile, into(&modules)}, {poolingFile, into(&pooling)}, {windowFile, into(&window)}, {promptsFile, into(&prompts)},
	} {
		data, err := os.ReadFile(f.path(part.file))
		if err == nil {
			err = part.parse(data)
		}
		if err != nil && (!optional(part.file) || !errors.Is(err, fs.ErrNotExist)) {
			return d, fmt.Errorf("%s: %w", part.file, err)
		}
	}
	for _, module := range modules {
		if kind := strings.TrimPrefix(path.Ext(module.Type), "."); kind != "Transformer" && kind != "Pooling" && kind != "Normalize" {
			return d, fmt.Errorf("%s: the module %s is not supported", modulesFile, module.Type)
		}
	}
	if d.Pooling, err = poolingMode(pooling); err != nil {
		return d, fmt.Errorf("%s: %w", poolingFile, err)
	}
	d.Window = max(8, min(cmp.Or(window.Tokens, maxWindow), maxWindow, d.Config.Window()))
	d.QueryPrefix, d.PassagePrefix = knownPrefixes(f.name)
	if p := prompts.Prompts; p["query"]+p["passage"]+p["document"] != "" {
		d.QueryPrefix, d.PassagePrefix = p["query"], cmp.Or(p["passage"], p["document"])
	}
	return d, nil
}

func poolingMode(config map[string]any) (string, error) {
	mode, _ := config["pooling_mode"].(string)
	for name, on := range config {
		if name, ok := strings.CutPrefix(name, "pooling_mode_"); ok && on == true {
			mode += name
		}
	}
	switch mode {
	case "":
		return "", nil
	case "cls", "cls_token":
		return "first", nil
	case "mean", "mean_tokens":
		return "mean", nil
	}
	return "", fmt.Errorf("pooling by %s is not supported", mode)
}
