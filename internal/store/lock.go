package store

import (
	"context"
	"fmt"
	"time"
)

// TryLock takes a named lock that holds across goroutines, processes and
// replicas, and that dies with its holder. It returns nil if another has it.
func (s *Store) TryLock(ctx context.Context, name string) (unlock func(), err error) {
	if s.postgres() {
		unlock, err = s.advisoryLock(ctx, name)
	} else {
		unlock, err = s.fileLock(name)
	}
	if err != nil {
		return nil, fmt.Errorf("take the %s lock: %w", name, err)
	}
	return unlock, nil
}

// Lock waits for the lock of TryLock.
func (s *Store) Lock(ctx context.Context, name string) (unlock func(), err error) {
	for {
		if unlock, err := s.TryLock(ctx, name); unlock != nil || err != nil {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}
