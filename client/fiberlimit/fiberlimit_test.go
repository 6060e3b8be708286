package fiberlimit_test

import (
	"io"
	"net"
	"net/http"
	"net/netip"
	"testing"

	"github.com/gofiber/fiber/v2"

	"github.com/otp/otp/client"
	"github.com/otp/otp/client/fiberlimit"
	"github.com/otp/otp/internal/server"
	"github.com/otp/otp/internal/server/servertest"
)

func TestMiddleware(t *testing.T) {
	service := servertest.Start(t, "limits: {register: [{name: register-ip, by: ip, limit: 1, per: 1h, message: Once an hour.}]}", server.Settings{})
	otp, err := client.New(service.URL, servertest.APIKey)
	if err != nil {
		t.Fatal(err)
	}
	// With ProxyHeader set, fiber's own IP would believe anybody.
	app := fiber.New(fiber.Config{DisableStartupMessage: true, DisableKeepalive: true, ProxyHeader: fiber.HeaderXForwardedFor})
	welcome := func(c *fiber.Ctx) error { return c.SendString("Welcome.") }
	app.Get("/direct", fiberlimit.New(otp.Limit("register")), welcome)
	app.Get("/proxied", fiberlimit.New(otp.Limit("register", client.Behind(client.Proxies{netip.MustParsePrefix("127.0.0.0/8")}))), welcome)
	login := otp.Limit("login")
	app.Get("/login", fiberlimit.By(login, func(c *fiber.Ctx) client.Subject { return client.Subject{Account: c.Query("name")} }),
		func(c *fiber.Ctx) error { return login.Succeeded(c.UserContext()) })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = app.Listener(listener) }()
	t.Cleanup(func() { _ = app.Shutdown() })

	expect := func(status int, path string, forwardedFor ...string) (http.Header, string) {
		t.Helper()
		req, _ := http.NewRequest(http.MethodGet, "http://"+listener.Addr().String()+path, nil)
		req.Header["X-Forwarded-For"] = forwardedFor
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		if resp.StatusCode != status {
			t.Fatalf("%s from %v: got %d %s; want %d", path, forwardedFor, resp.StatusCode, body, status)
		}
		return resp.Header, string(body)
	}

	expect(200, "/direct", "198.51.100.1")
	header, body := expect(429, "/direct", "198.51.100.2")
	if body != "Once an hour." || header.Get("Retry-After") == "" || header.Get("RateLimit-Policy") != `"register-ip";q=1;w=3600` {
		t.Errorf("the refusal is %q with %v", body, header)
	}
	expect(200, "/proxied", "198.51.100.1", "203.0.113.9")
	expect(429, "/proxied", "198.51.100.2", "203.0.113.9")
	expect(200, "/proxied", "198.51.100.1", "203.0.113.10")
	for range 5 {
		expect(200, "/login?name=alice")
	}
	service.Stop()
	expect(503, "/login?name=alice")
}
