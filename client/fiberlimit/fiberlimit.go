// Package fiberlimit puts a [client.Gate] in front of fiber routes. It stands apart so that users
// of net/http do not link fiber.
package fiberlimit

import (
	"github.com/gofiber/fiber/v2"

	"github.com/otp/otp/client"
)

// New returns middleware for a stack that counts by the client's address. That comes from the
// connection, or as [client.Behind] says: never from fiber's IP, which believes the leftmost
// entry of X-Forwarded-For, the one that a client writes.
func New(gate *client.Gate) fiber.Handler {
	return By(gate, func(*fiber.Ctx) client.Subject { return client.Subject{} })
}

// By returns middleware for a stack that counts by more, such as the account. A handler behind
// either kind has its request refunded with gate.Succeeded(c.UserContext()).
func By(gate *client.Gate, describe func(*fiber.Ctx) client.Subject) fiber.Handler {
	return func(c *fiber.Ctx) error {
		visitor := client.Visitor{Subject: describe(c), Peer: c.Context().RemoteAddr().String()}
		for _, line := range c.Request().Header.PeekAll(fiber.HeaderXForwardedFor) {
			visitor.ForwardedFor = append(visitor.ForwardedFor, string(line))
		}
		ctx, stop := gate.Admit(c.UserContext(), visitor, c.Set)
		if stop != nil {
			return fiber.NewError(stop.Status, stop.Text)
		}
		c.SetUserContext(ctx)
		return c.Next()
	}
}
