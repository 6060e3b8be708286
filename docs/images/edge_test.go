// Package images holds the manual's pictures, and the tests that draw them.
package images

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/otp/otp/internal/limits"
	"github.com/otp/otp/internal/secret"
	"github.com/otp/otp/internal/store"
)

var update = flag.Bool("update", false, "draw the pictures anew")

// Four requests a second, for ten seconds on each side of the minute.
const (
	first, edge, last = 50 * time.Second, time.Minute, 70 * time.Second
	gap               = 250 * time.Millisecond
)

// run returns when each admitted request of the burst goes ahead.
func run(t *testing.T, rule limits.Rule) (passed []time.Duration) {
	t.Helper()
	rule.Name, rule.Limit, rule.Per, rule.Mode = "edge", 20, time.Minute, limits.Enforce
	stack, err := limits.NewStack("plot", []limits.Rule{rule})
	if err != nil {
		t.Fatal(err)
	}
	var elapsed atomic.Int64
	counters := store.InProcess(func() time.Time {
		return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(elapsed.Load()))
	})
	defer counters.Close()
	limiter := limits.New(counters, secret.NewKeyring("testsecret00000000000000000000"))
	for at := first; at < last; at += gap {
		elapsed.Store(int64(at))
		d, err := limiter.Spend(t.Context(), &limits.Request{Stack: stack})
		if err != nil {
			t.Fatal(err)
		}
		if d.Refusal == nil {
			passed = append(passed, (at + d.Delay).Round(gap))
		}
	}
	return passed
}

// The picture has a background of its own, because a page's theme need not be the system's.
const head = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 340" width="800" role="img" font-family="system-ui, sans-serif" font-size="14">
<title>What five algorithms admit of a burst across a window's edge</title>
<style>
svg { --paper: #fff; --ink: #1f2328; --faint: #c5ccd3; --mark: #0969da }
@media (prefers-color-scheme: dark) { svg { --paper: #0d1117; --ink: #e6edf3; --faint: #484f58; --mark: #58a6ff } }
text { fill: var(--ink) } path { stroke: var(--faint) } .passed { stroke: var(--mark); stroke-width: 3 }
</style>
<rect width="800" height="340" rx="8" fill="#fff" style="fill: var(--paper)"/>
<text x="20" y="30" font-weight="600">20 a minute, and 80 requests in 20 seconds</text>
<text x="20" y="50" font-size="12">A grey mark is a request. A blue one is a request that goes ahead.</text>
<text x="780" y="76" font-size="12" text-anchor="end">admitted</text>
`

func TestTheWindowEdgePlotIsCurrent(t *testing.T) {
	x := func(at time.Duration) int { return 160 + int((at-first)/gap)*5 }
	var svg strings.Builder
	svg.WriteString(head)
	marks := func(class string, y, height int, times []time.Duration) {
		fmt.Fprintf(&svg, `<path class="%s" d="`, class)
		for _, at := range times {
			fmt.Fprintf(&svg, "M%d %dv%d", x(at), y-height/2, height)
		}
		svg.WriteString("\"/>\n")
	}
	var asked []time.Duration
	for at := first; at < last; at += gap {
		asked = append(asked, at)
	}
	marks("edge", 192, 220, []time.Duration{edge})
	fmt.Fprintf(&svg, `<text x="%d" y="76" font-size="12" text-anchor="middle">the window's edge</text>`+"\n", x(edge))
	for at := first; at <= last+5*time.Second; at += 5 * time.Second {
		fmt.Fprintf(&svg, `<text x="%d" y="322" font-size="12" text-anchor="middle">%.0f s</text>`+"\n", x(at), at.Seconds())
	}
	for i, row := range []struct {
		rule limits.Rule
		want int // as docs/limits.md says
	}{
		{limits.Rule{Algorithm: limits.FixedWindow}, 40},
		{limits.Rule{Algorithm: limits.SlidingWindow}, 20},
		{limits.Rule{Algorithm: limits.SlidingCounter}, 20},
		{limits.Rule{Algorithm: limits.TokenBucket}, 26},
		{limits.Rule{Algorithm: limits.LeakyBucket, MaxWait: 6 * time.Second}, 9},
	} {
		passed, y := run(t, row.rule), 104+44*i
		if len(passed) != row.want {
			t.Errorf("%s admits %d, want %d", row.rule.Algorithm, len(passed), row.want)
		}
		marks("asked", y, 10, asked)
		marks("passed", y, 22, passed)
		fmt.Fprintf(&svg, `<text x="20" y="%d">%s</text><text x="780" y="%[1]d" font-weight="600" text-anchor="end">%[3]d</text>`+"\n", y+5, row.rule.Algorithm, len(passed))
	}
	svg.WriteString("</svg>\n")

	if *update {
		if err := os.WriteFile("window-edge.svg", []byte(svg.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if drawn, err := os.ReadFile("window-edge.svg"); err != nil || string(drawn) != svg.String() {
		t.Error("window-edge.svg is out of date: run go test ./docs/images -update")
	}
}
