package admin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/otp/otp/internal/audit"
	"github.com/otp/otp/internal/control"
	"github.com/otp/otp/internal/field"
	"github.com/otp/otp/internal/limits"
	"github.com/otp/otp/internal/policy"
	"github.com/otp/otp/internal/refusal"
)

// Change is what an override sets. What it leaves at the zero value stays as the file has it.
type Change struct {
	Limit   Amount          `json:"limit,omitzero"`
	Per     *field.Duration `json:"per,omitzero"`
	Burst   *int64          `json:"burst,omitzero"`
	MaxWait *field.Duration `json:"max_wait,omitzero"`
	Mode    limits.Mode     `json:"mode,omitzero"`
	Term
}

// String lists what is set, as in "limit 5, mode shadow".
func (c Change) String() string {
	var parts []string
	add := func(set bool, name string, value func() any) {
		if set {
			parts = append(parts, fmt.Sprint(name, " ", value()))
		}
	}
	add(c.Limit != "", "limit", func() any { return c.Limit })
	add(c.Per != nil, "per", func() any { return *c.Per })
	add(c.Burst != nil, "burst", func() any { return *c.Burst })
	add(c.MaxWait != nil, "max_wait", func() any { return *c.MaxWait })
	add(c.Mode != "", "mode", func() any { return c.Mode })
	return strings.Join(parts, ", ")
}

// Override is a change that is in force. Its Term has Expires alone.
type Override struct {
	Stack string `json:"stack"`
	Rule  string `json:"rule,omitzero"`
	Change
	By string    `json:"by"`
	At time.Time `json:"at"`
}

func viewOverride(p *policy.Policy, o *policy.Override) Override {
	view := Override{
		Stack: o.Stack, Rule: o.Rule, By: o.By, At: o.At,
		Change: Change{Per: o.Per, Burst: o.Burst, MaxWait: o.MaxWait, Mode: o.Mode, Term: Term{Expires: o.Expires}},
	}
	if o.Limit != nil {
		view.Limit = amountOf(findRule(p, o.Stack, o.Rule), *o.Limit)
	}
	return view
}

// SetOverride changes a rule, in place of any earlier override of it. Budgets are the rules of
// policy.BudgetStack. The detector is the stack policy.Detector, with no rule.
func (s *Service) SetOverride(ctx context.Context, key *control.Key, stack, rule string, change Change) (Override, error) {
	if err := require(key, control.RoleAdmin); err != nil {
		return Override{}, err
	}
	p := s.o.Policy.Current()
	o, err := change.override(p, stack, rule)
	if err != nil {
		return Override{}, err
	}
	o.By, o.At = key.Name, time.Now().UTC().Truncate(time.Millisecond)

	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := s.o.Control.SetOverride(ctx, o); err != nil {
		return Override{}, err
	}
	view := viewOverride(p, &o)
	s.record(ctx, key, audit.Event{Code: "override", Stack: stack, Rule: rule}, "Overrode %s with %s%s.", o.Target(), view.Change, lasting(o.Expires))
	return view, nil
}

func (c Change) override(p *policy.Policy, stack, rule string) (o policy.Override, err error) {
	o = policy.Override{
		Stack: stack, Rule: rule, Per: c.Per, Burst: c.Burst, MaxWait: c.MaxWait,
		Mode: limits.Mode(strings.ToLower(strings.TrimSpace(string(c.Mode)))),
	}
	if o.Expires, err = c.end(); err != nil {
		return o, err
	}
	if c.Limit != "" {
		// A rule that does not exist is the fault to name, however its limit is written.
		if err := p.CheckOverride(policy.Override{Stack: stack, Rule: rule, Mode: limits.Off}); err != nil {
			return o, err
		}
		o.Limit = new(int64)
		if *o.Limit, err = c.Limit.units(findRule(p, stack, rule).Priced); err != nil {
			return o, err
		}
	}
	return o, p.CheckOverride(o)
}

// ClearOverride gives a rule back to the file.
func (s *Service) ClearOverride(ctx context.Context, key *control.Key, stack, rule string) error {
	if err := require(key, control.RoleAdmin); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	target := (&policy.Override{Stack: stack, Rule: rule}).Target()
	switch err := s.o.Control.ClearOverride(ctx, stack, rule); {
	case errors.Is(err, control.ErrNotFound):
		return refusal.New(refusal.NotFound, "There is no override of %.130q.", target)
	case err != nil:
		return err
	}
	s.record(ctx, key, audit.Event{Code: "clear_override", Stack: stack, Rule: rule}, "Cleared the override of %s.", target)
	return nil
}
