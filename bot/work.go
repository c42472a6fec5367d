package bot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"pinpoint/internal/store"
)

const (
	lease    = callTimeout + 5*time.Second // outlasts any post begun under it
	poll     = 500 * time.Millisecond      // for retries, and for the jobs of other replicas
	drain    = 20 * time.Second
	patience = 20 * time.Second // before the asker is told of a failure
	hopeless = 24 * time.Hour
)

// work runs jobs until stop ends, and then until none is left to claim or the time to drain is up.
func (b *Bot) work(stop context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(stop))
	defer cancel()
	defer context.AfterFunc(stop, func() { time.AfterFunc(drain, cancel) })()
	finished, stopping := make(chan struct{}, b.config.Workers), stop.Done()
	for busy := 0; ; {
		for range len(finished) {
			<-finished
			busy--
		}
		if busy < b.config.Workers {
			jobs, err := b.store.Claim(ctx, b.config.Workers-busy, lease)
			b.warn("cannot read the inbox", err)
			for i := 0; i < len(jobs) && err == nil; i++ {
				busy++
				go func() { b.run(ctx, jobs[i]); finished <- struct{}{} }()
			}
		}
		if busy == 0 && stopping == nil {
			return
		}
		select {
		case <-finished:
			busy--
		case <-stopping:
			stopping = nil
		case <-b.wake:
		case <-time.After(poll):
		}
	}
}

// run does one job under its lease, then finishes it or gives it back.
func (b *Bot) run(parent context.Context, row store.Job) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		for sleep(ctx, lease/5) == nil {
			if err := b.store.Hold(ctx, row, lease, ""); errors.Is(err, store.ErrJobLost) {
				cancel(err)
			}
		}
	}()
	j := job{Job: row}
	err := json.Unmarshal([]byte(row.Payload), &j.task)
	if err == nil {
		err = b.do(ctx, j)
	}
	interrupted := err != nil && ctx.Err() != nil
	cancel(nil)

	after, done := context.WithTimeout(context.WithoutCancel(parent), callTimeout)
	defer done()
	if errors.Is(errors.Join(err, context.Cause(ctx)), store.ErrForgotten) { // it may have been logged since
		b.warn("cannot erase a question", b.app.Log.Erase(after, j.Channel, j.ID))
	}
	switch logger := b.logger.With("channel", j.Channel, "job", j.ID); {
	case interrupted || errors.Is(err, store.ErrJobLost):
		err = b.store.Release(after, row, 0)
	case err != nil && !final(err) && (j.Attempts < 10 || time.Since(j.Received) < hopeless):
		logger.Warn("Slack: will try a job again", "error", err)
		pause := time.Second << min(j.Attempts, 6)
		if errors.Is(err, context.DeadlineExceeded) {
			pause = max(pause, lease) // a post may still be on its way
		}
		err = b.store.Release(after, row, pause)
	default:
		if err != nil {
			logger.Error("Slack: gave up a job", "error", err)
		}
		err = b.store.Finish(after, row)
		b.hideWork(j)
	}
	b.warn("a job waits for its lease to end", err)
}

func (b *Bot) do(ctx context.Context, j job) (err error) {
	defer func() { // or else the job would bring down each replica in turn
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	if j.Kind == eraseTask {
		return b.app.Log.Erase(ctx, j.Channel, j.ID)
	}
	d, err := b.resume(ctx, j)
	if err != nil || d.complete() {
		return err
	}
	switch j.Kind {
	case humanTask:
		return b.callHuman(ctx, d)
	case offerTask:
		return b.offer(ctx, d)
	case fixedTask:
		return b.tellFixed(ctx, d)
	case adminTask:
		return b.tellAdmins(ctx, d)
	}
	return b.answer(ctx, d)
}
