package servertest

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/otp/otp/internal/sender"
)

// Outbox is a provider that keeps what it is given. Instances may share one.
type Outbox struct {
	mu       sync.Mutex
	messages []sender.Message
	failures []sender.Class
}

// Send implements sender.Provider.
func (o *Outbox) Send(_ context.Context, msg sender.Message) (string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.failures) > 0 {
		class := o.failures[0]
		if o.failures = o.failures[1:]; class == sender.Unknown {
			o.messages = append(o.messages, msg)
		}
		return "", &sender.Error{Class: class, Detail: "could not send " + msg.Text + " to " + msg.To}
	}
	o.messages = append(o.messages, msg)
	return "message-" + strconv.Itoa(len(o.messages)), nil
}

// Fail has the next attempts fail, one for each class. One of class Unknown still arrives.
func (o *Outbox) Fail(classes ...sender.Class) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.failures = append(o.failures, classes...)
}

// Messages returns all that arrived, oldest first.
func (o *Outbox) Messages() []sender.Message {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.messages)
}

// Code returns the code in the last message to a phone, or "".
func (o *Outbox) Code(to string) string {
	for _, msg := range slices.Backward(o.Messages()) {
		if msg.To == to {
			return msg.Code
		}
	}
	return ""
}
