// Package console prints messages instead of sending them.
package console

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/otp/otp/internal/phone"
	"github.com/otp/otp/internal/sender"
)

var oneLine = strings.NewReplacer("\n", `\n`, "\r", `\r`)

// Provider writes one line for each message.
type Provider struct {
	mu  sync.Mutex
	out io.Writer
}

// New returns a Provider that writes to out.
func New(out io.Writer) *Provider { return &Provider{out: out} }

// Send prints the masked phone and the text.
func (p *Provider) Send(_ context.Context, msg sender.Message) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, err := fmt.Fprintf(p.out, "SMS to %s: %s\n", phone.Mask(msg.To), oneLine.Replace(msg.Text)); err != nil {
		return "", &sender.Error{Class: sender.Fault, Detail: err.Error()}
	}
	return "", nil
}
