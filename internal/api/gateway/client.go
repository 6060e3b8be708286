package gateway

import (
	"bytes"
	"net/netip"
	"slices"

	"github.com/gofiber/fiber/v2"

	"github.com/otp/otp/internal/field"
	"github.com/otp/otp/internal/subject"
)

// proxies are those whose word on a client's address is believed.
type proxies []netip.Prefix

func (p proxies) contain(addr netip.Addr) bool {
	return slices.ContainsFunc(p, func(r netip.Prefix) bool { return r.Contains(addr) })
}

// client reads the X-Forwarded-For lines of a trusted peer. Each proxy appends the address that
// called it, so the client is the rightmost that is no proxy, and all to its left is its own
// invention, which is never read. If all are proxies, the first of them made the request.
func (p proxies) client(lines [][]byte) (client netip.Addr, err error) {
	for _, line := range slices.Backward(lines) {
		for len(line) > 0 {
			comma := bytes.LastIndexByte(line, ',')
			hop := bytes.TrimSpace(line[comma+1:])
			if line = line[:max(comma, 0)]; len(hop) == 0 {
				continue
			}
			if client, err = subject.ParseIP(string(hop)); err != nil {
				return client, field.Errorf(fiber.HeaderXForwardedFor, "has an entry from a trusted proxy that %v", err)
			}
			if !p.contain(client) {
				return client, nil
			}
		}
	}
	if !client.IsValid() {
		return client, field.Errorf(fiber.HeaderXForwardedFor, "is required: have the gateway set it to the client's address")
	}
	return client, nil
}
