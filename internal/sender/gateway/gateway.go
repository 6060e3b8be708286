// Package gateway is the `http` provider: it calls any HTTP API from a request written as a template.
// Request and Caller know nothing of SMS, and serve other callers with variables of their own.
package gateway

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/nyaruka/phonenumbers"

	"github.com/otp/otp/internal/field"
	"github.com/otp/otp/internal/sender"
)

// variables leaves out the purpose: a caller chooses it, so it must have no way into a text.
var variables = []string{"text", "code", "to", "to_digits", "to_national", "country", "minutes", "locale", "app", "id"}

// Answers says how to read a gateway's answers, beyond success. All of it is optional.
type Answers struct {
	BadNumber, Blocked, Throttled *Test
	MessageID                     string // the path of the id in a JSON answer
}

// Provider is a sender.Provider.
type Provider struct {
	caller  *Caller
	answers Answers
}

// New returns a Provider, or a *field.Error.
func New(request Request, answers Answers) (*Provider, error) {
	caller, err := request.Compile(variables)
	err = cmp.Or(err, field.Within("bad_number", answers.BadNumber.validate()),
		field.Within("blocked", answers.Blocked.validate()), field.Within("throttled", answers.Throttled.validate()))
	switch {
	case err != nil:
		return nil, err
	case !caller.used["to"] && !caller.used["to_digits"] && !caller.used["to_national"]:
		return nil, field.Errorf("body", "or url must hold the number: {{to}}, {{to_digits}} or {{to_national}}")
	case !caller.used["text"] && !caller.used["code"]:
		return nil, field.Errorf("body", "or url must hold {{text}} or {{code}}")
	}
	return &Provider{caller, answers}, nil
}

// Send fills in the request and sends it.
func (p *Provider) Send(ctx context.Context, msg sender.Message) (string, error) {
	digits := strings.TrimPrefix(msg.To, "+")
	resp, err := p.caller.Call(ctx, map[string]string{
		"text": msg.Text, "code": msg.Code, "to": msg.To, "to_digits": digits,
		"to_national": strings.TrimPrefix(digits, strconv.Itoa(phonenumbers.GetCountryCodeForRegion(msg.Country))),
		"country":     msg.Country, "minutes": strconv.Itoa(sender.Minutes(msg.TTL)), "locale": msg.Locale, "app": msg.App, "id": msg.ID,
	})
	if err == nil {
		id, _ := lookUp(resp.Body, p.answers.MessageID)
		return id, nil
	}
	refusal := sender.Classify(err)
	switch {
	case resp.Status == 0: // There was no answer to read.
	case p.answers.BadNumber.passes(resp):
		refusal.Class = sender.BadNumber
	case p.answers.Blocked.passes(resp):
		refusal.Class = sender.Blocked
	case p.answers.Throttled.passes(resp):
		refusal.Class = sender.Throttled
	}
	return "", refusal
}
