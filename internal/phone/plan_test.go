package phone

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nyaruka/phonenumbers"
)

var libraryKinds = map[phonenumbers.PhoneNumberType]Kind{
	phonenumbers.MOBILE:               Mobile,
	phonenumbers.FIXED_LINE_OR_MOBILE: FixedOrMobile,
	phonenumbers.FIXED_LINE:           Fixed,
	phonenumbers.PREMIUM_RATE:         Premium,
	phonenumbers.TOLL_FREE:            TollFree,
	phonenumbers.SHARED_COST:          SharedCost,
	phonenumbers.VOIP:                 VoIP,
	phonenumbers.PERSONAL_NUMBER:      Personal,
	phonenumbers.PAGER:                Pager,
	phonenumbers.UAN:                  Corporate,
	phonenumbers.VOICEMAIL:            Voicemail,
}

// byLibrary is what the library alone makes of a number, or the zero Number.
func byLibrary(e164 string) Number {
	parsed, err := phonenumbers.Parse(e164, "")
	if err != nil {
		return Number{}
	}
	number := Number{
		E164:    phonenumbers.Format(parsed, phonenumbers.E164),
		Country: phonenumbers.GetRegionCodeForNumber(parsed),
		Kind:    libraryKinds[phonenumbers.GetNumberType(parsed)],
	}
	if number.Kind == Unknown || len(number.E164) > 1+maxDigits {
		return Number{}
	}
	if number.Kind == Mobile && number.Country == NoCountry {
		number.Kind = Satellite
	}
	return number
}

// draw returns a random string that a accepts, or else a random dead end.
func draw(random *rand.Rand, a automaton) string {
	var digits []byte
	for at := uint16(start); !a[at].accepts || random.IntN(2) == 0; {
		exits := slices.DeleteFunc(random.Perm(10), func(digit int) bool { return a[at].next[digit] == dead })
		if len(exits) == 0 {
			break
		}
		digits, at = append(digits, '0'+byte(exits[0])), a[at].next[exits[0]]
	}
	return string(digits)
}

// samples returns national numbers from each of a region's ranges, and near misses of them.
func samples(random *rand.Rand, r region, rounds int) []string {
	sets := []ranges{r.all, r.fixed, r.mobile}
	for _, s := range r.services {
		sets = append(sets, s.ranges)
	}
	var numbers []string
	for range rounds {
		for _, set := range sets {
			if n := draw(random, set.pattern); n != "" {
				digit, i := strconv.Itoa(random.IntN(10)), random.IntN(min(len(n), 5))
				numbers = append(numbers, n, n[:i]+digit+n[i+1:], n[:len(n)-1], n+digit, digit+n, "0"+n)
			}
		}
	}
	return numbers
}

var rounds = flag.Int("rounds", 2, "how many numbers of each range to compare with the library")

func TestAgreesWithTheLibraryInEveryRegion(t *testing.T) {
	t.Parallel()
	collection, err := phonenumbers.MetadataCollection()
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	compared, valid := 0, 0
	for _, data := range collection.GetMetadata() {
		plan := planOf(strconv.Itoa(int(data.GetCountryCode())))
		own := slices.IndexFunc(plan.regions, func(r region) bool { return r.country == data.GetId() })
		// The library's examples do not depend on the automata, as the samples do.
		examples := []string{data.GetMobile().GetExampleNumber(), data.GetFixedLine().GetExampleNumber()}
		for _, national := range append(examples, samples(random, plan.regions[own], *rounds)...) {
			text := plan.prefix + national
			got, _ := Parse(text, "")
			if got.Kind == Premium && strings.HasPrefix(text, "+375810") {
				continue // The library lists this range, then takes its 8 for a trunk prefix.
			}
			if want := byLibrary(currentForm(text)); got != want {
				t.Errorf("%s: got %v, the library has %v", text, got, want)
			}
			if compared++; got.Kind != Unknown {
				valid++
			}
		}
	}
	t.Logf("compared %d numbers, of which %d are valid", compared, valid)
	if valid < compared/4 {
		t.Error("too few are valid to prove anything")
	}
}
