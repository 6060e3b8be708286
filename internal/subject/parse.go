package subject

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// MaxText is the longest value, in bytes, of any attribute.
const MaxText = 256

// ParseIP reads an address, with or without a port, zone or brackets.
// An IPv4 address inside an IPv6 one is read as IPv4.
func ParseIP(text string) (netip.Addr, error) {
	text = strings.TrimSpace(text)
	addr, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(text, "["), "]"))
	if err != nil {
		withPort, err := netip.ParseAddrPort(text)
		if err != nil {
			return netip.Addr{}, errors.New("is not one IPv4 or IPv6 address")
		}
		addr = withPort.Addr()
	}
	return addr.Unmap().WithZone(""), nil
}

// ParseRange reads a CIDR range. A bare address stands for that one client: an IPv6 one for its /64.
func ParseRange(text string) (netip.Prefix, error) {
	if addr, err := ParseIP(text); err == nil {
		return addr.Prefix(min(addr.BitLen(), 64))
	}
	prefix, err := netip.ParsePrefix(strings.TrimSpace(text))
	if err != nil {
		return netip.Prefix{}, errors.New("is not an IP address or a CIDR range such as 192.0.2.0/24")
	}
	const mappedBits = 96
	if prefix.Addr().Is4In6() && prefix.Bits() >= mappedBits {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-mappedBits)
	}
	return prefix.Masked(), nil
}

// ParseAccount reads an account name. Case, width, invisible marks and surrounding space
// do not make another account, or an attacker would get a fresh counter from each.
func ParseAccount(text string) (string, error) {
	if !utf8.ValidString(text) {
		return "", errNotUTF8
	}
	visible := strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, text)
	return ParseText(strings.ToLower(norm.NFKC.String(visible)))
}

var errNotUTF8 = errors.New("is not valid UTF-8")

// ParseText reads any other attribute: it is trimmed, and otherwise taken as it is.
func ParseText(text string) (string, error) {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
		return "", errors.New("is empty: give a value or leave the field out")
	case len(text) > MaxText:
		return "", fmt.Errorf("is longer than %d bytes", MaxText)
	case !utf8.ValidString(text):
		return "", errNotUTF8
	case strings.ContainsFunc(text, unicode.IsControl):
		return "", errors.New("holds a control character")
	}
	return text, nil
}
