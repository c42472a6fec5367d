package bot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
)

// An audience says where the answer to a job goes, and what it may draw on.
type audience struct {
	refused bool
	scope   corpus.Scope
	place   place
	private bool   // the question was not asked in a public channel
	note    string // why the answer is not where the question was
	humans  string
}

// audience goes by all who would read an answer, and not by the asker alone.
func (b *Bot) audience(ctx context.Context, j job) (a audience, err error) {
	rules, err := b.store.Channel(ctx, j.Channel)
	if err != nil {
		return a, err
	}
	room, failure := room{private: true}, error(nil)
	if !j.DM {
		a.humans = cmp.Or(rules.Humans, b.config.Humans)
		if room, failure = b.room(ctx, j.Channel); failure != nil {
			room.mixed, room.private = true, true
		}
	}
	a.place, a.private = j.here(), room.private
	if a.scope, err = b.scope(ctx, rules); err != nil || rules.Guests {
		return a, err
	}
	if asker, err := b.standing(ctx, j.Author); asker != employee {
		return audience{refused: true}, err
	}
	if room.mixed || j.Shared {
		dm, err := b.directTo(ctx, j.Author)
		if err != nil {
			return a, err
		}
		if dm.channel == j.Channel {
			a.humans = ""
		} else {
			b.warn("cannot tell who is in a channel", failure)
			a.place, a.note = dm, redirectText+"<#"+j.Channel+">."
		}
	}
	return a, nil
}

// scope keeps a channel that is open to guests to public sources, also while it has none: they will read its history.
func (b *Bot) scope(ctx context.Context, rules store.Channel) (corpus.Scope, error) {
	if !rules.Guests && len(rules.Sources) == 0 {
		return corpus.Everything, nil
	}
	allowed := corpus.Scope{All: len(rules.Sources) == 0, Sources: rules.Sources}
	var scope corpus.Scope
	if allowed.Has(corpus.Curated) {
		scope.Sources = []string{corpus.CuratedPublic}
	}
	if !rules.Guests {
		scope.Sources = append(scope.Sources, rules.Sources...)
		return scope, nil
	}
	sources, err := b.store.Sources(ctx)
	for _, s := range sources {
		if s.Public && allowed.Has(s.Name) {
			scope.Sources = append(scope.Sources, s.Name)
		}
	}
	return scope, err
}

// SetChannel checks and stores a channel's rules, which hold from its next question on.
func SetChannel(ctx context.Context, s *store.Store, c store.Channel, added []string) error {
	if !channelID().MatchString(c.ID) {
		return fmt.Errorf("%q: %w", c.ID, errChannelID)
	}
	if c.Humans != "" && !groupID().MatchString(c.Humans) {
		return fmt.Errorf("%q: %w", c.Humans, errGroupID)
	}
	sources, err := s.Sources(ctx)
	if err != nil {
		return err
	}
	names := []string{corpus.Curated}
	for _, source := range sources {
		names = append(names, source.Name)
	}
	for _, name := range added {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no source %q; choose from %s", name, strings.Join(names, ", "))
		}
	}
	return s.SetChannel(ctx, c)
}
