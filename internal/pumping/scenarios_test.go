package pumping

import (
	"slices"
	"testing"
	"time"

	"github.com/otp/otp/internal/replay/synthetic"
	"github.com/otp/otp/internal/store/storetest"
)

var (
	britain  = synthetic.Numbers{Country: "GB", Patterns: []string{"+4471xxxxxxxx", "+4473xxxxxxxx", "+4478xxxxxxxx"}}
	kenya    = synthetic.Numbers{Country: "KE", Patterns: []string{"+25470xxxxxxx", "+25472xxxxxxx", "+25479xxxxxxx"}}
	iceland  = synthetic.Numbers{Country: "IS", Patterns: []string{"+35466xxxxx", "+35469xxxxx", "+35486xxxxx", "+35489xxxxx"}}
	jersey   = synthetic.Numbers{Country: "JE", Patterns: []string{"+4477977xxxxx", "+4477978xxxxx", "+4477007xxxxx", "+4478297xxxxx"}}
	ordinary = synthetic.Flow{Numbers: britain, For: 6 * time.Hour, PerHour: 30, Conversion: 0.8, Repeats: 0.2}
)

func attack(numbers synthetic.Numbers, perHour, conversion float64) synthetic.Flow {
	return synthetic.Flow{
		Numbers: numbers, From: 2 * time.Hour, For: time.Duration(300 / perHour * float64(time.Hour)),
		PerHour: perHour, Conversion: conversion, Attack: true,
	}
}

func rush(numbers synthetic.Numbers, perHour, conversion float64) synthetic.Flow {
	flow := attack(numbers, perHour, conversion)
	flow.Attack = false
	return flow
}

// Each attack has about 300 requests. What gets through is the cost of noticing it, and hardly grows with its length.
func TestScenarios(t *testing.T) {
	g := synthetic.New(1)
	outage := ordinary
	outage.From, outage.For, outage.Conversion = ordinary.For, 3*time.Hour, 0
	var hops []synthetic.Flow
	for i := range 10 {
		hop := attack(g.Ranges(britain, 1, 4), 300, 0)
		hop.From, hop.For = hop.From+time.Duration(i)*6*time.Minute, 6*time.Minute
		hops = append(hops, hop)
	}
	campus := rush(g.Ranges(britain, 1, 3), 2, 0.9)
	campus.For = 48 * time.Hour

	type flows = []synthetic.Flow
	for _, scenario := range []struct {
		name         string
		flows        flows
		mostAttacks  int
		mostRefusals int
	}{
		{"a launch at home", flows{rush(britain, 2000, 0.8)}, 0, 0},
		{"a launch where most codes are lost", flows{rush(kenya, 400, 0.4)}, 0, 0},
		{"a launch in a dense plan", flows{rush(iceland, 1000, 0.8)}, 0, 0},
		{"a launch on an island with long numbers", flows{rush(jersey, 1000, 0.8)}, 0, 0},
		{"an outage", flows{outage}, 0, 0},
		{"a campus", flows{campus}, 0, 0},
		{"ranges at home", flows{attack(g.Ranges(britain, 4, 4), 1000, 0)}, 14, 0},
		{"a wide range at home", flows{attack(g.Ranges(britain, 1, 6), 1000, 0)}, 12, 1},
		{"a narrow range in a dense plan", flows{attack(g.Ranges(iceland, 1, 2), 1000, 0)}, 5, 0},
		{"a drip", flows{attack(g.Ranges(kenya, 2, 4), 20, 0)}, 9, 0},
		{"an attacker who enters every code", flows{attack(g.Ranges(kenya, 3, 4), 1000, 1)}, 20, 0},
		{"hops between ranges", hops, 25, 0},
		{"a whole country", flows{attack(kenya, 1000, 0)}, 45, 0},
	} {
		traffic := g.Traffic(append(scenario.flows, ordinary)...)
		t.Run(scenario.name, func(t *testing.T) {
			t.Parallel()
			attacks, refusals := play(newRig(t, storetest.InProcess), traffic)
			if attacks > scenario.mostAttacks || refusals > scenario.mostRefusals {
				t.Errorf("%d attack messages were sent and %d users refused; want at most %d and %d",
					attacks, refusals, scenario.mostAttacks, scenario.mostRefusals)
			}
		})
	}
}

// play returns how many attack messages were sent, and how many users were refused.
func play(r *rig, traffic []synthetic.Request) (attacks, refusals int) {
	type entry struct {
		at   time.Duration
		send Send
	}
	var due []entry
	known := map[string]bool{}
	start := r.clock.Now()
	advanceTo := func(at time.Duration) { r.clock.Advance(start.Add(at).Sub(r.clock.Now())) }
	for _, req := range traffic {
		for ; len(due) > 0 && due[0].at <= req.At; due = due[1:] {
			advanceTo(due[0].at)
			r.verify(due[0].send)
			known[due[0].send.Phone] = true
		}
		advanceTo(req.At)
		send := Send{Phone: req.To, Country: req.Country, IP: req.IP, Returning: known[req.To]}
		sent := r.Blocked(r.cfg, send) == nil && r.admit(send) == nil
		if sent && req.VerifyAfter > 0 {
			due = append(due, entry{req.At + req.VerifyAfter, send})
			slices.SortFunc(due, func(a, b entry) int { return int(a.at - b.at) })
		}
		if sent && req.Attack {
			attacks++
		} else if !sent && !req.Attack {
			refusals++
		}
	}
	return attacks, refusals
}
