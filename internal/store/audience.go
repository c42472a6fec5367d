package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"maps"
	"slices"
	"time"
)

// A Channel is what an admin has decided for a Slack channel.
type Channel struct {
	ID      string   `json:"id"`
	Guests  bool     `json:"guests"`            // guests and outsiders get answers from public sources
	Sources []string `json:"sources,omitempty"` // the only sources to answer from; none means all
	Humans  string   `json:"humans,omitempty"`  // the user group to call
}

// Channels returns the channels that have rules, by ID.
func (s *Store) Channels(ctx context.Context) ([]Channel, error) {
	specs, err := column[[]byte](ctx, s.state, "SELECT spec FROM slack_channels ORDER BY id")
	channels := make([]Channel, len(specs))
	for i := 0; i < len(specs) && err == nil; i++ {
		err = json.Unmarshal(specs[i], &channels[i])
	}
	return channels, err
}

// Channel returns a channel's rules, which are the defaults if none were set.
func (s *Store) Channel(ctx context.Context, id string) (Channel, error) {
	c := Channel{ID: id}
	specs, err := column[[]byte](ctx, s.state, "SELECT spec FROM slack_channels WHERE id = $1", id)
	if err == nil && specs != nil {
		err = json.Unmarshal(specs[0], &c)
	}
	return c, err
}

// SetChannel replaces a channel's rules.
func (s *Store) SetChannel(ctx context.Context, c Channel) error {
	defer s.settle(ctx, s.state) // a deleted journal must not undo a limit
	if !c.Guests && len(c.Sources) == 0 && c.Humans == "" {
		_, err := s.state.ExecContext(ctx, "DELETE FROM slack_channels WHERE id = $1", c.ID)
		return err
	}
	spec, err := json.Marshal(c)
	if err == nil {
		_, err = s.state.ExecContext(ctx, "INSERT INTO slack_channels VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET spec = $2", c.ID, string(spec))
	}
	return err
}

// Fact returns what is cached about a Slack user or channel, or "" if that is older than maxAge.
func (s *Store) Fact(ctx context.Context, id string, maxAge time.Duration) (fact string, err error) {
	err = s.state.QueryRowContext(ctx, "SELECT COALESCE(MAX(fact), '') FROM slack_facts WHERE id = $1 AND checked > $2",
		id, time.Now().Add(-maxAge).UnixMicro()).Scan(&fact)
	return fact, err
}

// Facts returns every fact no older than maxAge.
func (s *Store) Facts(ctx context.Context, maxAge time.Duration) (map[string]string, error) {
	facts := map[string]string{}
	return facts, each(ctx, s.state, func(rows *sql.Rows) error {
		var id, fact string
		err := rows.Scan(&id, &fact)
		facts[id] = fact
		return err
	}, "SELECT id, fact FROM slack_facts WHERE checked > $1", time.Now().Add(-maxAge).UnixMicro())
}

// SetFacts caches what was true at a time. A slow look-up cannot undo a later event.
func (s *Store) SetFacts(ctx context.Context, at time.Time, facts map[string]string) error {
	return write(ctx, s.state, func(tx *sql.Tx) error {
		for _, id := range slices.Sorted(maps.Keys(facts)) { // in one order, lest replicas deadlock
			_, err := tx.ExecContext(ctx, `INSERT INTO slack_facts VALUES ($1, $2, $3)
				ON CONFLICT (id) DO UPDATE SET fact = $2, checked = $3 WHERE slack_facts.checked <= $3`, id, facts[id], at.UnixMicro())
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// DropFacts empties the facts whose IDs have a prefix.
func (s *Store) DropFacts(ctx context.Context, prefix string) error {
	_, err := s.state.ExecContext(ctx, "UPDATE slack_facts SET fact = '', checked = $1 WHERE id LIKE $2", time.Now().UnixMicro(), prefix+"%")
	return err
}
