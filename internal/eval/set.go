// Package eval measures retrieval and refusals on a set of labelled questions.
package eval

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"pinpoint/internal/corpus"
	"pinpoint/internal/text"
)

// A Case is one line of a question set. Only the question is needed to ask it.
type Case struct {
	corpus.Asked
	Type       string   `json:"type"`       // identifier, natural or unanswerable
	Kind       string   `json:"kind"`       // typo and compare are judged specially
	Relevant   []string `json:"relevant"`   // paths; none for a question to refuse
	Identifier string   `json:"identifier"` // the one asked about
	Evidence   string   `json:"evidence"`   // words of the right passage, in the first relevant page
}

// Read reads a set from a file of JSON Lines.
func Read(file string) ([]Case, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the questions (%w); give a file of JSON Lines", err)
	}
	var cases []Case
	for i, line := range strings.Split(text.Decode(data), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		var c Case
		if err := json.Unmarshal([]byte(line), &c); err != nil || strings.TrimSpace(c.Question) == "" {
			return nil, fmt.Errorf(`%s, line %d holds no question; write each line as {"id": "q1", "question": "..."}`, file, i+1)
		}
		if c.ID == nil {
			c.ID = fmt.Append(nil, i+1)
		}
		cases = append(cases, c)
	}
	if cases == nil {
		return nil, fmt.Errorf("%s is empty; write one question on each line, as JSON", file)
	}
	return cases, nil
}
