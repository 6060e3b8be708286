package field

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Duration is a time.Duration that may also be written in whole days, as in "30d".
type Duration time.Duration

// UnmarshalText reads "90s", "1h30m" or "30d".
func (d *Duration) UnmarshalText(text []byte) error {
	s := strings.ToLower(strings.TrimSpace(string(text)))
	if count, ok := strings.CutSuffix(s, "d"); ok {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			*d = Duration(time.Duration(days) * day)
			return nil
		}
	}
	parsed, err := time.ParseDuration(s)
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a duration: write a number and a unit, such as 30s, 5m, 1h or 7d", text)
	}
	*d = Duration(parsed)
	return nil
}

// MarshalText writes the form that String returns.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// String returns the shortest spelling: "1h" rather than "1h0m0s".
func (d Duration) String() string {
	span := time.Duration(d)
	if span > 0 && span%day == 0 {
		return strconv.Itoa(int(span/day)) + "d"
	}
	s := span.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}
