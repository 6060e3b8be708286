package field_test

import (
	"errors"
	"testing"

	"github.com/otp/otp/internal/field"
)

func TestWithinBuildsThePath(t *testing.T) {
	for want, err := range map[string]error{
		"providers[0].url: missing": field.Within("providers", field.Within("[0]", field.Errorf("url", "missing"))),
		"to: not a number":          field.Within("to", errors.New("not a number")),
	} {
		if err.Error() != want {
			t.Errorf("got %q, want %q", err, want)
		}
	}
	if err := field.Within("to", nil); err != nil {
		t.Errorf("nil became %v", err)
	}
}

func TestDurationSpellings(t *testing.T) {
	for typed, want := range map[string]string{"90s": "1m30s", "60m": "1h", "24h": "1d", "\t7D": "7d", "1h30m": "1h30m", "250ms": "250ms"} {
		var d field.Duration
		if err := d.UnmarshalText([]byte(typed)); err != nil || d.String() != want {
			t.Errorf("%q read as %v, %v; want %s", typed, d, err, want)
		}
	}
	for _, typed := range []string{"", "60", "-1m", "1 hour", "1.5d"} {
		if err := new(field.Duration).UnmarshalText([]byte(typed)); err == nil {
			t.Errorf("%q was accepted", typed)
		}
	}
}

func TestMoneyIsExact(t *testing.T) {
	for typed, want := range map[string]field.Money{"0.0425": 42_500, "0.07": 70_000, "250": 250_000_000} {
		var m field.Money
		if err := m.UnmarshalText([]byte(typed)); err != nil || m != want || m.String() != typed {
			t.Errorf("%q read as %d (%s), %v; want %d", typed, m, m, err, want)
		}
	}
	for _, typed := range []string{"$5", "0,04", "-1", "NaN", "1e12"} {
		if err := new(field.Money).UnmarshalText([]byte(typed)); err == nil {
			t.Errorf("%q was accepted", typed)
		}
	}
}
