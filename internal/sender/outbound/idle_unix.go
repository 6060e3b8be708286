//go:build unix

package outbound

import (
	"errors"
	"net"
	"syscall"
)

// quiet reports, with one system call and no wait, that a socket is open and has nothing to read.
func quiet(socket net.Conn) (idle bool) {
	tcp, ok := socket.(*net.TCPConn)
	if !ok {
		return false
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return false
	}
	err = raw.Control(func(fd uintptr) {
		var first [1]byte
		_, _, err := syscall.Recvfrom(int(fd), first[:], syscall.MSG_PEEK)
		idle = errors.Is(err, syscall.EAGAIN)
	})
	return idle && err == nil
}
