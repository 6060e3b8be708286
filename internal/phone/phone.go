// Package phone gives every number one spelling, says whether it takes SMS, and masks it for logs.
package phone

import (
	"errors"
	"strings"

	"github.com/nyaruka/phonenumbers"
)

// Number is a phone number that has been parsed.
type Number struct {
	E164    string // such as "+447400123456"
	Country string // ISO 3166-1 alpha-2
}

// Parse reads a number. Region is the country of numbers that have no +, or "" to refuse them.
func Parse(text, region string) (Number, error) {
	parsed, err := phonenumbers.Parse(text, region)
	if err != nil || !phonenumbers.IsValidNumber(parsed) {
		return Number{}, errors.New("is not a valid phone number")
	}
	return Number{phonenumbers.Format(parsed, phonenumbers.E164), phonenumbers.GetRegionCodeForNumber(parsed)}, nil
}

// ParsePrefix reads the start of a number, such as "+44 74".
func ParsePrefix(text string) (string, error) {
	digits := phonenumbers.NormalizeDigitsOnly(text)
	if digits == "" || !strings.HasPrefix(text, "+") {
		return "", errors.New("is not the start of a number, such as +4474")
	}
	return "+" + digits, nil
}

// ParseCountry reads an ISO 3166-1 alpha-2 code in either case.
func ParseCountry(text string) (string, error) {
	country := strings.ToUpper(strings.TrimSpace(text))
	if phonenumbers.GetCountryCodeForRegion(country) == 0 {
		return "", errors.New("is not a two-letter country code, such as GB")
	}
	return country, nil
}
