package policy_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/otp/otp/internal/field"
	"github.com/otp/otp/internal/limits"
	"github.com/otp/otp/internal/policy"
)

func with(t *testing.T, p *policy.Policy, overrides ...policy.Override) *policy.Policy {
	t.Helper()
	next, err := p.With(overrides)
	if err != nil {
		t.Fatal(err)
	}
	return next
}

func TestOverrides(t *testing.T) {
	base := parse(t, full, local)
	shown := base.Show()
	p := with(t, base,
		policy.Override{Stack: "send", Rule: "global", Limit: new(int64(50)), Per: new(field.Duration(time.Minute)), Burst: new(int64(5))},
		policy.Override{Stack: "send", Rule: "ip-hour", Mode: limits.Shadow},
		policy.Override{Stack: "budget", Rule: "budget-cost-day", Limit: new(int64(99_500_000))},
		policy.Override{Stack: "budget", Rule: "budget-messages-hour-NO", Limit: new(int64(7)), Mode: limits.Shadow},
		policy.Override{Stack: policy.Detector, Mode: limits.Enforce},
		policy.Override{Stack: "send", Rule: "gone", Mode: limits.Off},
		policy.Override{Stack: "gone", Rule: "gone", Mode: limits.Off},
	)
	global := ruleOf(t, base.Send, "global")
	global.Limit, global.Per, global.Burst = 50, time.Minute, 5
	same(t, "global", ruleOf(t, p.Send, "global"), global)
	same(t, "a rule that the file turns off", ruleOf(t, p.Send, "ip-hour").Mode, limits.Shadow)
	same(t, "money", ruleOf(t, p.Budget, "budget-cost-day").Limit, 99_500_000)
	same(t, "a budget's mode", ruleOf(t, p.Budget, "budget-messages-hour-NO").Mode, limits.Shadow)
	same(t, "detector", p.Pumping.Mode, limits.Enforce)
	same(t, "overrides in force", len(p.Overrides), 5)
	same(t, "shown", strings.Contains(p.Show(), "cost_per_day: 99.5"), true)
	same(t, "the policy that it came from", base.Show(), shown)
	same(t, "without them again", with(t, p).Show(), shown)

	for _, o := range append(p.Overrides[:5:5], policy.Override{Stack: "budget", Rule: "budget-cost-day", Mode: limits.Off}) {
		same(t, "the version is unchanged by "+o.Target(), with(t, base, o).Version == base.Version, false)
	}
}

func TestCheckOverride(t *testing.T) {
	p := parse(t, `
budget: {messages_per_day: 10}
limits: {send: [{name: spare, limit: 1, per: 1s, algorithm: leaky_bucket, mode: off}]}
`, local)
	one, zero := new(int64(1)), new(int64(0))
	same(t, "a good one", p.CheckOverride(policy.Override{Stack: "login", Rule: "login-ip", Limit: one}), nil)
	for _, test := range []struct {
		override   policy.Override
		path, want string
	}{
		{policy.Override{Stack: "sennd", Rule: "global", Limit: one}, "stack", "did you mean send?"},
		{policy.Override{Stack: "send", Rule: "globl", Limit: one}, "rule", "did you mean global?"},
		{policy.Override{Stack: "send", Rule: "global"}, "limit", "something to change"},
		{policy.Override{Stack: "send", Rule: "global", Limit: zero}, "limit", "from 1"},
		{policy.Override{Stack: "send", Rule: "global", Mode: "loud"}, "mode", "enforce, shadow, off"},
		{policy.Override{Stack: "send", Rule: "phone-day", Burst: one}, "burst", "token_bucket"},
		{policy.Override{Stack: "send", Rule: "spare", Mode: limits.Enforce}, "mode", "one bucket"},
		{policy.Override{Stack: "budget", Rule: "budget-messages-day", Limit: zero}, "limit", "above 0"},
		{policy.Override{Stack: "budget", Rule: "budget-messages-day", Burst: one}, "limit", "in a budget"},
		{policy.Override{Stack: "budget", Rule: "budget-messages-day", Mode: "loud"}, "mode", "enforce, shadow, off"},
		{policy.Override{Stack: policy.Detector, Limit: one}, "mode", "in the detector"},
		{policy.Override{Stack: policy.Detector, Mode: "loud"}, "mode", "enforce, shadow, off"},
	} {
		fault, ok := errors.AsType[*field.Error](p.CheckOverride(test.override))
		if !ok || fault.Path != test.path || !strings.Contains(fault.Problem, test.want) {
			t.Errorf("%s: got %v, want %s: %s", test.override.Target(), fault, test.path, test.want)
		}
	}
}
