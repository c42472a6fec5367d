package bot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"pinpoint/internal/secret"
	"pinpoint/internal/store"
)

// memory is how long a message is known as answered. Older edits are ignored, lest they be answered anew.
const memory = 90 * 24 * time.Hour

// lastVersion sorts after any ts, in any database's collation.
const lastVersion = "99999999999"

// The kinds of task.
const (
	askTask     = "ask"
	suggestTask = "suggest" // a suggested identifier was clicked
	eraseTask   = "erase"
	humanTask   = "human"
	offerTask   = "offer"
	fixedTask   = "fixed"
	adminTask   = "admin"
)

// A task is the payload of a job. Its texts are masked.
type task struct {
	Kind     string `json:",omitempty"`
	TS       string `json:",omitempty"` // of the message that caused it; no post of the task is older
	Text     string `json:",omitempty"`
	Enclosed string `json:",omitempty"`
	Files    []file `json:",omitempty"`
	Subject  string `json:",omitempty"` // the question handed over, or the author of the reply offered
	Called   bool   `json:",omitempty"` // by a mention or in a DM, and not merely after an answer
	Aside    bool   `json:",omitempty"` // it mentions someone else
	DM       bool   `json:",omitempty"`
	Shared   bool   `json:",omitempty"` // the event said that outsiders are there
}

// A job is a task in the inbox. Its Thread is empty at the top of a DM.
type job struct {
	store.Job
	task
}

func (j job) bare() bool { return j.Text == "" && j.Enclosed == "" && len(j.Files) == 0 }

func (j job) courtesy() bool { return j.Enclosed == "" && len(j.Files) == 0 && courtesy(j.Text) }

func digest(text string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text))) }

// enqueue stores jobs, and shows at once that new questions were heard.
func (b *Bot) enqueue(ctx context.Context, jobs ...job) error {
	if len(jobs) == 0 {
		return nil
	}
	// In one order, lest the transactions of two replicas deadlock.
	slices.SortStableFunc(jobs, func(a, b job) int { return cmp.Compare(a.Channel+a.ID, b.Channel+b.ID) })
	rows := make([]store.Job, len(jobs))
	for i, j := range jobs {
		payload, err := json.Marshal(j.task)
		if err != nil {
			return err
		}
		rows[i] = j.Job
		rows[i].Payload, rows[i].Digest = string(payload), digest(fmt.Sprint(j.Kind, j.Called, j.Text))
	}
	fresh, err := b.store.Enqueue(ctx, rows...)
	if err != nil {
		return err
	}
	for i, j := range jobs {
		if fresh[i] && j.Called && !j.courtesy() {
			b.showWork(j)
		}
	}
	select {
	case b.wake <- struct{}{}:
	default:
	}
	return nil
}

// An event is the part of a message event around the message.
type event struct {
	message
	Type, Channel string
	ChannelType   string `json:"channel_type"`
	DeletedTS     string `json:"deleted_ts"`
	OldChannel    string `json:"old_channel_id"`
	NewChannel    string `json:"new_channel_id"`
	Message       message
	Previous      *message `json:"previous_message"`
}

// receive stores what Events API payloads ask for. If it succeeds, they may be acknowledged.
func (b *Bot) receive(ctx context.Context, payloads ...json.RawMessage) error {
	var jobs []job
	for _, payload := range payloads {
		var outer struct {
			Shared bool `json:"is_ext_shared_channel"`
			Event  event
		}
		// A field of another type than ours is skipped, and the rest is still read.
		_ = json.Unmarshal(payload, &outer)
		switch e := outer.Event; e.Type {
		case "message", "app_mention":
			if j, ok := b.jobFor(e); ok {
				j.Shared = outer.Shared
				jobs = append(jobs, j)
			}
			if outer.Shared {
				if err := b.learnShared(ctx, e.Channel); err != nil {
					return err
				}
			}
		default:
			if err := b.learn(ctx, e, payload); err != nil {
				return err
			}
		}
	}
	return b.enqueue(ctx, jobs...)
}

// jobFor makes the same job of a mention's twin events and their retries, and a later version of it of an edit.
func (b *Bot) jobFor(e event) (j job, ok bool) {
	self, m := b.self.Load().UserID, e.message
	switch {
	case e.Subtype == "message_deleted", e.Message.Subtype == "tombstone":
		ts := cmp.Or(e.DeletedTS, e.Message.TS)
		// Kept even if the question is unknown, since a retry may yet bring it.
		j.Job, j.Kind = store.Job{Channel: e.Channel, ID: ts, Thread: ts, Version: lastVersion}, eraseTask
		return j, ts != ""
	case e.Subtype == "message_changed":
		if m = e.Message; e.Previous != nil && e.Previous.Text == m.Text {
			return j, false // a preview or a reply count
		}
		j.Version = e.TS
	default:
		j.Version = m.Edited.TS
	}
	if !m.spoken() || m.User == self || m.TS == "" || j.Version != "" && when(j.Version).Sub(when(m.TS)) > memory {
		return j, false
	}
	called, aside := m.calls(self)
	j.DM, j.Aside = e.ChannelType == "im", aside
	j.Called = called || j.DM || e.Type == "app_mention"
	j.Channel, j.ID, j.Author, j.Thread, j.IfKnown = e.Channel, m.TS, m.User, m.Root, !j.Called
	if !j.DM {
		j.Thread = cmp.Or(m.Root, m.TS)
	}
	if j.Called {
		j.Version += "0" // outranks a twin in which the mention was not to be seen
	} else if j.Thread == m.TS && j.Version == "" {
		return j, false
	}
	enclosed, files := m.enclosed()
	j.Kind, j.TS, j.Text, j.Enclosed = askTask, m.TS, shorten(m.typed()), pick(enclosed)
	if pointer().MatchString(j.Text) { // as good as a bare mention
		j.Text = ""
	}
	for _, f := range files {
		f.Name = secret.Mask(f.Name)
		j.Files = append(j.Files, f)
	}
	return j, true
}
