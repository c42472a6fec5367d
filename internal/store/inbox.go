package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// A Job is something to do once in Slack, such as answering a message.
type Job struct {
	Channel, ID string // its identity
	Thread      string // jobs of one thread run one at a time, by ID
	Author      string
	Version     string // only a greater version replaces a job
	Digest      string // a finished job runs again only when this changes
	Payload     string
	IfKnown     bool // drop it unless its author already has a job in the thread

	// Set by Claim.
	Received time.Time
	Attempts int    // with this one
	Place    string // where an earlier run may have posted
	owner    string
}

// ErrJobLost means that a job was replaced, or passed to another worker.
var ErrJobLost = errors.New("the job was replaced or taken over")

// ErrForgotten is the ErrJobLost of a job whose author was forgotten while it ran.
var ErrForgotten = fmt.Errorf("%w: its author was forgotten", ErrJobLost)

// Enqueue stores jobs in one transaction, and reports which of them are news.
func (s *Store) Enqueue(ctx context.Context, jobs ...Job) (fresh []bool, err error) {
	fresh = make([]bool, len(jobs))
	return fresh, write(ctx, s.state, func(tx *sql.Tx) error {
		for i, j := range jobs {
			if j.IfKnown {
				known, err := column[int](ctx, tx, "SELECT 1 FROM inbox WHERE channel = $1 AND thread = $2 AND author = $3 LIMIT 1",
					j.Channel, j.Thread, j.Author)
				if err != nil {
					return err
				}
				if known == nil {
					continue
				}
			}
			open, err := column[bool](ctx, tx, `INSERT INTO inbox (channel, id, thread, author, version, digest, payload, received)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (channel, id) DO UPDATE SET version = $5, digest = $6,
					author = COALESCE(NULLIF(inbox.author, ''), $4),
					payload = CASE WHEN inbox.digest = $6 THEN inbox.payload ELSE $7 END, received = $8
				WHERE inbox.version < $5 RETURNING payload <> ''`,
				j.Channel, j.ID, j.Thread, j.Author, j.Version, j.Digest, j.Payload, millis(time.Now()))
			if err != nil {
				return err
			}
			fresh[i] = open != nil && open[0]
		}
		return nil
	})
}

// Claim leases up to n of the jobs that may run now, oldest first.
func (s *Store) Claim(ctx context.Context, n int, lease time.Duration) ([]Job, error) {
	owner, now := rand.Text(), time.Now()
	// The outer conditions are PostgreSQL's second look, after waiting for another replica's claim.
	return collect(ctx, s.state, func(j *Job) []any {
		return []any{&j.Channel, &j.ID, &j.Thread, &j.Author, &j.Digest, &j.Payload, (*moment)(&j.Received), &j.Attempts, &j.Place, &j.owner}
	}, `UPDATE inbox SET owner = $1, due = $2, attempts = attempts + 1
		WHERE payload <> '' AND due <= $3 AND (channel, id) IN (
			SELECT channel, id FROM inbox a WHERE payload <> '' AND due <= $3 AND NOT EXISTS (
				SELECT 1 FROM inbox b WHERE b.payload <> '' AND b.channel = a.channel AND b.thread = a.thread
					AND (b.id < a.id OR b.owner <> '' AND b.due > $3))
			ORDER BY received, id LIMIT $4)
		RETURNING channel, id, thread, author, digest, payload, received, attempts, place, owner`,
		owner, millis(now.Add(lease)), millis(now), n)
}

// Hold renews a lease, and records the place of a coming post unless it is empty.
func (s *Store) Hold(ctx context.Context, j Job, lease time.Duration, place string) error {
	digest, err := column[string](ctx, s.state, `UPDATE inbox SET due = $1, place = COALESCE(NULLIF($2, ''), place)
		WHERE channel = $3 AND id = $4 AND owner = $5 RETURNING digest`, millis(time.Now().Add(lease)), place, j.Channel, j.ID, j.owner)
	switch {
	case err != nil || digest != nil && digest[0] == j.Digest:
		return err
	case digest != nil && digest[0] == "":
		return ErrForgotten
	}
	return ErrJobLost
}

// Finish ends a job and drops its payload. One that was replaced meanwhile runs again.
func (s *Store) Finish(ctx context.Context, j Job) error {
	_, err := s.state.ExecContext(ctx, `UPDATE inbox SET owner = '', due = 0, attempts = 0,
		payload = CASE WHEN digest = $1 THEN '' ELSE payload END
		WHERE channel = $2 AND id = $3 AND owner = $4`, j.Digest, j.Channel, j.ID, j.owner)
	return err
}

// Release gives a job back, to be claimed again after a pause.
func (s *Store) Release(ctx context.Context, j Job, pause time.Duration) error {
	_, err := s.state.ExecContext(ctx, "UPDATE inbox SET owner = '', due = $1 WHERE channel = $2 AND id = $3 AND owner = $4",
		millis(time.Now().Add(pause)), j.Channel, j.ID, j.owner)
	return err
}

// InboxDepth counts the jobs that wait or run.
func (s *Store) InboxDepth(ctx context.Context) (n int, err error) {
	err = s.state.QueryRowContext(ctx, "SELECT COUNT(*) FROM inbox WHERE payload <> ''").Scan(&n)
	return n, err
}

// PruneInbox forgets finished jobs and facts from before a time.
func (s *Store) PruneInbox(ctx context.Context, before time.Time) error {
	_, err := s.state.ExecContext(ctx, "DELETE FROM inbox WHERE payload = '' AND received < $1", millis(before))
	if err == nil {
		_, err = s.state.ExecContext(ctx, "DELETE FROM slack_facts WHERE checked < $1", before.UnixMicro())
	}
	return err
}
