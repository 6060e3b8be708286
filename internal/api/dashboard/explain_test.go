package dashboard

import (
	"testing"
	"time"

	"github.com/otp/otp/internal/admin"
	"github.com/otp/otp/internal/audit"
	"github.com/otp/otp/internal/field"
	"github.com/otp/otp/internal/limits"
)

func TestEachRefusalExplainsItself(t *testing.T) {
	p := &admin.Policy{Version: "now", Stacks: []admin.Stack{{Rules: []admin.Rule{
		{Name: "pair", By: []string{"account|phone", "ip"}, Per: field.Duration(5 * time.Minute)},
		{Name: "cost", Currency: "EUR", Per: field.Duration(day)},
		{Name: "global", Algorithm: limits.TokenBucket},
	}}}}
	limited := func(rule, version string, outcome audit.Outcome, limit int64) audit.Event {
		return audit.Event{Outcome: outcome, Code: "rate_limited", Rule: rule, PolicyVersion: version, Limit: limit, RetryAfter: 170}
	}
	for want, e := range map[string]audit.Event{
		"This account or phone and IP had reached its limit of 3 per 5 minutes, with 3 minutes to wait.":   limited("pair", "now", audit.Rejected, 3),
		"This account or phone and IP had reached its limit of 7, with 3 minutes to wait.":                 limited("pair", "earlier", audit.Rejected, 7),
		"The whole service had reached its budget of 1,200.50 EUR per day, with 3 minutes to wait.":        limited("cost", "now", audit.Rejected, 1200_500_000),
		"The whole service had reached its rate limit, with 3 minutes to wait.":                            limited("global", "now", audit.Rejected, 5),
		"The limit gone was reached, with 3 minutes to wait. It passed, since the rule is in shadow mode.": limited("gone", "now", audit.Shadow, 1),

		"Part of a flood, of which only the count was kept.": {Outcome: audit.Rejected, Code: "rate_limited", Summary: true},
		"ip: is required.": {Outcome: audit.Rejected, Code: "invalid_request", Detail: "ip: is required"},
	} {
		if got := explain(&e, p); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestFiguresNeverMislead(t *testing.T) {
	for _, c := range [][2]string{
		{percent(1, 1000), "<1%"}, {percent(999, 1000), "99%"}, {percent(0, 5), "0%"}, {percent(0, 0), "–"}, {percent(6, 5), "100%"},
		{money(4_500), "0.0045"}, {money(50_000), "0.05"}, {money(0), "0.00"}, {money(1_234_567_890), "1,234.57"},
		{span(-time.Second), "1 second"}, {span(90 * time.Second), "90 seconds"}, {span(47 * time.Hour), "47 hours"},
		{per(field.Duration(90 * time.Minute)), "per 90 minutes"}, {per(field.Duration(time.Millisecond)), "per 1ms"},
		{countryName("ID"), "Indonesia"}, {countryName("001"), "001"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s; want %s", c[0], c[1])
		}
	}
}
