package verify

import (
	"context"
	_ "embed"
	"encoding/binary"
	"net/netip"
	"strings"
	"time"

	"github.com/otp/otp/internal/limits"
	"github.com/otp/otp/internal/store"
	"github.com/otp/otp/internal/subject"
)

var (
	//go:embed codes.lua
	codesSource string
	//go:embed issue.lua
	issueSource string
	//go:embed check.lua
	checkSource string
	//go:embed amend.lua
	amendSource string

	issueScript = store.NewScript(codesSource, issueSource)
	checkScript = limits.NewTrialScript(codesSource, checkSource)
	amendScript = store.NewScript(codesSource, amendSource)
)

// The numbers that follow are those of the Lua files.

// result is how a script ended.
type result byte

const (
	done result = iota
	missing
	notLive
	wrong
	repeated
)

// change is what amend.lua does.
type change byte

const (
	read change = iota
	closeAs
	withdraw
	noteProviders
	noteDelivery
)

var (
	statuses   = [...]Status{1: Pending, Approved, Canceled, Exhausted, Expired}
	deliveries = [...]Delivery{1: Delivered, Undelivered}
)

const (
	storedApproved, storedCanceled     = 2, 3
	storedDelivered, storedUndelivered = 1, 2
)

// The sizes, in bytes, of the keyed hashes in a stored code.
const ownerSize, originSize, digestSize = 6, 4, 10

// stored is a code as a script returned it.
type stored struct {
	result result
	now    time.Time
	nonce  [4]byte
	Verification
	// mixed says that the code was asked for from more than one place, so that its approval
	// does not vouch for any of them.
	mixed bool
	origin
}

// origin is what is kept, encrypted, of a code's first send.
type origin struct {
	code string
	who  subject.Subject
	// chosen: the caller or the policy chose the code. counted: the detector counted the send,
	// with returning and unreported as they are here.
	chosen, test, counted, returning, unreported bool
}

func (o *origin) flags() [5]*bool {
	return [...]*bool{&o.chosen, &o.test, &o.counted, &o.returning, &o.unreported}
}

func (s *Service) seal(o *origin, at *place) string {
	var flags byte
	for i, flag := range o.flags() {
		if *flag {
			flags |= 1 << i
		}
	}
	plain := make(store.Args, 0, 96).Byte(flags).Text(o.code).Text(string(o.who.IP.AsSlice()))
	for _, text := range [...]string{o.who.App, o.who.Country, o.who.Account, o.who.Device, o.who.Purpose} {
		plain = plain.Text(text)
	}
	return string(s.keys.Seal(plain, at.key))
}

func (s *Service) unseal(sealed string, at *place) (o origin, ok bool) {
	opened, ok := s.keys.Open([]byte(sealed), at.key)
	plain := store.Reply(opened)
	flags := plain.Byte()
	for i, flag := range o.flags() {
		*flag = flags&(1<<i) != 0
	}
	o.code = plain.Text()
	o.who.Phone = at.phone
	o.who.IP, _ = netip.AddrFromSlice([]byte(plain.Text()))
	for _, text := range [...]*string{&o.who.App, &o.who.Country, &o.who.Account, &o.who.Device, &o.who.Purpose} {
		*text = plain.Text()
	}
	return o, ok
}

// decode reads the answer of codes.lua.
func (s *Service) decode(reply store.Reply, at place) stored {
	c := stored{result: result(reply.Byte()), now: time.UnixMilli(reply.Int())}
	if c.result == missing {
		return c
	}
	copy(at.nonce[:], reply.Bytes(len(at.nonce)))
	c.nonce = at.nonce
	c.ID, c.To, c.Status = s.id(&at), at.phone, statuses[reply.Byte()]
	c.CreatedAt, c.ExpiresAt = readTime(&reply), readTime(&reply)
	c.AttemptsLeft, c.Sends, c.mixed, c.Delivery = int(reply.Byte()), int(reply.Byte()), reply.Byte() == 1, deliveries[reply.Byte()]
	reply.Bytes(originSize + digestSize)
	var genuine bool
	if c.origin, genuine = s.unseal(reply.Text(), &at); !genuine {
		return stored{result: missing}
	}
	c.Purpose, c.Country = c.who.Purpose, c.who.Country
	if providers := reply.Text(); providers != "" {
		c.Providers = strings.Split(providers, "\n")
	}
	return c
}

func readTime(reply *store.Reply) time.Time {
	var milliseconds [8]byte
	copy(milliseconds[:], reply.Bytes(6))
	return time.UnixMilli(int64(binary.LittleEndian.Uint64(milliseconds[:]))).UTC()
}

func (s *Service) appendHash(to store.Args, size int, parts ...string) store.Args {
	digest := s.keys.Hash(parts...)
	return append(to, digest[:size]...)
}

func (s *Service) appendReader(to store.Args, app string) store.Args {
	return s.appendHash(to, ownerSize, "reader", app)
}

func (s *Service) appendChecker(to store.Args, app, context string) store.Args {
	return s.appendHash(to, ownerSize, "checker", app, context)
}

func (s *Service) appendDigest(to store.Args, at *place, code string) store.Args {
	return s.appendHash(to, digestSize, "code", at.key, code)
}

// issue stores a code for a send, and returns the one to put in the message: the pending one, if
// that has two minutes left.
func (s *Service) issue(ctx context.Context, at place, context string, o *origin, ttl time.Duration, guesses int) (stored, error) {
	args := s.appendChecker(s.appendReader(make(store.Args, 0, 160), o.who.App), o.who.App, context)
	args = append(args, newNonce()...)
	args = s.appendHash(args, originSize, "origin", o.who.Value(subject.IP), o.who.Device, o.who.Account)
	args = s.appendDigest(args, &at, o.code).Int(ttl.Milliseconds()).Byte(byte(guesses)).Bool(o.chosen).Text(s.seal(o, &at))
	reply, err := s.store.Run(ctx, issueScript, []string{at.key}, args)
	if err != nil {
		return stored{}, err
	}
	c := s.decode(reply, at)
	if c.result == missing {
		return c, errForged
	}
	return c, nil
}

// amend changes the code at a place on behalf of an app or, if that is "", of the service itself.
func (s *Service) amend(ctx context.Context, app string, at place, what change, number byte, text string) (stored, error) {
	args := make(store.Args, ownerSize, 32)
	if app != "" {
		args = s.appendReader(args[:0], app)
	}
	args = append(args, at.nonce[:]...).Byte(byte(what)).Byte(number).Text(text)
	call := &store.Call{Script: amendScript, Keys: []string{at.key}, Args: args, Durable: what == closeAs}
	if err := s.store.RunAll(ctx, call); err != nil {
		return stored{}, err
	}
	c := s.decode(call.Reply(), at)
	if call.Durable && c.result == done && !call.Replicated {
		return stored{}, errNotReplicated
	}
	return c, nil
}
