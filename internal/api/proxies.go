package api

import (
	"bytes"
	"net/netip"
	"slices"

	"github.com/gofiber/fiber/v2"

	"github.com/otp/otp/internal/field"
	"github.com/otp/otp/internal/subject"
)

// Proxies are those whose word on a client's address is believed.
type Proxies []netip.Prefix

// Contain reports whether the address is one of theirs.
func (p Proxies) Contain(addr netip.Addr) bool {
	return slices.ContainsFunc(p, func(r netip.Prefix) bool { return r.Contains(addr) })
}

// Peer returns the address that the request came from.
func (c *Call) Peer() netip.Addr {
	peer, _ := netip.AddrFromSlice(c.Context().RemoteIP())
	return peer.Unmap()
}

// Client returns the peer or, if that is a proxy, reads X-Forwarded-For. Each proxy appends the
// address that called it, so the client is the rightmost that is no proxy, and all to its left is its
// own invention, which is never read. If all are proxies, the first of them made the request.
func (p Proxies) Client(c *Call) (client netip.Addr, err error) {
	if !p.Contain(c.Peer()) {
		return c.Peer(), nil
	}
	for _, line := range slices.Backward(c.Request().Header.PeekAll(fiber.HeaderXForwardedFor)) {
		for len(line) > 0 {
			comma := bytes.LastIndexByte(line, ',')
			hop := bytes.TrimSpace(line[comma+1:])
			if line = line[:max(comma, 0)]; len(hop) == 0 {
				continue
			}
			if client, err = subject.ParseIP(string(hop)); err != nil {
				return client, field.Errorf(fiber.HeaderXForwardedFor, "has an entry from a trusted proxy that %v", err)
			}
			if !p.Contain(client) {
				return client, nil
			}
		}
	}
	if !client.IsValid() {
		return client, field.Errorf(fiber.HeaderXForwardedFor, "is required: have the gateway set it to the client's address")
	}
	return client, nil
}
