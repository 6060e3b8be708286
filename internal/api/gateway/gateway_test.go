package gateway_test

import (
	"encoding/base64"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/otp/otp/internal/audit"
	"github.com/otp/otp/internal/server"
	"github.com/otp/otp/internal/server/servertest"
)

const policy = `
limits:
  api:
    - {name: api-login, by: ip, limit: 2, per: 1h, when: {endpoint: /login}}
  tenants:
    - {name: tenant-user, by: [tenant, account], limit: 5, per: 1h}
`

var loopback = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32"), netip.MustParsePrefix("10.0.0.0/8")}

type gateway struct{ *servertest.Instance }

func start(t *testing.T, settings server.Settings) gateway {
	t.Helper()
	t.Parallel()
	return gateway{servertest.Start(t, policy, settings)}
}

// ask sends each header as a line of its own, and a key, client and URI unless they are among them.
func (g gateway) ask(t *testing.T, path string, want int, lines ...string) http.Header {
	t.Helper()
	header := http.Header{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		header.Add(name, value)
	}
	for name, value := range map[string]string{"Authorization": "Bearer " + servertest.APIKey, "X-Forwarded-For": "203.0.113.9", "X-Forwarded-Uri": "/login"} {
		if header[name] == nil {
			header.Set(name, value)
		}
	}
	return exchange(t, http.MethodGet, g.URL+"/v1/forward-auth/"+path, header, "", want)
}

func exchange(t *testing.T, method, url string, header http.Header, body string, want int) http.Header {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header, req.Close = header, true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != want {
		t.Fatalf("%s %s with %v: got %d %v, want %d", method, url, header, resp.StatusCode, resp.Header, want)
	}
	return resp.Header
}

func logFile(t *testing.T) (log *slog.Logger, read func() string) {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return slog.New(slog.NewTextHandler(file, nil)), func() string {
		text, _ := os.ReadFile(file.Name())
		return string(text)
	}
}

func TestTheClientIsTheRightmostUntrustedAddress(t *testing.T) {
	g := start(t, server.Settings{TrustedProxies: loopback})
	g.ask(t, "api", 204)
	g.ask(t, "api", 204)
	for _, lines := range [][]string{
		{"X-Forwarded-For: 198.51.100.1, 203.0.113.9"},
		{"X-Forwarded-For: 198.51.100.1", "X-Forwarded-For: 203.0.113.9"},
		{"X-Forwarded-For: nonsense,203.0.113.9:4711, 10.1.1.1,", "X-Forwarded-For: ::ffff:10.2.2.2"},
	} {
		if header := g.ask(t, "api", 429, lines...); header.Get("Retry-After") == "" {
			t.Errorf("a refusal has no Retry-After: %v", header)
		}
	}
	g.ask(t, "api", 204, "X-Forwarded-For: 203.0.113.9, 198.51.100.1")
	g.ask(t, "api", 204, "X-Forwarded-For: 10.3.3.3, 10.1.1.1")
	g.ask(t, "api", 204, "X-Forwarded-Uri: /other")
	g.ask(t, "api", 400, "X-Forwarded-For: 198.51.100.1, unknown")
	g.ask(t, "api", 400, "X-Forwarded-For: ")
	g.ask(t, "api", 400, "X-Forwarded-Uri: ")
}

func TestAnUntrustedPeerIsTheClient(t *testing.T) {
	log, logged := logFile(t)
	g := start(t, server.Settings{TrustedProxies: loopback[1:], Logger: log})
	for i, want := range []int{204, 204, 429} {
		g.ask(t, "api", want, fmt.Sprint("X-Forwarded-For: 198.51.100.", i))
	}
	if !strings.Contains(logged(), "127.0.0.1 is not in OTP_TRUSTED_PROXIES") {
		t.Errorf("the log does not name the gateway:\n%s", logged())
	}
}

func TestNoTrustedProxyIsAFault(t *testing.T) {
	log, logged := logFile(t)
	start(t, server.Settings{Logger: log}).ask(t, "api", 500)
	if !strings.Contains(logged(), "OTP_TRUSTED_PROXIES is not set") {
		t.Errorf("the log does not name the setting:\n%s", logged())
	}
}

func TestAttributesComeFromTheHeadersThatThePathNames(t *testing.T) {
	g := start(t, server.Settings{TrustedProxies: loopback})
	const path = "tenants/account=X-User,tenant=x-tenant,cost=3"
	ticket := g.ask(t, path, 204, "X-User: alice", "X-Tenant: acme").Get("Otp-Ticket")
	g.ask(t, path+"?cost=1&account=X-Other", 429, "X-User: Alice", "X-Tenant: acme", "X-Other: bob")
	g.ask(t, path, 204, "X-User: carol", "X-Tenant: acme")
	if events := g.Events(audit.Filter{Account: "alice"}); len(events) != 1 || events[0].Rule != "tenant-user" {
		t.Errorf("alice's events are %+v, want her one refusal", events)
	}
	g.Post("/v1/limits/tenants/refund", servertest.Body{"ticket": ticket}).Expect(200, "refunded", true)
	g.ask(t, path, 204, "X-User: alice", "X-Tenant: acme")

	g.ask(t, path, 400, "X-User: dave", "X-User: erin", "X-Tenant: acme")
	g.ask(t, "tenants?account=X-User&tenant=X-Tenant", 400, "X-User: dave", "X-Tenant: acme")
	for _, options := range []string{"account", "cost=0", "cost=many", "cost=99999999999999999999", "refuse=401", "ip=X-Real-Ip", "tennant=X-Tenant"} {
		g.ask(t, "api/"+options, 400)
	}
}

func TestTheKeyMayBeABasicPassword(t *testing.T) {
	g := start(t, server.Settings{TrustedProxies: loopback})
	for password, want := range map[string]int{servertest.APIKey: 204, "wrong": 401, "": 401} {
		g.ask(t, "api", want, "Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte("otp:"+password)))
	}
}
