package phone

// Kind is what sort of line a number reaches.
type Kind uint8

// The kinds of number. Parse never returns Unknown.
const (
	Unknown Kind = iota
	Mobile
	FixedOrMobile // where the two share their ranges, as in the US and Mexico
	Fixed
	Premium
	TollFree
	SharedCost
	VoIP
	Personal // forwards to another number, at a price of its own
	Pager
	Corporate // one number for all of a company's offices
	Voicemail
	Satellite // also ships, aircraft and other networks of no country
)

var kindNames = [...]string{
	Unknown:       "unknown",
	Mobile:        "mobile",
	FixedOrMobile: "fixed-or-mobile",
	Fixed:         "fixed",
	Premium:       "premium",
	TollFree:      "toll-free",
	SharedCost:    "shared-cost",
	VoIP:          "voip",
	Personal:      "personal",
	Pager:         "pager",
	Corporate:     "corporate",
	Voicemail:     "voicemail",
	Satellite:     "satellite",
}

func (k Kind) String() string { return kindNames[k] }
