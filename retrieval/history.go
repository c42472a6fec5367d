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
	if len(history) == 0 || s.hasSubject() {
		return nil
	}
	for asker := (len(history) - 1) &^ 1; asker >= max(0, len(history)-maxTurns) && s.pointsBack(s.wordings[0]); asker -= 2 {
		turn := newWording(history[asker], 0, 0)
		earlier, err := s.resolve(ctx, turn)
		if err != nil {
			return err
		}
		if len(earlier) > 0 && earlier[0].Subject {
			s.found = append(slices.DeleteFunc(earlier, func(f *found) bool { return !f.Subject }), s.found...)
			break
		}
		if !s.pointsBack(turn) {
			break // the topic changed there
		}
	}
	asker := (len(history) - 1) &^ 1
	s.wordings = append(s.wordings, newWording(strings.Join(history[asker:], "\n"), 0.5, 0.1))
	return nil
}

// pointsBack reports whether a turn cannot stand alone.
func (s *search) pointsBack(w wording) bool {
	words := s.count(w)
	return words <= 1 || words <= 2*brief && slices.ContainsFunc(w.tokens, func(t ident.Token) bool {
		return slices.Contains(pronouns, strings.ToLower(t.Text))
	})
}
