package limits

import (
	"slices"
	"strings"

	"github.com/otp/otp/internal/field"
	"github.com/otp/otp/internal/store"
	"github.com/otp/otp/internal/subject"
)

// counter is a rule applied to one subject.
type counter struct {
	*rule
	tag   string
	key   string
	limit int64
	units int64
}

// plan is the counters that a request meets.
type plan struct {
	windows []counter
	bucket  counter // its rule is nil if there is none
	owner   Proof
}

func (l *Limiter) plan(req *Request) (plan, error) {
	p := plan{windows: make([]counter, 0, len(req.Stack.active))}
	names := namer{limiter: l, subject: &req.Subject}
	if req.Owner != "" {
		p.owner = l.Proof(req.Owner, &req.Subject)
		names.seed(req.Owner, p.owner.tag)
	}
	for _, stack := range [...]*Stack{req.Stack, req.Also[0], req.Also[1]} {
		if stack == nil {
			continue
		}
		for _, r := range stack.active {
			if !r.when.matches(&req.Subject) || req.SkipAddressRules && stack == req.Stack && r.CountsByAddress() {
				continue
			}
			c, missing := names.counter(r)
			switch {
			case missing != "" && r.Optional:
				continue
			case missing == subject.Network:
				return plan{}, field.Errorf(subject.IP, "is required: the rule %s counts by its network", r.Name)
			case missing != "":
				return plan{}, field.Errorf(missing, "is required: the rule %s counts by it", r.Name)
			case r.Priced:
				c.units = req.Price
			default:
				c.units = max(req.Cost, 1)
			}
			if r.IsBucket() {
				p.bucket = c
			} else {
				p.windows = append(p.windows, c)
			}
		}
	}
	return p, p.checkCost(req.Cost)
}

// checkCost refuses what no wait would ever admit.
func (p *plan) checkCost(cost int64) error {
	if cost <= 1 {
		return nil
	}
	for _, c := range append(slices.Clip(p.windows), p.bucket) {
		if c.rule != nil && c.Mode == Enforce && c.units > c.capacity() {
			return field.Errorf("cost", "is more than the %d that the rule %s ever admits at once", c.capacity(), c.Name)
		}
	}
	return nil
}

// namer finds a subject's counters, and hashes once for rules that count by the same attributes.
type namer struct {
	limiter *Limiter
	subject *subject.Subject
	known   [4]struct{ scope, tag string }
	used    int
}

func (n *namer) seed(owner, tag string) {
	if owner == subject.Phone {
		n.learn(phoneScope, tag)
	} else {
		n.learn(accountScope, tag)
	}
}

func (n *namer) learn(scope, tag string) {
	if n.used < len(n.known) && tag != "" {
		n.known[n.used].scope, n.known[n.used].tag = scope, tag
		n.used++
	}
}

// counter returns the rule's counter, or the attribute that the subject lacks for it.
func (n *namer) counter(r *rule) (c counter, missing string) {
	c = counter{rule: r, limit: r.limitFor(n.subject)}
	for _, known := range n.known[:n.used] {
		if known.scope == r.scope {
			c.tag = known.tag
		}
	}
	if c.tag == "" {
		if c.tag, missing = n.limiter.tag(r.by, r.Shared, n.subject); missing != "" {
			return counter{}, missing
		}
		n.learn(r.scope, c.tag)
	}
	if r.IsBucket() {
		c.key = c.bucketKey()
	} else {
		c.key = store.Key(c.tag, r.keyName)
	}
	return c, ""
}

var phoneScope, accountScope = scope([]string{subject.Phone}, true), scope([]string{subject.Account}, false)

// scope is equal for rules whose counters have the same tag.
func scope(by []string, shared bool) string {
	if shared {
		return strings.Join(by, ",")
	}
	return strings.Join(by, ",") + "/app"
}

// tag hashes whom a counter is about. Unless it is shared, that includes the app.
func (l *Limiter) tag(by [][]string, shared bool, s *subject.Subject) (tag, missing string) {
	parts := make([]string, 0, 8)
next:
	for _, choices := range by {
		for _, attribute := range choices {
			if value := s.Value(attribute); value != "" {
				parts = append(parts, attribute, value)
				continue next
			}
		}
		return "", choices[0]
	}
	if !shared {
		parts = append(parts, subject.App, s.App)
	}
	return l.keys.Name(parts...), ""
}

// limitAt returns the limit for a request of the given standing, or exempt.
func (c *counter) limitAt(standing Standing) int64 {
	if c.Exempt != Stranger && standing >= c.Exempt {
		return exempt
	}
	limit := c.capacity()
	// A stranger has no known address to keep anything for.
	if standing < c.ReserveFor && (standing > Stranger || c.ReserveFor == Returning) {
		limit -= int64(float64(limit)*c.Reserve + 1e-9)
	}
	return limit
}

const exempt = -1

// capacity is the most units that the counter admits at once.
func (c *counter) capacity() int64 {
	switch {
	case c.Algorithm == LeakyBucket: // the one that goes now, and those that may wait behind it
		return 1 + int64(float64(c.MaxWait)*float64(c.limit)/float64(c.Per))
	case c.Algorithm == TokenBucket && c.Burst > 0:
		return c.Burst
	default:
		return c.limit
	}
}
