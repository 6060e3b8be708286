package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"time"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 2 * time.Second
)

// repetition says what it takes to repeat a call without harm.
type repetition int

const (
	harmless repetition = iota // a second call changes nothing
	keyed                      // an Idempotency-Key makes the second call get the first answer
	counted                    // each call that arrives is counted
)

// retry calls attempt until it succeeds, is refused, has met that many faults, or ctx ends.
func retry(ctx context.Context, repeat repetition, faults int, attempt func() error) error {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := attempt()
		switch {
		case errors.Is(err, ErrIdempotencyConflict):
			// The key is ours and the body is the same, so an earlier attempt is still at work.
		case !errors.Is(err, ErrUnavailable), repeat == counted && !neverArrived(err):
			return err
		default:
			if faults--; faults == 0 {
				return err
			}
		}

		wait := pause/2 + rand.N(pause/2)
		if refused, ok := errors.AsType[*Error](err); ok {
			wait += refused.RetryAfter
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			if errors.Is(err, ctx.Err()) {
				return err
			}
			return fmt.Errorf("%w (%w)", err, ctx.Err())
		}
	}
}

// neverArrived is true only where no connection was made. Even a 503 may come after a spend.
func neverArrived(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && (op.Op == "dial" || op.Op == "proxyconnect")
}
