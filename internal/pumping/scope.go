package pumping

import (
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/otp/otp/internal/secret"
	"github.com/otp/otp/internal/store"
)

// level is how wide a scope is. Levels 0 to 2 are ranges, each ten times the one before.
type level uint8

const (
	prefixLevel  level = 3 // about one operator's share of the plan
	countryLevel level = 4
	levels             = 5
)

// scope is a set of numbers that the detector counts, and blocks, as one.
type scope struct {
	country string
	level   level
	prefix  string // such as "+44747123"; empty for a country
	length  int    // of its numbers: those of another length belong to another plan
}

// scopes returns the scopes that hold a number, narrowest first.
func (p *plan) scopes(country, number string) (all [levels]scope) {
	for i, free := range p.free {
		all[i] = scope{country, level(i), number[:max(len(number)-free, len("+1"))], len(number)}
	}
	all[countryLevel] = scope{country: country, level: countryLevel}
	return all
}

// String returns the scope as an operator knows it.
func (s scope) String() string {
	if s.level == countryLevel {
		return s.country
	}
	return s.prefix
}

func (s scope) key(keys *secret.Keyring) string {
	if s.level == countryLevel {
		return countryKey(s.country, "")
	}
	return countryKey(s.country, keys.Name("range", s.prefix, strconv.Itoa(s.length), strconv.Itoa(int(s.level))))
}

// countryKey names a record that lies with all of the country's others.
func countryKey(country, name string) string { return store.Key(country, "p:"+name) }

// sealedSize is the length of what seal returns.
const sealedSize = 16

// seal makes the scope unreadable, the same way each time, for the list of blocks.
func (s scope) seal(keys *secret.Keyring) store.Args {
	plain := [sealedSize]byte{byte(s.level), byte(s.length)}
	copy(plain[2:8], s.country)
	digits, _ := strconv.ParseUint(strings.TrimPrefix(s.prefix, "+"), 10, 64) // 0 for a country
	binary.LittleEndian.PutUint64(plain[8:], digits)
	sealed := keys.Scramble(plain)
	return sealed[:]
}

func unseal(keys *secret.Keyring, sealed string) scope {
	plain := keys.Unscramble([sealedSize]byte([]byte(sealed)))
	s := scope{country: strings.TrimRight(string(plain[2:8]), "\x00"), level: level(plain[0]), length: int(plain[1])}
	if s.level != countryLevel {
		s.prefix = "+" + strconv.FormatUint(binary.LittleEndian.Uint64(plain[8:]), 10)
	}
	return s
}
