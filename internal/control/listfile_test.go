package control

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/otp/otp/internal/phone"
)

var british = phone.Parser{Region: "GB"}

func TestParseEntry(t *testing.T) {
	for text, want := range map[string]string{
		"+44 (0)7400-123456": "phone +447400123456",
		"07400.123.456":      "phone +447400123456",
		"＋８１９０－１２３４－５６７８": "phone +819012345678",
		"+44 74*":             "prefix +4474",
		"prefix: +4474":       "prefix +4474",
		" no ":                "country NO",
		"192.0.2.7":           "cidr 192.0.2.7/32",
		"192.0.2.7:443":       "cidr 192.0.2.7/32",
		"IP:192.0.2.7/24":     "cidr 192.0.2.0/24",
		"2001:DB8::1":         "cidr 2001:db8::/64",
		"[::ffff:192.0.2.7]":  "cidr 192.0.2.7/32",
		"Alice@Example.com":   "account alice@example.com",
		"account:GB":          "account gb",
		"account:urn:user:42": "account urn:user:42",
	} {
		e, err := ParseEntry(text, "", british)
		must(t, err)
		same(t, text, string(e.Kind)+" "+e.Value, want)
	}
	e, err := ParseEntry("country:GB", Account, british)
	must(t, err)
	same(t, "with a kind given", e, Entry{Kind: Account, Value: "country:gb"})

	for text, want := range map[string]string{
		"": "is not a phone", "Germany": "write account:", "UK": "such as GB", "+4474": "end it with *", "4474*": "such as +4474",
		"740.012.345.6": "CIDR", "192.0.2.*": "CIDR", "192.0.2.0/33": "CIDR", "+447400ABCDEF": "letters", "+4474001234567890": "not a valid",
	} {
		_, err := ParseEntry(text, "", british)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func readPhones(text string, parser phone.Parser) (numbers []string, err error) {
	for number, err := range ReadPhones(strings.NewReader(text), parser) {
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, number.E164)
	}
	return numbers, nil
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, layout := range map[string]string{
		"one a line":          "A\nB",
		"BOM and CRLF":        "\uFEFFA\r\nB\r\n",
		"CR":                  "# old, Mac\rA\rB\r",
		"blanks and comments": "# reported; in May\n\n  A  \n,\n   \nB\n",
		"notes":               "A,mobile\nB,\"two\nlines; or, more\"",
		"header":              "\uFEFFPhone Number\nA\nB",
		"Chinese header":      "姓名,手机号\n张三,A\n李四,B",
		"other columns":       "id,country,mobile\n1,GB,A\n2,GB,\n3\n4,US,B,extra",
		"semicolons":          "name;phone\nDoe, Jo;A\nRoe, Ed;B\n;\n",
		"Excel's hint":        "sep=;\nname;phone\nJo;A\nEd;B",
		"title":               "Customers, May 2030\n\n\"name\", \"phone\"\n\"Jo\", \"A\"\n\"Ed\", \"B\"",
		"kept as text":        "'A\n\"=\"\"B\"\"\"",
	} {
		got, err := readPhones(strings.NewReplacer("A", number, "B", "+1 415 555 2671").Replace(layout), phone.Parser{})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		same(t, name, got, []string{number, "+14155552671"})
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("Name\tPhone\r\n\t07400 123456\r\nBo\t447400123457\r\n")
	must(t, err)
	got, err := readPhones(utf16, british)
	must(t, err)
	same(t, "UTF-16, tabs and national numbers", got, []string{number, "+447400123457"})
}

func TestBadFilesNameTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"phone\n" + number + "\n\n447400123457":  "line 4: value: is not in international form",
		"447400123457\n" + number:                "a spreadsheet drops the +",
		number + "\n4.474E+11":                   "line 2: a spreadsheet has rounded",
		"name;phone\nJo;4,47400E+11":             "line 2: a spreadsheet has rounded",
		"Handy\n" + number:                       "if this line is a header, call the column value",
		"phone,mobile\n" + number + ",":          "line 1: the columns phone and mobile",
		number + ",+447400123457":                "line 1: holds more than one value",
		number + "\n\"" + number + "\n" + number: "line 2: a quote is out of place",
		"PK\x03\x04\x14\x00":                     "save it as CSV",
	} {
		if _, err := readPhones(text, phone.Parser{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "7400123457") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestReadEntries(t *testing.T) {
	later := time.Date(2999, 1, 2, 0, 0, 0, 0, time.UTC)
	block := func(kind Kind, value, note string) Entry {
		return Entry{List: Block, Kind: kind, Value: value, Note: note, By: "root"}
	}
	expiring := block(Account, "1234", "two lines")
	expiring.Expires = later
	for _, test := range []struct {
		text string
		kind Kind
		want []Entry
	}{
		{"+4474*\ngb,too costly\n192.0.2.7 # a scanner", "", []Entry{block(Prefix, "+4474", "import"), block(Country, "GB", "too costly"), block(CIDR, "192.0.2.7/32", "a scanner")}},
		{"Kind,Value,Note,Expires\nAccount,1234,\"two\nlines\",2999-01-02\n,FR", "", []Entry{expiring, block(Country, "FR", "import")}},
		{"username\nBob", "", []Entry{block(Account, "bob", "import")}},
		{"phone\n+4474*", "", []Entry{block(Prefix, "+4474", "import")}},
		{"bob,since 2030\nvalue", Account, []Entry{block(Account, "bob", "since 2030"), block(Account, "value", "import")}},
		{"phone,ip\n" + number + ",192.0.2.7", "ip", []Entry{block(CIDR, "192.0.2.7/32", "import")}},
	} {
		got, err := ReadEntries(strings.NewReader(test.text), block(test.kind, "", "import"), british)
		if err != nil {
			t.Errorf("%q: %v", test.text, err)
		}
		same(t, test.text, got, test.want)
	}
	for text, want := range map[string]string{
		"value,expires\nGB,01/02/2999": "line 2: expires: is not a date",
		"value,expires\nGB,2001-01-01": "line 2: expires: is in the past",
		"value,note\nGB,caf\xe9":       "line 2: note: must be",
		"value,kind\nGB,land":          "line 2: kind: must be",
	} {
		if _, err := ReadEntries(strings.NewReader(text), Entry{List: Block}, british); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzReadEntries(f *testing.F) {
	for _, seed := range []string{"+4474*\ngb,note\n2001:db8::1", "Title\nkind;value;expires\naccount;Ä;2999-01-01", "\xff\xfeG\x00B\x00", "sep=,\n'" + number} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		entries, _ := ReadEntries(bytes.NewReader(file), Entry{List: Block}, british)
		for _, e := range entries {
			if err := e.validate(time.Time{}); err != nil {
				t.Fatalf("%+v was read, but cannot be stored: %v", e, err)
			}
		}
	})
}
