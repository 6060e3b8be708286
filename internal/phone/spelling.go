package phone

import (
	"errors"
	"strings"
	"unicode"
)

const (
	maxDigits  = 15  // in an E.164 number
	maxDialled = 32  // leaves room for an exit code and a carrier code
	maxText    = 256 // bytes, with punctuation and invisible marks
)

var (
	errEmpty     = errors.New("is not a phone number: it has no digits")
	errTooLong   = errors.New("is not a phone number: it is too long")
	errLetters   = errors.New("is not a plain phone number: remove its letters, words or extension")
	errCharacter = errors.New("is not a plain phone number: it may hold only digits, a leading +, spaces, dashes, dots and brackets")
)

// clean reduces text to ASCII digits, at least one, after an optional +. It is stricter than the
// library, which dials letters as on a keypad and picks a number out of prose.
func clean(text string) (string, error) {
	if len(text) > maxText {
		return "", errTooLong
	}
	dialled := make([]byte, 0, maxDialled)
	for _, r := range text {
		switch digit, ok := Digit(r); {
		case ok:
			dialled = append(dialled, digit)
		case (r == '+' || r == '＋') && len(dialled) == 0:
			dialled = append(dialled, '+')
		case isSeparator(r):
		case unicode.IsLetter(r) || strings.ContainsRune("#,;~", r):
			return "", errLetters
		default:
			return "", errCharacter
		}
	}
	switch {
	case len(dialled) == 0 || string(dialled) == "+":
		return "", errEmpty
	case len(dialled) > maxDialled:
		return "", errTooLong
	}
	return string(dialled), nil
}

// Digit returns the ASCII form of a decimal digit of any script.
func Digit(r rune) (digit byte, ok bool) {
	if '0' <= r && r <= '9' {
		return byte(r), true
	}
	if !unicode.IsDigit(r) {
		return 0, false
	}
	// Unicode lays out each script's digits from zero to nine, some sets back to back.
	first := r
	for unicode.IsDigit(first - 1) {
		first--
	}
	return '0' + byte((r-first)%10), true
}

// punctuation may stand between digits, as may any space or dash. The last is the long vowel mark,
// which a Japanese keyboard types for a dash.
const punctuation = "()./（）．／−ー"

// isSeparator includes invisible marks, which come along with a number copied from a contact.
func isSeparator(r rune) bool {
	return strings.ContainsRune(punctuation, r) || unicode.In(r, unicode.White_Space, unicode.Pd, unicode.Cf)
}

// currentForm folds a country's second spelling of a mobile number into its first, so that the two
// share their counters. Other old spellings, such as Brazil's without the 9, are simply invalid.
func currentForm(e164 string) string {
	return withGabonOperator(withoutMexicanOne(e164))
}

// withoutMexicanOne drops the 1 that was dialled before a Mexican mobile until 2019, and that
// address books still hold. No Mexican number starts with 1.
func withoutMexicanOne(e164 string) string {
	if national, ok := strings.CutPrefix(e164, "+521"); ok && national != "" && national[0] != '1' {
		return "+52" + national
	}
	return e164
}

// gabonOperators gives the digit that took the place of the 0 in 2019, by the digit after it.
// The range 03 got none.
var gabonOperators = map[byte]string{'2': "6", '3': "0", '4': "7", '5': "6", '6': "6", '7': "7"}

// withGabonOperator turns +241 06 11 11 11, with or without its 0, into +241 66 11 11 11.
// The library takes them for three numbers.
func withGabonOperator(e164 string) string {
	national, ok := strings.CutPrefix(e164, "+241")
	if old := strings.TrimPrefix(national, "0"); ok && len(old) == 7 && gabonOperators[old[0]] != "" {
		return "+241" + gabonOperators[old[0]] + old
	}
	return e164
}
