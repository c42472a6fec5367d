package corpus

import "time"

// A Cause says why a question was missed. It is empty if it was not.
type Cause string

// The causes of a miss.
const (
	NotInDocs       Cause = "not_in_docs"
	OnlyMentioned   Cause = "only_mentioned"
	NotRetrieved    Cause = "not_retrieved"
	NotCited        Cause = "not_cited"
	FailedChecks    Cause = "failed_checks"
	NothingRelevant Cause = "nothing_relevant"
	VotedDown       Cause = "voted_down"
	HandedOver      Cause = "handed_over"
	BackendError    Cause = "backend_error"
	Vanished        Cause = "definition_vanished"
	StaleAnswer     Cause = "stale_answer"
)

// Undefined reports whether a definition is all that a miss of this cause lacks.
func (c Cause) Undefined() bool { return c == NotInDocs || c == OnlyMentioned || c == Vanished }

// An Entry is a logged question with its answer.
type Entry struct {
	ID      int64     `json:"id"`
	Asked   time.Time `json:"asked"`
	Text    string    `json:"question"`
	Via     string    `json:"via"`
	User    string    `json:"user,omitempty"`
	Channel string    `json:"channel,omitempty"`
	Thread  string    `json:"thread,omitempty"`
	Message string    `json:"message,omitempty"`
	Private bool      `json:"private,omitempty"`
	Limited bool      `json:"limited,omitempty"` // the asker saw only Sources
	Sources []string  `json:"sources,omitempty"`
	Trace
	Outcome Outcome   `json:"outcome,omitempty"` // empty if there was no answer at all
	Answer  string    `json:"answer"`
	Hits    []Excerpt `json:"hits"`
	Tokens  [2]int    `json:"tokens,omitzero"`
	Cause   Cause     `json:"cause,omitempty"`
	Votes   []Vote    `json:"votes,omitempty"`
	Handed  bool      `json:"handed_over,omitempty"`
}

// Question returns what was asked, in the scope it had then.
func (e Entry) Question() Question {
	return Question{Text: e.Text, Scope: Scope{All: !e.Limited, Sources: e.Sources},
		Origin: Origin{Via: e.Via, User: e.User, Channel: e.Channel, Thread: e.Thread, Message: e.Message, Private: e.Private}}
}

// An Excerpt is a hit as the log keeps it, with only the start of its text.
type Excerpt struct {
	Hit
	Cited bool   `json:"cited,omitempty"`
	Sum   uint32 `json:"sum"` // of the whole text
}

// A Vote is one person's verdict on an answer.
type Vote struct {
	User    string `json:"user"`
	Helpful bool   `json:"helpful"`
	Comment string `json:"comment,omitempty"`
}

// A Miss ties a question to a gap.
type Miss struct {
	Key   string // equal for all spellings of an identifier; starts with "?" for a question in words
	Label string
	Cause Cause
}

// A GapState is how far the review of a gap has come.
type GapState string

// The states of a gap. The first two make the queue.
const (
	Open          GapState = "open"
	ProbablyFixed GapState = "probably_fixed"
	Fixed         GapState = "fixed"
	Dismissed     GapState = "dismissed"
)

// A Gap is a group of misses about one identifier, or of one meaning.
type Gap struct {
	ID         int64     `json:"id"`
	Key        string    `json:"-"`
	Label      string    `json:"label"` // the identifier, or the first question
	Identifier bool      `json:"identifier"`
	Cause      Cause     `json:"cause"` // of the latest miss
	State      GapState  `json:"state"`
	People     int       `json:"people"`
	Questions  int       `json:"questions"`
	First      time.Time `json:"first"`
	Last       time.Time `json:"last"`
	Closed     time.Time `json:"closed,omitzero"`
	Note       string    `json:"note,omitempty"`
	Fix        string    `json:"fix,omitempty"` // the path of the page that answers it now
	Seen       uint32    `json:"-"`             // the sum of the passage that a replay last proposed
}

// CuratedPublic names the source of the curated answers that guests may see.
// Neither it nor Curated is among the stored sources.
const CuratedPublic = "curated-public"

// IsCurated reports whether a source holds curated answers.
func IsCurated(source string) bool { return source == Curated || source == CuratedPublic }

// StaleHeading is the heading of a curated answer that the docs have overtaken.
const StaleHeading = "the docs have changed since"

// A Curation is an answer that a reviewer wrote, or has yet to approve.
type Curation struct {
	ID         int64     `json:"id"`
	Subject    string    `json:"subject"`
	Identifier bool      `json:"identifier"` // Subject is one, and not a question
	Text       string    `json:"text"`       // Markdown
	Author     string    `json:"author"`
	Updated    time.Time `json:"updated"`
	Public     bool      `json:"public"`
	Pending    bool      `json:"pending"`          // offered in Slack, and not yet searched
	Stale      bool      `json:"stale"`            // the docs on its subject have changed since
	Basis      string    `json:"basis,omitempty"`  // a hash of those docs when it was saved
	Checked    time.Time `json:"checked,omitzero"` // when Basis was last compared
	Origin     Origin    `json:"-"`                // the Slack reply that was offered
}
