package retrieval

import (
	"context"
	"slices"
	"strings"

	"pinpoint/internal/ident"
)

const maxTurns = 8 // looked back over for a subject

var pronouns = []string{"it", "its", "this", "that", "they", "them", "these", "those", "one", "same", "there"}

// recall adds what earlier turns say to a follow-up: their subject, if it has
// none and points back, and their words at a low weight.
func (s *search) recall(ctx context.Context, history []string) error {
	if len(history) == 0 || slices.ContainsFunc(s.found, s.settles) || s.unknownSubject() {
		return nil
	}
	for asker := (len(history) - 1) &^ 1; asker >= max(0, len(history)-maxTurns) && !s.hasSubject() && s.pointsBack(s.wordings[0]); asker -= 2 {
		turn := newWording(history[asker], 0, 0)
		earlier, err := s.resolve(ctx, turn)
		if err != nil {
			return err
		}
		if len(earlier) > 0 && earlier[0].Subject && !earlier[0].soft {
			s.found = append(slices.DeleteFunc(earlier, func(f *found) bool { return !f.Subject }), s.found...)
			break
		}
		if !s.pointsBack(turn) {
			break // the topic changed there
		}
	}
	var asked []string
	last := (len(history) - 1) &^ 1
	for asker := last; asker >= max(0, len(history)-maxTurns); asker -= 2 {
		asked = append(asked, history[asker])
	}
	weight := 0.15
	if s.pointsBack(s.wordings[0]) {
		weight, s.query = 2*weight, s.query+"\n"+asked[0][:min(len(asked[0]), 300)]
	}
	s.wordings = append(s.wordings,
		newWording(strings.Join(asked, "\n"), weight, weight/2), newWording(strings.Join(history[last:], "\n"), weight, weight/3))
	return nil
}

// pointsBack reports whether a turn cannot stand alone.
func (s *search) pointsBack(w wording) bool {
	words := s.count(w)
	return words <= 1 || words <= terse && slices.ContainsFunc(w.tokens, func(t ident.Token) bool {
		return slices.Contains(pronouns, strings.ToLower(t.Text))
	})
}
