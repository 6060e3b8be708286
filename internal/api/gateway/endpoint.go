package gateway

import (
	"path"
	"strconv"
	"strings"
	"unicode"

	"github.com/otp/otp/internal/subject"
)

// endpoint gives one spelling to all the URIs that some common server routes alike, so that none
// of them escapes a rule. Every URI has one: the application decides which are malformed.
func endpoint(uri string) string {
	if end := strings.IndexAny(uri, "?#"); end >= 0 {
		uri = uri[:end]
	}
	if scheme, rest, absolute := strings.Cut(uri, "://"); absolute && !strings.Contains(scheme, "/") {
		_, uri, _ = strings.Cut(rest, "/")
	}
	uri = strings.Map(fold, unescape(dropParameters(uri)))
	if !strings.HasPrefix(uri, "/") {
		uri = "/" + uri
	}
	uri = path.Clean(uri)
	return strings.ToValidUTF8(uri[:min(len(uri), subject.MaxText)], "")
}

// dropParameters reads /login;a=b as /login, as Java's servlet containers do.
func dropParameters(uri string) string {
	if !strings.Contains(uri, ";") {
		return uri
	}
	segments := strings.Split(uri, "/")
	for i, segment := range segments {
		segments[i], _, _ = strings.Cut(segment, ";")
	}
	return strings.Join(segments, "/")
}

// unescape differs from url.PathUnescape in that one stray % does not shield the other escapes.
func unescape(uri string) string {
	if !strings.Contains(uri, "%") {
		return uri
	}
	plain := make([]byte, 0, len(uri))
	for i := 0; i < len(uri); i++ {
		b := uri[i]
		if b == '%' && i+2 < len(uri) {
			if value, err := strconv.ParseUint(uri[i+1:i+3], 16, 8); err == nil {
				b, i = byte(value), i+2
			}
		}
		plain = append(plain, b)
	}
	return string(plain)
}

func fold(r rune) rune {
	switch {
	case r == '\\':
		return '/'
	case unicode.IsControl(r):
		return -1
	default:
		return unicode.ToLower(r)
	}
}
