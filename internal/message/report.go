package message

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
)

// Encoding is how a text travels.
type Encoding string

// The encodings of SMS.
const (
	GSM7 Encoding = "GSM-7"
	UCS2 Encoding = "UCS-2"
)

// The default alphabet of 3GPP TS 23.038, and its extension table, whose characters count twice.
const (
	gsmBasic = "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./0123456789:;<=>?" +
		"¡ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÑÜ§¿abcdefghijklmnopqrstuvwxyzäöñüà"
	gsmExtended = "\f^{}\\[~]|€"
)

// Size is what a text costs to send.
type Size struct {
	Encoding Encoding
	Units    int  // septets in GSM-7, 16-bit units in UCS-2
	Parts    int  // each is billed as a message
	ForcedBy rune // the first character outside the GSM alphabet, or 0
}

// Measure returns a text's Size.
func Measure(text string) Size {
	size, alone, joined := Size{Encoding: GSM7}, 160, 153
	width := func(r rune) int { return 1 + strings.Count(gsmExtended, string(r)) }
	for _, r := range text {
		if !strings.ContainsRune(gsmBasic+gsmExtended, r) {
			size, alone, joined, width = Size{Encoding: UCS2, ForcedBy: r}, 70, 67, utf16.RuneLen
			break
		}
	}
	room := 0
	for _, r := range text {
		if width(r) > room { // A character is never split between parts.
			size.Parts, room = size.Parts+1, joined
		}
		room -= width(r)
		size.Units += width(r)
	}
	if size.Units <= alone {
		size.Parts = 1
	}
	return size
}

// Report describes one text as one app would send it.
type Report struct {
	App, Purpose, Locale string // empty: any
	BuiltIn              bool
	Text                 string // with a sample code
	Size
}

// String returns one line, such as: app shop, locale es: UCS-2 because of 'ó' (U+00F3), 145 characters, 3 parts.
func (r Report) String() string {
	var scope []string
	for _, named := range [][2]string{{"app", r.App}, {"purpose", r.Purpose}, {"locale", r.Locale}} {
		if named[1] != "" {
			scope = append(scope, named[0]+" "+named[1])
		}
	}
	line := cmp.Or(strings.Join(scope, ", "), "every message")
	if r.BuiltIn {
		line += " (built in)"
	}
	line += ": " + string(r.Encoding)
	if r.ForcedBy != 0 {
		line += fmt.Sprintf(" because of %q (%U)", r.ForcedBy, r.ForcedBy)
	}
	line += fmt.Sprintf(", %d characters, %d part", r.Units, r.Parts)
	if r.Parts > 1 {
		line += "s"
	}
	return line
}

// Report measures, with each brand's name and closing lines, the policy's own templates, the
// built-in text of the default locale, and any other built-in text that no longer fits one part.
func (c *Catalog) Report(codeLength int, ttl time.Duration) []Report {
	apps := map[string]bool{"": true}
	purposes := map[string]bool{"": true}
	locales := map[string]bool{"": true, "und": true} // "und" finds the templates that name no locale
	for _, b := range c.cfg.Brands {
		apps[b.App] = true
	}
	for _, t := range c.cfg.Templates {
		apps[t.App], purposes[t.Purpose], locales[t.Locale] = true, true, true
	}
	for locale := range builtIn {
		locales[locale] = true
	}

	var reports []Report
	type sample struct {
		*template
		text string
	}
	seen := map[sample]bool{}
	in := Input{Code: strings.Repeat("0", codeLength), TTL: ttl}
	for _, in.App = range slices.Sorted(maps.Keys(apps)) {
		brand := brandOf(c.cfg.Brands, in.App)
		for _, in.Locale = range slices.Sorted(maps.Keys(locales)) {
			for _, in.Purpose = range slices.Sorted(maps.Keys(purposes)) {
				t, _ := c.choose(in, brand)
				text := t.render(in, brand)
				size := Measure(text)
				if !seen[sample{t, text}] && (!t.builtIn || in.Locale == "" || size.Parts > 1) {
					seen[sample{t, text}] = true
					reports = append(reports, Report{in.App, t.Purpose, t.Locale, t.builtIn, text, size})
				}
			}
		}
	}
	return reports
}
