package corpus

import (
	"encoding/json"
	"time"
)

// MaxQuestion is the longest question, in bytes.
const MaxQuestion = 64 << 10

// A Question is what someone asked, in plain text.
type Question struct {
	ID      json.RawMessage // the caller's, returned as it came
	Text    string
	History []string // earlier turns, user and bot alternating
	Scope   Scope
	Origin  Origin
}

// Asked is a question as the API and question files give it.
type Asked struct {
	ID       json.RawMessage `json:"id,omitempty"`
	Question string          `json:"question"`
	History  []string        `json:"history,omitempty"`
}

// Via returns the question of an operator, who sees every source.
func (a Asked) Via(via string) Question {
	return Question{ID: a.ID, Text: a.Question, History: a.History, Scope: Everything, Origin: Origin{Via: via}}
}

// An Origin says who asked and where. All but Via are for Slack.
type Origin struct {
	Via     string // cli, http, mcp or slack
	User    string
	Channel string
	Thread  string // ts of the thread's root
	Message string // ts of the question
	Private bool   // a DM or a private channel, never to be quoted elsewhere
}

// A Status says what the docs know of an identifier.
type Status string

// The statuses of an identifier.
const (
	Defined   Status = "defined"
	Mentioned Status = "mentioned"
	Unknown   Status = "unknown"
)

// An Identifier is a code, key, flag or name found in a question.
type Identifier struct {
	Text        string   `json:"text"` // as the docs spell it, or else as asked
	Status      Status   `json:"status"`
	Suggestions []string `json:"suggestions"`     // for an unknown one, the likeliest first
	Asked       string   `json:"asked,omitempty"` // the misspelling for which Text was assumed
	Subject     bool     `json:"subject"`         // the question is about it; otherwise it is context
}

// Ranks are a hit's places in each stage, from 1; 0 means absent.
type Ranks struct {
	BM25   int `json:"bm25,omitempty"`
	Vector int `json:"vector,omitempty"`
	Fused  int `json:"fused,omitempty"`
	Rerank int `json:"rerank,omitempty"`
}

// Scores are a hit's scores in the stages where it has a rank.
type Scores struct {
	BM25   float64 `json:"bm25,omitempty"`
	Vector float64 `json:"vector,omitempty"`
	Rerank float64 `json:"rerank,omitempty"`
}

// A Hit is a ranked passage and the reasons for its place.
type Hit struct {
	Passage
	Score   float64 `json:"score"`
	Ranks   Ranks   `json:"ranks"`
	Scores  Scores  `json:"scores"`
	Defines string  `json:"defines,omitempty"` // the asked identifier that it defines
	Rival   bool    `json:"rival,omitempty"`   // the question does not choose between it and an earlier definition
}

// A Trace is what searches and answers both report.
type Trace struct {
	ID          json.RawMessage    `json:"id"`
	MS          float64            `json:"ms"`
	Identifiers []Identifier       `json:"identifiers"`
	Rewrite     string             `json:"rewrite,omitempty"` // the LLM's wording that was searched too
	Stages      map[string]float64 `json:"stages,omitempty"`  // milliseconds by stage
	Faults      []Fault            `json:"faults,omitempty"`
}

// Since returns the milliseconds since a time.
func Since(t time.Time) float64 { return float64(time.Since(t).Microseconds()) / 1000 }

// A Fault is something that went wrong while the question was still answered.
// Its detail is for operators and reviewers, not for Slack.
type Fault struct {
	Kind   FaultKind `json:"kind"`
	Detail string    `json:"detail"`
}

// A FaultKind names the part that failed.
type FaultKind string

// The kinds of fault.
const (
	FaultLLM      FaultKind = "llm"      // the LLM failed to answer
	FaultModel    FaultKind = "model"    // the embedder, reranker or rewrite failed
	FaultCheck    FaultKind = "check"    // the LLM's answer was withheld
	FaultCitation FaultKind = "citation" // a citation of no passage was removed
)

// A Fit says how near a question is to the docs as a whole.
type Fit struct {
	Words int     `json:"words"` // of the question that say something about its topic
	Near  float64 `json:"near"`  // its mean cosine to the nearest passages
	Stray float64 `json:"stray"` // its cosine to the nearest topic of small talk; 0 except with the default embedder
}

// A Result is the outcome of a search.
type Result struct {
	Trace
	Hits []Hit `json:"hits"`
	Fit  Fit   `json:"fit"`
}

// An Outcome says how a question was answered.
type Outcome string

// The outcomes of a question.
const (
	Answered          Outcome = "answered" // by the LLM
	Quoted            Outcome = "quoted"
	UnknownIdentifier Outcome = "unknown_identifier"
	NotFound          Outcome = "not_found"
)

// A Citation is a passage that an answer refers to as [N].
type Citation struct {
	N int `json:"n"`
	Passage
}

// An Answer is the checked reply to a question.
type Answer struct {
	Trace
	Outcome   Outcome    `json:"outcome"`
	Text      string     `json:"text"` // Markdown, notices included; it may hold any text of the docs
	Citations []Citation `json:"citations"`
	Hits      []Hit      `json:"-"` // the ranked passages behind it
	Tokens    [2]int     `json:"-"` // the LLM's prompt and output
}
