package client_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/otp/otp/client"
)

var (
	welcome   = http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	quiet     = client.LogTo(slog.New(slog.DiscardHandler))
	byAccount = func(r *http.Request) client.Subject { return client.Subject{Account: r.FormValue("name")} }
)

func expect(t *testing.T, status int, h http.Handler, target string, forwardedFor ...string) *httptest.ResponseRecorder {
	t.Helper()
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, target, nil)
	r.Header["X-Forwarded-For"] = forwardedFor
	if h.ServeHTTP(w, r); w.Code != status {
		t.Fatalf("got %d %s; want %d", w.Code, w.Body, status)
	}
	return w
}

func TestGatePassesOnARefusal(t *testing.T) {
	otp, _, _ := start(t)
	direct := otp.Limit("register").Wrap(welcome)
	expect(t, 200, direct, "/", "198.51.100.1")
	w := expect(t, 429, direct, "/", "198.51.100.2")
	if h := w.Header(); w.Body.String() != "Once an hour.\n" || h.Get("Retry-After") == "" ||
		h.Get("RateLimit") != `"register-ip";r=0;t=`+h.Get("Retry-After") || h.Get("RateLimit-Policy") != `"register-ip";q=1;w=3600` {
		t.Errorf("the refusal is %q with %v", w.Body, h)
	}
	proxied := otp.Limit("register", client.Behind(client.Proxies{netip.MustParsePrefix("192.0.2.0/24")})).Wrap(welcome)
	expect(t, 200, proxied, "/", "198.51.100.1, 203.0.113.9")
	expect(t, 429, proxied, "/", "198.51.100.2, 203.0.113.9")
}

func TestSucceededRefundsItsOwnGateAlone(t *testing.T) {
	otp, _, _ := start(t)
	login := otp.Limit("login")
	tenant := otp.Limit("export").By(func(*http.Request) client.Subject {
		return client.Subject{Attributes: map[string]string{"tenant": "acme"}}
	})
	h := login.By(byAccount)(tenant(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("password") != "right" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if err := login.Succeeded(r.Context()); err != nil {
			t.Error(err)
		}
	})))
	for range 7 {
		expect(t, 200, h, "/?name=alice&password=right")
	}
	for range 3 {
		expect(t, 401, h, "/?name=alice")
	}
	for account, rule := range map[string]string{"alice": "login-pair", "bob": "export-tenant"} {
		if got := expect(t, 429, h, "/?password=right&name="+account).Header().Get("RateLimit"); !strings.Contains(got, rule) {
			t.Errorf("%s was refused by %s; want %s", account, got, rule)
		}
	}
}

func TestGateOpensForAnOutageAloneAndOnlyIfTold(t *testing.T) {
	otp, service, _ := start(t, client.WithAttempts(1))
	open := otp.Limit("login", client.FailOpen(), quiet).By(byAccount)(welcome)
	expect(t, 400, open, "/?name=")
	expect(t, 400, open, "/?name=a%00")
	expect(t, 400, open, "/?name="+strings.Repeat("a", 20<<10))
	expect(t, 400, open, "/?name="+strings.Repeat("a", 8<<20))
	expect(t, 503, otp.Limit("misspelled", client.FailOpen(), quiet).Wrap(welcome), "/")
	expect(t, 503, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hungUp, cancel := context.WithCancel(r.Context())
		cancel()
		open.ServeHTTP(w, r.WithContext(hungUp))
	}), "/?name=alice")

	service.Stop()
	expect(t, 200, open, "/?name=alice")
	expect(t, 503, otp.Limit("register", quiet).Wrap(welcome), "/")
}

func TestProxies(t *testing.T) {
	proxies := client.Proxies{netip.MustParsePrefix("10.0.0.0/8")}
	for _, c := range []struct{ peer, lines, want string }{
		{"192.0.2.1:1", "198.51.100.1", "192.0.2.1"},
		{"10.0.0.1:1", "", "10.0.0.1"},
		{"10.0.0.1:1", "198.51.100.1, 203.0.113.9", userIP},
		{"10.0.0.1:1", "198.51.100.1\n203.0.113.9,10.0.0.2", userIP},
		{"[::ffff:10.0.0.1]:1", "203.0.113.9:4711", userIP},
		{"10.0.0.1:1", "[2001:db8::1]", "2001:db8::1"},
		{"10.0.0.1:1", "198.51.100.1, unknown", "10.0.0.1"},
		{"10.0.0.1:1", "10.0.0.3, 10.0.0.2", "10.0.0.3"},
		{"@", "198.51.100.1", ""},
	} {
		if got := proxies.Resolve(c.peer, strings.Split(c.lines, "\n")); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
