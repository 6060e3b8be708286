// Package discard accepts every message and sends none, for benchmarks and replays.
package discard

import (
	"context"

	"github.com/otp/otp/internal/sender"
)

// Provider drops messages.
type Provider struct{}

// Send always succeeds.
func (Provider) Send(context.Context, sender.Message) (string, error) { return "", nil }
