package ingest

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"pinpoint/ingest/chunk"
	"pinpoint/ingest/format"
	"pinpoint/internal/model"
)

// A recipe is all that decides how a file is cut, apart from its content.
// Stamps and hashes are stored under it, so that they lapse when it changes.
type recipe struct {
	rules  string
	window string            // stands for the embedder; empty without one
	fits   func(string) bool // nil without one
}

func newRecipe(language string, e model.Embedder) recipe {
	r := recipe{rules: fmt.Sprint(format.Version, ".", chunk.Version, ".", language)}
	if e != nil {
		r.window, r.fits = digest([]byte(e.ID()))[:8], e.Fits
	}
	return r
}

func (r recipe) seal(value string) string { return r.rules + " " + r.window + " " + value }

// open returns a sealed value, or "" if it has lapsed. Without an embedder any
// window will do: cutting pages anew would only cost them their vectors.
func (r recipe) open(sealed string) string {
	parts := strings.SplitN(sealed, " ", 3)
	if len(parts) < 3 || parts[0] != r.rules || r.window != "" && parts[1] != r.window {
		return ""
	}
	return parts[2]
}

// reseal puts a new value under the recipe of an old one.
func (r recipe) reseal(sealed, value string) string {
	return strings.TrimSuffix(sealed, r.open(sealed)) + value
}

func digest(data []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(data)) }
