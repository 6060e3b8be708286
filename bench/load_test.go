// Package bench measures the otp binary over HTTP, on real Redis and Postgres, in turn with
// yardsticks that are given as paths to their binaries. docs/performance.md has the method.
//
// The workloads are Go benchmarks so that they can use the tests' throwaway servers. Each is run
// once, with -benchtime 1x, and keeps its own time.
package bench

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	runFor = flag.Duration("for", 4*time.Second, "the length of one run")
	rounds = flag.Int("rounds", 3, "runs of each service in each workload, of which the median counts")
)

const connections = 64

// request appends the nth HTTP request of a run.
type request func(to []byte, n int) []byte

// load says how requests are offered. All of it goes to loopback, and ends by count or by time.
type load struct {
	addr        string
	request     request
	connections int
	duration    time.Duration
	first, most int // the requests are numbered from first, and there are at most this many, if set
	// perSecond, if set, offers requests on a schedule, and counts latency from when each was due.
	perSecond int
}

type result struct {
	took      time.Duration
	statuses  map[int]int
	latencies []time.Duration // sorted
}

func (r result) rate() float64 { return float64(len(r.latencies)) / r.took.Seconds() }

func (r result) quantile(q float64) time.Duration {
	return r.latencies[int(q*float64(len(r.latencies)-1))]
}

// expect fails the benchmark unless at least a share of the answers have the status, and none is a fault.
func (r result) expect(b *testing.B, status int, share float64) result {
	b.Helper()
	if float64(r.statuses[status]) < share*float64(len(r.latencies)) || r.statuses[500]+r.statuses[503] > 0 {
		b.Fatalf("the statuses were %v; want %.0f%% to be %d", r.statuses, 100*share, status)
	}
	return r
}

// run uses bare connections, since the generator shares its cores with what it measures.
func (l load) run(b *testing.B) result {
	total := result{statuses: map[int]int{}}
	var next atomic.Int64
	var mu sync.Mutex
	var wg sync.WaitGroup
	start := time.Now()
	for range l.connections {
		wg.Go(func() {
			own, err := l.drive(start, &next)
			if err != nil {
				b.Error(err)
			}
			mu.Lock()
			defer mu.Unlock()
			total.latencies = append(total.latencies, own.latencies...)
			for status, count := range own.statuses {
				total.statuses[status] += count
			}
		})
	}
	wg.Wait()
	total.took = time.Since(start)
	if b.Failed() {
		b.FailNow()
	}
	slices.Sort(total.latencies)
	return total
}

func (l load) drive(start time.Time, next *atomic.Int64) (result, error) {
	own := result{statuses: map[int]int{}}
	conn, err := net.Dial("tcp", l.addr)
	if err != nil {
		return own, err
	}
	defer conn.Close()
	if err := conn.SetDeadline(start.Add(l.duration + 30*time.Second)); err != nil {
		return own, err
	}
	answers := bufio.NewReader(conn)
	var out []byte
	for {
		n, due := int(next.Add(1)-1), time.Since(start)
		if l.perSecond > 0 {
			due = time.Duration(n) * time.Second / time.Duration(l.perSecond)
		}
		if due >= l.duration || l.most > 0 && n >= l.most {
			return own, nil
		}
		if l.perSecond > 0 {
			time.Sleep(due - time.Since(start))
		}
		out = l.request(out[:0], l.first+n)
		if _, err := conn.Write(out); err != nil {
			return own, err
		}
		status, err := readAnswer(answers)
		if err != nil {
			return own, err
		}
		own.statuses[status]++
		own.latencies = append(own.latencies, time.Since(start)-due)
	}
}

// readAnswer reads an answer that has a Content-Length, and returns its status.
func readAnswer(r *bufio.Reader) (status int, err error) {
	const name = "Content-Length: "
	length := 0
	for {
		line, err := r.ReadSlice('\n')
		switch {
		case err != nil:
			return 0, err
		case status == 0:
			status, err = strconv.Atoi(string(line[len("HTTP/1.1 "):][:3]))
		case bytes.HasPrefix(line, []byte(name)):
			length, err = strconv.Atoi(string(bytes.TrimSpace(line[len(name):])))
		case len(line) == len("\r\n"):
			_, err = r.Discard(length)
			return status, err
		}
		if err != nil {
			return 0, err
		}
	}
}

// person says whom the nth request is about, as the numbers of a phone and of an address.
type person func(n int) (phone, address int)

func everyoneNew(n int) (int, int) { return n, n }

func among(phones, addresses int) person {
	return func(n int) (int, int) { return n % phones, n / phones % addresses }
}

// appendDigits spreads numbers over three British mobile ranges, and repeats none below 100 million.
func appendDigits(to []byte, i int) []byte {
	return strconv.AppendInt(to, int64(4471+i%3)*1e8+int64(i)*61803399%1e8, 10)
}

func appendAddress(to []byte, i int) []byte {
	to = strconv.AppendInt(to, int64(11+i>>24), 10)
	for shift := 16; shift >= 0; shift -= 8 {
		to = strconv.AppendInt(append(to, '.'), int64(i>>shift&255), 10)
	}
	return to
}

// template makes requests from a head and a body, in which {phone}, its {digits} and {address} are filled in.
func template(head, body string, who person) request {
	fill := func(to []byte, text string, phone, address int) []byte {
		for i := range len(text) {
			switch text[i] {
			case 1:
				to = appendDigits(to, phone)
			case 2:
				to = appendAddress(to, address)
			default:
				to = append(to, text[i])
			}
		}
		return to
	}
	marks := strings.NewReplacer("{phone}", "+\x01", "{digits}", "\x01", "{address}", "\x02", "\n", "\r\n")
	head, body = marks.Replace(head+"\nHost: bench\nContent-Length: "), marks.Replace(body)
	return func(to []byte, n int) []byte {
		phone, address := who(n)
		filled := fill(make([]byte, 0, 512), body, phone, address)
		to = strconv.AppendInt(fill(to, head, phone, address), int64(len(filled)), 10)
		return append(append(to, "\r\n\r\n"...), filled...)
	}
}

func postJSON(path, body string, who person) request {
	return template(fmt.Sprintf("POST %s HTTP/1.1\nAuthorization: Bearer %s\nContent-Type: application/json", path, apiKey), body, who)
}
