package chaos

import (
	"cmp"
	"net/http"
	"time"
)

// report logs what clients saw of one fault. Its times are figures for a reader, and never asserted.
func (w *world) report(name string, during span) {
	var (
		calls, unavailable, unanswered int
		slowest                        time.Duration
		outage                         span
	)
	for _, c := range w.calls() {
		if !c.overlaps(during) {
			continue
		}
		calls++
		if !c.answered() {
			unanswered++
		} else if c.got.status == http.StatusServiceUnavailable {
			unavailable++
			slowest = max(slowest, c.end.Sub(c.start))
			outage = span{cmp.Or(outage.start, c.start), c.end}
		}
	}
	w.t.Logf("%-32s %5.1fs %5d calls %3d unanswered %5d got 503, over %4.1fs, the slowest in %v", name,
		during.end.Sub(during.start).Seconds(), calls, unanswered, unavailable, outage.end.Sub(outage.start).Seconds(), slowest.Round(time.Millisecond))
}

// summarise logs the size of the run, and what its excuses hid from the checker.
func (w *world) summarise() {
	h := w.history
	approvals, events, outcomes := 0, 0, map[string]int{}
	for _, c := range h.calls {
		if c.kind == check && c.granted() {
			approvals++
		} else if c.got.Problem != "" {
			outcomes[cmp.Or(c.got.Rule, c.got.Problem)]++
		}
	}
	for _, count := range h.audit {
		events += count
	}
	w.t.Logf("%d calls, %d messages, %d approvals, %d audit events, %d counted as lost; refusals: %v",
		len(h.calls), len(h.messages), approvals, events, h.lost, outcomes)
	for _, s := range h.unreplicated {
		w.t.Logf("writes were at risk for %v", s.end.Sub(s.start).Round(time.Millisecond))
	}
	if len(h.unreplicated) > 0 {
		h.unreplicated = nil
		w.t.Logf("failovers let %d counters pass their limit", len(h.breaches()[limitsHold]))
	}
}
