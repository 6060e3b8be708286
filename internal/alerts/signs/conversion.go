package signs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/otp/otp/internal/alerts"
	"github.com/otp/otp/internal/audit"
	"github.com/otp/otp/internal/verify"
)

const (
	conversionWindow = 30 * time.Minute
	usualSpan        = 7 * 24 * time.Hour
	// A code is not held against its app until its user has had time to enter it.
	typingTime = 2 * time.Minute
	// With fewer approvals to expect, chance alone would halve them now and then. It also leaves
	// out an app that has never reported a right code.
	minExpected = 20
)

// market is an app's traffic to one country, or to all if that is "".
type market struct{ app, country string }

type funnel struct{ sent, approved int64 }

func (f funnel) rate() float64 { return min(1, float64(f.approved)/float64(f.sent)) }

// conversion makes one finding of an app, however many of its countries have fallen.
func (s *Signs) conversion(ctx context.Context) (findings []alerts.Finding, err error) {
	now, p := time.Now(), s.Policy()
	ripe := now.Add(-typingTime).Truncate(time.Minute)
	recent, err := s.funnels(ctx, ripe.Add(-conversionWindow), ripe, time.Minute)
	maps.DeleteFunc(recent, func(m market, f funnel) bool {
		return f.sent < p.Alerts.Thresholds.ConversionSends || p.App(m.app).Unreported
	})
	if err != nil || len(recent) == 0 {
		return nil, err
	}
	week, err := s.funnels(ctx, now.Add(-usualSpan), now, 24*time.Hour)
	if err != nil {
		return nil, err
	}

	byApp, share := map[string]alerts.Finding{}, p.Alerts.Thresholds.Conversion
	for _, m := range slices.SortedFunc(maps.Keys(recent), func(a, b market) int { return cmp.Compare(a.country, b.country) }) {
		f := recent[m]
		usual := funnel{week[m].sent - f.sent, week[m].approved - f.approved}
		if usual.sent < f.sent || usual.rate()*float64(f.sent) < minExpected || f.rate() >= usual.rate()*(1+share)/2 {
			continue
		}
		if earlier, found := byApp[m.app]; !found || earlier.Lingering {
			byApp[m.app] = alerts.Finding{
				Subject: m.app, Title: "Conversion has fallen in the app " + m.app, Lingering: f.rate() >= usual.rate()*share,
				Detail: fmt.Sprintf("Of %d codes sent to %s in %.0f minutes, %.0f%% were entered, where %.0f%% is usual.",
					f.sent, cmp.Or(m.country, "all countries"), conversionWindow.Minutes(), 100*f.rate(), 100*usual.rate()),
			}
		}
	}
	for _, app := range slices.Sorted(maps.Keys(byApp)) {
		findings = append(findings, byApp[app])
	}
	return findings, nil
}

// funnels counts the sends between two times, and the approvals since the first.
func (s *Signs) funnels(ctx context.Context, from, sentUntil time.Time, step time.Duration) (map[market]funnel, error) {
	funnels := map[market]funnel{}
	for _, filter := range []audit.Filter{
		{Action: audit.Send, Outcome: audit.Sent, From: from, To: sentUntil},
		{Action: audit.Check, Outcome: audit.Approved, From: from},
	} {
		counts, err := s.Counts(ctx, audit.CountQuery{Filter: filter, By: []string{"app", "country", "provider"}, Step: step, Total: true})
		if err != nil {
			return nil, err
		}
		for _, c := range counts.Counts {
			if c.Provider == verify.TestProvider {
				continue
			}
			for _, m := range slices.Compact([]market{{c.App, ""}, {c.App, c.Country}}) {
				f := funnels[m]
				if filter.Outcome == audit.Sent {
					f.sent += c.Count
				} else {
					f.approved += c.Count
				}
				funnels[m] = f
			}
		}
	}
	return funnels, nil
}
