// Package servertest runs whole instances inside a test, and calls them as a client would.
package servertest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/otp/otp/internal/audit"
	"github.com/otp/otp/internal/server"
)

// The secrets of every instance, unless its settings have others.
const (
	APIKey   = "testapikey00000000000000000000"
	AdminKey = "testadminkey000000000000000000"
	Secret   = "testsecret00000000000000000000"
)

// Instance is a running server.
type Instance struct {
	*server.Server
	URL string
	// Stop shuts the instance down. The test's end does that too.
	Stop func()

	t      testing.TB
	client *http.Client
}

// Start runs an instance with the policy on a loopback port. With zero settings it has the in-process
// store and SQLite. Its messages go to an Outbox if that is the settings' Substitute.
func Start(t testing.TB, policy string, settings server.Settings) *Instance {
	t.Helper()
	settings.Loopback = true
	settings.DataDir = cmp.Or(settings.DataDir, t.TempDir())
	settings.Secret = cmp.Or(settings.Secret, Secret)
	settings.APIKey, settings.AdminKey = cmp.Or(settings.APIKey, APIKey), cmp.Or(settings.AdminKey, AdminKey)
	settings.Redis.Timeout = cmp.Or(settings.Redis.Timeout, 20*time.Second) // a busy test machine is no outage
	settings.Console = cmp.Or[io.Writer](settings.Console, io.Discard)
	if policy != "" {
		settings.Policy = filepath.Join(t.TempDir(), "policy.yaml")
		must(t, os.WriteFile(settings.Policy, []byte(policy), 0o600))
	}

	s, err := server.New(t.Context(), settings)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- s.Serve(ctx, listener) }()

	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	stop := sync.OnceFunc(func() {
		client.CloseIdleConnections()
		cancel()
		if err := <-served; err != nil {
			t.Errorf("the server stopped with: %v", err)
		}
	})
	t.Cleanup(stop)
	return &Instance{Server: s, URL: "http://" + listener.Addr().String(), Stop: stop, t: t, client: client}
}

// Body is a JSON object.
type Body = map[string]any

// Response is an answer, with its body decoded if that is a JSON object.
type Response struct {
	Status int
	Header http.Header
	Raw    string
	Body   Body

	t testing.TB
}

// Do makes a request with a key, if that is not empty. The body is nil, a string to send as it is,
// or a value to send as JSON. Headers are names and values in turn. It is safe in any goroutine:
// a request that gets no answer fails the test and has status 0.
func (i *Instance) Do(key, method, path string, body any, headers ...string) Response {
	i.t.Helper()
	r, err := i.do(key, method, path, body, headers)
	if err != nil {
		i.t.Errorf("%s %s: %v", method, path, err)
	}
	r.t = i.t
	return r
}

func (i *Instance) do(key, method, path string, body any, headers []string) (r Response, err error) {
	var payload []byte
	if text, ok := body.(string); ok {
		payload = []byte(text)
	} else if body != nil {
		if payload, err = json.Marshal(body, json.Deterministic(true)); err != nil {
			return r, err
		}
	}
	req, err := http.NewRequest(method, i.URL+path, bytes.NewReader(payload))
	if err != nil {
		return r, err
	}
	if key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	resp, err := i.client.Do(req)
	if err != nil {
		return r, err
	}
	defer resp.Body.Close()
	raw, err := io.ReadAll(resp.Body)
	r = Response{Status: resp.StatusCode, Header: resp.Header, Raw: string(raw)}
	if err == nil && strings.HasSuffix(resp.Header.Get("Content-Type"), "json") && strings.HasPrefix(r.Raw, "{") {
		err = json.Unmarshal(raw, &r.Body)
	}
	return r, err
}

// Post makes a POST with the app's key.
func (i *Instance) Post(path string, body any, headers ...string) Response {
	i.t.Helper()
	return i.Do(i.Settings.APIKey, http.MethodPost, path, body, headers...)
}

// Admin makes a request with the admin's key.
func (i *Instance) Admin(method, path string, body any) Response {
	i.t.Helper()
	return i.Do(i.Settings.AdminKey, method, path, body)
}

// Events ships the journal, and returns the events that match, newest first.
func (i *Instance) Events(filter audit.Filter) []audit.Event {
	i.t.Helper()
	must(i.t, i.Audit.Flush(i.t.Context()))
	var events []audit.Event
	for e, err := range audit.NewReader(i.DB).Scan(i.t.Context(), filter, audit.NewestFirst) {
		must(i.t, err)
		events = append(events, *e)
	}
	return events
}

// Text returns a field of the body as text, or "" if there is none.
func (r Response) Text(name string) string {
	if r.Body[name] == nil {
		return ""
	}
	return fmt.Sprint(r.Body[name])
}

// Expect stops the test unless the answer has the status and the fields, which are names and
// values in turn.
func (r Response) Expect(status int, fields ...any) Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("got %d %s; want %d", r.Status, r.Raw, status)
	}
	for pair := range slices.Chunk(fields, 2) {
		if name := pair[0].(string); r.Text(name) != fmt.Sprint(pair[1]) {
			r.t.Fatalf("got %s; want %s to be %v", r.Raw, name, pair[1])
		}
	}
	return r
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
