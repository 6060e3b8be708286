// Package refusal names every way in which the service says no, apart from how a protocol words it.
package refusal

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/otp/otp/internal/audit"
	"github.com/otp/otp/internal/control"
	"github.com/otp/otp/internal/field"
	"github.com/otp/otp/internal/limits"
	"github.com/otp/otp/internal/sender"
)

// Code is a refusal's stable name, in answers and in the audit log.
type Code string

// The codes.
const (
	InvalidRequest      Code = "invalid_request"
	InvalidPhone        Code = "invalid_phone"
	Unauthorized        Code = "unauthorized"
	Forbidden           Code = "forbidden"
	CountryBlocked      Code = "country_blocked"
	NumberTypeBlocked   Code = "number_type_blocked"
	Blocked             Code = "blocked"
	SuspectedPumping    Code = "suspected_pumping"
	NotFound            Code = "not_found"
	MethodNotAllowed    Code = "method_not_allowed"
	RequestTimeout      Code = "request_timeout"
	AlreadyUsed         Code = "already_used"
	IdempotencyConflict Code = "idempotency_conflict"
	Expired             Code = "expired"
	TooLarge            Code = "too_large"
	UnsupportedMedia    Code = "unsupported_media_type"
	WrongCode           Code = "wrong_code"
	RateLimited         Code = "rate_limited"
	TooManyAttempts     Code = "too_many_attempts"
	BudgetExhausted     Code = "budget_exhausted"
	DeliveryFailed      Code = "delivery_failed"
	DeliveryUnknown     Code = "delivery_unknown"
	Unavailable         Code = "unavailable"
	Internal            Code = "internal"
)

// Refusal is why a request was not granted.
type Refusal struct {
	Code   Code
	Detail string // for the caller's developer; holds no code, key or phone
	Rule   string

	Field        string          // of InvalidRequest and InvalidPhone
	AttemptsLeft int             // of WrongCode
	ID           string          // of DeliveryUnknown: the verification, whose code stays valid
	Challenge    bool            // a send marked challenge_passed would get past this refusal
	Class        sender.Class    // of DeliveryFailed
	Verdict      *limits.Verdict // of RateLimited and BudgetExhausted

	// Reason is for the operator alone: it would tell an attacker how to get round the refusal.
	Reason      string
	Limit, Seen int64
	// Cause is the fault behind Unavailable or Internal.
	Cause error
}

func (r *Refusal) Error() string { return string(r.Code) + ": " + r.Detail }

func (r *Refusal) Unwrap() error { return r.Cause }

// New returns a refusal with a code and a detail.
func New(code Code, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// From returns any error as a refusal: a *field.Error is the request's fault, and what is neither
// that nor a refusal already is a store's. Nil stays nil.
func From(err error) *Refusal {
	if err == nil {
		return nil
	}
	if r, ok := errors.AsType[*Refusal](err); ok {
		return r
	}
	if bad, ok := errors.AsType[*field.Error](err); ok {
		return &Refusal{Code: InvalidRequest, Field: bad.Path, Detail: bad.Error()}
	}
	return &Refusal{Code: Unavailable, Detail: "A store that this call needs cannot be reached. Try again shortly.", Cause: err}
}

// Limited returns the refusal by a rule.
func Limited(code Code, v *limits.Verdict) *Refusal {
	return &Refusal{
		Code: code, Rule: v.Rule.Name, Verdict: v, Limit: v.Limit, Seen: v.Seen,
		Detail: cmp.Or(v.Rule.Message, "Too many requests. Try again later."),
	}
}

// Listed returns the refusal by an entry of the block list, or by a lockdown.
func Listed(entry *control.Entry) *Refusal {
	if entry.List == control.Lockdown {
		return &Refusal{Code: Blocked, Rule: "lockdown", Detail: "For now, only numbers that have verified before get codes in " + entry.Value + "."}
	}
	r := &Refusal{Code: Blocked, Rule: "block-" + string(entry.Kind), Detail: "An operator has blocked this request."}
	if entry.Kind != control.Phone && entry.Kind != control.Account { // the event names those, and erasure finds them there
		r.Reason = "The block list has " + entry.Value + "."
	}
	return r
}

// RetryAfter returns the seconds until a retry passes the rule, or 0 if no rule refused.
func (r *Refusal) RetryAfter() int64 {
	if r.Verdict == nil {
		return 0
	}
	return Seconds(r.Verdict.Wait)
}

// Seconds rounds up, so that whoever waits that long is not early.
func Seconds(d time.Duration) int64 { return int64((d + time.Second - 1) / time.Second) }

// Explain writes the refusal into its audit event.
func (r *Refusal) Explain(e *audit.Event) {
	e.Outcome, e.Code, e.Rule = audit.Rejected, string(r.Code), r.Rule
	e.Limit, e.Seen, e.RetryAfter, e.Detail = r.Limit, r.Seen, r.RetryAfter(), r.Reason
	switch {
	case r.Verdict != nil:
		e.Stack = r.Verdict.Stack
	case r.Code == Unavailable || r.Code == Internal || r.Code == DeliveryFailed:
		e.Outcome = audit.Failed
		fallthrough
	default:
		e.Detail = cmp.Or(r.Reason, r.Detail)
	}
}
