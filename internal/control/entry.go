package control

import (
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/otp/otp/internal/field"
	"github.com/otp/otp/internal/phone"
	"github.com/otp/otp/internal/subject"
)

// List is what an entry does to the subjects that it covers.
type List string

// The lists.
const (
	Block    List = "block"
	Allow    List = "allow"
	Lockdown List = "lockdown" // a country where, for a time, only returning users get codes
)

func (l List) valid() bool { return l == Block || l == Allow || l == Lockdown }

// Kind is what an entry's value is.
type Kind string

// The kinds.
const (
	Phone   Kind = "phone"
	Prefix  Kind = "prefix"
	Country Kind = "country"
	CIDR    Kind = "cidr"
	Account Kind = "account"
)

func (k Kind) valid() bool { return slices.Contains([]Kind{Phone, Prefix, Country, CIDR, Account}, k) }

var (
	errList = field.Errorf("list", "must be block, allow or lockdown")
	errKind = field.Errorf("kind", "must be phone, prefix, country, cidr or account")
)

// Entry is one line of a list. Its List, Kind and Value identify it.
type Entry struct {
	List    List      `json:"list"`
	Kind    Kind      `json:"kind"`
	Value   string    `json:"value"` // as ParseEntry spells it
	Note    string    `json:"note,omitzero"`
	Expires time.Time `json:"expires,omitzero"` // zero means never
	By      string    `json:"by,omitzero"`
	At      time.Time `json:"at,omitzero"`
}

// ParseKind reads the name of a kind in either case. Empty stays empty, and ip means CIDR.
func ParseKind(text string) (Kind, error) {
	switch kind := Kind(strings.ToLower(strings.TrimSpace(text))); {
	case kind == "ip":
		return CIDR, nil
	case kind == "" || kind.valid():
		return kind, nil
	default:
		return "", errKind
	}
}

// ParseEntry returns an Entry with a Kind and a Value. If kind is empty, the text says it:
//
//	+447400123456   +4474*   GB   192.0.2.0/24   alice@example.com   account:alice
//
// An error is a *field.Error, and never repeats the text.
func ParseEntry(text string, kind Kind, phones phone.Parser) (Entry, error) {
	kind, err := ParseKind(string(kind))
	if err != nil {
		return Entry{}, err
	}
	if kind == "" {
		kind, text = kindOf(text)
	}
	value, err := parseValue(text, kind, phones)
	if err != nil {
		return Entry{}, field.Within("value", err)
	}
	return Entry{Kind: kind, Value: value}, nil
}

// addressShape fits mistyped addresses too, so that none is ever read as a phone number with dots.
var addressShape = regexp.MustCompile(`^\d{1,3}(\.(\d{1,3}|\*)){3}(/.*|:\d+)?$|^\[?[0-9A-Fa-f]*:[0-9A-Fa-f]*:`)

// kindOf takes no bare word for an account: it is more often a country's name or a stray heading.
func kindOf(text string) (kind Kind, value string) {
	if name, rest, found := strings.Cut(text, ":"); found {
		if kind, _ := ParseKind(name); kind != "" {
			return kind, strings.TrimSpace(rest)
		}
	}
	switch trimmed := strings.TrimSpace(text); {
	case strings.Contains(text, "@"):
		return Account, text
	case !strings.HasPrefix(trimmed, "+") && addressShape.MatchString(trimmed):
		return CIDR, text
	case strings.HasSuffix(trimmed, "*"):
		return Prefix, text
	case strings.HasPrefix(trimmed, "+") || looksLikeNumber(trimmed):
		return Phone, text
	case len(trimmed) == 2:
		return Country, text
	default:
		return "", text
	}
}

func looksLikeNumber(text string) bool {
	return strings.ContainsFunc(text, unicode.IsDigit) &&
		!strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Lu, unicode.Ll, unicode.Lo) })
}

const shortestNumber = len("+6834002")

func parseValue(text string, kind Kind, phones phone.Parser) (string, error) {
	switch kind {
	case Phone:
		number, err := phones.Parse(text)
		if prefix, notPrefix := phone.ParsePrefix(text); err != nil && notPrefix == nil && len(prefix) <= shortestNumber {
			return "", errors.New("is too short for a phone number: for all numbers that start this way, end it with *")
		}
		return number.E164, err
	case Prefix:
		return phone.ParsePrefix(strings.TrimSuffix(strings.TrimSpace(text), "*"))
	case Country:
		return phone.ParseCountry(text)
	case CIDR:
		prefix, err := subject.ParseRange(text)
		return prefix.String(), err
	case Account:
		return subject.ParseAccount(text)
	default:
		return "", errors.New("is not a phone (+447400123456), a prefix (+4474*), a country (GB), an address or a range " +
			"(192.0.2.0/24) or an email address: write account: before any other account name")
	}
}

func (e *Entry) validate(now time.Time) error {
	switch err := e.validateIdentity(); {
	case err != nil:
		return err
	case !isPlain(e.Note):
		return notPlain("note")
	case !isPlain(e.By):
		return notPlain("by")
	case e.List == Lockdown && e.Expires.IsZero():
		return field.Errorf("expires", "is required for a lockdown: say how long it is to last")
	case !e.Expires.IsZero() && !e.Expires.After(now):
		return errPast
	}
	return nil
}

func (e *Entry) validateIdentity() error {
	switch {
	case !e.List.valid():
		return errList
	case !e.Kind.valid():
		return errKind
	case e.List == Lockdown && e.Kind != Country:
		return field.Errorf("value", "must be a country, such as GB: only a country can be locked down")
	case !e.spelledRight():
		return field.Errorf("value", "is not a %s in its one spelling", e.Kind)
	}
	return nil
}

// spelledRight guards the index: a value in another spelling would be listed but never match.
func (e *Entry) spelledRight() bool {
	switch e.Kind {
	case Phone, Prefix:
		number, ok := strings.CutPrefix(e.Value, "+")
		return ok && number != "" && len(number) <= 15 && strings.Trim(number, "0123456789") == ""
	case CIDR:
		prefix, err := netip.ParsePrefix(e.Value)
		return err == nil && !prefix.Addr().Is4In6() && prefix.Masked().String() == e.Value
	default:
		value, err := parseValue(e.Value, e.Kind, phone.Parser{})
		return err == nil && value == e.Value
	}
}

// isPlain reports whether text is short, and safe in both databases and on a terminal.
func isPlain(text string) bool {
	return len(text) <= subject.MaxText && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

func notPlain(path string) error {
	return field.Errorf(path, "must be at most %d bytes of UTF-8 text on one line", subject.MaxText)
}
