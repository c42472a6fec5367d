// Package audit reads a team's old questions and tells how many bear
// identifiers, and which of those the docs lack.
package audit

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

// A Report is the outcome of an audit. It counts questions, not occurrences.
type Report struct {
	Questions int      `json:"questions"`
	Bearing   int      `json:"with_identifiers"`
	Kinds     []*Count `json:"kinds"`
	Common    []*Count `json:"identifiers"`
	Indexed   bool     `json:"indexed"`        // whether there were docs to compare with
	Unserved  int      `json:"with_undefined"` // questions about something in Lacking
	Lacking   []*Count `json:"lacking"`
}

// A Count is how many questions bear an identifier, or one of a kind.
type Count struct {
	Name      string        `json:"name"`
	Questions int           `json:"questions"`
	Status    corpus.Status `json:"status,omitempty"`
	last      int           // the question that was counted last
}

type tally map[string]*Count

func (t tally) add(question int, key string, c Count) {
	if t[key] == nil {
		t[key] = &c
	}
	if c := t[key]; c.last != question {
		c.last = question
		c.Questions++
	}
}

func (t tally) sorted() []*Count {
	all := slices.AppendSeq([]*Count{}, maps.Values(t))
	slices.SortFunc(all, func(a, b *Count) int { return cmp.Or(b.Questions-a.Questions, strings.Compare(a.Name, b.Name)) })
	return all
}

// Run audits questions. Resolve looks identifiers up in the docs; it is nil if there are none.
func Run(questions []string, resolve func(string) ([]corpus.Identifier, error)) (Report, error) {
	r := Report{Questions: len(questions), Indexed: resolve != nil}
	kinds, common, lacking := tally{}, tally{}, tally{}
	for i, q := range questions {
		q = ident.Fold(q[:min(len(q), corpus.MaxQuestion)])
		tokens := ident.Find(q)
		for _, t := range tokens {
			kinds.add(i+1, t.Kind.String(), Count{Name: t.Kind.String()})
			common.add(i+1, ident.Key(t.Text), Count{Name: t.Text})
		}
		if len(tokens) == 0 {
			continue
		}
		r.Bearing++
		if resolve == nil {
			continue
		}
		ids, err := resolve(q)
		if err != nil {
			return r, err
		}
		ids = slices.DeleteFunc(ids, func(id corpus.Identifier) bool { return !id.Subject || id.Status == corpus.Defined })
		for _, id := range ids {
			lacking.add(i+1, ident.Key(id.Text), Count{Name: id.Text, Status: id.Status})
		}
		r.Unserved += min(len(ids), 1)
	}
	r.Kinds, r.Common, r.Lacking = kinds.sorted(), common.sorted(), lacking.sorted()
	return r, nil
}

// Write prints the report for people, with the top of each list.
func (r Report) Write(w io.Writer, top int) error {
	var b strings.Builder
	share := func(n int) string { return fmt.Sprintf("%.0f%%", 100*float64(n)/float64(r.Questions)) }
	list := func(counts []*Count, top int) {
		for _, c := range counts[:max(0, min(len(counts), top))] {
			status := map[corpus.Status]string{corpus.Unknown: "\tnot in the docs", corpus.Mentioned: "\tmentioned, never defined"}[c.Status]
			fmt.Fprintf(&b, "  %s\t%d\t%s%s\n", c.Name, c.Questions, share(c.Questions), status)
		}
	}
	fmt.Fprintf(&b, "%d of %d questions (%s) bear an identifier.\n", r.Bearing, r.Questions, share(r.Bearing))
	list(r.Kinds, len(r.Kinds))
	switch {
	case r.Bearing == 0:
	case !r.Indexed:
		b.WriteString("\nMost asked about:\n")
		list(r.Common, top)
		b.WriteString("\nTo see which of them your docs lack, run `bot ingest` first.\n")
	case r.Unserved == 0:
		b.WriteString("\nThe docs define every identifier that these questions are about.\n")
	default:
		fmt.Fprintf(&b, "\nQuestions about an identifier that the docs do not define: %d (%s). Write these first:\n", r.Unserved, share(r.Unserved))
		list(r.Lacking, top)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(table, b.String())
	return cmp.Or(err, table.Flush())
}
