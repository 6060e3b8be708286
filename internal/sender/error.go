package sender

import (
	"errors"
	"net/http"
	"strconv"
)

// Class is all that routing knows about a failure.
type Class string

// The classes of failure. Only after Unknown may a message have been sent.
const (
	BadNumber Class = "bad_number" // the number cannot take SMS
	Blocked   Class = "blocked"    // the provider will not send to it: fraud, an opt-out, a per-number limit
	Throttled Class = "throttled"  // the account is sending too fast
	Fault     Class = "fault"      // the provider is down, or refuses the account or the request
	Unknown   Class = "unknown"    // the request left, and no clear answer came back
)

// Final reports whether the failure is about the number, so that no other provider should be tried.
func (c Class) Final() bool { return c == BadNumber || c == Blocked }

// Error is a failed attempt. As a provider returns it, Detail may echo anything that was sent;
// the router scrubs it.
type Error struct {
	Class  Class
	Code   string // the provider's own, such as "21211" or "HTTP 503"
	Detail string
}

func (e *Error) Error() string {
	text := string(e.Class)
	for _, part := range []string{e.Code, e.Detail} {
		if part != "" {
			text += ": " + part
		}
	}
	return text
}

// Classify returns err as an *Error. One that has no class is Unknown, which never undercharges.
func Classify(err error) *Error {
	if classified, ok := errors.AsType[*Error](err); ok {
		return classified
	}
	return &Error{Class: Unknown, Detail: err.Error()}
}

// statusOriginTimeout is Cloudflare's form of 504.
const statusOriginTimeout = 524

// StatusError classifies an HTTP answer that is neither a success nor an error that the provider documents.
func StatusError(status int, body []byte) *Error {
	class := Fault
	switch {
	case status == http.StatusTooManyRequests:
		class = Throttled
	case status == http.StatusGatewayTimeout, status == statusOriginTimeout, status/100 == 2:
		class = Unknown
	}
	return &Error{Class: class, Code: "HTTP " + strconv.Itoa(status), Detail: string(body)}
}
