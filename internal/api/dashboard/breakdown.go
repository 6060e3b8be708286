package dashboard

import (
	"cmp"
	"maps"
	"slices"

	"github.com/otp/otp/internal/audit"
	"github.com/otp/otp/internal/field"
)

// tally sums events by how they ended.
type tally struct {
	Sent, Verified, Rejected, Failed, Undelivered int64
	Cost                                          field.Money
}

func (t *tally) add(c *audit.Count) {
	t.Cost += c.Cost
	switch {
	case c.Outcome == audit.Sent:
		t.Sent += c.Count
	case c.Outcome == audit.Approved && c.Action == audit.Check:
		t.Verified += c.Count
	case c.Outcome == audit.Rejected:
		t.Rejected += c.Count
	case c.Outcome == audit.Failed:
		t.Failed += c.Count
	case c.Outcome == audit.Undelivered:
		t.Undelivered += c.Count
	}
}

// Conversion is the share of the messages sent that led to a right code.
func (t tally) Conversion() string { return percent(t.Verified, t.Sent) }

// Suspect reports whether so few codes are entered that somebody should look.
func (t tally) Suspect() bool { return t.Sent >= 10 && 2*t.Verified < t.Sent }

// Each is the cost of one verification.
func (t tally) Each() field.Money {
	const shown = 1000 // millionths
	return (t.Cost/field.Money(max(t.Verified, 1)) + shown/2) / shown * shown
}

// breakdownBy groups finely enough for one query to fill every table of the overview.
var breakdownBy = []string{"action", "outcome", "code", "rule", "country", "provider"}

type breakdown struct {
	Total                 tally
	Causes                []causeCount // of rejections, the commonest first
	Countries             []string     // the costliest first
	ByCountry, ByProvider map[string]tally
}

// causeCount has a Code only if it has no Rule.
type causeCount struct {
	Rule, Code string
	Count      int64
}

func (c causeCount) Name() string { return cause(c.Rule, c.Code) }

func breakDown(counts []audit.Count) breakdown {
	b := breakdown{ByCountry: map[string]tally{}, ByProvider: map[string]tally{}}
	causes := map[causeCount]int64{}
	for _, c := range counts {
		b.Total.add(&c)
		addTo(b.ByCountry, c.Country, &c)
		addTo(b.ByProvider, c.Provider, &c)
		if c.Rule != "" {
			c.Code = ""
		}
		if c.Outcome == audit.Rejected {
			causes[causeCount{Rule: c.Rule, Code: c.Code}] += c.Count
		}
	}
	for cause, count := range causes {
		b.Causes = append(b.Causes, causeCount{cause.Rule, cause.Code, count})
	}
	slices.SortFunc(b.Causes, func(x, y causeCount) int {
		return cmp.Or(cmp.Compare(y.Count, x.Count), cmp.Compare(x.Name(), y.Name()))
	})
	b.Countries = slices.SortedFunc(maps.Keys(b.ByCountry), func(first, second string) int {
		x, y := b.ByCountry[first], b.ByCountry[second]
		return cmp.Or(cmp.Compare(y.Cost, x.Cost), cmp.Compare(y.Sent+y.Rejected, x.Sent+x.Rejected), cmp.Compare(first, second))
	})
	b.Causes, b.Countries = b.Causes[:min(len(b.Causes), shownCauses)], b.Countries[:min(len(b.Countries), shownCountries)]
	return b
}

func addTo(tallies map[string]tally, name string, c *audit.Count) {
	t := tallies[name]
	if t.add(c); name != "" && t != (tally{}) {
		tallies[name] = t
	}
}
