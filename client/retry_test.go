package client_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/otp/otp/client"
	"github.com/otp/otp/internal/testenv"
)

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func through(f transport) client.Option { return client.WithHTTPClient(&http.Client{Transport: f}) }

func TestALostAnswerSendsApprovesAndSpendsOnce(t *testing.T) {
	var calls int
	otp, _, outbox := start(t, through(func(r *http.Request) (*http.Response, error) {
		resp, err := http.DefaultTransport.RoundTrip(r)
		if calls++; calls%2 == 1 && err == nil {
			resp.Body.Close()
			return nil, io.ErrUnexpectedEOF
		}
		return resp, err
	}))
	sent, err := otp.Send(t.Context(), client.SendRequest{To: phone, IP: userIP})
	if err != nil || len(outbox.Messages()) != 1 {
		t.Fatalf("%d messages, %v", len(outbox.Messages()), err)
	}
	if _, err := otp.Check(t.Context(), client.Ref{ID: sent.ID}, outbox.Code(phone)); err != nil {
		t.Fatal(err)
	}
	if _, err := otp.Spend(t.Context(), "register", client.Subject{IP: userIP}); !errors.Is(err, client.ErrUnavailable) || calls != 5 {
		t.Fatalf("after %d calls: %v", calls, err)
	}
}

func TestASpendThatFindsNoListenerIsTriedAgain(t *testing.T) {
	var calls int
	otp := connect(t, "http://"+testenv.FreeAddr(t), through(func(r *http.Request) (*http.Response, error) {
		calls++
		return http.DefaultTransport.RoundTrip(r)
	}))
	if _, err := otp.Spend(t.Context(), "login", client.Subject{}); !errors.Is(err, client.ErrUnavailable) || calls != 3 {
		t.Fatalf("after %d calls: %v", calls, err)
	}
}

func answer(status int, body string, retryAfter ...string) transport {
	return func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: status, Header: http.Header{"Retry-After": retryAfter}, Body: io.NopCloser(strings.NewReader(body))}, nil
	}
}

func problem(status int, code client.Code, retryAfter ...string) transport {
	return answer(status, `{"trace_id": "1", "code": "`+string(code)+`"}`, retryAfter...)
}

func TestRetries(t *testing.T) {
	var (
		granted  = answer(200, `{"id": "1", "allowed": true}`)
		inFlight = problem(409, client.ErrIdempotencyConflict)
		away     = problem(503, client.ErrUnavailable, "1")
		proxy    = answer(502, "<html>")
		refused  = func(*http.Request) (*http.Response, error) { return nil, &net.OpError{Op: "dial", Err: io.EOF} }
		reset    = func(*http.Request) (*http.Response, error) { return nil, &net.OpError{Op: "read", Err: io.EOF} }
		silent   = func(r *http.Request) (*http.Response, error) { <-r.Context().Done(); return nil, r.Context().Err() }
	)
	for name, c := range map[string]struct {
		spend   bool
		answers []transport // one for each attempt that should be made
		want    error
		atLeast time.Duration
	}{
		"faults pass":                {answers: []transport{reset, proxy, granted}},
		"faults are bounded":         {answers: []transport{away, away, away}, want: client.ErrUnavailable, atLeast: 2 * time.Second},
		"a call in flight":           {answers: []transport{reset, inFlight, inFlight, inFlight, inFlight, granted}},
		"a limit is final":           {answers: []transport{problem(429, client.ErrRateLimited, "1")}, want: client.ErrRateLimited},
		"a failed delivery is final": {answers: []transport{problem(502, client.ErrDeliveryFailed)}, want: client.ErrDeliveryFailed},
		"so is an unknown one":       {answers: []transport{problem(504, client.ErrDeliveryUnknown)}, want: client.ErrDeliveryUnknown},
		"silence":                    {answers: []transport{silent}, want: context.DeadlineExceeded, atLeast: 45 * time.Second},
		"a wait past the timeout":    {answers: []transport{answer(503, "", "3600")}, want: context.DeadlineExceeded},
		"a spend that never left":    {spend: true, answers: []transport{refused, granted}},
		"a spend that was cut off":   {spend: true, answers: []transport{reset}, want: client.ErrUnavailable},
		"a spend that got a 503":     {spend: true, answers: []transport{away}, want: client.ErrUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var keys []string
				otp := connect(t, "http://127.0.0.1", through(func(r *http.Request) (*http.Response, error) {
					if keys = append(keys, r.Header.Get("Idempotency-Key")); len(keys) > len(c.answers) {
						t.Fatal("one attempt too many")
					}
					return c.answers[len(keys)-1](r)
				}))
				began := time.Now()
				var err error
				if c.spend {
					_, err = otp.Spend(t.Context(), "login", client.Subject{})
				} else {
					_, err = otp.Send(t.Context(), client.SendRequest{})
				}
				if took := time.Since(began); !errors.Is(err, c.want) || len(keys) != len(c.answers) || took < c.atLeast || took > 45*time.Second {
					t.Errorf("after %d attempts and %v: %v", len(keys), took, err)
				}
				// net/http would itself repeat a spend that had a key.
				if keys[0] != keys[len(keys)-1] || (keys[0] == "") != c.spend {
					t.Errorf("the keys are %q", keys)
				}
			})
		})
	}
}

func TestCancelingEndsTheWaitForACallInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		otp := connect(t, "http://127.0.0.1", through(problem(409, client.ErrIdempotencyConflict)))
		ctx, cancel := context.WithCancel(t.Context())
		began := time.Now()
		time.AfterFunc(5*time.Second, cancel)
		if _, err := otp.Send(ctx, client.SendRequest{}); !errors.Is(err, context.Canceled) || time.Since(began) != 5*time.Second {
			t.Errorf("after %v: %v", time.Since(began), err)
		}
	})
}
