package testenv

import (
	"net"
	"sync"
	"testing"
)

// TCPProxy stands between a client and a server, and breaks the network on demand.
type TCPProxy struct {
	Addr string

	target string
	pipes  sync.WaitGroup

	mu       sync.Mutex
	changed  *sync.Cond // state has changed
	state    proxyState
	dropNext bool
	links    map[*link]struct{}
}

type proxyState int

const (
	passing proxyState = iota
	hanging
	cut
)

// link is one client's connection and the proxy's own to the server.
type link struct {
	client, server net.Conn
	doomed         bool // its next reply is dropped; guarded by TCPProxy.mu
}

func (l *link) close() {
	_ = l.client.Close()
	_ = l.server.Close()
}

// Proxy forwards connections from a new address to addr.
func Proxy(t testing.TB, addr string) *TCPProxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	p := &TCPProxy{Addr: listener.Addr().String(), target: addr, links: map[*link]struct{}{}}
	p.changed = sync.NewCond(&p.mu)
	p.pipes.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.connect(client)
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		p.Cut()
		p.pipes.Wait()
	})
	return p
}

// Cut closes every connection, and each new one at once.
func (p *TCPProxy) Cut() { p.enter(cut) }

// Hang keeps connections open and accepts new ones, but holds back their bytes until Restore.
func (p *TCPProxy) Hang() { p.enter(hanging) }

// Restore ends any fault.
func (p *TCPProxy) Restore() { p.enter(passing) }

// DropNextReply forwards the next request on any connection, then closes that connection in
// place of the reply. A handshake is a request too, so use a connection that is already open.
func (p *TCPProxy) DropNextReply() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropNext = true
}

func (p *TCPProxy) enter(state proxyState) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state, p.dropNext = state, false
	if state == cut {
		for l := range p.links {
			l.close()
		}
		clear(p.links)
	}
	p.changed.Broadcast()
}

func (p *TCPProxy) connect(client net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state != cut {
		if server, err := net.Dial("tcp", p.target); err == nil {
			l := &link{client: client, server: server}
			p.links[l] = struct{}{}
			p.pipes.Go(func() { p.pipe(l, client, server) })
			p.pipes.Go(func() { p.pipe(l, server, client) })
			return
		}
	}
	_ = client.Close()
}

func (p *TCPProxy) pipe(l *link, from, to net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil || !p.admit(l, from == l.client) {
			break
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			break
		}
	}
	l.close()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
}

// admit waits out a hang, and reports whether bytes that were just read may pass.
func (p *TCPProxy) admit(l *link, request bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.state == hanging {
		p.changed.Wait()
	}
	if request && p.dropNext {
		l.doomed, p.dropNext = true, false
	}
	return request || !l.doomed
}
