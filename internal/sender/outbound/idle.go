package outbound

import (
	"crypto/tls"
	"errors"
	"net"
	"os"
	"time"
)

// closedWhileIdle reports whether the server has hung up on a pooled connection, or said something
// unasked. A request written to it would look sent and never be read.
func closedWhileIdle(conn net.Conn) bool {
	socket := conn
	if secured, ok := conn.(*tls.Conn); ok {
		socket = secured.NetConn()
	}
	if quiet(socket) {
		return false
	}
	// What is waiting may be only a TLS session ticket, which a read takes in silence.
	if conn.SetReadDeadline(time.Now().Add(time.Millisecond)) != nil {
		return true
	}
	_, err := conn.Read(make([]byte, 1))
	return !errors.Is(err, os.ErrDeadlineExceeded)
}
