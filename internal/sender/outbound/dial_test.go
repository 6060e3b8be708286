//go:build linux

package outbound

import (
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
)

// Trusted roots and proxies are read from the environment once, so the client runs in a process of its own.
func TestTLSDirectAndThroughAProxy(t *testing.T) {
	if direct := os.Getenv("OUTBOUND_TEST_URL"); direct != "" {
		for _, url := range []string{direct, "https://sms.example.com"} {
			c := connect(t, url)
			for range 3 {
				if resp, err := post(t, c); err != nil || !resp.OK() {
					t.Fatalf("%s: %+v, %v", url, resp, err)
				}
			}
		}
		return
	}

	var requests, tunnels atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		upstream, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil || r.Method != http.MethodConnect || r.Host != "sms.example.com:443" {
			t.Errorf("%s %s: %v", r.Method, r.Host, err)
			return
		}
		defer upstream.Close()
		tunnels.Add(1)
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, upstream) }()
		_, _ = io.Copy(upstream, client)
	}))
	defer proxy.Close()
	roots := filepath.Join(t.TempDir(), "roots.pem")
	if err := os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}

	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = []string{"OUTBOUND_TEST_URL=" + server.URL, "SSL_CERT_FILE=" + roots, "HTTPS_PROXY=" + proxy.URL, "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + t.TempDir()}
	if out, err := child.CombinedOutput(); err != nil || requests.Load() != 6 || tunnels.Load() != 1 {
		t.Errorf("%d requests and %d tunnels, want 6 and 1: %v\n%s", requests.Load(), tunnels.Load(), err, out)
	}
}
