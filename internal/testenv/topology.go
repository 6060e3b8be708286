package testenv

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

// RedisCluster is three masters that share the slots evenly, in the order of Nodes.
type RedisCluster struct {
	URL   string // for redis.ParseClusterURL
	Nodes []*RedisServer
}

// Cluster starts a Redis Cluster and waits until every node takes writes, which Redis delays
// by two seconds.
func Cluster(t testing.TB, extraArgs ...string) *RedisCluster {
	t.Helper()
	const masters, slots = 3, 16384
	ctx := t.Context()
	args := append([]string{"--cluster-enabled", "yes"}, extraArgs...)
	var nodes []*RedisServer
	for i := range masters {
		node := Redis(t, args...)
		must(t, node.client.Do(ctx, "cluster", "set-config-epoch", i+1).Err())
		must(t, node.client.ClusterAddSlotsRange(ctx, i*slots/masters, (i+1)*slots/masters-1).Err())
		for _, peer := range nodes {
			must(t, node.client.ClusterMeet(ctx, "127.0.0.1", port(peer.Addr)).Err())
		}
		nodes = append(nodes, node)
	}
	for _, node := range nodes {
		Eventually(t, "the cluster to form", func() bool {
			return strings.Contains(node.client.ClusterInfo(ctx).Val(), "cluster_state:ok")
		})
	}
	return &RedisCluster{URL: seedURL(nodes, url.Values{}), Nodes: nodes}
}

// RedisSentinel is a master and two replicas, watched by three sentinels.
type RedisSentinel struct {
	URL   string         // for redis.ParseFailoverURL
	Nodes []*RedisServer // the first master, then its replicas

	t         testing.TB
	sentinels []*RedisServer
}

const masterName = "otp"

// Sentinel starts a replicated Redis that fails over about a second after its master stops.
func Sentinel(t testing.TB, extraArgs ...string) *RedisSentinel {
	t.Helper()
	master := Redis(t, extraArgs...)
	nodes := []*RedisServer{master}
	for range 2 {
		nodes = append(nodes, Redis(t, append([]string{"--replicaof", "127.0.0.1", port(master.Addr)}, extraArgs...)...))
	}
	awaitReplicas(t, master, 2)

	addrs := []string{freeAddr(t), freeAddr(t), freeAddr(t)}
	var sentinels []*RedisServer
	for i, addr := range addrs {
		sentinels = append(sentinels, startRedis(t, addr, sentinelConfig(nodes, addrs, i), "--sentinel"))
	}
	for _, sentinel := range sentinels {
		Eventually(t, "the sentinels to see both replicas", func() bool {
			replicas := sentinel.client.Do(t.Context(), "sentinel", "replicas", masterName).Val()
			return strings.Count(fmt.Sprint(replicas), "master-link-status:ok") == 2
		})
	}
	query := url.Values{"master_name": {masterName}}
	return &RedisSentinel{URL: seedURL(sentinels, query), Nodes: nodes, t: t, sentinels: sentinels}
}

// Master returns the node that the sentinels name as master, once they agree. That is still the
// old one until a failover ends.
func (s *RedisSentinel) Master() *RedisServer {
	s.t.Helper()
	var named []string
	Eventually(s.t, "the sentinels to agree on a master", func() bool {
		named = nil
		for _, sentinel := range s.sentinels {
			addr, err := sentinel.client.Do(s.t.Context(), "sentinel", "get-master-addr-by-name", masterName).StringSlice()
			if err != nil {
				return false
			}
			named = append(named, net.JoinHostPort(addr[0], addr[1]))
		}
		return len(slices.Compact(named)) == 1
	})
	return s.Nodes[slices.IndexFunc(s.Nodes, func(node *RedisServer) bool { return node.Addr == named[0] })]
}

// awaitReplicas waits for a write to be acknowledged: a replica reports its link as up before
// the master streams to it.
func awaitReplicas(t testing.TB, master *RedisServer, count int) {
	t.Helper()
	Eventually(t, "the replicas to sync", func() bool {
		wait := redis.NewIntCmd(t.Context(), "wait", count, 100)
		_, err := master.client.Pipelined(t.Context(), func(pipe redis.Pipeliner) error {
			pipe.Set(t.Context(), "synced", 1, 0)
			pipe.Del(t.Context(), "synced")
			return pipe.Process(t.Context(), wait)
		})
		return err == nil && wait.Val() == int64(count)
	})
}

// sentinelConfig names the replicas and the other sentinels, which would take seconds to discover.
func sentinelConfig(nodes []*RedisServer, sentinels []string, self int) string {
	var config strings.Builder
	set := func(option, format string, args ...any) {
		fmt.Fprintf(&config, "sentinel %s %s %s\n", option, masterName, fmt.Sprintf(format, args...))
	}
	fmt.Fprintf(&config, "sentinel myid %040d\n", self)
	set("monitor", "127.0.0.1 %s 2", port(nodes[0].Addr))
	set("down-after-milliseconds", "1000")
	set("failover-timeout", "3000")
	set("parallel-syncs", "2")
	for _, replica := range nodes[1:] {
		set("known-replica", "127.0.0.1 %s", port(replica.Addr))
	}
	for i, addr := range sentinels {
		if i != self {
			set("known-sentinel", "127.0.0.1 %s %040d", port(addr), i)
		}
	}
	return config.String()
}

func seedURL(seeds []*RedisServer, query url.Values) string {
	for _, seed := range seeds[1:] {
		query.Add("addr", seed.Addr)
	}
	return seeds[0].URL + "?" + query.Encode()
}
