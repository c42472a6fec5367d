package logs

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"time"

	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
)

// A Queue is what `bot misses` lists.
type Queue struct {
	Groups   []Group        `json:"groups"`
	Answered []corpus.Entry `json:"answered,omitempty"`
	More     bool           `json:"more"` // the limit has cut a list short
}

// A Group is a gap with its latest question.
type Group struct {
	corpus.Gap
	Latest string `json:"latest_question"`
}

// Queue returns the gaps that a filter picks and, if asked for, the answered identifier questions.
func (l *Log) Queue(ctx context.Context, f store.Filter, answered bool) (Queue, error) {
	q, limit := Queue{Groups: []Group{}}, f.Limit
	if limit > 0 {
		f.Limit++
	}
	gaps, err := l.Gaps(ctx, f)
	if answered && err == nil {
		q.Answered, err = l.Answered(ctx, f)
	}
	if q.More = limit > 0 && max(len(gaps), len(q.Answered)) > limit; q.More {
		gaps, q.Answered = gaps[:min(len(gaps), limit)], q.Answered[:min(len(q.Answered), limit)]
	}
	for i := 0; i < len(gaps) && err == nil; i++ {
		var latest []corpus.Entry
		if latest, err = l.Missed(ctx, gaps[i].ID, store.Filter{Limit: 1}); len(latest) > 0 {
			q.Groups = append(q.Groups, Group{gaps[i], latest[0].Text})
		}
	}
	return q, err
}

// WriteCSV writes the groups, and then the answered questions, as one table for a spreadsheet.
func (q Queue) WriteCSV(w io.Writer) error {
	rows := [][]string{{"group", "subject", "cause", "state", "people", "questions", "first", "last", "latest question", "page", "note"}}
	for _, g := range q.Groups {
		rows = append(rows, []string{fmt.Sprint(g.ID), cell(g.Label), string(g.Cause), string(g.State), fmt.Sprint(g.People),
			fmt.Sprint(g.Questions), g.First.Format(time.DateTime), g.Last.Format(time.DateTime), cell(g.Latest), cell(g.Fix), cell(g.Note)})
	}
	for _, e := range q.Answered {
		var names []string
		for _, id := range subjects(&e) {
			names = append(names, id.Text)
		}
		asked := e.Asked.Format(time.DateTime)
		rows = append(rows, []string{"", cell(strings.Join(names, " ")), "", "answered", "1", "1", asked, asked, cell(e.Text), cell(Cited(e).Path), cell(Assumed(e))})
	}
	if _, err := io.WriteString(w, "\ufeff"); err != nil { // without it Excel does not read UTF-8
		return err
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// cell puts an apostrophe before what a spreadsheet would take for a formula (--max-retries),
// a number (08006) or a date (1.2.3), also where it splits rows at semicolons or tabs.
func cell(s string) string {
	parts := strings.Split(strings.Join(strings.Fields(clip(s, 8000)), " "), ";")
	for i, part := range parts {
		if t := strings.TrimLeft(part, ` "`); t != "" && strings.ContainsRune("=+-@＝＋－＠.0123456789", []rune(t)[0]) {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
