package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/otp/otp/internal/field"
	"github.com/otp/otp/internal/limits"
	"github.com/otp/otp/internal/subject"
)

// rule is a limits.Rule as a policy writes it. A nil field is one that was left out.
type rule struct {
	Name      string            `yaml:"name"`
	By        []string          `yaml:"by"`
	Limit     *int64            `yaml:"limit"`
	Per       *field.Duration   `yaml:"per"`
	Algorithm *limits.Algorithm `yaml:"algorithm"`
	Burst     *int64            `yaml:"burst"`
	MaxWait   *field.Duration   `yaml:"max_wait"`
	When      limits.Condition  `yaml:"when"`
	Except    []exception       `yaml:"except"`
	Optional  *bool             `yaml:"optional"`
	Reserve   *float64          `yaml:"reserve"`
	Mode      *limits.Mode      `yaml:"mode"`
	Message   *string           `yaml:"message"`

	path string // where the policy has the rule, for errors
}

type exception struct {
	When  limits.Condition `yaml:"when"`
	Limit int64            `yaml:"limit"`
}

// layStacks lays the file's stacks over the default ones.
// With onlyNamed, a default rule that the file does not name is turned off.
func layStacks(defaults, written map[string][]rule, onlyNamed bool) (map[string][]rule, error) {
	stacks := maps.Clone(defaults)
	maps.Copy(stacks, written)
	for _, name := range slices.Sorted(maps.Keys(stacks)) {
		var err error
		if stacks[name], err = layRules(name, defaults[name], written[name], onlyNamed); err != nil {
			return nil, err
		}
	}
	return stacks, nil
}

func layRules(stack string, defaults, written []rule, onlyNamed bool) ([]rule, error) {
	switch path := "limits." + stack; {
	case stack == BudgetStack || stack == Detector:
		return nil, field.Errorf(path, "is set by the top-level key %s: move it there, or give this stack another name", stack)
	case len(defaults)+len(written) == 0:
		return nil, field.Errorf(path, "has no rules: add one, such as {name: per-user, by: account, limit: 10, per: 1m}")
	case len(written) > limits.MaxRules:
		return nil, field.Errorf(path, "a stack holds at most %d rules: use except for subjects that need a limit of their own", limits.MaxRules)
	}
	rules := slices.Clone(defaults)
	for i, r := range written {
		r.path = fmt.Sprintf("limits.%s[%d]", stack, i)
		switch at := indexOf(rules, r.Name); {
		case r.Name == "":
			return nil, field.Errorf(r.path, "give the rule a name")
		case indexOf(written[:i], r.Name) >= 0:
			return nil, field.Errorf(r.path+".name", "another rule of this stack is named %q: merge the two or rename one", r.Name)
		case at >= 0:
			rules[at] = r.over(rules[at])
		case r.Limit == nil || r.Per == nil:
			fix := "a new rule needs a limit and a per, such as limit: 10, per: 1m"
			if len(defaults) > 0 {
				fix += "; to change a default rule, " + suggest(r.Name, namesOf(defaults))
			}
			return nil, field.Errorf(r.path, "%s", fix)
		default:
			rules = append(rules, r)
		}
	}
	for i := range rules {
		if onlyNamed && rules[i].path == "" {
			rules[i].Mode = new(limits.Off)
		}
		rules[i].Algorithm = cmp.Or(rules[i].Algorithm, new(limits.SlidingWindow))
		rules[i].Mode = cmp.Or(rules[i].Mode, new(limits.Enforce))
	}
	return rules, nil
}

func indexOf(rules []rule, name string) int {
	return slices.IndexFunc(rules, func(r rule) bool { return r.Name == name })
}

func namesOf(rules []rule) []string {
	names := make([]string, len(rules))
	for i, r := range rules {
		names[i] = r.Name
	}
	return names
}

// over fills the fields that r leaves out from base.
func (r rule) over(base rule) rule {
	if r.Algorithm == nil || *r.Algorithm == valueOf(base.Algorithm) {
		r.Algorithm, r.Burst, r.MaxWait = base.Algorithm, cmp.Or(r.Burst, base.Burst), cmp.Or(r.MaxWait, base.MaxWait)
	}
	if r.By == nil {
		r.By = base.By
	}
	if r.When == nil {
		r.When = base.When
	}
	if r.Except == nil {
		r.Except = base.Except
	}
	r.Limit, r.Per = cmp.Or(r.Limit, base.Limit), cmp.Or(r.Per, base.Per)
	r.Optional, r.Reserve = cmp.Or(r.Optional, base.Optional), cmp.Or(r.Reserve, base.Reserve)
	r.Mode, r.Message = cmp.Or(r.Mode, base.Mode), cmp.Or(r.Message, base.Message)
	return r
}

func valueOf[T any](p *T) (value T) {
	if p != nil {
		return *p
	}
	return value
}

func compileStack(name string, written []rule) (*limits.Stack, error) {
	rules := make([]limits.Rule, len(written))
	for i, r := range written {
		var err error
		if rules[i], err = r.compile(name); err != nil {
			return nil, field.Within(r.path, err)
		}
	}
	stack, err := limits.NewStack(name, rules)
	if inner, ok := errors.AsType[*field.Error](err); ok {
		// The stack counts the default rules too, and the file does not.
		for i, r := range written {
			if rest, ok := strings.CutPrefix(inner.Path, fmt.Sprintf("[%d]", i)); ok && r.path != "" {
				return nil, field.Errorf(r.path+rest, "%s", inner.Problem)
			}
		}
	}
	return stack, field.Within("limits."+name, err)
}

// compile adds what follows from the stack that the rule is in and from what it counts by.
func (r rule) compile(stack string) (limits.Rule, error) {
	out := limits.Rule{
		Name: r.Name, By: r.By, When: r.When,
		Limit: *r.Limit, Per: time.Duration(*r.Per), Algorithm: *r.Algorithm, Mode: *r.Mode,
		Burst: valueOf(r.Burst), MaxWait: time.Duration(valueOf(r.MaxWait)),
		Optional: valueOf(r.Optional), Reserve: valueOf(r.Reserve), Message: valueOf(r.Message),
	}
	for _, e := range r.Except {
		out.Except = append(out.Except, limits.Exception(e))
	}
	if out.Reserve > 0 {
		out.ReserveFor = limits.Returning
		if out.CountsBy(subject.Phone) || out.CountsBy(subject.Account) {
			out.ReserveFor = limits.KnownAddress
		}
	}
	switch {
	case stack == SendStack && out.CountsByAddress():
		out.Exempt = limits.KnownDevice
	case stack == LoginStack && r.Name == "login-account":
		out.Exempt = limits.KnownAddress
	case (stack == CheckStack || stack == ChallengeStack) && out.IsBucket():
		return out, field.Errorf("algorithm", "the %s stack takes windows only: use sliding_window, sliding_counter or fixed_window", stack)
	}
	if !isInternal(stack) {
		return out, nil
	}
	out.Shared = stack == ChallengeStack || countsOnlyBy(r.By, subject.Phone, subject.IP, subject.Network, subject.Country)
	if r.Optional == nil {
		out.Optional = slices.ContainsFunc(r.By, mayBeMissing)
	}
	return out, nil
}

func countsOnlyBy(by []string, attributes ...string) bool {
	for _, part := range by {
		for attribute := range strings.SplitSeq(part, "|") {
			if !slices.Contains(attributes, attribute) {
				return false
			}
		}
	}
	return true
}

// mayBeMissing reports whether a send or a check can lack one part of a rule's counter.
func mayBeMissing(part string) bool {
	return !slices.ContainsFunc(strings.Split(part, "|"), func(attribute string) bool {
		return attribute == subject.Phone || attribute == subject.Country || attribute == subject.App
	})
}
