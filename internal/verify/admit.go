package verify

import (
	"context"

	"github.com/otp/otp/internal/limits"
	"github.com/otp/otp/internal/policy"
	"github.com/otp/otp/internal/pumping"
	"github.com/otp/otp/internal/refusal"
	"github.com/otp/otp/internal/subject"
)

// admit spends the limits and stores the code. A passed challenge matters only to a send that
// would otherwise be refused, so that apps that challenge everybody do not use up its allowance.
func (x *send) admit(ctx context.Context) error {
	if x.test {
		return x.storeCode(ctx)
	}
	refused := refusal.From(x.attempt(ctx, false))
	if refused == nil {
		return nil
	}
	byAddress := refused.Verdict != nil && refused.Verdict.Rule.CountsByAddress()
	refused.Challenge = byAddress || refused.Code == refusal.SuspectedPumping
	if refused.Challenge && x.req.ChallengePassed {
		return x.attempt(ctx, true)
	}
	return refused
}

func (x *send) attempt(ctx context.Context, challenged bool) error {
	trusted := challenged || x.listed.Allowed != nil
	watched := !trusted && x.Pumping.Mode != limits.Off
	if err := x.holdStrangers(ctx, watched); err != nil {
		return err
	}

	req := limits.Request{
		Subject: x.who, Owner: subject.Phone, Price: int64(x.plan.Price()),
		Stack: x.Policy.Send, Also: [2]*limits.Stack{x.Budget}, SkipAddressRules: trusted,
	}
	if challenged {
		req.Also[1] = x.Challenge
	}
	var err error
	if x.admitted, err = x.limiter.Spend(ctx, &req); err != nil {
		return err
	}
	x.recorder.Weighed(ctx, &x.event, &x.admitted)
	if x.admitted.Refusal != nil {
		return limited(x.admitted.Refusal)
	}
	x.sleep(x.admitted.Delay)

	x.counted, x.returning = watched, x.admitted.Standing >= limits.Returning
	if err = x.storeCode(ctx); err == nil && watched {
		if err = x.detect(ctx); err != nil {
			x.withdraw(ctx)
		}
	}
	if err != nil {
		x.refund(ctx, x.admitted.Receipt)
	}
	return err
}

func limited(v *limits.Verdict) *refusal.Refusal {
	if v.Stack == policy.BudgetStack {
		return refusal.Limited(refusal.BudgetExhausted, v)
	}
	return refusal.Limited(refusal.RateLimited, v)
}

// holdStrangers refuses, before anything is spent, a number that has never verified and that a
// lockdown or a block known to this instance covers. An attack thus takes no tokens from users.
func (x *send) holdStrangers(ctx context.Context, watched bool) error {
	var refused *refusal.Refusal
	if x.listed.Lockdown != nil {
		refused = refusal.Listed(x.listed.Lockdown)
	} else if watched { // the standing is not known yet, so this asks as for a stranger
		refused = suspected(x.detector.Blocked(x.Pumping, x.asPumping()))
	}
	if refused == nil {
		return nil
	}
	standing, err := x.limiter.Standing(ctx, x.limiter.Proof(subject.Phone, &x.who))
	if err != nil || standing >= limits.Returning {
		return err
	}
	return refused
}

func (x *send) storeCode(ctx context.Context) (err error) {
	if !x.chosen {
		x.code = newCode(x.Codes.Length)
	}
	x.at = x.newest(x.who.Phone, x.who.App, x.who.Purpose, x.req.Context)
	x.issued, err = x.issue(ctx, x.at, x.req.Context, &x.origin, x.Codes.TTL, x.Codes.Guesses)
	x.at.nonce = x.issued.nonce
	return err
}

// detect shows a new code to the detector, which counts it or refuses it.
func (x *send) detect(ctx context.Context) error {
	if x.issued.result == repeated {
		return nil
	}
	block, err := x.detector.Admit(ctx, x.Pumping, x.asPumping())
	if err != nil || block == nil {
		return err
	}
	if x.Pumping.Mode == limits.Shadow {
		x.recorder.Shadow(ctx, &x.event, suspected(block))
		return nil
	}
	return suspected(block)
}

func (o *origin) asPumping() pumping.Send {
	return pumping.Send{Phone: o.who.Phone, Country: o.who.Country, Returning: o.returning, Unreported: o.unreported, IP: o.who.IP}
}

func suspected(block *pumping.Block) *refusal.Refusal {
	if block == nil {
		return nil
	}
	return &refusal.Refusal{
		Code: refusal.SuspectedPumping, Rule: block.Rule, Reason: block.Explain(), Limit: block.Expected, Seen: block.Seen,
		Detail: "Sends to numbers like this one look like SMS pumping. Have the person pass a challenge, then send again with challenge_passed.",
	}
}

// withdraw takes back a send of the code that never left. An earlier send of it stays valid.
func (x *send) withdraw(ctx context.Context) {
	_, err := x.amend(ctx, "", x.at, withdraw, 0, "")
	x.recorder.Fault(ctx, "a code that was not sent could not be withdrawn", err)
}

func (x *send) refund(ctx context.Context, receipt limits.Receipt) {
	x.recorder.Fault(ctx, "a refund failed, so its units stay spent", x.limiter.Refund(ctx, receipt))
}
