// Package sender is the vocabulary that the router and the SMS providers share.
package sender

import (
	"context"
	"time"
)

// Message is one code on its way to one phone.
type Message struct {
	ID      string // the verification's id, which a resend repeats: 32 lower-case hex digits
	To      string // E.164
	Country string // ISO 3166-1 alpha-2
	App     string
	Purpose string
	Locale  string
	Code    string
	Text    string
	TTL     time.Duration // how long the code stays valid
}

// Provider hands messages to one SMS gateway. It is safe for concurrent use.
type Provider interface {
	// Send makes one attempt, ends by ctx's deadline and never retries what may have been sent.
	// It returns the gateway's id for the message, if there is one. An error that is not an *Error
	// counts as Unknown.
	Send(ctx context.Context, msg Message) (messageID string, err error)
}

// Minutes is a code's remaining life as a message states it: to the nearest minute, and at least one.
func Minutes(ttl time.Duration) int {
	return max(1, int(ttl.Round(time.Minute)/time.Minute))
}
