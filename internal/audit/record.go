package audit

import (
	"encoding/binary"
	"net/netip"
	"strings"
	"time"
	"unicode/utf8"
)

// An event's texts, in the journal's order. Those before kindTexts are its kind, by which it is counted.
const (
	textApp = iota
	textAction
	textOutcome
	textCode
	textRule
	textCountry
	textProvider
	textPhone
	textIP
	textAccount
	textPurpose
	textVerificationID
	textStack
	textPolicyVersion
	textMessageID
	textKey
	textDetail
	textTraceID
	texts

	kindTexts = textPhone
)

// An event's numbers, in the journal's order. Like rejections agree in those before likeNumbers.
const (
	numberLimit = iota
	numberCost
	numberSummary
	numberClient
	numberHost
	numberAt // microseconds since 1970
	numberCount
	numberSeen
	numberRetryAfter
	numbers

	likeNumbers = numberAt
)

var textColumns = [texts]string{
	"app", "action", "outcome", "code", "rule", "country", "provider", "phone", "ip", "account", "purpose",
	"verification_id", "stack", "policy_version", "message_id", "key", "detail", "trace_id",
}

// texts returns the places of the event's texts.
func (e *Event) texts() [texts]*string {
	return [...]*string{
		&e.App, (*string)(&e.Action), (*string)(&e.Outcome), &e.Code, &e.Rule, &e.Country, &e.Provider,
		&e.Phone, &e.IP, &e.Account, &e.Purpose, &e.VerificationID, &e.Stack, &e.PolicyVersion,
		&e.MessageID, &e.Key, &e.Detail, &e.TraceID,
	}
}

const (
	maxText   = 256 // keeps a kind within what Postgres can index
	maxDetail = 2048
	maxCount  = 1 << 40 // keeps sums from overflowing

	second = int64(time.Second / time.Microsecond)
	minute = 60 * second
	day    = 24 * 60 * minute
	latest = 100_000 * day // past any real time, and within what both databases take
)

// record is an event as the journal holds it: the texts but for the trace id, the numbers that like rejections
// share, and then the rest. An event's kind and its likeness are thus both prefixes of its bytes.
type record[T string | []byte] struct {
	text   [texts]T
	number [numbers]int64
}

// appendEvent encodes an event, made fit for any database so that it can never sink a batch.
func appendEvent(to []byte, e *Event) []byte {
	var r record[string]
	for i, text := range e.texts() {
		limit := maxText
		if i == textDetail {
			limit = maxDetail
		}
		r.text[i] = clean(*text, limit)
	}
	n := &r.number
	n[numberLimit], n[numberSeen], n[numberRetryAfter] = e.Limit, e.Seen, e.RetryAfter
	n[numberCost], n[numberCount] = int64(e.Cost), min(max(e.Count, 1), maxCount)
	if n[numberAt] = e.At.UnixMicro(); n[numberAt] <= 0 || n[numberAt] > latest {
		n[numberAt] = time.Now().UnixMicro()
	}
	if e.Summary {
		n[numberSummary] = 1
	}
	if ip := r.text[textIP]; ip != "" {
		if addr, err := netip.ParseAddr(ip); err == nil {
			n[numberClient], n[numberHost] = addressKey(addr)
		}
	}
	return r.appendTo(to)
}

// clean returns at most limit bytes of valid UTF-8 with no NUL.
func clean(text string, limit int) string {
	if text == "" || len(text) <= limit && strings.IndexByte(text, 0) < 0 && utf8.ValidString(text) {
		return text
	}
	const mark = string(utf8.RuneError)
	text = strings.ReplaceAll(strings.ToValidUTF8(text[:min(len(text), limit+utf8.UTFMax)], mark), "\x00", mark)
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

func (r *record[T]) appendTo(to []byte) []byte {
	to = appendTexts(to, r.text[:textTraceID])
	to = appendNumbers(to, r.number[:likeNumbers])
	to = appendTexts(to, r.text[textTraceID:])
	return appendNumbers(to, r.number[likeNumbers:])
}

func appendTexts[T string | []byte](to []byte, texts []T) []byte {
	for _, text := range texts {
		to = append(binary.AppendUvarint(to, uint64(len(text))), text...)
	}
	return to
}

func appendNumbers(to []byte, numbers []int64) []byte {
	for _, number := range numbers {
		to = binary.AppendVarint(to, number)
	}
	return to
}

// view is a decoded record. It points into the bytes that it was decoded from.
type view struct {
	record[[]byte]
	kind, likeness []byte
}

// decode reports whether data is a record.
func (v *view) decode(data []byte) bool {
	rest := readTexts(data, v.text[:kindTexts])
	v.kind = data[:len(data)-len(rest)]
	rest = readNumbers(readTexts(rest, v.text[kindTexts:textTraceID]), v.number[:likeNumbers])
	v.likeness = data[:len(data)-len(rest)]
	rest = readNumbers(readTexts(rest, v.text[textTraceID:]), v.number[likeNumbers:])
	return rest != nil && len(rest) == 0
}

// readTexts fills texts, and returns what is left of data, or nil if it ran out.
func readTexts(data []byte, texts [][]byte) []byte {
	for i := range texts {
		size, n := binary.Uvarint(data)
		if n <= 0 || size > uint64(len(data)-n) {
			return nil
		}
		texts[i], data = data[n:n+int(size)], data[n+int(size):]
	}
	return data
}

func readNumbers(data []byte, numbers []int64) []byte {
	for i := range numbers {
		var n int
		if numbers[i], n = binary.Varint(data); n <= 0 {
			return nil
		}
		data = data[n:]
	}
	return data
}

func (v *view) is(outcome Outcome) bool { return string(v.text[textOutcome]) == string(outcome) }

// foldable reports whether the event is one that no limit holds back, so that it may come in floods.
func (v *view) foldable() bool {
	return v.number[numberCost] == 0 && (v.is(Rejected) || v.is(Shadow) || v.is(Failed) && len(v.text[textProvider]) == 0)
}
