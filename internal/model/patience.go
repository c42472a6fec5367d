package model

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

const (
	questionTimeout = 20 * time.Second // the search then does without the server
	restAfterHang   = time.Minute
)

var errResting = errors.New("the server did not answer a moment ago, and is tried again within a minute")

// patience limits what a hung server costs questions: one waits for it each minute, not all.
type patience struct {
	restUntil atomic.Pointer[time.Time] // nil while the server answers
}

func (p *patience) ask(parent context.Context, call func(context.Context) ([]float32, error)) ([]float32, error) {
	if until := p.restUntil.Load(); until != nil && (time.Now().Before(*until) || !p.restUntil.CompareAndSwap(until, new(time.Now().Add(restAfterHang)))) {
		return nil, errResting
	}
	ctx, cancel := context.WithTimeout(parent, questionTimeout)
	defer cancel()
	result, err := call(ctx)
	if err == nil || ctx.Err() == nil {
		p.restUntil.Store(nil)
	} else if parent.Err() == nil { // an asker who left says nothing about the server
		p.restUntil.Store(new(time.Now().Add(restAfterHang)))
	}
	return result, err
}
