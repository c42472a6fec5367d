package corpus

import (
	"slices"
	"time"
)

// Curated names the source that holds the reviewers' own answers.
const Curated = "curated"

// A Source is a place that documents come from. It holds no secret.
type Source struct {
	Name     string    `json:"name"`
	Location string    `json:"location"`           // an absolute path or a URL
	BaseURL  string    `json:"base_url,omitempty"` // where the documents are published
	Language string    `json:"language,omitempty"` // ISO 639-1; empty means English
	Public   bool      `json:"public"`             // may be shown to guests, in channels opened to them
	Include  []string  `json:"include,omitempty"`  // patterns of paths; none means all
	Exclude  []string  `json:"exclude,omitempty"`
	Hidden   bool      `json:"hidden,omitempty"`    // also read hidden and git-ignored files
	TokenEnv string    `json:"token_env,omitempty"` // the name of the variable that holds its secret
	Tried    time.Time `json:"tried,omitzero"`      // the end of the latest sync
	Synced   time.Time `json:"synced,omitzero"`     // the end of the last good sync
	Error    string    `json:"error,omitempty"`     // why the latest sync failed
}

// A Scope is the set of sources that an audience may see. The zero Scope sees nothing.
type Scope struct {
	All     bool
	Sources []string
}

// Everything is the scope of the operator.
var Everything = Scope{All: true}

// Has reports whether the source is in scope.
func (s Scope) Has(source string) bool { return s.All || slices.Contains(s.Sources, source) }
