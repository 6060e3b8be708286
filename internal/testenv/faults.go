package testenv

import (
	"syscall"

	"github.com/redis/go-redis/v9"
)

// Freeze halts the server's process. Its connections stay open, and nothing on them is answered.
func (d *daemon) Freeze() {
	d.scope.Helper()
	must(d.scope, d.process.Signal(syscall.SIGSTOP))
}

// Thaw lets a frozen server go on.
func (d *daemon) Thaw() {
	d.scope.Helper()
	must(d.scope, d.process.Signal(syscall.SIGCONT))
}

// Set changes one of the master's options, such as down-after-milliseconds, on every sentinel.
func (s *RedisSentinel) Set(option string, value any) {
	s.t.Helper()
	for _, sentinel := range s.sentinels {
		must(s.t, sentinel.client.Do(s.t.Context(), "sentinel", "set", masterName, option, value).Err())
	}
}

// Failover has a sentinel start to replace a master that is well.
func (s *RedisSentinel) Failover() {
	s.t.Helper()
	Eventually(s.t, "a sentinel to start a failover", func() bool {
		return s.sentinels[0].client.Do(s.t.Context(), "sentinel", "failover", masterName).Err() == nil
	})
}

// Isolate cuts a master off from its replicas and from the sentinels' pings, as a split network
// would, while its clients still reach it. Rejoin ends that.
func (s *RedisSentinel) Isolate(master *RedisServer) {
	s.t.Helper()
	must(s.t, master.client.ACLSetUser(s.t.Context(), "default", "-ping", "-psync", "-sync").Err())
	must(s.t, master.client.ClientKillByFilter(s.t.Context(), "type", "replica").Err())
}

// Rejoin makes a former master a replica at once, which the sentinels would do after ten seconds.
func (s *RedisSentinel) Rejoin(node *RedisServer) {
	s.t.Helper()
	node.Start()
	Eventually(s.t, "a former master to follow the new one", func() bool {
		_, err := node.client.Pipelined(s.t.Context(), func(pipe redis.Pipeliner) error {
			pipe.ACLSetUser(s.t.Context(), "default", "+@all")
			pipe.Do(s.t.Context(), "replicaof", "127.0.0.1", port(s.Master().Addr))
			return nil
		})
		return err == nil
	})
	s.Sync()
}

// Sync waits until both replicas hold all that the master has been told so far.
func (s *RedisSentinel) Sync() {
	s.t.Helper()
	awaitReplicas(s.t, s.Master(), len(s.Nodes)-1)
}
