package outbound

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/valyala/fasthttp/fasthttpproxy"
	"golang.org/x/net/http/httpproxy"
)

// dial finishes the TLS handshake too, so that a bad certificate is known to have sent nothing.
func dial(u *url.URL, timeout time.Duration) (net.Conn, error) {
	if u.Scheme == "http" {
		return net.DialTimeout("tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "80")), timeout)
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	conn, err := dialThroughProxy(u, timeout)
	if err != nil {
		return nil, err
	}
	secured := tls.Client(conn, &tls.Config{ServerName: u.Hostname(), MinVersion: tls.VersionTLS12})
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secured, nil
}

// dialThroughProxy honours HTTPS_PROXY and NO_PROXY.
func dialThroughProxy(u *url.URL, timeout time.Duration) (net.Conn, error) {
	addr := net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443"))
	proxy, err := http.ProxyFromEnvironment(&http.Request{URL: u})
	if err != nil {
		return nil, err
	}
	if proxy == nil {
		return net.DialTimeout("tcp", addr, timeout)
	}
	dialer := fasthttpproxy.Dialer{
		Config:  httpproxy.Config{HTTPProxy: proxy.String(), HTTPSProxy: proxy.String()},
		Timeout: timeout, ConnectTimeout: timeout, DialDualStack: true,
	}
	tunnel, err := dialer.GetDialFunc(false)
	if err != nil {
		return nil, err
	}
	return tunnel(addr)
}
