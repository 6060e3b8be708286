package limits_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/otp/otp/internal/limits"
	"github.com/otp/otp/internal/store/storetest"
)

// spend is one admitted request, as the model keeps it.
type spend struct {
	at, units int64
	receipt   limits.Receipt
}

// counts says, in the plainest way, whether a spend at one millisecond still counts at another.
var counts = map[limits.Algorithm]func(at, now, per int64) bool{
	limits.SlidingWindow: func(at, now, per int64) bool { return now-at < per },
	limits.FixedWindow:   func(at, now, per int64) bool { return now/per == at/per },
	limits.SlidingCounter: func(at, now, per int64) bool {
		slot := (per + 59) / 60
		return now-((at/slot+1)*slot-1) < per
	},
}

func windowsMatchTheirModels(t *testing.T, open storetest.Opener) {
	for algorithm, stillCounts := range counts {
		for name, c := range map[string]struct{ limit, per, maxCost, maxStep int64 }{
			"small":    {5, 1_000_000, 3, 300_000},
			"long log": {150, 6_000_000, 2, 60_000},
			"huge":     {limits.MaxLimit, 1_000_000, limits.MaxLimit / 3, 200_000}, // the stored sums wrap around
		} {
			t.Run(string(algorithm)+"/"+name, func(t *testing.T) {
				w := newWorld(t, open, using(algorithm, window("rule", c.limit, time.Duration(c.per)*time.Millisecond, "ip")))
				random := rand.New(rand.NewPCG(1, uint64(c.limit)))
				var spends []spend
				seenAt := func(now int64) (seen int64) {
					for _, s := range spends {
						if stillCounts(s.at, now, c.per) {
							seen += s.units
						}
					}
					return seen
				}

				for range 500 {
					if random.IntN(4) > 0 { // otherwise in the same millisecond
						w.clock.Advance(time.Duration(random.Int64N(c.maxStep)) * time.Millisecond)
					}
					if len(spends) > 0 && random.IntN(8) == 0 {
						i := len(spends) - 1 - random.IntN(min(len(spends), 100))
						w.must(w.Refund(t.Context(), spends[i].receipt))
						spends = slices.Delete(spends, i, i+1)
					}

					now, req := w.clock.Now().UnixMilli(), w.request(from("a", "192.0.2.1"))
					req.Cost = 1 + random.Int64N(c.maxCost)
					fitsAt := func(at int64) bool { return seenAt(at)+req.Cost <= c.limit }
					d, err := w.anotherInstance().Spend(t.Context(), req)
					w.must(err)
					equal(t, "the count", d.Verdicts[0].Seen, seenAt(now))
					equal(t, "admitted", d.Refusal == nil, fitsAt(now))
					if d.Refusal == nil {
						spends = append(spends, spend{now, req.Cost, d.Receipt})
					} else if retry := now + d.Refusal.Wait.Milliseconds(); !fitsAt(retry) || fitsAt(retry-1) {
						t.Fatalf("a wait of %v is not the shortest that works", d.Refusal.Wait)
					}
				}

				if algorithm != limits.FixedWindow {
					noSpanHoldsMore(t, spends, c.limit, c.per)
				}
			})
		}
	}
}

func noSpanHoldsMore(t *testing.T, spends []spend, limit, span int64) {
	for i, first := range spends {
		var units int64
		for _, s := range spends[i:] {
			if s.at-first.at < span {
				units += s.units
			}
		}
		if units > limit {
			t.Fatalf("%d units were admitted in the span from %d", units, first.at)
		}
	}
}

// redis_rate asks Redis for the time, so only the in-process store can run it on the test's clock.
// The model is a bucket that drains one unit each quarter of a second.
func TestBucketsMatchTheirModels(t *testing.T) {
	t.Parallel()
	const interval = 250 * time.Millisecond
	token := with(using(limits.TokenBucket, window("rule", 4, time.Second, "ip")), func(r *limits.Rule) { r.Burst = 6 })
	leaky := with(using(limits.LeakyBucket, window("rule", 4, time.Second, "ip")), func(r *limits.Rule) { r.MaxWait = time.Second })

	for _, rule := range []limits.Rule{token, leaky} {
		t.Run(string(rule.Algorithm), func(t *testing.T) {
			w := newWorld(t, storetest.InProcess, rule)
			random := rand.New(rand.NewPCG(2, 3))
			var backlog time.Duration
			for range 2000 {
				step := time.Duration(random.IntN(8)) * interval / 2
				w.clock.Advance(step)
				backlog = max(0, backlog-step)

				req := w.request(from("a", "192.0.2.1"))
				req.Cost = 1 + random.Int64N(3)
				needs := time.Duration(req.Cost) * interval
				wait, delay := backlog+needs-6*interval, time.Duration(0)
				if rule.Algorithm == limits.LeakyBucket {
					wait, delay = backlog-rule.MaxWait, backlog
				}

				d, err := w.anotherInstance().Spend(t.Context(), req)
				w.must(err)
				equal(t, "admitted", d.Refusal == nil, wait <= 0)
				switch {
				case d.Refusal != nil:
					equal(t, "the wait", d.Refusal.Wait, wait)
				case random.IntN(10) == 0:
					w.must(w.Refund(t.Context(), d.Receipt))
				default:
					equal(t, "the delay", d.Delay, delay)
					backlog += needs
				}
			}
		})
	}
}
