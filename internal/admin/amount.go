package admin

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/otp/otp/internal/field"
	"github.com/otp/otp/internal/limits"
)

// Amount is a number in a rule's own unit, as a decimal: a count or, for a budget of cost, money.
// In JSON it is a number, and may be given as a string.
type Amount string

func amountOf(rule *limits.Rule, units int64) Amount {
	if rule.Priced {
		return Amount(field.Money(units).String())
	}
	return Amount(strconv.FormatInt(units, 10))
}

func (a Amount) units(priced bool) (int64, error) {
	if priced {
		var money field.Money
		err := money.UnmarshalText([]byte(a))
		return int64(money), field.Within("limit", err)
	}
	count, err := strconv.ParseInt(strings.TrimSpace(string(a)), 10, 64)
	if err != nil {
		return 0, field.Errorf("limit", "must be a whole number")
	}
	return count, nil
}

// MarshalJSON writes a number. What is none stays a string, for the reader to refuse by name.
func (a Amount) MarshalJSON() ([]byte, error) {
	if json.Unmarshal([]byte(a), new(float64)) != nil {
		return json.Marshal(string(a))
	}
	return []byte(a), nil
}

// UnmarshalJSON keeps the text, which only the rule can tell how to read.
func (a *Amount) UnmarshalJSON(value []byte) error {
	if json.Unmarshal(value, (*string)(a)) != nil {
		*a = Amount(value)
	}
	return nil
}
