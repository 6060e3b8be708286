package admin

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/nyaruka/phonenumbers"
	"golang.org/x/sync/errgroup"

	"github.com/otp/otp/internal/control"
	"github.com/otp/otp/internal/field"
	"github.com/otp/otp/internal/limits"
	"github.com/otp/otp/internal/policy"
	"github.com/otp/otp/internal/sender"
	"github.com/otp/otp/internal/sender/routing"
	"github.com/otp/otp/internal/subject"
)

// Budget is one ceiling, and what has been spent against it in its sliding period.
type Budget struct {
	Rule     string         `json:"rule"`
	Country  string         `json:"country,omitzero"`
	Per      field.Duration `json:"per"`
	Limit    Amount         `json:"limit"`
	Spent    Amount         `json:"spent"`
	Currency string         `json:"currency,omitzero"` // empty if the budget counts messages
	Share    float64        `json:"share"`             // spent, of 1
	Mode     limits.Mode    `json:"mode"`
}

// Budgets returns every budget. One that is for each other country comes once for each of
// them that has spent, the fullest first, or else once without a country.
func (s *Service) Budgets(ctx context.Context, key *control.Key) ([]Budget, error) {
	if err := require(key, control.RoleViewer); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	p := s.o.Policy.Current()
	var budgets []Budget
	for i := range p.Budget.Rules {
		some, err := s.spentAgainst(ctx, p, &p.Budget.Rules[i])
		if err != nil {
			return nil, err
		}
		budgets = append(budgets, some...)
	}
	return budgets, nil
}

func (s *Service) spentAgainst(ctx context.Context, p *policy.Policy, rule *limits.Rule) ([]Budget, error) {
	alone, err := limits.NewStack(p.Budget.Name, []limits.Rule{*rule})
	if err != nil {
		return nil, err
	}
	budget := func(country string, spent int64) Budget {
		return Budget{
			Rule: rule.Name, Country: country, Per: field.Duration(rule.Per), Mode: rule.Mode, Currency: currencyOf(p, rule),
			Limit: amountOf(rule, rule.Limit), Spent: amountOf(rule, spent), Share: float64(spent) / float64(rule.Limit),
		}
	}
	countries := countriesOf(rule)
	budgets := make([]Budget, len(countries))
	var group errgroup.Group // so that the store's batches carry many at once
	for i, country := range countries {
		group.Go(func() error {
			verdicts, err := s.o.Limiter.Inspect(ctx, alone, &subject.Subject{Country: country})
			if budgets[i] = budget(country, 0); len(verdicts) > 0 {
				budgets[i] = budget(country, verdicts[0].Seen)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil || len(budgets) == 1 {
		return budgets, err
	}
	if budgets = slices.DeleteFunc(budgets, func(b Budget) bool { return b.Share == 0 }); len(budgets) == 0 {
		return []Budget{budget("", 0)}, nil
	}
	slices.SortStableFunc(budgets, func(a, b Budget) int { return cmp.Compare(b.Share, a.Share) })
	return budgets, nil
}

// countriesOf returns the countries that a budget has a counter for, or "" if it has one for all.
func countriesOf(rule *limits.Rule) []string {
	switch {
	case !rule.CountsBy(subject.Country):
		return []string{""}
	case rule.When[subject.Country] != nil:
		return rule.When[subject.Country]
	default:
		return slices.Sorted(maps.Keys(phonenumbers.GetSupportedRegions()))
	}
}

// Provider is how a provider has fared on this instance since its settings last changed.
type Provider struct {
	Name     string        `json:"name"`
	Type     string        `json:"type"`
	State    routing.State `json:"state"` // of its circuit breaker
	Accepted int64         `json:"accepted"`
	Failed   int64         `json:"failed"`
	Recent   []Failure     `json:"recent_failures"` // newest first
}

// Failure is one failed attempt. The router has scrubbed its text.
type Failure struct {
	At    time.Time    `json:"at"`
	Class sender.Class `json:"class"`
	Error string       `json:"error"`
}

// Providers returns each provider's health, in the order of the policy.
func (s *Service) Providers(key *control.Key) ([]Provider, error) {
	if err := require(key, control.RoleViewer); err != nil {
		return nil, err
	}
	var providers []Provider
	for _, h := range s.o.Providers() {
		p := Provider{Name: h.Name, Type: h.Type, State: h.State, Accepted: h.Accepted, Failed: h.Failed}
		for _, f := range h.Recent {
			p.Recent = append(p.Recent, Failure{f.At, f.Err.Class, f.Err.Error()})
		}
		providers = append(providers, p)
	}
	return providers, nil
}
