package outbound

import (
	"bufio"
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/otp/otp/internal/sender"
)

func post(t *testing.T, c *Client) (Response, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
	defer cancel()
	return c.Do(ctx, Request{Method: http.MethodPost, Target: "/a%2Fb//c?d=%20", Body: []byte("x")})
}

func connect(t *testing.T, url string) *Client {
	c, err := New(url)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestOneConnectionServesManyRequestsAsWritten(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.RemoteAddr+" "+r.RequestURI)
	}))
	defer server.Close()
	c, seen := connect(t, server.URL), map[string]bool{}
	for range 20 {
		resp, err := post(t, c)
		if err != nil || !strings.HasSuffix(string(resp.Body), " /a%2Fb//c?d=%20") {
			t.Fatalf("%s, %v", resp.Body, err)
		}
		seen[string(resp.Body)] = true
	}
	if len(seen) != 1 {
		t.Errorf("%d connections, want 1", len(seen))
	}
}

func TestAConnectionClosedWhileIdleCostsNoMessage(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	closed := make(chan struct{})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if req, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
				_, _ = io.Copy(io.Discard, req.Body)
				_, _ = io.WriteString(conn, "HTTP/1.1 204 No Content\r\n\r\n")
			}
			conn.Close()
			closed <- struct{}{}
		}
	}()
	c := connect(t, "http://"+listener.Addr().String())
	for i := range 20 {
		if resp, err := post(t, c); err != nil || !resp.OK() {
			t.Fatalf("request %d: %+v, %v", i, resp, err)
		}
		<-closed
	}
}

func TestARequestThatWasReadIsNeverRepeated(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		if requests.Add(1) > 1 {
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	c := connect(t, server.URL)
	if _, err := post(t, c); err != nil {
		t.Fatal(err)
	}
	if _, err := post(t, c); err == nil || sender.Classify(err).Class != sender.Unknown || requests.Load() != 2 {
		t.Errorf("%v after %d requests, want unknown after 2", err, requests.Load())
	}
}

func TestAnUntrustedCertificateSendsNothing(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request was sent") }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	if _, err := post(t, connect(t, server.URL)); err == nil || sender.Classify(err).Class != sender.Fault || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("got %v", err)
	}
}

func TestAHugeAnswerKeepsItsStatus(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 4*maxAnswer)) }))
	defer server.Close()
	c := connect(t, server.URL)
	for range 2 {
		if resp, err := post(t, c); err != nil || !resp.OK() || len(resp.Body) != 0 {
			t.Errorf("status %d, %d bytes, %v", resp.Status, len(resp.Body), err)
		}
	}
}
