//go:build !unix

package outbound

import "net"

// quiet cannot tell without waiting here, so each reuse of a connection pays for a short read.
func quiet(net.Conn) bool { return false }
