package admin

import (
	"net/netip"

	"github.com/otp/otp/internal/audit"
	"github.com/otp/otp/internal/control"
	"github.com/otp/otp/internal/limits"
	"github.com/otp/otp/internal/phone"
	"github.com/otp/otp/internal/refusal"
	"github.com/otp/otp/internal/subject"
)

// errPhoneSearch is needed beside the masks: a search that answers yes or no would spell out a
// masked number digit by digit.
var errPhoneSearch = refusal.New(refusal.Forbidden,
	"This key cannot search by phone. A support key can look up one phone, and an admin key can search by prefix.")

// masks says whether the key gets the answer to a filter with its phones masked.
func masks(key *control.Key, f *audit.Filter) (bool, error) {
	if err := require(key, control.RoleViewer); err != nil {
		return true, err
	}
	switch {
	case Can(key, control.RoleAdmin):
		return false, nil
	case f.Prefix != "":
		return true, errPhoneSearch
	case Can(key, control.RoleSupport):
		return f.Phone == "" && f.Account == "" && !isOneClient(f.IP), nil
	case f.Phone != "" || looksLikePhone(f.Account):
		return true, errPhoneSearch
	default:
		return true, nil
	}
}

// isOneClient reports whether a range is an IPv4 address, or no more than an IPv6 /64.
func isOneClient(ips netip.Prefix) bool { return ips.IsSingleIP() || ips.Bits() >= 64 }

func looksLikePhone(text string) bool { return phone.Scrub(text) != text }

// maskEvent covers the account too, since many apps name an account by its phone.
func maskEvent(e *audit.Event) {
	if e.Phone != "" {
		e.Phone = phone.Mask(e.Phone)
	}
	e.Account, e.Detail = phone.Scrub(e.Account), phone.Scrub(e.Detail)
}

func maskEntry(e *control.Entry) {
	if e.Kind != control.CIDR {
		e.Value = phone.Scrub(e.Value)
	}
	e.Note = phone.Scrub(e.Note)
}

func maskCondition(when limits.Condition) limits.Condition {
	masked := limits.Condition{}
	for attribute, values := range when {
		for _, value := range values {
			if attribute != subject.IP && attribute != subject.Network {
				value = phone.Scrub(value)
			}
			masked[attribute] = append(masked[attribute], value)
		}
	}
	return masked
}
