package signs

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nyaruka/phonenumbers"

	"github.com/otp/otp/internal/alerts"
	"github.com/otp/otp/internal/field"
	"github.com/otp/otp/internal/limits"
	"github.com/otp/otp/internal/policy"
	"github.com/otp/otp/internal/subject"
)

// use is the state of one budget's counter.
type use struct {
	limits.Verdict
	country string  // "" if the budget is for all together
	reserve float64 // which Inspect leaves out of the Verdict's rule
}

func (u *use) share() float64 { return float64(u.Seen) / float64(u.Limit) }

func (s *Signs) budgets(ctx context.Context) (findings []alerts.Finding, err error) {
	p := s.Policy()
	uses, err := s.readBudgets(ctx, p)
	if err != nil {
		s.uses.Store(nil)
		return nil, err
	}
	s.uses.Store(&uses)
	for _, u := range uses {
		// New users are refused where the reserve begins, and the warning must come before that.
		threshold := min(p.Alerts.Thresholds.Budget, 0.95*(1-u.reserve))
		if u.share() < 0.9*threshold {
			continue
		}
		name := u.Rule.Name
		if u.country != "" && !strings.HasSuffix(name, u.country) {
			name += " in " + u.country
		}
		amounts := fmt.Sprintf("%d of %d messages", u.Seen, u.Limit)
		if u.Rule.Priced {
			amounts = fmt.Sprintf("%v of %v %s", field.Money(u.Seen), field.Money(u.Limit), p.Currency)
		}
		findings = append(findings, alerts.Finding{
			Subject: name, Title: "The budget " + name + " is running out", Lingering: u.share() < threshold,
			Detail: fmt.Sprintf("%.0f%% is used: %s in %s.", 100*u.share(), amounts, field.Duration(u.Rule.Per)),
		})
	}
	return findings, nil
}

// readBudgets leaves out the countries that have used nothing.
func (s *Signs) readBudgets(ctx context.Context, p *policy.Policy) (uses []use, err error) {
	for i, rule := range p.Budget.Rules {
		// Inspect ignores a rule's condition, so on the whole stack it would read every rule for every country.
		alone, err := limits.NewStack(p.Budget.Name, p.Budget.Rules[i:i+1])
		if err != nil {
			return nil, err
		}
		for _, country := range countriesOf(&rule, p) {
			verdicts, err := s.Limiter.Inspect(ctx, alone, &subject.Subject{Country: country})
			if err != nil {
				return nil, err
			}
			if len(verdicts) > 0 && (country == "" || verdicts[0].Seen > 0) {
				uses = append(uses, use{verdicts[0], country, rule.Reserve})
			}
		}
	}
	return uses, nil
}

func countriesOf(rule *limits.Rule, p *policy.Policy) []string {
	switch listed := rule.When[subject.Country]; {
	case !rule.CountsBy(subject.Country):
		return []string{""}
	case listed != nil:
		return listed
	default:
		all := slices.Sorted(maps.Keys(phonenumbers.GetSupportedRegions()))
		return slices.DeleteFunc(all, func(country string) bool { return !p.AllowsCountry(country) })
	}
}
