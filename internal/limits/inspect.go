package limits

import (
	"context"
	"errors"
	"slices"

	"github.com/otp/otp/internal/subject"
)

// Inspect returns the state of each counter in the stack that is about the subject, whatever its
// rule's `when`: those that count by nothing but what the subject has. Counters that everybody
// shares are about the subject that has nothing but an app.
func (l *Limiter) Inspect(ctx context.Context, stack *Stack, s *subject.Subject) ([]Verdict, error) {
	var verdicts []Verdict
	for _, c := range l.countersAbout(stack, s) {
		original, whole := c.Rule, *c.Rule
		whole.Reserve = 0 // the limit is shown whole, and not as a stranger's share
		c.rule, c.units = &rule{Rule: &whole, stack: c.stack}, 1
		p := plan{windows: []counter{c}}
		if c.IsBucket() {
			p = plan{bucket: c}
		}
		d, err := l.look(ctx, &p)
		if err != nil {
			return nil, err
		}
		d.Verdicts[0].Rule = original
		verdicts = append(verdicts, d.Verdicts[0])
	}
	return verdicts, nil
}

// Reset empties the counters that Inspect shows, or only the named rule's, and returns their rules' names.
func (l *Limiter) Reset(ctx context.Context, stack *Stack, s *subject.Subject, only string) ([]string, error) {
	var names []string
	var err error
	for _, c := range l.countersAbout(stack, s) {
		if only == "" || only == c.Name {
			err = errors.Join(err, l.store.Delete(ctx, c.key))
			l.recent.evict(c.key)
			names = append(names, c.Name)
		}
	}
	return names, err
}

func (l *Limiter) countersAbout(stack *Stack, s *subject.Subject) []counter {
	anybody := s.Phone+s.Country+s.Account+s.Device+s.Endpoint+s.Purpose == "" && !s.IP.IsValid() && len(s.Own) == 0
	names := namer{limiter: l, subject: s}
	var counters []counter
	for _, r := range stack.active {
		personal := slices.ContainsFunc(r.By, func(by string) bool { return by != subject.App })
		if c, missing := names.counter(r); missing == "" && personal != anybody {
			counters = append(counters, c)
		}
	}
	return counters
}
