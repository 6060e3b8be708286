package gateway

import (
	"strings"
	"testing"

	"github.com/otp/otp/internal/subject"
)

func FuzzEndpoint(f *testing.F) {
	for _, uri := range []string{"%", "/%f", "/%ff%00", "*", "/" + strings.Repeat("é", 200), "://", "/ "} {
		f.Add(uri)
	}
	f.Fuzz(func(t *testing.T, uri string) {
		got := endpoint(uri)
		if _, err := subject.ParseText(got); err != nil || got[0] != '/' {
			t.Errorf("endpoint(%q) = %q: %v", uri, got, err)
		}
	})
}

func TestEndpointHasOneSpelling(t *testing.T) {
	for want, uris := range map[string][]string{
		"/login": {
			"/login", "//login", "/login/", "/a/../login", "/../login", "/./login", "/%6cogin", "%6cogin", "/LOGIN", "/%4Cogin",
			"/login?next=/../x", "/login#x", "/login;a=b", "/a/..;/login", `/a\..\login`, "/%zz/%2e%2E/login", "/login%00",
			"https://example.com/login", strings.Repeat("/.", 2000) + "/login",
		},
		"/%6cogin":          {"/%256cogin"},
		"/a?b":              {"/a%3Fb"},
		"/to/https:/a/shop": {"/to/https://a/shop"},
	} {
		for _, uri := range uris {
			if got := endpoint(uri); got != want {
				t.Errorf("endpoint(%.40q) = %q, want %q", uri, got, want)
			}
		}
	}
}
