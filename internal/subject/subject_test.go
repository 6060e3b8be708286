package subject_test

import (
	"strings"
	"testing"

	"github.com/otp/otp/internal/subject"
)

func TestOneClientHasOneValue(t *testing.T) {
	for _, c := range []struct{ attribute, want, spellings string }{
		{subject.IP, "192.0.2.1", "192.0.2.1 ::ffff:192.0.2.1 192.0.2.1:443 [::ffff:192.0.2.1]:80"},
		{subject.IP, "2001:db8::", "2001:db8::1 2001:DB8::2 [2001:db8::3]:443 [2001:db8::4] 2001:db8::5%eth0"},
		{subject.Network, "192.0.2.0", "192.0.2.1 192.0.2.254"},
		{subject.Network, "2001:db8::", "2001:db8:0:1::1 2001:db8:0:ffff::1"},
	} {
		for typed := range strings.FieldsSeq(c.spellings) {
			ip, err := subject.ParseIP(typed)
			if got := (&subject.Subject{IP: ip}).Value(c.attribute); err != nil || got != c.want {
				t.Errorf("%s of %q is %q, %v; want %q", c.attribute, typed, got, err, c.want)
			}
		}
	}
	for _, typed := range []string{"", "localhost", "192.0.2.1, 192.0.2.2", "192.0.2.0/24", "010.0.0.1"} {
		if _, err := subject.ParseIP(typed); err == nil {
			t.Errorf("%q was accepted", typed)
		}
	}
}

func TestParseRange(t *testing.T) {
	for typed, want := range map[string]string{
		"192.0.2.7": "192.0.2.7/32", "192.0.2.7/24": "192.0.2.0/24", "2001:db8::1": "2001:db8::/64", "::ffff:192.0.2.0/120": "192.0.2.0/24",
	} {
		if got, err := subject.ParseRange(typed); err != nil || got.String() != want {
			t.Errorf("%q read as %v, %v; want %s", typed, got, err, want)
		}
	}
}

func TestOneAccountHasOneValue(t *testing.T) {
	for _, typed := range []string{"Alice@example.com", " alice@example.com", "ａｌｉｃｅ@example.com", "ali\u200bce@example.com\n"} {
		if got, err := subject.ParseAccount(typed); err != nil || got != "alice@example.com" {
			t.Errorf("%q read as %q, %v", typed, got, err)
		}
	}
	for _, typed := range []string{"", "  ", "a\x00b", "\xff", strings.Repeat("a", subject.MaxText+1)} {
		if _, err := subject.ParseAccount(typed); err == nil {
			t.Errorf("%q was accepted", typed)
		}
	}
}
