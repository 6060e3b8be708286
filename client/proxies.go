package client

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Proxies are the ranges of your own load balancers: those whose X-Forwarded-For is believed.
// With none, the client is whoever made the connection.
type Proxies []netip.Prefix

// ClientIP returns the address of the end user behind a request, or "" if the connection has none.
func (p Proxies) ClientIP(r *http.Request) string {
	return p.Resolve(r.RemoteAddr, r.Header.Values("X-Forwarded-For"))
}

// Resolve is ClientIP for any framework. It walks back from the connection's peer through the lines
// of X-Forwarded-For, and stops at the first address that is not a proxy's: whatever stands to the
// left of that is the client's own claim.
func (p Proxies) Resolve(peer string, forwardedFor []string) string {
	addr := parseAddr(peer)
	if !addr.IsValid() {
		return ""
	}
	for rest := strings.Join(forwardedFor, ","); p.contain(addr); {
		comma := strings.LastIndexByte(rest, ',')
		hop := parseAddr(rest[comma+1:])
		if !hop.IsValid() {
			break
		}
		addr, rest = hop, rest[:max(comma, 0)]
	}
	return addr.String()
}

func (p Proxies) contain(addr netip.Addr) bool {
	return slices.ContainsFunc(p, func(prefix netip.Prefix) bool { return prefix.Contains(addr) })
}

// parseAddr takes an address with or without a port, and returns the zero one for anything else.
func parseAddr(text string) netip.Addr {
	text = strings.TrimSpace(text)
	withPort, err := netip.ParseAddrPort(text)
	addr := withPort.Addr()
	if err != nil {
		addr, _ = netip.ParseAddr(strings.Trim(text, "[]"))
	}
	return addr.Unmap().WithZone("")
}
