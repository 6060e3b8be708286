package store

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

// A sentinel pings its master at least once a second. This must stay below missedFor, so that a
// ping which counts was answered after the replica left.
const maxPingAgeMilliseconds = 3000

// sentinelsTrust returns a test of whether most of the URL's sentinels still follow the master with
// a run id, hear from it, and are not replacing it. No failover can then be under way, since one
// needs most of their votes. It is seldom asked, so it keeps no connection.
func sentinelsTrust(o *redis.FailoverOptions) trust {
	return func(ctx context.Context, runID string) bool {
		var votes atomic.Int64
		var asking sync.WaitGroup
		for _, addr := range o.SentinelAddrs {
			asking.Go(func() {
				sentinel := redis.NewSentinelClient(&redis.Options{
					Addr: addr, Username: o.SentinelUsername, Password: o.SentinelPassword, TLSConfig: o.TLSConfig,
					MaxRetries: -1, DialerRetries: 1, ContextTimeoutEnabled: true, Protocol: 2,
				})
				defer sentinel.Close()
				master := sentinel.Master(ctx, o.MasterName).Val()
				pingAge, err := strconv.Atoi(master["last-ok-ping-reply"])
				if err == nil && pingAge < maxPingAgeMilliseconds && master["runid"] == runID && master["flags"] == "master" {
					votes.Add(1)
				}
			})
		}
		asking.Wait()
		return 2*int(votes.Load()) > len(o.SentinelAddrs)
	}
}
