//go:build unix

package outbound

import (
	"crypto/tls"
	"errors"
	"net"
	"syscall"
)

// closedWhileIdle reports whether the server has hung up on a pooled connection, or said something
// unasked. A request written to it would look sent and never be read. It costs one system call.
func closedWhileIdle(conn net.Conn) bool {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	socket, ok := conn.(*net.TCPConn)
	if !ok {
		return true
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return true
	}
	var peeked error
	err = raw.Control(func(fd uintptr) {
		var first [1]byte
		_, _, peeked = syscall.Recvfrom(int(fd), first[:], syscall.MSG_PEEK)
	})
	return err != nil || !errors.Is(peeked, syscall.EAGAIN)
}
