package limits

import (
	"context"
	"slices"
	"time"

	"github.com/otp/otp/internal/store"
)

// lookUp, in place of a standing, has spend.lua read the owner's.
const lookUp = 255

// group is the windows that one script call can weigh: on one Redis all, on a Cluster those of one tag.
type group struct {
	windows  []counter
	hasOwner bool
	hasTrial bool
}

// weigh goes through the groups in turn. Once one refuses, the rest are only read, for their
// waits; what earlier ones spent is in the Receipt, for the caller to give back.
func (l *Limiter) weigh(ctx context.Context, p *plan, spend bool, trial *Trial) (Decision, error) {
	d := Decision{Owner: p.owner, Verdicts: make([]Verdict, 0, len(p.windows)+1)}
	for _, g := range l.groups(p, trial != nil) {
		call := g.call(p, d.Standing, spend && d.Refusal == nil)
		if g.hasTrial {
			call.Script, call.Durable = trial.Script, trial.Durable
			call.Keys, call.Args = append(call.Keys, trial.Key), append(call.Args, trial.Args...)
		}
		if err := l.store.RunAll(ctx, call); err != nil {
			return d, err
		}
		reply := call.Reply()
		spent := g.read(&reply, &d)
		if g.hasTrial {
			trial.Reply, trial.Replicated, trial.spent = reply, call.Replicated, spent
		}
	}
	return d, nil
}

// groups puts the owner's first, since the others need its standing. A trial cannot be undone,
// so with one the owner's goes last.
func (l *Limiter) groups(p *plan, hasTrial bool) []group {
	hasOwner := p.owner.tag != ""
	if !l.store.Sharded() {
		if len(p.windows) == 0 && !hasOwner {
			return nil
		}
		return []group{{windows: p.windows, hasOwner: hasOwner, hasTrial: hasTrial}}
	}
	owner, others := group{hasOwner: true, hasTrial: hasTrial}, []group{}
	needStanding := false
	for _, c := range p.windows {
		if c.tag == p.owner.tag {
			owner.windows = append(owner.windows, c)
			continue
		}
		needStanding = needStanding || c.usesStanding()
		if i := slices.IndexFunc(others, func(g group) bool { return g.windows[0].tag == c.tag }); i >= 0 {
			others[i].windows = append(others[i].windows, c)
		} else {
			others = append(others, group{windows: []counter{c}})
		}
	}
	switch {
	case !hasOwner:
		return others
	case !hasTrial:
		return slices.Insert(others, 0, owner)
	case needStanding:
		others = slices.Insert(others, 0, group{hasOwner: true})
	}
	return append(others, owner)
}

func (g *group) call(p *plan, standing Standing, spend bool) *store.Call {
	const headerSize, windowSize = 16, 50
	keys := make([]string, 0, len(g.windows)+2)
	args := make(store.Args, 0, headerSize+windowSize*len(g.windows)).Bool(spend)
	if g.hasOwner {
		standing = lookUp
	}
	args = append(args.Byte(byte(standing)), p.owner.marks[:]...).Byte(byte(len(g.windows))).Byte(byte(len(g.windows) >> 8))
	for i := range g.windows {
		c := &g.windows[i]
		keys = append(keys, c.key)
		args = args.Byte(c.windowKind()).Bool(c.Mode == Shadow).Int(c.Per.Milliseconds()).Int(c.units)
		for standing := range standings {
			args = args.Int(c.limitAt(standing))
		}
	}
	if g.hasOwner {
		keys = append(keys, p.owner.key())
	}
	return &store.Call{Script: spendScript, Keys: keys, Args: args}
}

// windowKind is the algorithm's number in spend.lua.
func (r *Rule) windowKind() byte {
	switch r.Algorithm {
	case SlidingCounter:
		return 1
	case FixedWindow:
		return 2
	default:
		return 0
	}
}

// read adds spend.lua's verdicts to the decision, and reports whether it spent.
func (g *group) read(reply *store.Reply, d *Decision) bool {
	d.Standing = Standing(reply.Byte())
	spent := reply.Byte() == 1
	if spent && d.Receipt == nil {
		d.Receipt = make(Receipt, 0, cap(d.Verdicts))
	}
	for i := range g.windows {
		c := &g.windows[i]
		v := c.verdict(c.limitAt(d.Standing))
		v.Seen = reply.Int()
		v.Wait = time.Duration(reply.Int()) * time.Millisecond
		v.Reset = time.Duration(reply.Int()) * time.Millisecond
		if stamp := reply.Int(); stamp != 0 {
			v.Spent = c.units
			d.Receipt = append(d.Receipt, charge{c.rule, c.key, c.units, stamp})
		}
		if v.Limit != exempt {
			d.record(v)
		}
	}
	return spent
}

func (c *counter) verdict(limit int64) Verdict {
	return Verdict{Stack: c.stack, Rule: c.Rule, Limit: limit, key: c.key}
}
