package routing

import (
	"io"

	"github.com/otp/otp/internal/sender"
	"github.com/otp/otp/internal/sender/console"
	"github.com/otp/otp/internal/sender/discard"
	"github.com/otp/otp/internal/sender/webhook"
)

const (
	typeConsole = "console"
	typeDiscard = "discard"
)

// site is what a provider needs to know of the service that it runs in.
type site struct {
	receiptURL string // empty without public_url
	console    io.Writer
}

// builders make each type of provider. None opens a connection, so validation calls them too.
var builders = map[string]func(*Provider, site) (sender.Provider, error){
	typeConsole: func(_ *Provider, s site) (sender.Provider, error) { return console.New(s.console), nil },
	typeDiscard: func(*Provider, site) (sender.Provider, error) { return discard.Provider{}, nil },
	"webhook":   func(p *Provider, _ site) (sender.Provider, error) { return webhook.New(p.URL, p.Secret) },
}

func (p *Provider) build(publicURL string, console io.Writer) (sender.Provider, error) {
	s := site{console: console}
	if publicURL != "" {
		s.receiptURL = publicURL + "/v1/receipts/" + p.Name
	}
	return builders[p.Type](p, s)
}
