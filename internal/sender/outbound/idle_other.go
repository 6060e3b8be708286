//go:build !unix

package outbound

import (
	"errors"
	"net"
	"os"
	"time"
)

// closedWhileIdle reports whether the server has hung up on a pooled connection. Sockets here
// cannot be peeked at without waiting, so it costs a millisecond.
func closedWhileIdle(conn net.Conn) bool {
	if conn.SetReadDeadline(time.Now().Add(time.Millisecond)) != nil {
		return true
	}
	_, err := conn.Read(make([]byte, 1))
	return !errors.Is(err, os.ErrDeadlineExceeded)
}
