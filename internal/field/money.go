package field

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Money is an amount in millionths of the policy's currency, so that sums are exact.
type Money int64

const (
	millionths = 1e6
	maxAmount  = 1e8
)

// UnmarshalText reads a decimal amount such as "0.0425".
func (m *Money) UnmarshalText(text []byte) error {
	amount, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if err != nil || math.IsNaN(amount) || amount < 0 || amount > maxAmount {
		return fmt.Errorf("%q is not an amount: write a number from 0 to 100000000 with a point and no currency sign, such as 0.0425", text)
	}
	*m = Money(math.Round(amount * millionths))
	return nil
}

// MarshalText writes the form that String returns.
func (m Money) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// Float returns the amount in whole units, for display and metrics.
func (m Money) Float() float64 { return float64(m) / millionths }

func (m Money) String() string { return strconv.FormatFloat(m.Float(), 'f', -1, 64) }
